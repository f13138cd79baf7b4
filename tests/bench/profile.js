// Where the time of a drain and of an enqueue goes.
import { keyed, PEERS, race } from './compare.js';
import { payload } from './payloads.js';
import { connect } from './postgres.js';
import { figure, median, printHeader, printRow } from './tools.js';
import { drainCosts, enqueue } from './workloads.js';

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
  const costs = await race(bench, drainers, { inFlight: 256, hold: '1s' }, (queue, receiver) =>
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
