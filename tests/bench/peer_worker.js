// One peer's worker process, with the fastest settings that were found for it. It loads only what it uses.
const { peer, database, kind, url, inFlight = 24, batchSize = 1000 } = JSON.parse(process.argv[2]);

async function poster() {
  const { Pool } = await import('undici');
  const pool = new Pool(url, { connections: inFlight });
  return async (payload) => {
    const headers = { 'content-type': 'application/json' };
    const reply = await pool.request({ path: '/', method: 'POST', headers, body: JSON.stringify(payload) });
    await reply.body.dump();
  };
}

async function mailer() {
  const [{ default: nodemailer }, net] = await Promise.all([import('nodemailer'), import('node:net')]);
  const { hostname: host, port } = new URL(url);
  const transport = nodemailer.createTransport({
    host,
    port,
    pool: true,
    maxConnections: inFlight,
    maxMessages: Infinity,
    ignoreTLS: true,
    getSocket(_, done) {
      const connection = net.connect({ host, port, noDelay: true }, () => done(null, { connection }));
    },
  });
  return (payload) => transport.sendMail({ from: 'bench@example.com', ...payload });
}

const send = await (kind === 'mail' ? mailer() : poster());

if (peer === 'graphile') {
  const { Logger, run } = await import('graphile-worker');
  const worker = {
    concurrentJobs: inFlight,
    maxPoolSize: 25,
    localQueue: { size: 500 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  };
  await run({
    connectionString: database,
    taskList: { send },
    logger: new Logger(() => () => {}),
    preset: { worker },
  });
} else {
  const { default: PgBoss } = await import('pg-boss');
  const boss = await new PgBoss({ connectionString: database, schedule: false }).start();
  for (let loop = 0; loop < (inFlight >= 256 ? 4 : 8); loop += 1) {
    await boss.work('send', { batchSize, priority: false, pollingIntervalSeconds: 0.5 }, async (jobs) => {
      const failed = [];
      await Promise.all(jobs.map((job) => send(job.data).catch(() => failed.push(job.id))));
      if (failed.length > 0) await boss.fail('send', failed); // only those, not the whole batch
    });
  }
}
console.log('active');
