// The clients as their users get them: installed from packages, and talking to a real server.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from 'node:test';

import { examples } from '../docs/pages.js';
import { BINARY, until } from '../support/dev.js';
import { dev, devFile, rig, run } from './rig.js';
import './typescript/calls.js';
import './typescript/json.js';
import './typescript/retries.js';
import './typescript/steps.js';

async function followExample(program, args, key) {
  const first = run(program, args);
  const queued = until(() => dev.sql(`SELECT key FROM outbox.actions WHERE key = '${key}'`));
  await Promise.race([first, queued]);
  await dev.cli('approve', key);
  assert.equal(await first, 'drafting\nqueued\nsent\n');
  assert.equal(await run(program, args), 'duplicate\nsent\n');
}

test("the Python README's examples do what it says", async () => {
  const [overHttp, inTransaction] = examples('clients/python/README.md', 'python');
  await followExample(rig.python, ['-c', overHttp.text], 'welcome-client-17');
  await dev.arrived('Hello, Kim');
  const env = { OUTBOX_DATABASE_URL: devFile('agent-url') };
  assert.equal(await run(rig.python, ['-c', inTransaction.text], env), 'queued\n');
  assert.equal(await dev.sql("SELECT state FROM outbox.actions WHERE key = 'announce-771'"), 'held');

  const folder = await run(rig.python, ['-c', 'import outbox_client; print(*outbox_client.__path__)']);
  assert.ok(folder.startsWith(dev.folder) && existsSync(join(folder.trim(), 'py.typed')), folder);
});

test("the TypeScript README's example compiles against the declarations, and does what it says", async () => {
  const [{ text }] = examples('clients/typescript/README.md', 'ts');
  const typed = `
    async function types() {
      const at: string = (await outbox.step('a', () => ({ at: new Date() }))).at;
      const list: number[] = await outbox.step('b', async () => [1]);
      const result: typeof receipt.result = await outbox.step('c', () => receipt.result);
      const state: string = (await outbox.step('d', () => receipt)).state;
      // @ts-expect-error
      await outbox.enqueue('e', 'posts', {}, { ifDifferent: 'merge' });
    }`;
  writeFileSync(join(dev.folder, 'example.ts'), text + typed);
  const options = '--strict --module nodenext --target es2022 --skipDefaultLibCheck example.ts';
  await run(resolve('clients/typescript/node_modules/.bin/tsc'), options.split(' ')).catch((error) =>
    assert.fail(error.stdout),
  );
  await followExample('node', ['example.js'], 'welcome-client-18');
  await dev.arrived('Hello, Lee');
});

test('under the drill, even a job with a built-in address reaches the copy', async () => {
  const [url, token] = [dev.url, devFile('agent-token')];
  const env = {
    PYTHON: rig.python,
    PY: `import outbox_client as o; o.Outbox("${url}", "${token}").enqueue("drill-py", "posts", {"n": 1})`,
    JS: `import { Outbox } from 'outbox-client';
         await new Outbox({ url: '${url}', token: '${token}' }).enqueue('drill-js', 'posts', { n: 2 })`,
  };
  const job = ['sh', '-c', '"$PYTHON" -c "$PY" && node --input-type=module -e "$JS"'];
  const report = JSON.parse(await run(BINARY, ['drill', '--json', '--', ...job], env));
  assert.equal(report.verdict, 'passed');
  assert.deepEqual([report.rounds[0].queued, report.rounds[1].duplicates], [2, 2]);
  assert.equal(await dev.sql("SELECT count(*) FROM outbox.actions WHERE key LIKE 'drill-%'"), '0');
});

test("the Python client's own tests pass", async () => {
  const args = ['-B', '-W', 'error', '-m', 'unittest', 'discover', resolve('tests/clients/python')];
  await run(rig.python, args, { TEST_PROXY_URL: rig.proxy.url, TEST_TLS_URL: rig.tlsUrl });
});
