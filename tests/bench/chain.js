// What the log's hash chain costs: the drain with and without it, and chaining and verifying a long log.
import { trial } from './compare.js';
import { outbox } from './outbox.js';
import { cpuSeconds, figure, median, printHeader, printRow, seconds, spread, until } from './tools.js';

const usual = outbox('Outbox', { keyed: true });

/** A dispatcher that gets no row from this function takes it that it has nothing to chain. */
async function turnChainOff({ client }) {
  const { rows } = await client.query(
    `SELECT pg_get_functiondef('outbox_private.chain_state'::regproc) AS text`,
  );
  await client.query(rows[0].text.replace(/\$function\$.*\$function\$/s, `'BEGIN END'`));
  return () => client.query(rows[0].text);
}

/** Waits until no event is left among `ids`, which is "unread" or "unchained". */
function caughtUp({ client }, ids) {
  const text = `SELECT FROM outbox_private.progress p, outbox_private.events_in(p.${ids}, 1)`;
  return until(async () => (await client.query(text)).rowCount === 0, `no ${ids} event`, { gapMs: 20 });
}

/** The events of the enqueues are unchained at the start too. */
async function drainAndChain(queue, receiver, count, chained) {
  if (!chained) await turnChainOff(queue);
  await queue.fill(count);
  await queue.analyze();
  const worker = queue.start();
  await until(() => receiver.distinct >= count, 'every arrival');
  await until(queue.finished, 'the records');
  const rate = count / ((performance.now() - receiver.firstAt) / 1000);
  const lag = chained ? await seconds(() => caughtUp(queue, 'unchained')) : 0;
  await worker.kill();
  return { rate, lag };
}

async function longLog(queue, count) {
  const turnChainOn = await turnChainOff(queue);
  await queue.client.query(
    `INSERT INTO outbox_private.event (action_id, key, type, actor, detail)
     SELECT n, 'post-' || n, 'sent', 'dispatcher', '{"attempt": 1}' FROM generate_series(1, $1) n`,
    [count],
  );
  await queue.client.query('VACUUM ANALYZE');
  const worker = queue.start();
  await caughtUp(queue, 'unread');
  const { rows } = await queue.client.query('SELECT backend_pid FROM outbox_private.control');
  const spent = () => [cpuSeconds(rows[0].backend_pid), worker.cpuSeconds()];
  const before = spent();
  await turnChainOn();
  const chaining = await seconds(() => caughtUp(queue, 'unchained'));
  const costs = spent().map((after, i) => ((after - before[i]) * 1e6) / count);
  await worker.stop();
  const verifying = await seconds(async () => queue.command('log', '--verify'));
  const size = await queue.client.query(
    `SELECT pg_total_relation_size('outbox_private.chain_link') AS bytes`,
  );
  return [chaining, ...costs, size.rows[0].bytes / count, verifying];
}

export async function chain(bench) {
  const count = bench.scaled(50_000);
  const [off, on] = [[], []];
  for (let round = 0; round < bench.rounds; round += 1) {
    for (const results of round % 2 === 0 ? [off, on] : [on, off]) {
      const work = (queue, receiver) => drainAndChain(queue, receiver, count, results === on);
      results.push(await trial(bench.postgres, usual, { inFlight: 96 }, work));
    }
  }
  const rates = [off, on].map((results) => results.map(({ rate }) => rate));
  printHeader('A second', 'No chain', 'With the chain', 'Ratio', 'All chained after, s');
  printRow(
    `Drain ${figure(count)}, 96 in flight`,
    ...rates.map(spread),
    `${figure(median(rates[1]) / median(rates[0]))}×`,
    spread(on.map(({ lag }) => lag)),
  );

  const events = bench.scaled(1_000_000);
  const figures = await trial(bench.postgres, usual, {}, (queue) => longLog(queue, events));
  printHeader(
    'Events',
    'Chaining, s',
    'PostgreSQL, µs each',
    'Dispatcher, µs each',
    'Bytes each',
    'Verifying, s',
  );
  printRow(figure(events), ...figures.map(figure));
}
