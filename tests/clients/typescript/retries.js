// What the TypeScript client does when a request or its reply is lost.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';

import { until } from '../../support/dev.js';
import { dev } from '../rig.js';
import { direct, is, through } from './support.js';

test('an enqueue, a cancel and a value are repeated, and no reply is read in part', async () => {
  const outbox = through('lose,cut,gateway,pass');
  const { outcome, etag } = await outbox.enqueue('js-lost', 'posts', { title: 'js-lost' });
  assert.deepEqual([outcome, outbox.seen().length], ['duplicate', 4]);
  assert.equal((await through('lose,pass').cancel('js-lost', { etag })).state, 'cancelled');
  await through('lose,pass').remember('js-lost', 12345);
  assert.equal(await through('cut,pass').recall('js-lost'), 12345);
});

test('a replacement is repeated only if it did not arrive', async () => {
  const replace = (outbox, title) => outbox.enqueue('js-fix', 'posts', { title }, { ifDifferent: 'replace' });
  await replace(direct(), 'js-fix');
  for (const fault of ['lose', 'gateway']) {
    const outbox = through(`${fault},pass`);
    await assert.rejects(replace(outbox, fault), is('OutcomeUnknown'));
    assert.equal(outbox.seen().length, 1);
  }
  const { outcome, revision } = await replace(through('locked,pass'), 'js-fixed');
  assert.deepEqual([outcome, revision], ['replaced', 4]);
});

test('giving up says whether something may have changed', async () => {
  for (const outbox of [through('lose', { retryForMs: 200 }), through('lose,revoked'), through('website')]) {
    await assert.rejects(outbox.remember('js-doubt', 1), is('OutcomeUnknown'));
  }
  const hanging = through('hang', { timeoutMs: 100, retryForMs: 0 });
  await assert.rejects(hanging.recall('k'), is('Unavailable', /timed out/));

  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const away = direct({ url: `http://127.0.0.1:${server.address().port}`, retryForMs: 200 });
  server.close();
  await assert.rejects(away.remember('k', 1), is('Unavailable', /ECONNREFUSED/));
});

test('an abort says whether something may have changed', async () => {
  const outbox = through('hang');
  const stop = new AbortController();
  const storing = outbox.remember('js-abort', 1, { signal: stop.signal });
  await until(() => outbox.seen().length > 0);
  stop.abort('enough');
  await assert.rejects(storing, { name: 'OutcomeUnknown', cause: 'enough' });
  await assert.rejects(
    outbox.remember('js-abort', 2, { signal: stop.signal }),
    (error) => error === 'enough',
  );
  assert.equal(outbox.seen().length, 1);
});

test('Retry-After is honoured within the limit', async () => {
  const outbox = through('later,pass');
  await outbox.remember('js-later', 1);
  const [first, second] = outbox.seen();
  assert.ok(second.at - first.at >= 1000);
  await assert.rejects(through('tomorrow,pass').remember('js-later', 2), is('Unavailable'));
  assert.equal(await outbox.recall('js-later'), 1);
});

test('a wrong URL is neither a miss nor a value', async () => {
  await assert.rejects(through('missing').recall('k'), is('OutboxError', /404/));
  await assert.rejects(through('website').recall('k'), is('Unavailable', /200/));
  await assert.rejects(direct({ url: `${dev.url}/v1` }).recall('k'), is('OutboxError', /no such path/));
});
