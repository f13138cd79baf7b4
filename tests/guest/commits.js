// A commit whose wait for a synchronous replica is cancelled, as each interface reports it.

import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { until } from '../support/dev.js';
import { dev, devFile, outbox, output, psql, withWeb } from './rig.js';

/** The result of `running`, while every wait for a replica is cancelled. */
async function cancellingWaits(running) {
  let ended = false;
  const result = running.finally(() => (ended = true));
  await until(async () => {
    const cancel =
      "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND usename = user";
    for (const login of ['agent-url', 'database-url']) await output(psql(devFile(login), cancel));
    return ended;
  });
  return result;
}

// No login of `outbox dev` is a superuser, so this goes by the server's files.
function setReplica(name) {
  const settings = join(dev.folder, '.outbox/local/postgres/data/postgresql.auto.conf');
  appendFileSync(settings, `synchronous_standby_names = '${name}'\n`);
  process.kill(parseInt(devFile('local/postgres/data/postmaster.pid')), 'SIGHUP');
}

test('no interface reports an unconfirmed commit as a success', async () => {
  const [agent, owner] = [devFile('agent-url'), devFile('database-url')];
  const cli = (url, args, input) => cancellingWaits(outbox(url, args, { input }));
  const payload = (title) => ({ title: `unconfirmed ${title}` });
  const enqueue = () => cli(agent, ['enqueue', 'unconfirmed', 'posts'], JSON.stringify(payload('cli')));
  // A dispatcher whose own commit waits keeps its locks, so it must be done with the action that is cancelled.
  await output(outbox(agent, ['enqueue', 'armed', 'posts'], { input: '{"title": "armed"}' }));
  const armed = "SELECT armed_at IS NOT NULL FROM outbox_private.queue WHERE key = 'armed'";
  await until(async () => (await dev.sql(armed)) === 't');
  await withWeb(owner, async (url) => {
    setReplica('absent');
    try {
      await until(async () => (await enqueue()).status !== 0); // the server takes a moment to notice
      for (const [status, result] of [
        [1, await enqueue()],
        [1, await cli(owner, ['cancel', 'armed'])],
        [1, await cli(agent, ['step', 'unconfirmed', '--', 'echo', 'ran'])],
        [75, await cli(agent, ['sendmail', '-t'], 'To: kim@example.com\nSubject: unconfirmed\n\nHi\n')],
      ]) {
        assert.deepEqual([result.status, result.out], [status, '']);
        assert.match(result.err, /didn't confirm/);
      }

      const hello = {
        protocolVersion: '2025-06-18',
        capabilities: {},
        clientInfo: { name: 'a', version: '1' },
      };
      const call = { name: 'enqueue_posts', arguments: { key: 'unconfirmed-mcp', payload: payload('mcp') } };
      const messages = [
        { jsonrpc: '2.0', id: 1, method: 'initialize', params: hello },
        { jsonrpc: '2.0', id: 2, method: 'tools/call', params: call },
      ];
      const { out } = await cli(agent, ['mcp'], messages.map((one) => JSON.stringify(one) + '\n').join(''));
      assert.match(out, /didn't confirm the commit.*"isError":true/);

      const response = await cancellingWaits(
        fetch(`${url}/v1/actions`, {
          method: 'POST',
          headers: { Authorization: `Bearer ${devFile('agent-token')}`, 'Content-Type': 'application/json' },
          body: JSON.stringify({ key: 'unconfirmed-web', destination: 'posts', payload: payload('web') }),
        }),
      );
      assert.equal(response.status, 503);
      assert.match(await response.text(), /didn't confirm the commit/);
    } finally {
      setReplica('');
    }
  });
});
