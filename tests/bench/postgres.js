// The one PostgreSQL that every contender uses, with initdb's defaults.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { freePort, until } from './tools.js';

function programFolder() {
  if (process.env.OUTBOX_POSTGRES_BIN) return process.env.OUTBOX_POSTGRES_BIN;
  const newest = Math.max(...fs.readdirSync('/usr/lib/postgresql').map(Number));
  return `/usr/lib/postgresql/${newest}/bin`;
}

export async function connect(url) {
  const client = new pg.Client(url);
  client.on('error', () => {});
  await client.connect();
  return client;
}

export async function startPostgres() {
  const programs = programFolder();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'outbox-bench-'));
  const password = randomBytes(16).toString('hex');
  fs.writeFileSync(`${folder}/password`, password);
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const account = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g'), cwd: folder } : {};
  if (account.uid) fs.chownSync(folder, account.uid, account.gid);
  execFileSync(
    `${programs}/initdb`,
    [
      '-D',
      `${folder}/data`,
      '-U',
      'postgres',
      '-E',
      'UTF8',
      '--locale=C.UTF-8',
      '-A',
      'scram-sha-256',
      `--pwfile=${folder}/password`,
    ],
    account,
  );

  const port = await freePort();
  const server = spawn(
    `${programs}/postgres`,
    ['-D', `${folder}/data`, '-p', port, '-k', '', '-h', '127.0.0.1'],
    { ...account, stdio: ['ignore', 'ignore', fs.openSync(`${folder}/log`, 'w')] },
  );
  process.on('exit', () => server.kill('SIGQUIT'));
  const url = (database) => `postgresql://postgres:${password}@127.0.0.1:${port}/${database}?sslmode=disable`;
  const admin = await until(() => connect(url('postgres')).catch(() => null), 'PostgreSQL to start');
  let databases = 0;

  return {
    folder,
    programs,
    admin,
    async createDatabase() {
      const name = `bench_${++databases}`;
      await admin.query(`CREATE DATABASE ${name}`);
      return {
        url: url(name),
        folder: `${folder}/${name}`,
        drop: () => admin.query(`DROP DATABASE ${name} (FORCE)`),
      };
    },
    async stop() {
      server.kill('SIGQUIT');
      if (server.exitCode === null) await once(server, 'exit');
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
