// Destinations of the kind "mcp" under a real `outbox dev`, against the official reference servers and servers made
// with the official SDKs.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Dev, until } from '../../support/dev.js';
import { listenerOf } from './sdk-servers.js';

const SECRET = 'open/"sesame"-71';
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const reference = (name) => path(`../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const command = (...words) => `command = ${JSON.stringify([process.execPath, ...words])}`;

const SDK2 = ['sdk2', 'sdk2-only-new'];
const PROGRAMS = ['sdk1', ...SDK2];
const SITES = ['sdk1', 'sdk1-json', ...SDK2];

const folder = mkdtempSync(join(tmpdir(), 'outbox-mcp-'));
const notes = join(folder, 'notes');
const sessions = new Map();
const listeners = new Map();
const site = createServer((request, response) =>
  request.headers.authorization === 'Bearer right-token'
    ? listeners.get(request.url.slice(1))(request, response)
    : response.writeHead(401).end(),
);
const dev = new Dev();

before(async () => {
  writeFileSync(notes, '');
  writeFileSync(join(folder, 'secret'), SECRET, { mode: 0o600 });
  for (const flavour of SITES) listeners.set(flavour, await listenerOf(flavour, notes, sessions));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const url = (flavour) => `url = "http://127.0.0.1:${site.address().port}/${flavour}"`;
  const destinations = [
    ...PROGRAMS.map((flavour) => [`stdio-${flavour}`, command(path('sdk-servers.js'), flavour, notes)]),
    ...SITES.map((flavour) => [`http-${flavour}`, url(flavour), 'bearer = "right-token"']),
    ['locked', url('sdk1'), 'bearer = "wrong-token"'],
    [
      'guarded',
      url('sdk1'),
      'bearer = "right-token"',
      'writes = ["note", "delete_*"]',
      'keys = { nots = "n-{text}" }',
      'fields.arguments.text = { type = "string", max_length = 20 }',
      'amount = { field = "arguments.amount", currency = "usd", approve_above = { usd = 10000 } }',
      `lookup = { command = ["/bin/sh", "-c", 'grep -q found && echo {} || exit 3'], settle = "0s" }`,
      `only_if = { command = ["/bin/sh", "-c", 'grep -q stale && exit 3 || exit 0'] }`,
    ],
    ['files', command(reference('filesystem'), folder)],
    ['memory', command(reference('memory')), `env = { MEMORY_FILE_PATH = "${folder}/memory" }`],
    [
      'everything',
      command(reference('everything'), 'stdio'),
      `env = { TOKEN = { file = "${folder}/secret" } }`,
    ],
  ];
  await dev.start(
    destinations
      .map(([name, ...lines]) =>
        [`[destinations.${name}]`, 'kind = "mcp"', 'hold = "0s"', ...lines].join('\n'),
      )
      .join('\n'),
  );
});

after(async () => {
  await dev.stop();
  site.close();
  site.closeAllConnections();
  rmSync(folder, { recursive: true });
});

let count = 0;

/** Queues a call, and gives the action once it has ended or needs a person. */
async function send(destination, tool, given) {
  const key = `call-${++count}`;
  await dev.cli('enqueue', key, destination, '--payload', JSON.stringify({ tool, arguments: given }));
  const query = `SELECT to_json(a) FROM outbox.actions a
                 WHERE key = '${key}' AND state NOT IN ('held', 'sending', 'retrying')`;
  return JSON.parse(await until(() => dev.sql(query)));
}

const timesNoted = (text) =>
  readFileSync(notes, 'utf8')
    .split('\n')
    .filter((line) => line === text).length;

for (const name of [...PROGRAMS.map((each) => `stdio-${each}`), ...SITES.map((each) => `http-${each}`)]) {
  test(`${name}: a call fails only if its tool never ran`, async () => {
    const rows = [
      ['note', { region: ' Zürich\r\n' }, 'sent', 1],
      ['throw', {}, 'in_doubt', 1, /doesn't say whether it acted: The index is locked$/],
      ['garble', {}, 'in_doubt', 1, /error -32602, which doesn't say whether it acted/],
      ['note', { region: 7 }, 'failed', 0, /before the tool ran: .*Input validation error/],
      ['missing', {}, 'failed', 0, /lists no tool "missing"/],
    ];
    await Promise.all(
      rows.map(async ([tool, more, state, times, error], row) => {
        const text = `${name} ${row}`;
        const action = await send(name, tool, { text, ...more });
        assert.deepEqual([action.state, timesNoted(text)], [state, times], `${text}: ${action.error}`);
        if (error) assert.match(action.error, error);
        else assert.deepEqual(action.result, { content: [{ type: 'text', text: `noted ${text}` }] });
      }),
    );
  });
}

test('a server that asks in the middle of a call is answered', async () => {
  for (const name of ['stdio-sdk1', 'http-sdk1']) {
    const { result } = await send(name, 'ask', { text: name });
    assert.match(result.content[0].text, /Outbox offers no sampling/);
  }
});

test('a session that the server has forgotten costs no attempt', async () => {
  await send('http-sdk1', 'note', { text: 'before' });
  sessions.clear();
  const { state, attempts } = await send('http-sdk1', 'note', { text: 'after' });
  assert.deepEqual([state, attempts, timesNoted('after')], ['sent', 1, 1]);
});

test('the reference servers do their work', async () => {
  const file = join(folder, 'written');
  assert.equal((await send('files', 'write_file', { path: file, content: 'Zoë\n' })).state, 'sent');
  assert.equal(readFileSync(file, 'utf8'), 'Zoë\n');
  writeFileSync(file, 'a\0b');
  assert.equal((await send('files', 'read_text_file', { path: file })).result.content[0].text, 'a\ufffdb');
  const entities = [{ name: 'Kim', entityType: 'person', observations: [] }];
  assert.deepEqual((await send('memory', 'create_entities', { entities })).result.structuredContent, {
    entities,
  });
  const task = await send('everything', 'simulate-research-query', { topic: 'tea' });
  assert.deepEqual([task.state, /runs only as a task/.test(task.error)], ['failed', true]);
});

test('a server that echoes its environment shows no secret, and has nothing of ours', async () => {
  const { result } = await send('everything', 'get-env');
  assert.deepEqual(JSON.parse(result.content[0].text), {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    TOKEN: '[secret]',
  });
});

test('fields, guards, only_if and a lookup reach into the arguments', async () => {
  const call = (tool, text, amount = 100) => send('guarded', tool, { text, amount });
  await assert.rejects(call('note', 'x'.repeat(21)), /payload\.arguments\.text .*20/);
  const large = await call('note', 'large', 10001);
  assert.deepEqual([large.state, large.flags[0].code], ['needs_approval', 'approve_above']);
  assert.notEqual((await call('note', 'stale')).state, 'sent');
  const found = await call('throw', 'found');
  assert.deepEqual([found.state, found.settled_by], ['sent', 'lookup']);
  assert.deepEqual(['large', 'stale', 'found'].map(timesNoted), [0, 0, 1]);
});

test('check lists the tools, warns of names that match none, and fails on a refused login', async () => {
  const { stdout } = await dev.cli('check').catch((error) => error);
  assert.match(
    stdout,
    /ok .*http-sdk1: speaks MCP 2025-11-25, and lists 5 tools: note, throw, pid, garble, ask\n/,
  );
  assert.match(stdout, /stdio-sdk2-only-new: speaks MCP 2026-07-28/);
  assert.match(
    stdout,
    /warn.*guarded: .*but "delete_\*" in writes matches no tool, and "nots" in keys matches no tool/,
  );
  assert.match(stdout, /fail.*locked: .*401/);
});

test('no server outlives a reload or the dispatcher', async () => {
  const serverPid = async () =>
    (await send('stdio-sdk1', 'pid', { text: `pid ${count}` })).result.content[0].text;
  const isGone = (pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').then((text) => !text, Boolean);
  const first = await serverPid();
  assert.equal(await serverPid(), first);
  const parentOfServer = readFileSync(`/proc/${first}/status`, 'utf8').match(/^PPid:\s*(\d+)/m)[1];
  process.kill(Number(parentOfServer), 'SIGHUP');
  await until(() => isGone(first));
  const second = await serverPid();
  assert.ok(!(await isGone(second)));
  dev.dev.kill('SIGTERM');
  await until(() => isGone(second));
});
