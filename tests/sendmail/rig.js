// An `outbox dev` whose destinations send to a sink, which a test can also reach directly.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

import { BINARY, Dev, PATIENCE_MS, until } from '../support/dev.js';

export const PYTHON = '/usr/bin/python3';
export const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const config = (port) => {
  const common = `kind = "smtp"\nurl = "smtp://127.0.0.1:${port}"\ntls = "none"\nfrom = "Acme <hello@acme.example>"\n`;
  return `
[destinations.email]
${common}allow_from = ["*@acme.example"]
hold = "0s"
recipients = { deny = ["*@rival.example"] }

[destinations.held]
${common}allow_from = ["*@acme.example"]
hold = "1h"
`;
};

export class Rig {
  dev = new Dev();
  arrivals = [];

  async start() {
    this.sink = spawn(PYTHON, [beside('sink.py')], { stdio: ['ignore', 'pipe', 'inherit'] });
    createInterface({ input: this.sink.stdout }).on('line', (line) => this.arrivals.push(JSON.parse(line)));
    const [port] = await this.take(1);
    await this.dev.start(config(port));
    const read = (name) => readFileSync(join(this.dev.folder, '.outbox', name), 'utf8').trim();
    this.direct = { port };
    this.outbox = { port: Number(new URL(read('smtp-url')).port), user: 'email', pass: read('agent-token') };
    this.env = { OUTBOX_DATABASE_URL: read('agent-url'), OUTBOX_DESTINATION: 'email' };
    this.link = join(this.dev.folder, 'sendmail');
    symlinkSync(BINARY, this.link);
  }

  async stop() {
    this.sink.kill();
    await Promise.all([once(this.sink, 'close'), this.dev.stop()]);
  }

  /** Waits for exactly so many mails, and forgets them. */
  async take(count) {
    await until(() => this.arrivals.length >= count);
    assert.equal(this.arrivals.length, count);
    return this.arrivals.splice(0);
  }

  /** Runs a program with next to no environment, as cron does. */
  run(program, args, { input = '', env = {} } = {}) {
    const options = { cwd: '/', env: { PATH: process.env.PATH, ...this.env, ...env }, timeout: PATIENCE_MS };
    return new Promise((resolve) => {
      const child = execFile(program, args, options, (error, out, err) =>
        resolve({ status: error ? error.code : 0, out, err }),
      );
      child.stdin.on('error', () => {}).end(input); // it may refuse its arguments before it reads
    });
  }

  /** The same for one that must succeed. Gives what it printed. */
  async succeed(program, args, options) {
    const { status, out, err } = await this.run(program, args, options);
    assert.equal(status, 0, err + out);
    return out;
  }

  async actionCount() {
    return Number(await this.dev.sql('SELECT count(*) FROM outbox.actions'));
  }
}
