// What is measured. Each takes an opened contender, and returns its figures.
import { cpuSeconds, median, percentile, seconds, sleep, until } from './tools.js';

/** Times from the first arrival until the database shows all finished. A null `first`: they are already queued. */
export async function drain(queue, receiver, count, first = 0) {
  if (first !== null) {
    await queue.fill(count, first);
    await queue.analyze(); // as autovacuum would within a minute: without it, pg-boss runs at a third of its speed
  }
  const worker = queue.start();
  await until(() => receiver.distinct >= count, 'every arrival');
  await until(queue.finished, 'the records');
  const result = {
    rate: count / ((performance.now() - receiver.firstAt) / 1000),
    memory: worker.peakMemory(),
  };
  await worker.kill();
  if (receiver.calls !== count) throw new Error(`${receiver.calls} calls arrived for ${count} actions`);
  return result;
}

/** Each part's share of one action, in µs of CPU. The server's counts from the start, since Outbox arms actions
 * before the first one arrives. The others' count from that arrival, which leaves out the start of Node. */
export async function drainCosts({ admin }, queue, receiver, count = 20_000) {
  const sessions = async () =>
    (await admin.query(`SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'`)).rows.map(
      (s) => s.pid,
    );
  const logged = async () => (await admin.query(`SELECT pg_current_wal_lsn() - '0/0' AS at`)).rows[0].at;
  await queue.fill(count);
  await queue.analyze();
  const [others, loggedBefore] = [await sessions(), await logged()];
  const worker = queue.start();
  const spent = async () => {
    const own = (await sessions()).filter((pid) => !others.includes(pid));
    const server = own.reduce((sum, pid) => sum + cpuSeconds(pid), 0);
    return { server, worker: worker.cpuSeconds(), receiver: cpuSeconds(process.pid) };
  };
  await until(() => receiver.firstAt, 'the first arrival');
  const before = { ...(await spent()), server: 0 };
  await until(() => receiver.distinct >= count, 'every arrival');
  await until(queue.finished, 'the records');
  const parts = Object.entries(await spent()).map(([part, after]) => [
    part,
    ((after - before[part]) * 1e6) / count,
  ]);
  const wal = ((await logged()) - loggedBefore) / count;
  await worker.kill();
  return { ...Object.fromEntries(parts), wal };
}

/** From the answer to a commit until the arrival, one at a time on an idle worker. */
export async function latency(queue, receiver, count) {
  const worker = queue.start();
  await worker.says('active');
  const producer = await queue.producer();
  const times = [];
  for (let n = 0; n < count + 5; n += 1) {
    await sleep(50 + Math.random() * 50);
    const arrived = new Promise((resolve) => (receiver.onArrival = () => resolve(performance.now())));
    await producer.add(n);
    const committed = performance.now();
    times.push(Math.max(0, (await arrived) - committed));
  }
  await Promise.all([producer.close(), worker.kill()]);
  return { p50: median(times.slice(5)), p99: percentile(times.slice(5), 0.99) };
}

/** Four clients, a commit each. */
export async function enqueue(queue, count, first = 0) {
  const producers = await Promise.all([1, 2, 3, 4].map(() => queue.producer()));
  let next = first;
  const addUpTo = (end) =>
    Promise.all(
      producers.map(async (producer) => {
        while (next < end) await producer.add(next++);
      }),
    );
  await addUpTo(first + 200); // each session plans its statements first
  const rate = (count - 200) / (await seconds(() => addUpTo(first + count)));
  await Promise.all(producers.map((producer) => producer.close()));
  return { rate };
}

/** Kills the worker `kills` times, evenly over the arrivals, and lets it finish. */
export async function repeats(queue, receiver, count, kills) {
  await queue.fill(count);
  let worker = queue.start();
  for (let kill = 1; kill <= kills; kill += 1) {
    const goal = receiver.calls + count / (kills + 5);
    await until(() => receiver.calls >= goal || receiver.distinct === count, 'progress');
    await worker.kill();
    await sleep(50); // for its last statements to end
    await queue.afterKill();
    worker = queue.start();
  }
  await until(async () => (await queue.finished()) && ((await queue.nothingWaits?.()) ?? true), 'the end', {
    gapMs: 100,
  });
  await worker.kill();
  const doubts = await queue.client?.query(
    `SELECT count(*)::int FROM outbox.actions WHERE state = 'in_doubt'`,
  );
  return { twice: receiver.twice(), doubts: doubts?.rows[0].count ?? 0 };
}
