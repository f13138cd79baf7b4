// Waiting, processes and statistics.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Asks until `condition` gives something truthy, and returns that. */
export async function until(condition, what, { limitMs = 300_000, gapMs = 2 } = {}) {
  const deadline = performance.now() + limitMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(gapMs);
  }
}

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return port;
}

export async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

const children = new Set();
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));

/** A child process whose output goes to a file, as a daemon's would. */
export function startDaemon(program, args, log) {
  const output = fs.openSync(log, 'w');
  const child = spawn(program, args, { stdio: ['ignore', output, output] });
  fs.closeSync(output);
  children.add(child);
  const ended = once(child, 'exit').then(() => children.delete(child));
  const proc = (name) => fs.readFileSync(`/proc/${child.pid}/${name}`, 'utf8');
  const mebibytes = (field) => Number(proc('status').match(`${field}:\\s*(\\d+)`)[1]) / 1024;
  return {
    says: (words) => until(() => fs.readFileSync(log, 'utf8').includes(words), `"${words}" in ${log}`),
    peakMemory: () => mebibytes('VmHWM'),
    memory: () => mebibytes('VmRSS'),
    cpuSeconds: () => cpuSeconds(child.pid),
    kill: () => (child.kill('SIGKILL'), ended),
    stop: () => (child.kill('SIGTERM'), ended),
  };
}

/** Of a process's living threads. */
export function cpuSeconds(pid) {
  const spent = (task) =>
    Number(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8').split(' ')[0]);
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + spent(task), 0) / 1e9;
}

export function percentile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export const median = (values) => percentile(values, 0.5);

export function figure(value) {
  return value.toLocaleString(
    'en',
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/** The median, with the least and the greatest. */
export function spread(values) {
  const [least, greatest] = [figure(Math.min(...values)), figure(Math.max(...values))];
  return least === greatest ? least : `${figure(median(values))} (${least}–${greatest})`;
}

export function printRow(...cells) {
  console.log(`| ${cells.join(' | ')} |`);
}

export function printHeader(...cells) {
  console.log();
  printRow(...cells);
  printRow(...cells.map(() => '---'));
}
