// The one cast that docs/transactions.md gives for JSON, with each driver that it names. Each gets a key and JSON text,
// and passes that as a payload and as a value. A value would show a text that was encoded twice.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import pg from 'pg';
import postgres from 'postgres';

import { dev, devFile, output, run } from './rig.js';

const CALL = "SELECT outbox.enqueue($1, 'posts', $2::text::jsonb), outbox.remember($1, $2::text::jsonb)";
const script =
  (program, ...args) =>
  (url, key, json) =>
    output(run(program, [...args, url, key, json], { env: { LC_ALL: 'C.UTF-8' } }));
const python = (driver) => script('/usr/bin/python3', 'tests/guest/drivers/call.py', driver);

const DRIVERS = {
  psycopg2: python('psycopg2'),
  'psycopg 3': python('psycopg'),
  asyncpg: python('asyncpg'),
  JDBC: script('java', '-cp', '/usr/share/java/postgresql.jar', 'tests/guest/drivers/Call.java'),
  PDO: script('php', 'tests/guest/drivers/call.php'),
  async 'node-postgres'(url, key, json) {
    const client = new pg.Client(url);
    await client.connect();
    await client.query(CALL, [key, json]).finally(() => client.end());
  },
  async 'postgres.js'(url, key, json) {
    const sql = postgres(url);
    await sql`SELECT outbox.enqueue(${key}, 'posts', ${json}::text::jsonb),
                     outbox.remember(${key}, ${json}::text::jsonb)`.finally(() => sql.end());
  },
};

for (const [name, call] of Object.entries(DRIVERS)) {
  test(`${name} passes JSON text unchanged`, async () => {
    const json = `{"n": 9007199254740993, "price": 19.90, "title": "${name} \\\\ \\" %s ? $1 é"}`;
    await call(devFile('agent-url'), name, json);
    const stored = `SELECT payload, outbox.recall(key) FROM outbox.actions WHERE key = '${name}'`;
    assert.equal(await dev.sql(stored), `${json}|${json}`);
  });
}

// A second enqueue that took `text` or `json` would make these ambiguous, or make a driver send "[object Object]".
test('a payload without a type is taken for jsonb', async () => {
  const types = await dev.sql(`
    PREPARE positional AS SELECT outbox.enqueue($1, $2, $3);
    PREPARE named AS SELECT outbox.enqueue(payload => $3, key => $1, destination => $2);
    SELECT DISTINCT parameter_types FROM pg_prepared_statements`);
  assert.equal(types, '{text,text,jsonb}');
});
