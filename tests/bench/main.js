// scripts/bench runs this. It prints Markdown tables.
import os from 'node:os';
import { parseArgs } from 'node:util';
import { COMPARISONS, compare } from './compare.js';
import { startPostgres } from './postgres.js';
import { studies } from './studies.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    finished: { type: 'string', default: '100000,1000000' },
    scale: { type: 'string', default: '1' },
    minutes: { type: 'string', default: '30' },
  },
});
const known = [...COMPARISONS, ...Object.keys(studies)];
const names = positionals.length > 0 ? positionals : COMPARISONS;
const options = {
  rounds: Number(values.rounds),
  sizes: values.finished.split(',').map(Number),
  minutes: Number(values.minutes),
  scale: Number(values.scale),
};
if (
  !names.every((name) => known.includes(name)) ||
  !Object.values(options)
    .flat()
    .every((n) => n > 0)
) {
  console.error(
    `usage: scripts/bench [--rounds N] [--finished N,N] [--minutes N] [--scale SHARE] [${known.join('|')}]...`,
  );
  process.exit(2);
}

const postgres = await startPostgres();
process.on('SIGINT', () => postgres.stop().finally(() => process.exit(130)));
try {
  const { rows } = await postgres.admin.query('SHOW server_version');
  console.log(
    `${os.cpus().length} cores of ${os.cpus()[0].model}, ${Math.round(os.totalmem() / 2 ** 30)} GiB, ` +
      `PostgreSQL ${rows[0].server_version}, Node ${process.version}, load ${os.loadavg()[0].toFixed(1)} at the start. ` +
      `Medians of ${options.rounds}, with the least and the greatest.`,
  );
  // `--scale` shrinks the studies' counts, to try them out.
  const bench = { postgres, ...options, scaled: (count) => Math.ceil(count * options.scale) };
  const compared = names.filter((name) => COMPARISONS.includes(name));
  if (compared.length > 0) await compare(bench, compared);
  for (const name of names) await studies[name]?.(bench);
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
await postgres.stop();
process.exit();
