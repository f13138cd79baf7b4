// A real `outbox dev` for one test file. OUTBOX_BINARY names the program.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';

export const PATIENCE_MS = 60_000;
export const BINARY = resolve(process.env.OUTBOX_BINARY ?? 'build-test/outbox');
const run = promisify(execFile);

/** Waits until `check` gives something true, and returns that. */
export async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(50)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`never came true: ${check}`);
}

export class Dev {
  arrivals = [];
  withDigests = false;
  tokens = new Map();

  /** With `config`, it has that file's destinations in place of its own. They must all be on loopback. */
  async start(config) {
    this.folder = mkdtempSync(join(tmpdir(), 'outbox-dev-'));
    chmodSync(this.folder, 0o755); // root's PostgreSQL runs as another user
    this.options = {
      cwd: this.folder,
      env: { ...process.env, OUTBOX_CONFIG: undefined, OUTBOX_DATABASE_URL: undefined },
    };
    if (config) writeFileSync(join(this.folder, 'own.toml'), config);
    const choice = config
      ? ['--config', 'own.toml']
      : ['--hold', '10m', ...(this.withDigests ? [] : ['--no-digests'])];
    this.dev = spawn(BINARY, ['dev', '--json', ...choice], this.options);
    let log = '';
    this.dev.stderr.on('data', (text) => (log += text));
    this.ended = once(this.dev, 'close');
    const ready = new Promise((resolve) =>
      createInterface({ input: this.dev.stdout }).on('line', (line) => {
        const event = JSON.parse(line);
        if (event.event === 'ready') resolve(event);
        else this.arrivals.push(event);
      }),
    );
    this.link = (
      await Promise.race([ready, this.ended.then(() => assert.fail(`outbox dev ended: ${log}`))])
    ).sign_in_link;
    this.url = new URL(this.link).origin;
  }

  async stop() {
    this.dev.kill('SIGTERM');
    await this.ended;
    rmSync(this.folder, { recursive: true, force: true });
  }

  async cli(...args) {
    return (await run(BINARY, args, this.options)).stdout.trim();
  }

  /** Runs SQL as the schema's owner. */
  async sql(statement) {
    const url = readFileSync(join(this.folder, '.outbox/database-url'), 'utf8').trim();
    return (await run('psql', [url, '-XAtqc', statement])).stdout.trim();
  }

  token(name, role = 'reviewer') {
    if (!this.tokens.has(name)) this.tokens.set(name, this.cli('token', 'create', name, '--role', role));
    return this.tokens.get(name);
  }

  arrived(text) {
    return until(() => this.arrivals.find((arrival) => JSON.stringify(arrival).includes(text)));
  }
}
