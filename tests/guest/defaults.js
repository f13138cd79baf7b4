// Other defaults of a database, a login or PGOPTIONS.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { BINARY, until } from '../support/dev.js';
import { dev, devFile, outbox, output, psql, useEveryProgram } from './rig.js';

const ODD = {
  default_transaction_isolation: 'serializable',
  default_transaction_deferrable: 'on',
  search_path: 'app,pg_catalog',
  TimeZone: 'Asia/Kolkata',
  DateStyle: 'SQL,DMY',
  IntervalStyle: 'sql_standard',
  extra_float_digits: '-15',
  bytea_output: 'escape',
  client_min_messages: 'error',
  standard_conforming_strings: 'off',
  array_nulls: 'off',
  transform_null_equals: 'on',
  quote_all_identifiers: 'on',
  row_security: 'off',
  synchronous_commit: 'off',
};
const asOptions = (settings) => ({
  PGOPTIONS: Object.entries(settings)
    .map(([name, value]) => `-c ${name}=${value}`)
    .join(' '),
});

// Whatever finds these in place of PostgreSQL's own fails.
const SHADOWS = `
  CREATE SCHEMA IF NOT EXISTS app; GRANT USAGE ON SCHEMA app TO PUBLIC;
  CREATE FUNCTION app.to_jsonb(jsonb) RETURNS jsonb LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
  CREATE FUNCTION app.equal(text, text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
  CREATE OPERATOR app.= (FUNCTION = app.equal, LEFTARG = text, RIGHTARG = text);
  CREATE DOMAIN app.jsonb AS integer; CREATE DOMAIN app.text AS integer`;

const MAIL = JSON.stringify({
  to: 'Kim <KIM@INFO.example>',
  subject: 'INVOICE',
  text: 'Hi',
  headers: { 'X-ID': '1' },
  attachments: [{ filename: 'a.gif', content_type: 'IMAGE/GIF', content_base64: 'R0lGODlh' }],
});

test("every program works under a database's odd defaults", async () => {
  const owner = devFile('database-url');
  const database = new URL(owner).pathname.slice(1);
  const defaults = {
    ...ODD,
    'plpgsql.extra_errors': 'all',
    idle_session_timeout: '10s',
    idle_in_transaction_session_timeout: '10s',
  };
  const epoch = await dev.sql('SELECT epoch FROM outbox_private.control');
  await dev.sql(`${SHADOWS}; DO 'BEGIN END';
    ${Object.entries(defaults)
      .map(([name, value]) => `ALTER DATABASE ${database} SET ${name} = ${value.replace(/[^,]+/g, "'$&'")}`)
      .join(';')}`);
  const plain = asOptions({ search_path: 'public', idle_session_timeout: 0, 'plpgsql.extra_errors': 'none' });
  try {
    // The dispatcher connects again, and so gets them too.
    await output(
      psql(owner, 'UPDATE outbox_private.control SET epoch = epoch + 1, dispatcher = NULL', plain),
    );
    await until(async () => {
      const active = `SELECT epoch > ${epoch} + 1 FROM outbox_private.control`;
      return (await output(psql(owner, active, plain))) === 't';
    });
    await useEveryProgram('odd', devFile('agent-url'), owner);
    for (const command of ['migrate', 'status', 'log', 'runs']) await output(outbox(owner, [command]));
    const job = [BINARY, 'enqueue', 'drilled', 'posts', '--payload', '{"title": "drilled"}'];
    await output(outbox(owner, ['drill', '--', ...job], { env: asOptions(ODD) }));
    assert.doesNotMatch((await outbox(owner, ['check'])).out, /^failed/m);
  } finally {
    await output(psql(owner, `ALTER DATABASE ${database} RESET ALL`, plain));
  }
});

test("no key, hash or answer depends on a session's settings", async () => {
  const owner = devFile('database-url');
  const mail = `$$${MAIL}$$`;
  const { key } = JSON.parse(await dev.sql(`SELECT outbox.submit('email', ${mail})`));
  await dev.sql("SELECT outbox.enqueue('other', 'posts', '{\"title\": \"a\"}'), outbox.cancel('other')");
  const script = `
    BEGIN;
    SELECT outbox.receipt('${key}'), outbox.inspect('${key}'), outbox.request_key('n', '{"a": 0.10}');
    SELECT outbox.list('{"order": "finished"}', 1), outbox.list('{"order": "release", "q": "invoice"}', 1);
    SELECT outbox.log('{"key": "other", "since": "2020-01-02T00:00Z", "until": "2999-01-02T00:00Z"}', 1);
    SELECT etag FROM outbox.actions WHERE key OPERATOR(pg_catalog.=) '${key}';
    SELECT outbox.submit('email', ${mail}) -> 'key', outbox.enqueue('copy', 'email', ${mail}) -> 'flags';
    ROLLBACK`;
  await until(
    async () =>
      (await dev.sql("SELECT count(*) FROM outbox_private.queue WHERE waits_for = 'arming'")) === '0',
  );
  const answers = async (env) => (await output(psql(owner, script, env))).replace(/"now": "[^"]*"/g, '');
  const usual = await answers();
  assert.match(usual, /lookalike/);
  const odd = { ...ODD, default_transaction_isolation: 'repeatable\\ read' };
  assert.equal(await answers(asOptions(odd)), usual);
  assert.equal(await answers(asOptions({ search_path: '' })), usual);
  assert.equal(await answers({ PGCLIENTENCODING: 'LATIN1' }), usual);
});

test('a key may come from a column with any collation', async () => {
  const out = await dev.sql(`
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE people (plain text COLLATE "C", icu text COLLATE "tr-x-icu", caseless text COLLATE caseless);
    INSERT INTO people VALUES ('plain', 'icu', 'caseless'), ('PLAIN', 'ICU', 'CASELESS')`);
  assert.equal(out, '');
  for (const column of ['plain', 'icu', 'caseless']) {
    const calls = `
      SELECT outbox.enqueue(${column}, 'email', $$${MAIL}$$, run => ${column}) ->> 'outcome',
             outbox.enqueue(${column}, 'email', $$${MAIL}$$) ->> 'outcome', outbox.cancel(${column}) ->> 'state',
             outbox.receipt(${column}) ->> 'state', outbox.begin_step(${column}) ->> 'outcome',
             outbox.remember(${column}, '1') IS NOT NULL, outbox.recall(${column}) FROM people`;
    assert.match(await dev.sql(calls), /^(queued\|duplicate\|cancelled\|\w*\|go\|t\|1\n?){2}$/);
  }
});

test('check names a default that does harm, and its cure mends it', async () => {
  const [agent, owner] = [devFile('agent-url'), devFile('database-url')];
  const findings = async (url, env) =>
    JSON.parse((await outbox(url, ['check', '--json'], { env })).out).findings.filter(
      ({ check }) => check === 'settings',
    );
  await dev.sql('CREATE ROLE app_role; GRANT app_role TO agent');
  for (const [setting, refusal] of [
    ['default_transaction_read_only = true', /default_transaction_read_only/],
    ['role = app_role', /works as the role app_role, which has no rights/],
  ]) {
    await dev.sql(`ALTER ROLE agent SET ${setting}`);
    const refused = await outbox(agent, ['enqueue', 'refused', 'posts', '--payload', '{}']);
    assert.equal(refused.status, 1);
    assert.match(refused.err, refusal);
    const [[own], [others]] = [await findings(agent), await findings(owner)];
    assert.deepEqual([own.verdict, others.verdict, own.mend], ['failed', 'warning', others.mend]);
    await dev.sql(own.mend.match(/ALTER .*/)[0]);
    assert.deepEqual(await findings(agent), []);
  }
  const [hasty] = await findings(agent, asOptions({ statement_timeout: 999 }));
  assert.match(hasty.mend, /PGOPTIONS/);
});

test('batches that meet give duplicates or exit 75, and a timeout is named', async () => {
  const agent = devFile('agent-url');
  const lines = [...Array(100).keys()].map((n) =>
    JSON.stringify({ key: `met-${n}`, destination: 'posts', payload: { title: `met ${n}` } }),
  );
  const env = asOptions({ default_transaction_isolation: 'repeatable\\ read' });
  const batch = (batch) => outbox(agent, ['enqueue', '--batch', '-'], { env, input: batch.join('\n') });
  const results = await Promise.all([batch(lines), batch([...lines].reverse())]);
  for (const { status, err } of results) {
    assert.ok(status === 0 || (status === 75 && /deadlock detected/.test(err)), err);
  }
  assert.equal(await dev.sql("SELECT count(*) FROM outbox.actions WHERE key LIKE 'met-%'"), '100');
  await dev.sql("SELECT outbox.cancel(key) FROM outbox.actions WHERE key LIKE 'met-%'");

  const slow = await outbox(agent, ['enqueue', 'slow', 'posts'], {
    env: asOptions({ statement_timeout: 1 }),
    input: JSON.stringify({ title: [...Array(100_000).keys()] }),
  });
  assert.equal(slow.status, 75, slow.err);
  assert.match(slow.err, /statement timeout/);
});
