// Outbox beside its peers: every workload in rounds, the contenders taking turns within each.
import { outbox } from './outbox.js';
import { graphileWorker, pgBoss } from './peers.js';
import { httpReceiver, smtpReceiver } from './receivers.js';
import { figure, median, printHeader, printRow, spread } from './tools.js';
import { drain, drainCosts, enqueue, latency, repeats } from './workloads.js';

export const keyed = outbox('Outbox', { keyed: true });
const plain = outbox('Outbox, no key', { keyed: false });
export const PEERS = [graphileWorker, pgBoss];
const ALL = [keyed, plain, ...PEERS];

/** Runs `work` once, on a fresh database and a fresh receiver. */
export async function trial(postgres, contender, options, work) {
  const receiver = await (options.kind === 'mail' ? smtpReceiver() : httpReceiver(options));
  const database = await postgres.createDatabase();
  const queue = await contender.open(database, { ...options, url: receiver.url });
  await postgres.admin.query('CHECKPOINT');
  try {
    return await work(queue, receiver, database);
  } finally {
    receiver.close();
    await queue.close();
    await database.drop();
  }
}

/** Returns a function that gives a contender's values for one figure. */
export async function race({ postgres, rounds }, contenders, options, work) {
  const results = new Map(contenders.map((contender) => [contender, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const contender of contenders)
      results.get(contender).push(await trial(postgres, contender, options, work));
  }
  return (contender, name) => results.get(contender)?.map((result) => result[name]);
}

/** `better` is Math.max or Math.min. */
function report(title, values, better) {
  const peer = better(...PEERS.map((contender) => median(values(contender))));
  const own = median(values(keyed) ?? values(plain));
  const cells = ALL.map((contender) => (values(contender) ? spread(values(contender)) : ''));
  printRow(title, ...cells, peer > 0 ? `${figure(own / peer)}×` : '');
}

const comparisons = {
  async drain(bench) {
    const runs = [];
    for (const inFlight of [24, 96, 256]) {
      const values = await race(bench, ALL, { inFlight }, (queue, receiver) =>
        drain(queue, receiver, 20_000),
      );
      report(`Drain 20,000 posts, ${inFlight} in flight, a second`, (c) => values(c, 'rate'), Math.max);
      runs.push(values);
    }
    const best = (c) => runs.map((values) => values(c, 'rate')).sort((a, b) => median(b) - median(a))[0];
    report('Drain, each at its best of those', best, Math.max);
    report('Peak memory, 24 in flight, MiB', (c) => runs[0](c, 'memory'), Math.min);
  },
  async slow(bench) {
    const values = await race(bench, ALL, { inFlight: 256, delayMs: 50 }, (queue, receiver) =>
      drain(queue, receiver, 20_000),
    );
    report('Drain, 50 ms receiver, 256 in flight, a second', (c) => values(c, 'rate'), Math.max);
  },
  async cpu(bench) {
    const values = await race(
      bench,
      [keyed, ...PEERS],
      { inFlight: 256, hold: '1s' },
      async (queue, receiver) => {
        const { server, worker } = await drainCosts(bench.postgres, queue, receiver);
        return { rate: 1e6 / (server + worker) };
      },
    );
    report('Actions for each second of CPU, with a 1 s window', (c) => values(c, 'rate'), Math.max);
  },
  async mail(bench) {
    const values = await race(bench, [plain, ...PEERS], { kind: 'mail' }, (queue, receiver) =>
      drain(queue, receiver, 5000),
    );
    report('Drain 5,000 mails, 24 in flight, a second', (c) => values(c, 'rate'), Math.max);
  },
  async latency(bench) {
    const values = await race(bench, ALL, {}, (queue, receiver) => latency(queue, receiver, 30));
    report('Commit to arrival when idle, p50, ms', (c) => values(c, 'p50'), Math.min);
  },
  async enqueue(bench) {
    const values = await race(bench, [keyed, ...PEERS], {}, (queue) => enqueue(queue, 5000));
    report('Enqueue, 4 clients, a second', (c) => values(c, 'rate'), Math.max);
  },
  // This receiver honours no key, so Outbox is given none.
  async repeats(bench) {
    for (const [title, options, kills] of [
      ['20 kills', { delayMs: 20, batchSize: 24 }, 20],
      ['100 lost replies', { dropEvery: 20 }, 0],
    ]) {
      const values = await race({ ...bench, rounds: 1 }, [plain, ...PEERS], options, (queue, receiver) =>
        repeats(queue, receiver, 2000, kills),
      );
      report(`Sent twice, of 2,000, under ${title}`, (c) => values(c, 'twice'), Math.min);
      report('Left in doubt for a person', (c) => values(c, 'doubts'), Math.min);
    }
  },
};

export const COMPARISONS = Object.keys(comparisons);

export async function compare(bench, names) {
  printHeader('Workload', ...ALL.map((contender) => contender.name), 'Against the better peer');
  for (const name of names) await comparisons[name](bench);
}
