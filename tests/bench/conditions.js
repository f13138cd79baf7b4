// Outbox under special conditions, most of them beside the ordinary case in the same run.
import { race, trial } from './compare.js';
import { outbox } from './outbox.js';
import { payload } from './payloads.js';
import { connect } from './postgres.js';
import { cpuSeconds, figure, median, printHeader, printRow, seconds, sleep, spread, until } from './tools.js';
import { startWeb } from './web.js';
import { drain, enqueue } from './workloads.js';

const usual = outbox('Outbox', { keyed: true });

/** Takes two ways of getting a rate in turns, and prints both and their ratio. */
async function contrast(bench, title, options, ways) {
  const rates = ways.map(() => []);
  for (let round = 0; round < bench.rounds; round += 1) {
    for (const [i, [contender, work]] of ways.entries()) rates[i].push((await trial(bench.postgres, contender, options, work)).rate);
  }
  printRow(title, ...rates.map(spread), `${figure(median(rates[1]) / median(rates[0]))}×`);
}

const enqueues = (queue) => enqueue(queue, 5000);
const drains = (count) => (queue, receiver) => drain(queue, receiver, count);

export async function http(bench) {
  printHeader('A second', 'SQL', 'HTTP', 'Ratio');
  await contrast(bench, 'Enqueue, 4 clients', {}, [[usual, enqueues], [usual, async (queue) => {
    const web = await startWeb(queue);
    const add = (n) => web.post('/v1/actions', { key: `post-${n}`, destination: 'posts', payload: payload('post', n) });
    return enqueues({ producer: () => ({ add, close() {} }) }).finally(web.stop);
  }]]);
}

export async function guards(bench) {
  const bare = outbox('No guards', { keyed: true, settings: 'lookalike = false\nweak_keys = "allow"' });
  printHeader('A second', 'No guards', 'Default guards', 'Ratio');
  await contrast(bench, 'Enqueue, 4 clients', {}, [[bare, enqueues], [usual, enqueues]]);
  await contrast(bench, 'Drain 20,000, 96 in flight', { inFlight: 96 }, [[bare, drains(20_000)], [usual, drains(20_000)]]);
}

export async function snapshot(bench) {
  printHeader('A second', 'Usual', 'An old snapshot open', 'Ratio');
  await contrast(bench, 'Drain 100,000, 96 in flight', { inFlight: 96 }, [[usual, drains(100_000)],
    [usual, async (queue, receiver, database) => {
      const reader = await connect(database.url);
      await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
      return drains(100_000)(queue, receiver).finally(() => reader.end());
    }]]);
}

export async function idle(bench) {
  const contenders = [1, 100].map((count) => outbox(count, { keyed: true, idleDestinations: count - 1 }));
  const values = await race(bench, contenders, {}, async (queue) => {
    const worker = queue.start();
    await worker.says('active');
    await sleep(1500);
    const { rows } = await queue.client.query('SELECT backend_pid FROM outbox_private.control');
    const spent = () => [worker.cpuSeconds(), cpuSeconds(rows[0].backend_pid)];
    const before = spent();
    await sleep(5000);
    const [own, server] = spent().map((after, i) => (after - before[i]) * 20);
    const memory = worker.memory();
    await worker.kill();
    return { own, server, memory };
  });
  printHeader('Destinations at rest', 'Dispatcher, % of a core', 'Its server process, %', 'Memory, MiB');
  for (const c of contenders) printRow(c.name, ...['own', 'server', 'memory'].map((name) => spread(values(c, name))));
}

export async function payloads({ postgres }) {
  printHeader('Payload, 8 at a time', 'Enqueue, ms a MiB', 'Drain, ms a MiB', 'Peak memory, MiB');
  for (const [mebibytes, count] of [[1, 96], [5, 24], [25, 12]]) {
    await trial(postgres, usual, { inFlight: 8 }, async (queue, receiver) => {
      const text = `SELECT outbox.enqueue('big-' || $1, 'posts', jsonb_build_object('id', 'n=' || $1 || ';', 'text', text)) FROM big`;
      await queue.client.query(`CREATE TEMP TABLE big AS SELECT string_agg(md5(n::text), '') AS text
        FROM generate_series(1, ${mebibytes * 32_768 - 2}) n`);
      const adding = await seconds(async () => {
        for (let n = 0; n < count; n += 1) await queue.client.query(text, [n]);
      });
      const { rate, memory } = await drain(queue, receiver, count, null);
      printRow(`${mebibytes} MiB`, figure((1000 * adding) / count / mebibytes), figure(1000 / rate / mebibytes), figure(memory));
    });
  }
}

export async function drill({ postgres }) {
  await trial(postgres, usual, { inFlight: 96 }, async (queue, receiver) => {
    await drain(queue, receiver, 100_000);
    printHeader('Drill', 'Seconds');
    printRow('100,000 actions', figure(await seconds(() => queue.command('drill'))));
  });
}

/** Keeps a backlog in front of the dispatcher, and reports each tenth of the time. */
export async function soak({ postgres, minutes }) {
  await trial(postgres, usual, { inFlight: 96 }, async (queue, receiver) => {
    const worker = queue.start();
    printHeader('Minute', 'Sent so far', 'Queued and sent, a second', 'Memory, MiB');
    let queued = 0;
    for (let part = 1; part <= 10; part += 1) {
      const [before, started] = [receiver.calls, performance.now()];
      while (performance.now() - started < minutes * 6000) {
        await until(() => queued - receiver.calls < 10_000, 'room in the backlog');
        await queue.fill(2000, queued);
        queued += 2000;
      }
      const rate = (receiver.calls - before) / ((performance.now() - started) / 1000);
      printRow(figure((part * minutes) / 10), figure(receiver.calls), figure(rate), figure(worker.memory()));
    }
    await worker.kill();
    if (receiver.twice() > 0) throw new Error(`${receiver.twice()} arrived twice`);
  });
}
