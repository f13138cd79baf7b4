// What a host and its model get of the tools: schemas that strict hosts take, a short list, and no refusal for
// an argument that was only filled in.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { BINARY, Dev, until } from '../support/dev.js';

const MOST_LIST_BYTES = 26_000;
const BLANKS = [null, '', [], {}];
const OPTIONS = ['not_before', 'expires_at', 'after_keys', 'bind', 'run', 'reason', 'if_different'];
const MAIL_MEMBERS = 'cc bcc from reply_to html in_reply_to references headers attachments calendar'.split(
  ' ',
);

const dev = new Dev();
const client = new Client({ name: 'test', version: '1' });
let tools;

const filled = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
const mail = (subject) => ({ to: 'kim@example.com', subject, text: 'Hello' });
const named = (name) => tools.find((tool) => tool.name === name);
const stored = async (key) =>
  JSON.parse(await dev.sql(`SELECT to_json(a) FROM outbox.actions a WHERE key = '${key}'`));

/** Connects `host` to an `outbox mcp` with these options. */
function connect(host, ...options) {
  return host.connect(
    new StdioClientTransport({ command: BINARY, args: ['mcp', ...options], cwd: dev.folder }),
  );
}

async function call(name, args) {
  const { isError, content } = await client.callTool({ name, arguments: args });
  assert.equal(isError, false, `${JSON.stringify(args)}: ${content[0].text}`);
  return JSON.parse(content[0].text);
}

async function post(path, body, outbox = dev) {
  const headers = { Authorization: `Bearer ${await outbox.token('remote', 'agent')}` };
  return (await fetch(outbox.url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

/** Every schema inside `schema`, and itself, each with its path. */
function* schemasIn(schema, path) {
  yield [path, schema];
  const inner = { ...schema.properties, '[]': schema.items, '*': schema.additionalProperties };
  for (const [name, value] of Object.entries(inner)) {
    if (typeof value === 'object') yield* schemasIn(value, `${path}.${name}`);
  }
}

const allSchemas = (list) => list.flatMap((tool) => [...schemasIn(tool.inputSchema, tool.name)]);

before(async () => {
  await dev.start(readFileSync(new URL('ten_destinations.toml', import.meta.url)));
  await dev.cli('pause');
  await connect(client);
  ({ tools } = await client.listTools());
});

after(async () => {
  await client.close();
  await dev.stop();
});

test('the list for ten destinations is short', (t) => {
  const bytes = Buffer.byteLength(JSON.stringify(tools));
  t.diagnostic(`${tools.length} tools in ${bytes} bytes`);
  assert.equal(tools.length, 21);
  assert.ok(bytes <= MOST_LIST_BYTES, `${bytes} bytes`);
});

test('what the tools share is explained in one of them, which the others name', () => {
  const text = JSON.stringify(tools);
  for (const words of ['weekly-digest', 'Never send after', 'waits until post-17', 'The body as HTML']) {
    assert.equal(text.split(words).length, 2, words);
  }
  const explained = named('enqueue_charges').inputSchema.properties;
  for (const { name, description, inputSchema } of tools.slice(1, 10)) {
    assert.match(description, /as in enqueue_charges/, name);
    assert.match(description, name === 'enqueue_invoices' ? /builds its key/ : /Never put the current time/);
    assert.deepEqual(Object.keys(inputSchema.properties).sort(), [...OPTIONS, 'key', 'payload'].sort());
  }
  for (const option of OPTIONS) assert.ok(explained[option].description, option);
  const { payload } = named('enqueue_support').inputSchema.properties;
  assert.match(payload.description, /as in enqueue_email/);
  assert.match(payload.properties.from.description, /support@example.com/);
});

test('each schema has its own type, and nothing that a strict host refuses', () => {
  const keywords =
    /^(type|description|properties|additionalProperties|required|items|enum|m(in|ax)(imum|Length|Items))$/;
  for (const [path, schema] of allSchemas(tools)) {
    assert.ok(schema.type, path);
    assert.equal([schema.type].flat().includes('array'), 'items' in schema, path);
    assert.ok(!schema.enum || schema.type === 'string', path);
    for (const keyword of Object.keys(schema)) assert.match(keyword, keywords, path);
    for (const name of schema.required ?? []) assert.ok(schema.properties[name], path);
  }
  for (const { name, description } of tools) assert.ok(description.length <= 1024, name);
});

test('the schemas allow each form that a value may have', () => {
  const fits = (name, args) =>
    assert.ok(
      new AjvJsonSchemaValidator().getValidator(named(name).inputSchema)(args).valid,
      JSON.stringify(args),
    );
  for (const value of ['a', 1.5, true, null, { a: [[[[1]]]] }, [null, { a: 1 }, [[1]]]]) {
    fits('remember', { key: 'k', value });
    fits('request_key', { name: 'n', request: value });
    fits('finish_step', { key: 'k', token: 1, result: value });
  }
  fits('enqueue_support', {
    key: 'k',
    payload: { ...mail('s'), cc: ['lee@example.com'], references: '<a@b>' },
  });
  fits('enqueue_resend', { key: 'k', payload: [mail('s')] });
  fits('enqueue_posts', { key: 'k', payload: { site: 7, title: 't', tags: ['a', 1, {}] } });
  for (const name of ['enqueue_charges', 'enqueue_webhook']) {
    fits(name, { key: 'k', payload: {}, bind: { paid: { key: 'a', pointer: '/paid', equals: true } } });
  }
});

test('a host that takes no list of types can have one type in each schema', async () => {
  const host = new Client({ name: 'test', version: '1' });
  await connect(host, '--single-types');
  const single = (await host.listTools()).tools;
  await host.close();
  const { result } = await post('/mcp?single_types=1', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
  assert.deepEqual(result.tools, single);
  assert.equal(single.length, tools.length);
  for (const [path, schema] of allSchemas(single)) {
    assert.equal(typeof schema.type, 'string', path);
    assert.equal(schema.type === 'array', 'items' in schema, path);
  }
});

test('a blank for any optional argument of any tool counts as absent', async () => {
  for (const [index, blank] of BLANKS.entries()) {
    const key = `blank-${index}`;
    const withBlanks = (name, args) =>
      call(name, { ...filled(Object.keys(named(name).inputSchema.properties), blank), ...args });
    await withBlanks('enqueue_email', { key, payload: mail(key) });
    const action = await stored(key);
    assert.deepEqual([action.reason, action.run, action.expires_at], [null, null, null]);
    const built = await withBlanks('enqueue_invoices', { payload: { number: index } });
    assert.equal(built.key, `invoice-${index}`);
    assert.equal((await withBlanks('find_actions')).actions[1].key, key);
    await withBlanks('cancel_action', { key });
    assert.equal((await withBlanks('wait_for_action', { key })).state, 'cancelled');

    const { token } = await withBlanks('begin_step', { key });
    await withBlanks('extend_step', { key, token });
    await withBlanks('fail_step', { key, token });
    // A result and a value are content.
    await withBlanks('finish_step', { key, token: (await call('begin_step', { key })).token });
    assert.deepEqual((await call('begin_step', { key })).result, blank);
    assert.equal((await withBlanks('remember', { key })).expires_at, null);
    assert.deepEqual(await call('recall', { key }), blank);
  }
});

test('a mail with blank members is the same as one without', async () => {
  const plain = mail('Blanks');
  const variants = [
    ...BLANKS.map((blank) => filled(MAIL_MEMBERS, blank)),
    { from: { name: '', address: '' }, cc: [''], bcc: [null], reply_to: '[]', references: [''] },
    {
      headers: { 'X-Tag': null, 'Reply-To': null, '': '' },
      attachments: [{ filename: '', content_base64: '' }],
    },
    { headers: '{"X-Tag": null}', attachments: [{}] },
  ];
  await call('enqueue_email', { key: 'plain', payload: plain });
  const submit = (payload) => `outbox.submit('support', '${JSON.stringify(payload)}') ->> 'key'`;
  const keys = await dev.sql(
    `SELECT ${[{}, ...variants].map((variant) => submit({ ...plain, ...variant }))}`,
  );
  assert.equal(new Set(keys.split('|')).size, 1);
  for (const [index, variant] of variants.entries()) {
    const payload = { ...plain, ...variant };
    const again = await call('enqueue_email', { key: 'plain', payload, if_different: 'error' });
    assert.equal(again.differs, false);
    const twin = await call('enqueue_email', { key: `twin-${index}`, payload });
    assert.equal(twin.flags[0].code, 'lookalike');
    assert.deepEqual((await stored(twin.key)).payload, plain);
  }
});

test('an empty subject, header or file is still sent', async () => {
  const payload = {
    ...mail(''),
    headers: { 'X-Tag': '' },
    attachments: [{ filename: 'a', content_base64: '' }],
  };
  await call('enqueue_email', { key: 'empty', payload });
  assert.deepEqual((await stored('empty')).payload, payload);
});

test('blanks are content for any other kind of destination', async () => {
  const payload = { ...mail(''), number: 9, from: '', cc: [], headers: { 'X-Tag': null }, tags: {} };
  for (const destination of ['webhook', 'resend', 'invoices']) {
    const { key } = await call(`enqueue_${destination}`, { key: destination, payload });
    assert.deepEqual((await stored(key)).payload, payload);
  }
});

test('a blank never drops a binding or a recipient, and does not stand for what is needed', async () => {
  const refused = async (args, why) => {
    const result = await client.callTool({ name: 'enqueue_email', arguments: { key: 'no', ...args } });
    assert.match(result.content[0].text, why);
  };
  await refused({ payload: mail('{{link}}'), bind: { link: null } }, /bind.link must be a JSON object/);
  await refused({ payload: { ...mail('s'), to: ['kim@example.com', null] } }, /payload.to must be/);
  await refused({ payload: { ...mail('s'), to: [''] } }, /needs at least one of/);
  await refused({ key: '', payload: mail('s') }, /key is missing/);

  await call('enqueue_webhook', { key: 'parent', payload: {} });
  const bind = { link: { key: 'parent', pointer: '/url', equals: null } };
  await call('enqueue_email', { key: 'child', payload: mail('{{link}}'), bind, after_keys: [''] });
  assert.deepEqual((await stored('child')).bind, { link: { key: 'parent', pointer: '/url' } });
});

test('SQL, HTTP and the command line take blanks as the tools do', async () => {
  const sql = `SELECT outbox.enqueue('sql', 'webhook', '[1]', after_keys => '{""}', bind => '""', run => '',
                                     reason => '', if_different => '') ->> 'outcome'`;
  assert.equal(await dev.sql(sql), 'queued');
  const http = { key: 'http', destination: 'webhook', payload: [2], ...filled(OPTIONS, '') };
  assert.equal((await post('/v1/actions', http)).outcome, 'queued');
  const empty = (...flags) => flags.flatMap((flag) => [`--${flag}`, '']);
  const enqueue = ['enqueue', 'cli', 'webhook', '--payload', '[3]'];
  await assert.rejects(dev.cli(...enqueue, ...empty('after')), /--after is empty/);
  await dev.cli(...enqueue, ...empty('not-before', 'expires-at', 'bind', 'reason', 'if-different'));
  for (const key of ['sql', 'http', 'cli']) assert.equal((await stored(key)).reason, null);
  assert.equal(await dev.cli('step', 'cli', ...empty('lease', 'ttl'), '--', 'echo', 'ran'), 'ran');
});

test('a destination that is an MCP server has a tool that names its writes', async (t) => {
  const server = new URL(
    '../node_modules/@modelcontextprotocol/server-everything/dist/index.js',
    import.meta.url,
  );
  const own = new Dev();
  await own.start(`[destinations.app]
    kind = "mcp"
    command = ${JSON.stringify([process.execPath, fileURLToPath(server), 'stdio'])}
    writes = ["echo"]
    hold = "0s"`);
  t.after(() => own.stop());
  const rpc = async (method, params) =>
    (await post('/mcp', { jsonrpc: '2.0', id: 1, method, params }, own)).result;
  const tool = await until(async () =>
    (await rpc('tools/list')).tools.find((listed) => JSON.stringify(listed).includes('echo(message)')),
  );
  assert.equal(tool.name, 'enqueue_app');
  for (const [path, schema] of allSchemas([tool])) assert.ok(schema.type, path);

  const args = { key: 'k', payload: { tool: 'echo', arguments: { message: '' } } };
  assert.ok(new AjvJsonSchemaValidator().getValidator(tool.inputSchema)(args).valid);
  await rpc('tools/call', { name: tool.name, arguments: { ...args, ...filled(OPTIONS, '') } });
  const sent = await rpc('tools/call', { name: 'wait_for_action', arguments: { key: 'k', timeout: '50s' } });
  assert.equal(sent.structuredContent.result.content[0].text, 'Echo: ');
});
