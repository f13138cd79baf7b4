// A real PgBouncer in front of agents.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { until } from '../support/dev.js';
import { dev, devFile, outbox, output, psql, useEveryProgram } from './rig.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs `work` with the agent's and the owner's URL through a pooler that has one session for each. */
async function withPooler(mode, work) {
  const urls = ['agent-url', 'database-url'].map((name) => new URL(devFile(name)));
  const port = await freePort();
  const [users, config] = ['users', 'pgbouncer.ini'].map((name) => join(dev.folder, name));
  writeFileSync(users, urls.map(({ username, password }) => `"${username}" "${password}"\n`).join(''));
  writeFileSync(
    config,
    `[databases]\n* = host=127.0.0.1 port=${urls[0].port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
      `listen_port = ${port}\nunix_socket_dir =\npool_mode = ${mode}\ndefault_pool_size = 1\n` +
      `auth_type = plain\nauth_file = ${users}\n`,
  );
  const pooler = spawn('pgbouncer', ['-q', ...(process.getuid() === 0 ? ['-u', 'nobody'] : []), config], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  const ended = once(pooler, 'close');
  for (const url of urls) url.port = port;
  try {
    await until(async () => (await psql(urls[0].href, 'SELECT')).status === 0);
    await work(urls[0].href, urls[1].href);
  } finally {
    pooler.kill();
    await ended;
  }
}

test('every program works through a transaction pooler, and leaves its sessions as they were', async () => {
  await dev.sql("ALTER ROLE agent SET default_transaction_isolation = 'repeatable read'");
  await withPooler('transaction', async (agent, owner) => {
    await useEveryProgram('pooled', agent, owner);
    await output(outbox(owner, ['migrate']));
    const changed = `SELECT name FROM pg_settings WHERE source = 'session' AND setting <> reset_val
                     AND name <> 'application_name'`;
    for (const url of [agent, owner]) assert.equal(await output(psql(url, changed)), '');
  }).finally(() => dev.sql('ALTER ROLE agent RESET ALL'));
});

test('a statement pooler serves single calls, and what needs a transaction says so', () =>
  withPooler('statement', async (agent, owner) => {
    await output(psql(agent, `SELECT outbox.enqueue('single-sql', 'posts', '{"title": "single sql"}')`));
    await output(outbox(agent, ['enqueue', 'single', 'posts', '--payload', '{"title": "single"}']));
    await output(outbox(owner, ['approve', 'single']));
    await output(outbox(agent, ['wait', 'single']));
    await output(outbox(agent, ['step', 'single', '--', 'true']));

    for (const args of [
      ['enqueue', 'dry', 'posts', '--payload', '{}', '--dry-run'],
      ['web', '--listen', '127.0.0.1:0'],
    ]) {
      const { status, err } = await outbox(owner, args);
      assert.equal(status, 1);
      assert.match(err, /statement pooling mode/);
    }
    assert.match((await outbox(agent, ['check'])).out, /warning +transactions: .*\n.*pool_mode/);
  }));
