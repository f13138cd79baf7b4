// Clients for the tests, made from the installed package.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';

import { dev, devFile, rig } from '../rig.js';

export const direct = (options) =>
  new rig.client.Outbox({ url: dev.url, token: devFile('agent-token'), ...options });

/** A client whose requests meet these faults, one each. Its `seen()` lists them. */
export function through(faults, options) {
  const name = randomUUID();
  const outbox = direct({ url: `${rig.proxy.url}/${name}/${faults}`, ...options });
  return Object.assign(outbox, { seen: () => rig.proxy.seen(name) });
}

/** For assert.rejects and assert.throws: an error of the class with this name. */
export const is =
  (name, words = /./) =>
  (error) => {
    assert.equal(error.constructor, rig.client[name], error.stack);
    assert.equal(error.name, name);
    assert.match(error.message, words);
    return true;
  };
