// Both clients, built into packages and installed outside the checkout, beside a real `outbox dev`.
// Importing this file sets them up for the tests that follow.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { basename, join, resolve } from 'node:path';
import { after, before } from 'node:test';
import { promisify } from 'node:util';

import { Dev } from '../support/dev.js';
import { startProxy } from './proxy.js';

export const dev = new Dev();
export const rig = {};

export const devFile = (name) => readFileSync(join(dev.folder, '.outbox', name), 'utf8').trim();

/** Runs a program in `dev`'s folder, and gives its output. */
export async function run(program, args, env = {}) {
  const options = { cwd: dev.folder, env: { ...process.env, ...env }, timeout: 300_000 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/** Building in a copy leaves nothing in the checkout. */
function copyOf(client) {
  const copy = join(dev.folder, `${client}-source`);
  const filter = (path) => !['node_modules', 'dist', 'build'].includes(basename(path));
  cpSync(`clients/${client}`, copy, { recursive: true, filter });
  return copy;
}

const built = (ending) => readdirSync(dev.folder).find((name) => name.endsWith(ending));

// Debian's Python has pip, setuptools and both psycopgs.
async function installPython() {
  await run('/usr/bin/python3', ['-m', 'venv', '--without-pip', '--system-site-packages', 'venv']);
  rig.python = join(dev.folder, 'venv/bin/python');
  await run(rig.python, ['-m', 'pip', 'wheel', '--no-index', '--no-build-isolation', copyOf('python')]);
  await run(rig.python, ['-m', 'pip', 'install', '--no-index', built('.whl')]);
}

async function installTypeScript() {
  const source = copyOf('typescript');
  symlinkSync(resolve('clients/typescript/node_modules'), join(source, 'node_modules'));
  await run('npm', ['pack', '--offline', '--ignore-scripts=false', source]);
  writeFileSync(join(dev.folder, 'package.json'), '{"type": "module"}');
  await run('npm', ['install', '--offline', '--no-audit', '--no-fund', `./${built('.tgz')}`]);
  writeFileSync(join(dev.folder, 'installed.js'), "export * from 'outbox-client';");
  rig.client = await import(join(dev.folder, 'installed.js'));
}

/** A server with a certificate of its own making, for which every value is 7. */
async function startTls() {
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout tls.key -out tls.crt';
  await run('openssl', `${request} -subj /CN=test -addext subjectAltName=IP:127.0.0.1`.split(' '));
  const [key, cert] = ['tls.key', 'tls.crt'].map((name) => readFileSync(join(dev.folder, name)));
  rig.tls = createServer({ key, cert }, (_request, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end('7'),
  );
  await once(rig.tls.listen(0, '127.0.0.1'), 'listening');
  rig.tlsUrl = `https://127.0.0.1:${rig.tls.address().port}`;
}

before(async () => {
  for (const name of ['URL', 'TOKEN', 'RUN', 'DRILL', 'CONFIG', 'DATABASE_URL']) {
    delete process.env[`OUTBOX_${name}`];
  }
  await dev.start();
  rig.proxy = await startProxy(dev.url);
  await Promise.all([installPython(), installTypeScript(), startTls()]);
});

after(async () => {
  rig.proxy?.stop();
  rig.tls?.close();
  await dev.stop();
});
