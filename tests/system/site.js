// A machine with Outbox on it, its receivers, and what its agent and its reviewer do there.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { until } from '../support/dev.js';
import { AGENT, Machine } from './machine.js';
import { Receivers } from './receivers.js';

export const CONFIG = '/etc/outbox/outbox.toml';
export const PAGE = 'http://127.0.0.1:8640';

export const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The first URL with this scheme in what a command printed. */
export function printed(scheme, output) {
  const url = output.match(new RegExp(`${scheme}://\\S+`, 'g'))?.find((url) => /@|#token=/.test(url));
  assert.ok(url, `no ${scheme} URL with a secret in:\n${output}`);
  return url;
}

export class Site extends Machine {
  receivers = new Receivers();
  /** The keys that must have arrived, once each. No other may have. */
  expected = new Set();
  agentUrl = '';
  /** The reviewer's sign-in link or token. */
  link = '';

  /** Runs `outbox` as an agent that has only its URL. */
  asAgent(words, url = this.agentUrl) {
    return this.attempt(`OUTBOX_DATABASE_URL=${quote(url)} outbox ${words}`, { user: AGENT });
  }

  /** Gives the outcome, such as "queued". */
  async enqueue(key, destination = 'posts', { url, ...more } = {}) {
    const payload = destination === 'email' ? { to: `${key}@example.com`, subject: key, text: key } : { key };
    const text = quote(JSON.stringify({ ...payload, ...more }));
    const { status, out, err } = await this.asAgent(
      `enqueue ${key} ${destination} --payload ${text} --json`,
      url,
    );
    assert.equal(status, 0, err);
    return JSON.parse(out).outcome;
  }

  async send(key, destination, more) {
    assert.equal(await this.enqueue(key, destination, more), 'queued');
    return this.arrives(key);
  }

  /** Waits for the arrival, and for the agent to be told of it. */
  async arrives(key) {
    this.expected.add(key);
    const arrival = await until(() => this.receivers.of(key)[0]);
    await this.reaches(key, 'sent');
    return arrival;
  }

  async reaches(key, state) {
    const shown = async () =>
      JSON.parse((await this.asAgent(`show ${key} --json`)).out || '{}').action?.state;
    await until(async () => (await shown()) === state).catch(async () =>
      assert.equal(await shown(), state, key),
    );
  }

  /** Whether the page takes this token, or the one in this sign-in link, as a reviewer's. */
  async signsIn(link) {
    const headers = { Authorization: `Bearer ${link.split('#token=').at(-1)}`, Connection: 'close' };
    if (link.includes('#')) assert.match(await (await fetch(link, { headers })).text(), /<html/);
    const response = await fetch(`${PAGE}/v1/session`, { headers });
    return response.ok && (await response.json()).role === 'reviewer';
  }

  async servicesRun() {
    for (const unit of ['outbox', 'outbox-web']) {
      await until(async () => (await this.property(unit, 'ActiveState')) === 'active');
    }
  }
}

/**
 * Declares a test that boots a machine, and takes `steps` on it in order. Each builds on those before it, so the
 * first that fails ends the test, with the end of the machine's journal.
 * @param {Record<string, (site: Site) => Promise<unknown>>} steps
 */
export function onMachine(name, user, steps) {
  test(name, async (t) => {
    const site = new Site(user);
    const interrupt = () => site.destroy().then(() => process.exit(130));
    process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
    try {
      await site.create();
      await site.receivers.start();
      for (const [title, step] of Object.entries(steps)) {
        let passed = false;
        await t.test(title, async () => {
          await step(site);
          assert.deepEqual(site.receivers.arrivals.map(({ key }) => key).sort(), [...site.expected].sort());
          passed = true;
        });
        if (!passed)
          return t.diagnostic(await site.root('journalctl --no-pager --lines 20 -t outbox -t systemd'));
      }
    } finally {
      await site.destroy();
      site.receivers.stop();
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    }
  });
}
