// The TypeScript client's steps.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';

import { until } from '../../support/dev.js';
import { dev } from '../rig.js';
import { direct, is, through } from './support.js';

const never = () => assert.fail('the work ran');
const row = (key, columns = 'state, error') =>
  dev.sql(`SELECT ${columns} FROM outbox.steps WHERE key = '${key}'`);
const aborted = (signal) => signal.aborted || once(signal, 'abort');

test('every run of a step gets the same result', async () => {
  const outbox = direct({ run: 'nightly' });
  const expected = { at: '1970-01-01T00:00:00.000Z' };
  const work = () => ({ at: new Date(0), left: undefined });
  assert.deepEqual(await outbox.step('js-same', work, { ttlMs: 3_600_000 }), expected);
  assert.deepEqual(await outbox.step('js-same', never), expected);
  assert.equal(await row('js-same', 'run, expires_at - finished_at'), 'nightly|01:00:00');
  assert.equal(await outbox.step('js-void', () => {}), null);
  assert.equal(await outbox.step('js-void', never), null);
});

test('an error fails a step, and an abort abandons it', async () => {
  const outbox = direct();
  await assert.rejects(
    outbox.step('js-end', () => Promise.reject(new RangeError('a secret'))),
    RangeError,
  );
  assert.equal(await row('js-end'), 'failed|RangeError');

  const stop = new AbortController();
  const interrupted = ({ signal, attempt, previous }) => {
    stop.abort(new Error(`${attempt} ${previous}`));
    signal.throwIfAborted();
  };
  await assert.rejects(outbox.step('js-end', interrupted, { signal: stop.signal, once: true }), /2 failed/);
  await assert.rejects(outbox.step('js-end', never, { once: true }), is('StepAbandoned'));
  assert.equal(await outbox.step('js-end', ({ previous }) => previous), 'abandoned');
});

test('work that returns is recorded, even after an abort', async () => {
  const stop = new AbortController();
  await direct().step('js-anyway', () => stop.abort(), { signal: stop.signal });
  assert.equal(await row('js-anyway'), 'done|');
});

test('the lease is renewed through a lost reply', async () => {
  const outbox = through('pass,lose,pass');
  const work = async () => {
    await until(() => outbox.seen().length > 3);
    await assert.rejects(direct().step('js-renewed', never), is('StepBusy'));
    return row('js-renewed', "lease_until > began_at + '2.5s'");
  };
  assert.equal(await outbox.step('js-renewed', work, { leaseMs: 2000 }), 't');
});

test('a run that was taken over is told, and stores nothing', async () => {
  const work = async ({ token, signal }) => {
    await dev.sql(`SELECT outbox.extend_step('js-taken', ${token}, '0'), outbox.begin_step('js-taken')`);
    await aborted(signal);
    return 'late';
  };
  await assert.rejects(direct().step('js-taken', work, { leaseMs: 2000 }), is('LeaseLost', /stale/));
  assert.equal(await row('js-taken', 'state, attempt'), 'running|2');
});

test('a lease that is not renewed is lost', async () => {
  const outbox = through('pass,drop', { retryForMs: 0 });
  const work = async ({ signal }) => {
    await aborted(signal);
    signal.throwIfAborted();
  };
  await assert.rejects(outbox.step('js-unrenewed', work, { leaseMs: 1000 }), is('LeaseLost'));
  await until(async () => (await row('js-unrenewed')) === 'abandoned|');
});

test('lost and unknown replies never run the work twice', async () => {
  assert.equal(await through('drop,pass,lose,pass').step('js-claim', ({ attempt }) => attempt), 1);
  assert.equal(await through('lose,pass').step('js-claim', never), 1);
  await assert.rejects(through('lose,pass').step('js-own-claim', never), is('OutcomeUnknown'));
  await assert.rejects(through('future').step('js-deferred', never), is('OutboxError', /deferred/));
});

test('work whose result cannot be stored is not repeated', async () => {
  for (const [number, result] of [NaN, '\0', { '\0': new Map() }].entries()) {
    for (const work of [() => result, never]) {
      await assert.rejects(
        direct().step(`js-unfit-${number}`, work),
        is('BadInput', /is done.*not be stored/),
      );
    }
  }
});
