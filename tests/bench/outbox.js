// Outbox as users run it: the gate, the journal, the log and the default guards all on.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { inSlices, payload } from './payloads.js';
import { connect } from './postgres.js';
import { startDaemon } from './tools.js';

export const PROGRAM = process.env.OUTBOX_PROGRAM ?? new URL('../../build/outbox', import.meta.url).pathname;

function configText(
  folder,
  { kind, url, inFlight = 24, keyed, hold = '0s', settings = '', idleDestinations = 0 },
) {
  const sender =
    kind === 'mail'
      ? 'kind = "smtp"\ntls = "none"\nfrom = "bench@example.com"'
      : `kind = "http"\n${keyed ? 'idempotency = { header = "Idempotency-Key", window = "24h" }' : ''}`;
  const destination = (name) =>
    `[destinations.${name}]\n${sender}\nurl = "${url}"\nhold = "${hold}"\n` +
    `concurrency = ${inFlight}\n${settings}\n`;
  const others = Array.from({ length: idleDestinations }, (_, i) => destination(`idle${i}`));
  return `state_dir = "${folder}/state"\n${destination('posts')}${others.join('')}`;
}

/** See peers.js for what a contender offers. */
export function outbox(name, defaults) {
  return {
    name,
    async open(database, options) {
      const config = `${database.folder}/outbox.toml`;
      const flags = ['--config', config, '--database', database.url];
      const command = (...args) =>
        execFileSync(PROGRAM, [...args, ...flags], { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 });
      let kind;
      const configure = (chosen) => {
        kind = chosen.kind;
        fs.mkdirSync(database.folder, { recursive: true });
        fs.writeFileSync(config, configText(database.folder, { ...defaults, ...chosen }));
        command('migrate');
      };
      configure(options);
      const client = await connect(database.url);
      return {
        client,
        command,
        configure,
        fill: (count, first = 0) =>
          inSlices(first, count, (numbers) =>
            client.query(
              `SELECT count(outbox.enqueue('post-' || (e ->> 0), 'posts', e -> 1)) FROM jsonb_array_elements($1) e`,
              [JSON.stringify(numbers.map((n) => [n, payload(kind, n)]))],
            ),
          ),
        analyze: () => client.query('ANALYZE'),
        async producer() {
          const own = await connect(database.url);
          const text = `SELECT outbox.enqueue($1, 'posts', $2)`;
          return { add: (n) => own.query(text, [`post-${n}`, payload(kind, n)]), close: () => own.end() };
        },
        start: (verb = 'run', ...args) =>
          startDaemon(PROGRAM, [verb, ...args, ...flags], `${database.folder}/${verb}.log`),
        afterKill: () => {},
        async finished() {
          const { rows } = await client.query(`SELECT NOT EXISTS (SELECT FROM outbox_private.queue
            WHERE state IN ('sending', 'retrying')) AS done`);
          return rows[0].done;
        },
        nothingWaits: async () =>
          (await client.query(`SELECT FROM outbox.actions WHERE state NOT IN ('sent', 'in_doubt')`))
            .rowCount === 0,
        close: () => client.end(),
      };
    },
  };
}
