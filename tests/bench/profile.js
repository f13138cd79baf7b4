// Where the time of a drain and of an enqueue goes.
import { keyed, PEERS, race } from './compare.js';
import { payload } from './payloads.js';
import { connect } from './postgres.js';
import { cpuSeconds, figure, median, printHeader, printRow, until } from './tools.js';
import { enqueue } from './workloads.js';

const COUNT = 20_000;

/** Each part's share of one action, from the first arrival on. */
async function drainCosts({ admin }, queue, receiver) {
  const sessions = async () =>
    (await admin.query(`SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'`)).rows.map(
      (s) => s.pid,
    );
  const logged = async () => (await admin.query(`SELECT pg_current_wal_lsn() - '0/0' AS at`)).rows[0].at;
  await queue.fill(COUNT);
  await queue.analyze();
  const [others, loggedBefore] = [await sessions(), await logged()];
  const worker = queue.start();
  const spent = async () => {
    const own = (await sessions()).filter((pid) => !others.includes(pid));
    const server = own.reduce((sum, pid) => sum + cpuSeconds(pid), 0);
    return { server, worker: worker.cpuSeconds(), receiver: cpuSeconds(process.pid) };
  };
  await until(() => receiver.firstAt, 'the first arrival');
  const before = await spent();
  await until(() => receiver.distinct >= COUNT, 'every arrival');
  await until(queue.finished, 'the records');
  const parts = Object.entries(await spent()).map(([part, after]) => [
    part,
    ((after - before[part]) * 1e6) / COUNT,
  ]);
  const wal = ((await logged()) - loggedBefore) / COUNT;
  await worker.kill();
  return { ...Object.fromEntries(parts), wal };
}

/** The least that any outbox must do for an enqueue: one row under a unique key. */
const bareInsert = {
  name: 'A bare INSERT',
  async open(database) {
    const client = await connect(database.url);
    await client.query('CREATE TABLE bare (key text PRIMARY KEY, payload jsonb)');
    return {
      async producer() {
        const own = await connect(database.url);
        const add = (n) => own.query('INSERT INTO bare VALUES ($1, $2)', [`post-${n}`, payload('post', n)]);
        return { add, close: () => own.end() };
      },
      close: () => client.end(),
    };
  },
};

export async function profile(bench) {
  const drainers = [keyed, ...PEERS];
  const costs = await race(bench, drainers, { inFlight: 256 }, (queue, receiver) =>
    drainCosts(bench.postgres, queue, receiver),
  );
  printHeader('An action, 256 in flight', 'PostgreSQL, µs', 'Worker, µs', 'Receiver, µs', 'WAL, bytes');
  for (const c of drainers)
    printRow(
      c.name,
      ...['server', 'worker', 'receiver', 'wal'].map((part) => figure(median(costs(c, part)))),
    );

  const rates = await race(bench, [...drainers, bareInsert], {}, (queue) => enqueue(queue, 5000));
  printHeader('Enqueue, 4 clients', 'A second');
  for (const c of [...drainers, bareInsert]) printRow(c.name, figure(median(rates(c, 'rate'))));
}
