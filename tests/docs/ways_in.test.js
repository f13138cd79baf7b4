// The README's examples for agents that aren't changed, each run twice. manual.test.js runs its SQL.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

import { BINARY, Dev, PATIENCE_MS } from '../support/dev.js';
import { examples } from './pages.js';

process.env.PATH = `${dirname(BINARY)}:${process.env.PATH}`;
// In place of a server that is installed for the whole machine.
const SERVER = `${process.execPath}", "${resolve('tests/node_modules/.bin/mcp-server-filesystem')}`;

const example = (language) => examples('README.md', language)[0].text;
const note = (dev, name) => readFileSync(join(dev.folder, '.outbox', name), 'utf8').trim();

/** Approves the one action that there must be, and waits until it is sent. */
async function sendTheOne(dev) {
  const keys = (await dev.sql('SELECT key FROM outbox.actions')).split('\n');
  assert.equal(keys.length, 1);
  await dev.cli('approve', keys[0]);
  await dev.cli('wait', keys[0]);
}

test('a script whose SMTP host was changed sends once', async (t) => {
  const dev = new Dev();
  await dev.start();
  t.after(() => dev.stop());
  const url = new URL(note(dev, 'smtp-url'));
  const script = `import email, smtplib
TOKEN = "${decodeURIComponent(url.password)}"
message = email.message_from_string("From: me@my-own.example\\nTo: kim@example.com\\nSubject: Minutes\\n\\nWe met.")
${example('python').replace('2525', url.port)}`;
  for (let run = 0; run < 2; run += 1) {
    await promisify(execFile)('python3', ['-c', script], { timeout: PATIENCE_MS });
  }
  await sendTheOne(dev);
  await dev.arrived('We met.');
});

test('a wrapped server reads at once, and writes once after review', async (t) => {
  const notes = mkdtempSync(join(tmpdir(), 'outbox-notes-'));
  t.after(() => rmSync(notes, { recursive: true }));
  writeFileSync(join(notes, 'old.txt'), 'Old');
  const dev = new Dev();
  await dev.start(
    example('toml').replace('/srv/notes', notes).replace('/usr/local/bin/mcp-server-filesystem', SERVER),
  );
  t.after(() => dev.stop());
  const host = JSON.parse(example('json').replace('THE_URL', note(dev, 'agent-url'))).mcpServers.notes;
  const path = join(notes, 'new.txt');

  for (let run = 0; run < 2; run += 1) {
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport(host));
    t.after(() => client.close());
    await client.listTools();
    const read = await client.callTool({
      name: 'read_text_file',
      arguments: { path: join(notes, 'old.txt') },
    });
    assert.equal(read.content[0].text, 'Old');
    const write = await client.callTool({ name: 'write_file', arguments: { path, content: 'New' } });
    assert.ok(!write.isError, JSON.stringify(write));
  }
  assert.ok(!existsSync(path));
  await sendTheOne(dev);
  assert.equal(readFileSync(path, 'utf8'), 'New');
});
