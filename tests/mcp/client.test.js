// Both transports, driven by the official SDK's clients of both generations against a real `outbox dev`.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import * as sdk2 from '@modelcontextprotocol/client';
import * as sdk2Stdio from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  InitializeResultSchema,
  LATEST_PROTOCOL_VERSION,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { BINARY, Dev, until } from '../support/dev.js';

const dev = new Dev();
const clients = [];
const INFO = { name: 'test', version: '1' };
const mail = (subject) => ({ to: 'kim@example.com', subject, text: 'Hello' });

const MODERN = '2026-07-28';

const SDK1 = { Client, StdioClientTransport, StreamableHTTPClientTransport };
const SDK2 = { ...sdk2, ...sdk2Stdio };
const HOSTS = {
  legacy: [SDK1],
  pinned: [SDK2, { versionNegotiation: { mode: { pin: MODERN } } }],
  negotiating: [SDK2, { versionNegotiation: { mode: 'auto' } }],
  unaware: [SDK2, { versionNegotiation: { mode: 'legacy' } }],
};

const TRANSPORTS = {
  async stdio(sdk, name, role) {
    const url = await dev.cli('login', 'create', name, '--role', role);
    return new sdk.StdioClientTransport({
      command: BINARY,
      args: ['mcp'],
      env: { ...dev.options.env, OUTBOX_DATABASE_URL: url },
    });
  },
  async http(sdk, name, role) {
    const headers = { Authorization: `Bearer ${await dev.token(name, role)}` };
    return new sdk.StreamableHTTPClientTransport(new URL('/mcp', dev.url), { requestInit: { headers } });
  },
};

/** `kind` is a transport and a host, as in "http_pinned". */
async function connect(kind, role = 'agent') {
  const [transport, host] = kind.split('_');
  const [sdk, options] = HOSTS[host];
  const client = new sdk.Client(INFO, options);
  clients.push(client);
  await client.connect(await TRANSPORTS[transport](sdk, `${kind}_${clients.length}`, role));
  return client;
}

async function callText(client, name, args, isError = false) {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.isError, isError, result.content[0].text);
  return result.content[0].text;
}
const call = async (client, name, args) => JSON.parse(await callText(client, name, args));
const refused = async (client, name, args, why) =>
  assert.match(await callText(client, name, args, true), why);

const BY_HOST = {
  async legacy(client) {
    for (const asked of [...SUPPORTED_PROTOCOL_VERSIONS, MODERN, '2999-01-01']) {
      const params = { protocolVersion: asked, capabilities: {}, clientInfo: INFO };
      const { protocolVersion } = await client.request(
        { method: 'initialize', params },
        InitializeResultSchema,
      );
      assert.equal(protocolVersion, asked >= MODERN ? LATEST_PROTOCOL_VERSION : asked);
    }
    await client.ping();
  },
  async pinned(client) {
    assert.equal(client.getNegotiatedProtocolVersion(), MODERN);
    assert.equal(client.getServerVersion().name, 'outbox');
    const subscription = await client.listen({ toolsListChanged: true });
    assert.deepEqual(subscription.honoredFilter, {});
    assert.equal(await subscription.closed, 'graceful');
  },
  negotiating: (client) => assert.equal(client.getNegotiatedProtocolVersion(), MODERN),
  unaware: (client) => assert.equal(client.getNegotiatedProtocolVersion(), LATEST_PROTOCOL_VERSION),
};

const BOTH = {
  async 'lists a tool for each destination, with a schema that a validator can use'(client) {
    const { tools } = await client.listTools();
    assert.equal(
      tools.map((tool) => tool.name).join(' '),
      'enqueue_charges enqueue_email enqueue_posts action_status wait_for_action find_actions cancel_action ' +
        'begin_step finish_step fail_step extend_step remember recall request_key',
    );
    const [, fits] = tools.map((tool) => new AjvJsonSchemaValidator().getValidator(tool.inputSchema));
    assert.ok(fits({ key: 'k', payload: { ...mail('s'), cc: ['lee@example.com'] } }).valid);
    assert.ok(!fits({ key: 'k', payload: { ...mail('s'), body: 'x' } }).valid);
    assert.ok(!fits({ payload: mail('s') }).valid);
    assert.match(tools[1].description, /after 10m .* Never put the current time/);
  },

  async 'sends once, however the second call is worded'(client, key) {
    const first = await call(client, 'enqueue_email', {
      key,
      payload: JSON.stringify(mail(key)),
      run: 'r',
      reason: 'why',
    });
    assert.equal(first.outcome, 'queued');
    await dev.cli('approve', key);
    await until(async () => (await call(client, 'action_status', { key })).state === 'sent');
    const { structuredContent: again } = await client.callTool({
      name: 'enqueue_email',
      arguments: { key, payload: mail('Other') },
    });
    assert.deepEqual([again.outcome, again.state, again.differs], ['duplicate', 'sent', true]);
    await dev.arrived(key);
    await refused(client, 'cancel_action', { key }, /OB003/);
  },

  async 'refuses in words that say what to correct'(client, key) {
    await refused(
      client,
      'enqueue_email',
      { key, payload: { ...mail(key), body: 'x' } },
      /unknown member "body"/,
    );
    await refused(client, 'enqueue_email', { key, ...mail(key) }, /unknown argument "to".*goes in payload/);
    await refused(
      client,
      'enqueue_email',
      { key, payload: {}, destination: 'posts' },
      /unknown argument "destination"/,
    );
    await refused(client, 'enqueue_email', { payload: mail(key) }, /key is missing/);
    await refused(client, 'enqueue_mail', { key, payload: mail(key) }, /you have .*enqueue_email/);
    await refused(client, 'action_status', { key }, /no action has the key/);
    await call(client, 'enqueue_email', { key, payload: mail(key) });
    const child = await call(client, 'enqueue_posts', {
      key: `${key}-2`,
      payload: { key },
      after_keys: JSON.stringify([key]),
    });
    assert.deepEqual(child.blocked_by, [key]);
  },

  async 'gives a reviewer none of its powers'(client, key, kind) {
    await call(client, 'enqueue_email', { key, payload: mail(key) });
    const reviewer = await connect(kind, 'reviewer');
    for (const name of [
      'approve',
      'edit',
      'hold',
      'requeue',
      'resolve',
      'erase',
      'pause',
      'resume',
      'reset_step',
    ]) {
      await assert.rejects(reviewer.callTool({ name, arguments: { key } }), { code: -32602 });
    }
    await refused(reviewer, 'cancel_action', { key }, /another agent/);
    assert.equal((await call(client, 'cancel_action', { key, note: 'mistake' })).state, 'cancelled');
  },

  async 'hears that an action was sent back, and replaces it'(client, key) {
    assert.match(client.getInstructions(), /SAME key with if_different "replace"/);
    await call(client, 'enqueue_email', { key, payload: mail(`Dear ${key}`) });
    const none = await call(client, 'wait_for_action', { key, timeout: '100ms' });
    assert.deepEqual([none.news, none.state], [false, 'held']);
    assert.match(none.message, /no news yet/);
    await refused(client, 'wait_for_action', { key, timeout: 30 }, /timeout must be a duration/);
    await refused(client, 'wait_for_action', { key: 'unknown' }, /no action has the key/);

    const waiting = call(client, 'wait_for_action', { key, timeout: '1h' });
    assert.equal((await call(client, 'action_status', { key })).state, 'held');
    await dev.cli('send-back', key, '--note', 'Be brief');
    const news = await waiting;
    assert.deepEqual([news.news, news.review.note], [true, 'Be brief']);

    const again = await call(client, 'enqueue_email', { key, payload: mail(key), if_different: 'replace' });
    assert.deepEqual([again.outcome, again.state], ['replaced', 'held']);
    const sent = call(client, 'wait_for_action', { key, timeout: '50s' });
    await dev.cli('approve', key, '--etag', again.etag);
    assert.equal((await sent).state, 'sent');
  },

  async 'finds what it has sent to a person, and nobody else’s'(client, key, kind) {
    const to = `${key}@example.com`;
    await call(client, 'enqueue_email', { key, payload: { ...mail('Offer'), to }, reason: 'asked' });
    await call(client, 'enqueue_posts', { key: `post-${kind}`, payload: { title: kind } });
    await dev.cli('cancel', key, '--note', 'Too early');
    const { actions, complete } = await call(client, 'find_actions', { q: to.toUpperCase(), since: '1h' });
    assert.equal(complete, true);
    assert.deepEqual(actions, [
      {
        key,
        destination: 'email',
        state: 'cancelled',
        summary: `${to}: Offer`,
        reason: 'asked',
        created_at: actions[0].created_at,
        note: 'Too early',
      },
    ]);
    const count = async (filter, asking = client) =>
      (await call(asking, 'find_actions', filter)).actions.length;
    assert.equal(await count({ q: '', destination: '', state: '', since: '' }), 2);
    assert.equal(await count({ destination: 'posts' }), 1);
    assert.equal(await count({ state: 'sent' }), 0);
    assert.equal(await count({ since: '2999-01-01T00:00:00Z' }), 0);
    assert.equal(await count({ q: to }, await connect(kind, 'reviewer')), 0);
    await refused(client, 'find_actions', { since: 'yesterday' }, /since must be a duration/);
    await refused(client, 'find_actions', { state: 'gone' }, /the states are/);
    await refused(client, 'find_actions', { destination: 'mail' }, /"mail" names no destination.*email/);
  },

  async 'does a step once, and keeps values'(client, key) {
    const failed = await call(client, 'begin_step', { key, run: 'r', lease: '5m', ttl: '24h' });
    assert.equal((await call(client, 'begin_step', { key })).outcome, 'busy');
    await call(client, 'fail_step', { key, token: failed.token, error: 'no luck' });
    const { token, previous } = await call(client, 'begin_step', { key });
    assert.equal(previous, 'failed');
    const { tools } = await client.listTools();
    const { inputSchema } = tools.find((tool) => tool.name === 'finish_step');
    assert.ok(new AjvJsonSchemaValidator().getValidator(inputSchema)({ key, token }).valid);
    await refused(client, 'finish_step', { key, token: failed.token }, /OB004/);
    await call(client, 'extend_step', { key, token, lease: '1h' });
    await call(client, 'finish_step', { key, token, result: { n: 1 } });
    assert.deepEqual((await call(client, 'begin_step', { key })).result, { n: 1 });

    const stored = await callText(client, 'request_key', { name: key, request: { a: 1, b: 2 } });
    assert.equal(await callText(client, 'request_key', { name: key, request: { b: 2, a: 1 } }), stored);
    assert.ok(stored.startsWith(key));
    assert.equal(await call(client, 'recall', { key: stored }), null);
    await call(client, 'remember', { key: stored, value: 'text', ttl: '1h' });
    assert.equal(await call(client, 'recall', { key: stored }), 'text');
  },
};

describe('MCP', () => {
  before(() => dev.start());
  after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await dev.stop();
  });

  for (const transport of Object.keys(TRANSPORTS)) {
    for (const [host, check] of Object.entries(BY_HOST)) {
      test(`${transport}_${host} agrees on a revision`, async () => {
        const client = await connect(`${transport}_${host}`);
        await check(client);
        assert.equal(await call(client, 'recall', { key: 'unknown' }), null);
      });
    }
    for (const kind of [`${transport}_legacy`, `${transport}_pinned`]) {
      Object.entries(BOTH).forEach(([name, check], index) => {
        test(`${kind} ${name}`, async () => check(await connect(kind), `${kind}-work-${index}`, kind));
      });
    }
  }

  test('http wants a live token, its own origin and a known revision', async () => {
    const Authorization = `Bearer ${await dev.token('plain', 'agent')}`;
    const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
    const status = async (headers, body = ping, method = 'POST') => {
      const response = await fetch(`${dev.url}/mcp`, {
        method,
        headers: { Authorization, ...headers },
        body,
      });
      await response.arrayBuffer();
      return response.status;
    };
    assert.equal(await status({ Origin: dev.url }), 200);
    assert.equal(await status({}, `[${ping}]`), 200);
    assert.equal(await status({}, '{"jsonrpc":"2.0","method":"notifications/initialized"}'), 202);
    assert.equal(await status({}, '{oops'), 400);
    assert.equal(await status({ 'MCP-Protocol-Version': '2999-01-01' }), 400);
    assert.equal(await status({ Origin: 'https://other.example' }), 403);
    assert.equal(await status({ Origin: 'https://other.example', Authorization: '' }), 403);
    assert.equal(await status({ Authorization: '' }), 401);
    assert.equal(await status({}, null, 'GET'), 405);
    await dev.cli('token', 'revoke', 'plain');
    assert.equal(await status({}), 401);
  });
});
