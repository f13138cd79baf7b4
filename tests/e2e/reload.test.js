// Reloading from outside: `outbox reload`, SIGHUP to `outbox dev`, and the address on which `dev` serves.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';

import { BINARY, Dev, until } from '../support/dev.js';

const dev = new Dev();
const bodies = [];
const provider = createServer(async (request, response) => {
  let body = '';
  for await (const part of request) body += part;
  bodies.push(JSON.parse(body));
  response.end('{}');
});
const file = (name) => join(dev.folder, name);
const published = () => dev.sql("SELECT string_agg(name, ' ' ORDER BY name) FROM outbox.destinations");
let port;

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const destination = (name, more = '') =>
  `[destinations.${name}]\nkind = "http"\nurl = "http://127.0.0.1:${provider.address().port}"\n${more}\n`;

const config = (listen) =>
  `[web]\nlisten = "${listen}"\n[notify]\ndestination = "posts"\nheld = true\nlinks = "stop"\n` +
  `payload = { url = "{{url}}" }\n${destination('posts', 'hold = "1h"')}`;

/** Starts a program in `dev`'s folder, and collects what it writes. */
function start(program, args, env = {}) {
  const child = spawn(program, args, { cwd: dev.folder, env: { ...dev.options.env, ...env } });
  const started = { child, output: '', ended: once(child, 'close') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (started.output += text));
  return started;
}

before(async () => {
  await listening(provider);
  const spare = createServer();
  port = await listening(spare);
  await promisify(spare.close).call(spare);
  await dev.start(config(`127.0.0.1:${port}`));
});
after(async () => {
  await dev.stop();
  provider.close();
});

test("dev serves on the config's address, where its digests' links lead", async () => {
  assert.equal(dev.url, `http://127.0.0.1:${port}`);
  await dev.cli('enqueue', 'first-post', 'posts', '--payload', '{}');
  const { url } = await until(() => bodies[0]);
  assert.equal(new URL(url).origin, dev.url);
  assert.match(await (await fetch(url)).text(), /first-post/);
});

test('SIGHUP makes dev reload, and it outlives a bad config', async () => {
  let log = '';
  dev.dev.stderr.on('data', (text) => (log += text));
  const good = readFileSync(file('own.toml'), 'utf8');
  writeFileSync(file('own.toml'), good + destination('news', 'hodl = "1m"'));
  dev.dev.kill('SIGHUP');
  await until(() => /reload failed.*hodl/.test(log));
  writeFileSync(file('own.toml'), good + destination('news'));
  dev.dev.kill('SIGHUP');
  await until(async () => (await published()) === 'news posts');
});

test("`outbox reload` gives the running dispatcher's answer", async (t) => {
  const write = (text) => writeFileSync(file('standby.toml'), `state_dir = "${file('standby')}"\n${text}`);
  const reload = (...more) => dev.cli('reload', '--socket', 'reload', ...more);
  const run = async () => {
    const started = start(BINARY, ['run', '--config', 'standby.toml'], {
      OUTBOX_RELOAD_SOCKET: 'reload',
      OUTBOX_DATABASE_URL: readFileSync(file('.outbox/database-url'), 'utf8').trim(),
      ONLY_THE_DISPATCHERS: 'a secret',
    });
    t.after(() => started.child.kill('SIGKILL'));
    await until(() => /stand/.test(started.output));
    return started;
  };
  write(destination('posts'));
  await assert.rejects(reload(), { code: 1, stderr: /no dispatcher listens on reload/ });
  await assert.rejects(dev.cli('reload', '--socket', 'x'.repeat(200)), { code: 2, stderr: /longer than/ });
  const first = await run();
  assert.equal(statSync(file('reload')).mode & 0o777, 0o600);

  write(destination('posts', 'hodl = "1m"'));
  await assert.rejects(reload(), { code: 2, stderr: /old config stays: .*standby.toml:\d+.*hodl/ });
  write(destination('posts', 'bearer = { env = "NOT_SET" }'));
  await assert.rejects(reload(), { code: 2, stderr: /NOT_SET/ });
  write(destination('posts', 'bearer = { env = "ONLY_THE_DISPATCHERS" }'));
  assert.deepEqual(JSON.parse(await reload('--json')), { reloaded: true });

  // Who asks during a reload gets the outcome of the next, which reads the files as they are by then.
  const slow = `bearer = { command = ["sh", "-c", "touch ${file('began')}; until [ -e ${file('go')} ]; do sleep 0.05; done; echo x"] }`;
  write(destination('posts', slow));
  const earlier = reload();
  await until(() => existsSync(file('began')));
  write('not a config');
  const later = assert.rejects(reload(), { code: 2 });
  writeFileSync(file('go'), '');
  await Promise.all([earlier, later]);

  for (const name of ['began', 'go']) rmSync(file(name));
  write(destination('posts', slow));
  const cutShort = assert.rejects(reload(), { code: 1, stderr: /stopped before it had reloaded/ });
  await until(() => existsSync(file('began')));
  first.child.kill('SIGTERM');
  await Promise.all([cutShort, first.ended]);

  write(destination('posts'));
  await run();
  assert.match(await reload(), /in force/);
});

// Gives a program a terminal, and closes that when its own input ends. It says the program's process id first.
const TERMINAL = `
import os, pty, select, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
print(pid, flush=True)
while 0 not in select.select([0, terminal], [], [])[0]: os.write(1, os.read(terminal, 4096))
os.close(terminal)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`;

test('in a terminal, dev reloads even during its start, and stops when the terminal closes', async (t) => {
  const folder = file('second');
  mkdirSync(folder);
  // The first `dev` has this port, and this one must keep to loopback.
  writeFileSync(file('second.toml'), config(`0.0.0.0:${port}`));
  const command = ['/usr/bin/env', '-C', folder, BINARY, 'dev', '--config', file('second.toml')];
  const terminal = start('python3', ['-c', TERMINAL, ...command]);
  t.after(() => terminal.child.stdin.end());
  await until(() => terminal.output && existsSync(join(folder, '.outbox/real')));
  process.kill(parseInt(terminal.output), 'SIGHUP');
  await until(() => terminal.output.includes('reloaded'));
  assert.match(
    terminal.output,
    new RegExp(`cannot listen on 127.0.0.1:${port}, so .* http://127.0.0.1:\\d+`),
  );
  assert.ok(existsSync(join(folder, '.outbox/database-url')));

  terminal.child.stdin.end();
  assert.deepEqual(await terminal.ended, [0, null]);
  assert.ok(!existsSync(join(folder, '.outbox/database-url')));
});
