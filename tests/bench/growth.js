// Does anything slow down as history and the queue grow?
import { execFileSync } from 'node:child_process';
import { outbox } from './outbox.js';
import { httpReceiver } from './receivers.js';
import { figure, median, printHeader, printRow, seconds, until } from './tools.js';
import { startWeb } from './web.js';
import { drain, enqueue } from './workloads.js';

const NO_RECEIVER = 'http://127.0.0.1:9'; // for a config that sends nothing

async function seeded(postgres, { finished = 0, held = 0, blocked = 0 }) {
  const database = await postgres.createDatabase();
  const queue = await outbox('Outbox', { keyed: true }).open(database, { url: NO_RECEIVER });
  const variables = Object.entries({ finished, held, blocked }).flatMap(([name, value]) => [
    '-v',
    `${name}=${value}`,
  ]);
  execFileSync(`${postgres.programs}/psql`, [
    '-q',
    ...variables,
    '-f',
    new URL('fill.sql', import.meta.url).pathname,
    database.url,
  ]);
  await postgres.admin.query('CHECKPOINT');
  return { queue, close: () => queue.close().then(database.drop) };
}

async function milliseconds(work, times = 9) {
  const taken = [];
  for (let i = 0; i < times; i += 1) taken.push(1000 * (await seconds(work)));
  return median(taken);
}

async function measure(queue, round, scaled) {
  const receiver = await httpReceiver();
  queue.configure({ url: receiver.url, inFlight: 96 });
  const [singly, inBulk] = [200 + scaled(3800), scaled(6000)];
  const first = round * (singly + inBulk);
  const added = await enqueue(queue, singly, first);
  await queue.fill(inBulk, first + singly);
  const drained = await drain(queue, receiver, singly + inBulk, null);
  receiver.close();
  return {
    'Enqueue, a second': added.rate,
    'Drain, a second': drained.rate,
    'Memory, MiB': drained.memory,
  };
}

const BRIEF_TASKS = {
  '`list`, ms': ({ queue }) => queue.command('list', '--all'),
  '`status`, ms': ({ queue }) => queue.command('status'),
  '`/metrics`, ms': ({ web }) => web.get('/metrics'),
  async 'Start, ms'({ queue }) {
    const worker = queue.start();
    await worker.says('active');
    await worker.kill();
  },
};

/** The outboxes take turns at every single call, since the machine's speed changes within seconds. */
async function measureBriefTasks(outboxes) {
  for (const one of outboxes) one.web = await startWeb(one.queue);
  for (const [name, task] of Object.entries(BRIEF_TASKS)) {
    for (let turn = 0; turn < 25; turn += 1) {
      for (const one of outboxes) (one.figures[name] ??= []).push(1000 * (await seconds(() => task(one))));
    }
  }
  for (const one of outboxes) await one.web.stop();
}

export async function growth({ postgres, rounds, sizes, scaled }) {
  const half = scaled(500_000);
  const outboxes = [
    { title: 'Empty' },
    ...sizes.map((finished) => ({ title: `${figure(finished)} finished`, finished })),
    { title: `${figure(half)} held and ${figure(half)} blocked`, held: half, blocked: half },
  ];
  for (const one of outboxes) Object.assign(one, await seeded(postgres, one), { figures: {} });
  for (let round = 0; round < rounds; round += 1) {
    for (const one of outboxes) {
      for (const [name, value] of Object.entries(await measure(one.queue, round, scaled)))
        (one.figures[name] ??= []).push(value);
    }
  }
  await measureBriefTasks(outboxes);

  const names = Object.keys(outboxes[0].figures);
  const middle = (one, name) => median(one.figures[name]);
  printHeader('Outbox', ...names, 'Bytes on disk an action');
  for (const one of outboxes) {
    const { rows } = await one.queue.client.query(`SELECT sum(pg_total_relation_size(oid)) /
      (SELECT max(id) FROM outbox_private.action) AS bytes FROM pg_class
      WHERE relnamespace = 'outbox_private'::regnamespace AND relkind = 'r'`);
    const ratio = (name) =>
      one === outboxes[0] ? '' : ` (${figure(middle(one, name) / middle(outboxes[0], name))}×)`;
    printRow(
      one.title,
      ...names.map((name) => figure(middle(one, name)) + ratio(name)),
      figure(Number(rows[0].bytes)),
    );
    await one.close();
  }
}

const FIRST_SCREEN = ['status', 'actions?attention=true', 'actions?attention=false&order=release'];
const PAGE_READS = [
  'actions',
  'actions?state=sent',
  'actions?state=failed',
  'actions?agent=auditor',
  'actions?destination=letters',
  'actions?run=run-0',
  'actions?q=no-such-text',
  'events',
  'events?q=no-such-text',
  'activity',
  'runs',
];

export async function page({ postgres, scaled }) {
  const [finished, held] = [scaled(1_000_000), scaled(100_000)];
  const { queue, close } = await seeded(postgres, { finished, held });
  const web = await startWeb(queue);
  await until(() => web.get('/v1/status'), 'a first answer');
  printHeader(`With ${figure(held)} held and ${figure(finished)} finished`, 'ms');
  printRow(
    'The first screen: status and both lists',
    figure(await milliseconds(() => Promise.all(FIRST_SCREEN.map((path) => web.get(`/v1/${path}`))))),
  );
  for (const path of PAGE_READS)
    printRow(`\`/v1/${path}\``, figure(await milliseconds(() => web.get(`/v1/${path}`))));
  await web.stop();
  await close();
}
