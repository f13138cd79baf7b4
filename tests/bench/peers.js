// The job queues that a user would put on PostgreSQL in place of Outbox.
//
// A contender's open(database, options) gives: fill(count), analyze(), producer() with add(n) and close(), start()
// for a worker process, afterKill(), finished() and close().
import fs from 'node:fs';
import { Logger, runMigrations } from 'graphile-worker';
import PgBoss from 'pg-boss';
import { inSlices, payload } from './payloads.js';
import { connect } from './postgres.js';
import { startDaemon } from './tools.js';

function workerStarter(peer, database, options) {
  fs.mkdirSync(database.folder, { recursive: true });
  const program = new URL('peer_worker.js', import.meta.url).pathname;
  const task = JSON.stringify({ ...options, peer, database: database.url });
  return () => startDaemon(process.execPath, [program, task], `${database.folder}/worker.log`);
}

export const graphileWorker = {
  name: 'graphile-worker',
  async open(database, options) {
    await runMigrations({ connectionString: database.url, logger: new Logger(() => () => {}) });
    const client = await connect(database.url);
    return {
      fill: (count) =>
        inSlices(0, count, (numbers) =>
          client.query(
            `SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
           SELECT json_populate_record(NULL::graphile_worker.job_spec, e) FROM json_array_elements($1) e))`,
            [JSON.stringify(numbers.map((n) => ({ identifier: 'send', payload: payload(options.kind, n) })))],
          ),
        ),
      analyze: () => client.query('ANALYZE'),
      async producer() {
        const own = await connect(database.url);
        const text = `SELECT graphile_worker.add_job('send', $1)`;
        return { add: (n) => own.query(text, [payload(options.kind, n)]), close: () => own.end() };
      },
      start: workerStarter('graphile', database, options),
      // What the expiry of a dead worker's locks does, without the four hours' wait.
      afterKill: () =>
        client.query(
          'UPDATE graphile_worker._private_jobs SET locked_at = NULL, locked_by = NULL, attempts = 0 WHERE locked_at IS NOT NULL',
        ),
      finished: async () =>
        (await client.query('SELECT FROM graphile_worker._private_jobs LIMIT 1')).rowCount === 0,
      close: () => client.end(),
    };
  },
};

export const pgBoss = {
  name: 'pg-boss',
  async open(database, options) {
    const startBoss = () =>
      new PgBoss({ connectionString: database.url, supervise: false, schedule: false, max: 1 })
        .on('error', () => {}) // its connections may still be closing when the database is dropped
        .start();
    const stopBoss = (boss) => boss.stop({ graceful: false });
    const boss = await startBoss();
    await boss.createQueue('send', { retryLimit: 100 });
    const client = await connect(database.url);
    return {
      fill: (count) =>
        inSlices(0, count, (numbers) =>
          boss.insert(numbers.map((n) => ({ name: 'send', data: payload(options.kind, n) }))),
        ),
      analyze: () => client.query('ANALYZE'),
      async producer() {
        const own = await startBoss();
        return { add: (n) => own.send('send', payload(options.kind, n)), close: () => stopBoss(own) };
      },
      start: workerStarter('boss', database, options),
      // What the expiry of a dead worker's jobs does, without the 15 minutes' wait.
      afterKill: () => client.query(`UPDATE pgboss.job SET state = 'retry' WHERE state = 'active'`),
      finished: async () =>
        (await client.query(`SELECT FROM pgboss.job WHERE state < 'completed' LIMIT 1`)).rowCount === 0,
      close: () => Promise.all([client.end(), stopBoss(boss)]),
    };
  },
};
