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
    for (const [i, [contender, work]] of ways.entries())
      rates[i].push((await trial(bench.postgres, contender, options, work)).rate);
  }
  printRow(title, ...rates.map(spread), `${figure(median(rates[1]) / median(rates[0]))}×`);
}

const enqueuing = (bench) => (queue) => enqueue(queue, 200 + bench.scaled(4800));
const drains = (count) => (queue, receiver) => drain(queue, receiver, count);

export async function http(bench) {
  const enqueues = enqueuing(bench);
  printHeader('A second', 'SQL', 'HTTP', 'Ratio');
  await contrast(bench, 'Enqueue, 4 clients', {}, [
    [usual, enqueues],
    [
      usual,
      async (queue) => {
        const web = await startWeb(queue);
        const add = (n) =>
          web.post('/v1/actions', { key: `post-${n}`, destination: 'posts', payload: payload('post', n) });
        return enqueues({ producer: () => ({ add, close() {} }) }).finally(web.stop);
      },
    ],
  ]);
}

export async function guards(bench) {
  const [enqueues, count] = [enqueuing(bench), bench.scaled(20_000)];
  const bare = outbox('No guards', { keyed: true, settings: 'lookalike = false\nweak_keys = "allow"' });
  printHeader('A second', 'No guards', 'Default guards', 'Ratio');
  await contrast(bench, 'Enqueue, 4 clients', {}, [
    [bare, enqueues],
    [usual, enqueues],
  ]);
  await contrast(bench, `Drain ${figure(count)}, 96 in flight`, { inFlight: 96 }, [
    [bare, drains(count)],
    [usual, drains(count)],
  ]);
}

export async function snapshot(bench) {
  const count = bench.scaled(100_000);
  printHeader('A second', 'Usual', 'An old snapshot open', 'Ratio');
  await contrast(bench, `Drain ${figure(count)}, 96 in flight`, { inFlight: 96 }, [
    [usual, drains(count)],
    [
      usual,
      async (queue, receiver, database) => {
        const reader = await connect(database.url);
        await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
        return drains(count)(queue, receiver).finally(() => reader.end());
      },
    ],
  ]);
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
  for (const c of contenders)
    printRow(c.name, ...['own', 'server', 'memory'].map((name) => spread(values(c, name))));
}

/** Queues `count` payloads of that size, and returns the seconds that it took. */
async function addLarge(queue, kind, mebibytes, count) {
  await queue.client.query(`CREATE TEMP TABLE big AS SELECT string_agg(md5(n::text), ' ') AS text
    FROM generate_series(1, ${Math.floor((mebibytes * 2 ** 20 - 400) / 33)}) n`);
  const statement = `SELECT outbox.enqueue($1, 'posts', $2::jsonb || jsonb_build_object('text', text)) FROM big`;
  return seconds(async () => {
    for (let n = 0; n < count; n += 1) await queue.client.query(statement, [`big-${n}`, payload(kind, n)]);
  });
}

export async function payloads({ postgres, scaled }) {
  printHeader(
    'Payload, up to 256 at a time',
    'Enqueue, ms a MiB',
    'Drain, ms a MiB',
    'Dispatcher, ms of CPU a MiB',
    'Peak memory, MiB',
    'Memory afterwards, MiB',
  );
  for (const kind of ['http', 'mail']) {
    for (const [mebibytes, count] of [
      [1, scaled(200)],
      [5, scaled(40)],
      [25, scaled(12)],
    ]) {
      await trial(postgres, usual, { kind, inFlight: 256 }, async (queue, receiver) => {
        const adding = await addLarge(queue, kind, mebibytes, count);
        const worker = queue.start();
        const sending = await seconds(() => until(() => receiver.distinct === count, 'every arrival'));
        await sleep(2500); // for it to give memory back
        const perMebibyte = [adding, sending, worker.cpuSeconds()].map(
          (spent) => (1000 * spent) / count / mebibytes,
        );
        printRow(
          `${mebibytes} MiB, ${kind}`,
          ...[...perMebibyte, worker.peakMemory(), worker.memory()].map(figure),
        );
        await worker.kill();
      });
    }
  }
}

export async function drill({ postgres, scaled }) {
  await trial(postgres, usual, { inFlight: 96 }, async (queue, receiver) => {
    await drain(queue, receiver, scaled(100_000));
    printHeader('Drill', 'Seconds');
    printRow(`${figure(scaled(100_000))} actions`, figure(await seconds(() => queue.command('drill'))));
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
