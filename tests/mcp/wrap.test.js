// `outbox mcp --wrap` between the official SDK's clients and the official reference servers, with a real dispatcher.

import assert from 'node:assert/strict';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { BINARY, Dev } from '../support/dev.js';

const CREDENTIAL = 'made-up-credential-4f1c9a';
const dev = new Dev();
const files = mkdtempSync(join(tmpdir(), 'outbox-wrap-'));
const server = (name) => resolve(`tests/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const clients = [];

const CONFIG = `
[destinations.files]
kind = "mcp"
command = ["${process.execPath}", "${server('filesystem')}", "${files}"]
hold = "1h"

[destinations.memory]
kind = "mcp"
command = ["${process.execPath}", "${server('memory')}"]
env = { MEMORY_FILE_PATH = "${files}/memory.jsonl" }
hold = "200ms"

[destinations.everything]
kind = "mcp"
command = ["${process.execPath}", "${server('everything')}", "stdio"]
env = { API_TOKEN = { env = "WRAP_TEST_TOKEN" } }
hold = "0s"
writes = ["get-structured-content"]
`;

const NEWER_SDK = ['@modelcontextprotocol/client', '@modelcontextprotocol/client/stdio'];
const SDKS = {
  '1.x': ['@modelcontextprotocol/sdk/client/index.js', '@modelcontextprotocol/sdk/client/stdio.js'],
  '2.x': NEWER_SDK,
  '2.x at 2026-07-28': [...NEWER_SDK, { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
};

async function connect(sdk, parameters) {
  const [clientModule, stdioModule, options] = SDKS[sdk];
  const client = new (await import(clientModule)).Client({ name: 'test', version: '1' }, options);
  clients.push(client);
  await client.connect(new (await import(stdioModule)).StdioClientTransport(parameters));
  // A client checks results against the schemas that it has seen.
  const { tools } = await client.listTools();
  return { client, tools, call: (name, args = {}) => client.callTool({ name, arguments: args }) };
}

/** The wrapper has a login and nothing else, in a folder where it finds no config. */
function wrap(sdk, destination, env = {}) {
  const url = readFileSync(join(dev.folder, '.outbox/agent-url'), 'utf8').trim();
  const args = ['mcp', '--wrap', destination, '--wait', '50s'];
  return connect(sdk, { command: BINARY, args, cwd: files, env: { OUTBOX_DATABASE_URL: url, ...env } });
}

const lastText = (result) => result.content.at(-1).text;

/** Whether `text` is in a child's stack, heap or other writable memory. */
function hasInMemory(pid, text) {
  const memory = openSync(`/proc/${pid}/mem`, 'r');
  const regions = readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) rw/gm);
  const found = [...regions].some(([, from, to]) => {
    const bytes = Buffer.alloc(Number(BigInt(`0x${to}`) - BigInt(`0x${from}`)));
    readSync(memory, bytes, 0, bytes.length, BigInt(`0x${from}`));
    return bytes.includes(text);
  });
  closeSync(memory);
  return found;
}

before(async () => {
  process.env.WRAP_TEST_TOKEN = CREDENTIAL;
  await dev.start(CONFIG);
  delete process.env.WRAP_TEST_TOKEN;
});
after(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await dev.stop();
  rmSync(files, { recursive: true });
});

const WITH_EACH_SDK = {
  async 'a held write is no error, and the same call later gives its result'(sdk) {
    const { call } = await wrap(sdk, 'files', { OUTBOX_RUN: 'nightly' });
    const write = { path: join(files, `${sdk}.txt`), content: 'Hello' };
    const held = await call('write_file', write);
    assert.equal(held.isError, false);
    assert.equal(held.structuredContent, undefined);
    assert.match(lastText(held), /is queued, and has not run yet/);
    assert.equal(existsSync(write.path), false);
    const { key } = held._meta.outbox;
    assert.equal(await dev.sql(`SELECT run FROM outbox.actions WHERE key = '${key}'`), 'nightly');

    await dev.cli('approve', key);
    const done = await call('write_file', { content: write.content, path: write.path });
    assert.match(done.structuredContent.content, /Successfully wrote/);
    assert.match(lastText(done), /Nothing ran this time/);
    assert.equal((await call('read_text_file', { path: write.path })).structuredContent.content, 'Hello');
    assert.equal((await call('read_text_file', { path: join(files, 'absent') })).isError, true);

    const refused = await call('write_file', { path: write.path });
    assert.equal(refused.isError, true);
    assert.match(lastText(refused), /arguments.content is missing/);
  },

  async 'a short hold gives the real result, and a restarted agent gets the first one'(sdk) {
    const entities = [{ name: sdk, entityType: 'client', observations: [''] }];
    const first = await (await wrap(sdk, 'memory')).call('create_entities', { entities });
    assert.deepEqual(first.structuredContent, { entities });
    assert.equal(first.content.length, 1);
    // The server itself would answer a second call with no entities.
    const { call } = await wrap(sdk, 'memory');
    assert.deepEqual((await call('create_entities', { entities })).structuredContent, { entities });
    assert.deepEqual((await call('open_nodes', { names: [sdk] })).structuredContent.entities, entities);
  },
};

for (const sdk of Object.keys(SDKS)) {
  describe(`client ${sdk}`, () => {
    for (const [name, body] of Object.entries(WITH_EACH_SDK)) test(name, () => body(sdk));
  });
}

test('the tools and their answers are those of the server itself', async () => {
  const command = { command: process.execPath, args: [server('everything'), 'stdio'], stderr: 'ignore' };
  const direct = await connect('1.x', command);
  const wrapped = await wrap('1.x', 'everything');
  const described = ({ name, title, description, inputSchema }) =>
    JSON.stringify([name, title, description, inputSchema]);
  assert.deepEqual(wrapped.tools.map(described), direct.tools.map(described));
  for (const [name, args] of [
    ['echo', { message: 'Grüße, "world"\n' }],
    ['get-sum', { a: 0.1, b: 0.2 }],
    ['get-tiny-image', {}],
    ['get-structured-content', { location: 'Chicago' }],
  ]) {
    const [ours, theirs] = [await wrapped.call(name, args), await direct.call(name, args)];
    assert.deepEqual([ours.content, ours.structuredContent], [theirs.content, theirs.structuredContent]);
  }
  assert.equal(await dev.sql("SELECT count(*) FROM outbox.actions WHERE destination = 'everything'"), '1');
});

test('the wrapper never has the credential, even from a tool that tells it', async () => {
  const { client, call } = await wrap('1.x', 'everything');
  const told = lastText(await call('get-env'));
  assert.match(told, /API_TOKEN/);
  assert.equal(told.includes(CREDENTIAL), false);
  const { pid } = client.transport;
  assert.equal(hasInMemory(pid, 'OUTBOX_DATABASE_URL=postgresql://agent:'), true);
  assert.equal(hasInMemory(pid, CREDENTIAL), false);
});
