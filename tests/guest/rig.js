// One `outbox dev` for the tests of this folder, and ways to call it under a given URL. Importing this file starts it.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before } from 'node:test';

import { BINARY, Dev, PATIENCE_MS } from '../support/dev.js';

export const dev = new Dev();
before(() => dev.start());
after(() => dev.stop());

export const devFile = (name) => readFileSync(join(dev.folder, '.outbox', name), 'utf8').trim();

/** Gives `{ status, out, err }`. */
export function run(program, args, { env = {}, input = '' } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...dev.options.env, ...env }, timeout: PATIENCE_MS };
    const child = execFile(program, args, options, (error, out, err) =>
      resolve({ status: error ? error.code : 0, out: out.trim(), err }),
    );
    child.stdin.on('error', () => {}).end(input); // a program may end without reading it
  });
}

export const outbox = (url, args, { env, input } = {}) =>
  run(BINARY, args, { env: { OUTBOX_DATABASE_URL: url, ...env }, input });

export const psql = (url, input, env) => run('psql', [url, '-XAtq', '-v', 'ON_ERROR_STOP=1'], { env, input });

/** The output of a run that must succeed. */
export async function output(running) {
  const { status, out, err } = await running;
  assert.equal(status, 0, err + out);
  return out;
}

/** Runs `work` with the URL of an `outbox web` of its own. */
export async function withWeb(url, work) {
  const web = spawn(BINARY, ['web', '--json', '--listen', '127.0.0.1:0'], {
    env: { ...dev.options.env, OUTBOX_DATABASE_URL: url },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(web, 'close');
  try {
    const [line] = await Promise.race([once(createInterface({ input: web.stdout }), 'line'), ended]);
    await work(JSON.parse(line).url);
  } finally {
    web.kill();
    await ended;
  }
}

/** Queues through each of Outbox's programs for agents, and has the dispatcher send one of those actions. */
export async function useEveryProgram(name, agentUrl, ownerUrl) {
  const payload = (way) => ({ title: `${name} ${way} \\ é` });
  const agent = (args, input) => output(outbox(agentUrl, args, { input }));
  await agent(['enqueue', `${name}-cli`, 'posts'], JSON.stringify(payload('cli')));
  const line = { key: `${name}-batch`, destination: 'posts', payload: payload('batch') };
  await agent(['enqueue', '--batch', '-'], JSON.stringify(line));
  await agent(
    ['sendmail', '-t'],
    `To: kim@example.com\nX-Outbox-Key: ${name}-mail\nSubject: ${name}\n\nHi\n`,
  );
  // It outlasts its lease, which must be renewed.
  const step = ['step', name, '--lease', '1s', '--', 'sh', '-c', 'sleep 1.2; echo $$'];
  assert.deepEqual(await outbox(agentUrl, step), { status: 0, out: await agent(step), err: '' });

  const call = { name: 'enqueue_posts', arguments: { key: `${name}-mcp`, payload: payload('mcp') } };
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name, version: '1' } };
  const messages = [
    { jsonrpc: '2.0', id: 1, method: 'initialize', params: hello },
    { jsonrpc: '2.0', id: 2, method: 'tools/call', params: call },
  ];
  assert.match(await agent(['mcp'], messages.map((one) => JSON.stringify(one) + '\n').join('')), /Queued/);

  await withWeb(ownerUrl, async (url) => {
    const response = await fetch(`${url}/v1/actions`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${devFile('agent-token')}`, 'Content-Type': 'application/json' },
      body: JSON.stringify({ key: `${name}-web`, destination: 'posts', payload: payload('web') }),
    });
    assert.equal(response.status, 201, await response.text());
  });

  const { actions } = JSON.parse(await output(outbox(ownerUrl, ['list', '--json'])));
  assert.equal(actions.filter(({ key }) => key.startsWith(`${name}-`)).length, 5);
  await output(outbox(ownerUrl, ['approve', `${name}-cli`]));
  await agent(['wait', `${name}-cli`]);
  await dev.arrived(`${name} cli`);
}
