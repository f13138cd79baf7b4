// The drill with jobs that know nothing of Outbox, and with keys that lose work. Production is a real `outbox dev`.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { BINARY, Dev, until } from '../support/dev.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const MEMORY_SERVER = path('../node_modules/@modelcontextprotocol/server-memory/dist/index.js');
const MEMORY_FOLDER = mkdtempSync(join(tmpdir(), 'outbox-memory-'));
const MEMORY_FILE = join(MEMORY_FOLDER, 'graph.jsonl');

/** Production's config, with `lines` added to the destinations that they name. Its mail waits for a day. */
function config(lines = {}) {
  const mail =
    'kind = "smtp"\nurl = "smtp://127.0.0.1:1"\ntls = "none"\nfrom = "app@example.com"\nhold = "1d"';
  const command = 'kind = "command"\ncommand = ["/bin/true"]\nhold = "0s"';
  const destinations = {
    alerts: mail,
    email: mail,
    closed: `${mail}\nagents = []`,
    crm: command,
    tasks: command,
    memory: `kind = "mcp"\nhold = "0s"\nreads = ["read_graph"]
command = ${JSON.stringify([process.execPath, MEMORY_SERVER])}
env = { MEMORY_FILE_PATH = ${JSON.stringify(MEMORY_FILE)} }`,
  };
  return Object.entries(destinations)
    .map(([name, settings]) => `[destinations.${name}]\n${settings}\n${lines[name] ?? ''}\n`)
    .join('');
}

// What each job's script begins with. `n` is the number of the run.
const PRELUDE = `
echo >> runs; n=$(wc -l < runs)
smtp() { python3 "${path('drill_jobs/send_mail.py')}" "$@"; }
tool() { "${process.execPath}" "${path('drill_jobs/call_tool.js')}" "$@"; }
mail() { key=$1 to=$2 text=$3; shift 3; outbox enqueue "$key" email --payload "{\\"to\\": \\"$to\\", \\"text\\": \\"$text\\"}" "$@"; }
entity() { echo "{\\"entities\\": [{\\"name\\": \\"$1\\", \\"entityType\\": \\"$2\\", \\"observations\\": []}]}"; }
`;

const dev = new Dev();
const devFile = (name) => readFileSync(join(dev.folder, '.outbox', name), 'utf8').trim();
const countActions = () => dev.sql('SELECT count(*) FROM outbox.actions');
const keysOf = (list) => list.items.map((item) => item.key);
let reviewer;

function run(production, program, args, env) {
  rmSync(join(production.folder, 'runs'), { force: true });
  const options = { cwd: production.folder, env: { ...production.options.env, PROGRAM: BINARY, ...env } };
  return new Promise((resolve) =>
    execFile(program, args, options, (error, out, err) => resolve({ status: error?.code ?? 0, out, err })),
  );
}

function drill(script, { flags = [], env = {}, production = dev } = {}) {
  const job = script ? ['--', 'sh', '-ec', PRELUDE + script] : [];
  const login = production === dev ? ['--database', reviewer] : [];
  return run(production, BINARY, ['drill', ...login, ...flags, ...job], env);
}

async function report(verdict, script, options = {}) {
  const { status, out, err } = await drill(script, {
    ...options,
    flags: ['--json', ...(options.flags ?? [])],
  });
  assert.equal(JSON.parse(out).verdict, verdict, out + err);
  assert.equal(status, verdict === 'passed' ? 0 : 1);
  return JSON.parse(out);
}

before(async () => {
  await dev.start(config());
  reviewer = await dev.cli('login', 'create', 'rita', '--role', 'reviewer');
  const { status, err } = await run(
    dev,
    'sh',
    [
      '-ec',
      `${PRELUDE}
      smtp "$SMTP" ann@example.com Earlier Text
      tool "$AGENT" create_entities "$(entity Ann person)"
      "$PROGRAM" enqueue welcome email --payload '{"to": ["ann@example.com"], "subject": "Welcome", "text": "Hi"}'`,
    ],
    { SMTP: devFile('smtp-url').replace('alerts', 'email'), AGENT: devFile('agent-url') },
  );
  assert.equal(status, 0, err);
});
after(async () => {
  await dev.stop();
  rmSync(MEMORY_FOLDER, { recursive: true });
});

test('names each key that loses work, and no other', async () => {
  const found = await report(
    'failed',
    `
    mail digest kim@example.com Hi; mail digest lee@example.com Hi
    mail first-in-list "client$n@example.com" Hi
    outbox enqueue charge crm --payload "{\\"invoice\\": 1, \\"note\\": \\"a$n\\"}"
    outbox enqueue charge crm --payload "{\\"invoice\\": 2, \\"note\\": \\"b$n\\"}"
    outbox enqueue shared crm --payload '{}'; outbox enqueue shared tasks --payload '{}' || true
    mail strict kim@example.com Hi; mail strict lee@example.com Hi --if-different error || true

    mail retried kim@example.com Hi; mail retried 'Kim <KIM@example.com>' Hi
    mail reworded-by-rerun kim@example.com "Hi $n"
    mail reworded-by-retry kim@example.com "Hi $n"; mail reworded-by-retry kim@example.com "Hello $n"
    mail corrected kim@example.com Hi; mail corrected lee@example.com Hello --if-different replace || true
    mail welcome kim@example.com Hi
    for client in 1 2; do outbox step greet -- true; done`,
  );
  assert.deepEqual(found.lost.items.map(({ key, run, cause }) => [key, run, cause]).sort(), [
    ['charge', 1, 'payload'],
    ['digest', 1, 'recipients'],
    ['first-in-list', 2, 'recipients'],
    ['shared', 1, 'collision'],
    ['strict', 1, 'recipients'],
  ]);
  assert.equal(found.lost.items[0].problem, 'was used for kim@example.com, and then for lee@example.com');
  assert.equal(found.lost.items[1].problem, 'was used again with another payload.invoice');
  assert.deepEqual(found.warnings.items.map(({ code, key }) => `${code} ${key}`).sort(), [
    'replaced corrected',
    'reworded reworded-by-retry',
    'spent welcome',
    'step greet',
  ]);
  assert.equal(found.repeated.count, 0);
});

test('an unchanged job reaches the copy, whatever its servers are told', async () => {
  const before = await countActions();
  const found = await report(
    'passed',
    `
    smtp "$OUTBOX_SMTP_URL" kim@example.com Digest Text; smtp "$OUTBOX_SMTP_URL" kim@example.com Digest Text
    smtp "$MAILER" lee@example.com Digest Text
    smtp "$OUTBOX_SMTP_URL" ann@example.com Earlier Text
    printf 'To: max@example.com\\nSubject: Cron\\n\\nText\\n' | sendmail -t
    tool '${devFile('agent-url')}' create_entities "$(entity Kim person)"
    tool '${devFile('agent-url')}' create_entities "$(entity Ann person)" | grep -q duplicate
    tool '${devFile('agent-url')}' read_graph '{}' | grep Ann | grep -qv Kim
    (env -i "$PROGRAM" enqueue report-2026-12-25-19h crm --payload '{}' --database '${devFile('agent-url')}' &) | cat
    if smtp "smtp://email:$PASSWORD@${new URL(devFile('smtp-url')).host}" eve@example.com Real Text 2> /dev/null; then exit 9; fi`,
    {
      env: { OUTBOX_DESTINATION: 'email', MAILER: devFile('smtp-url'), PASSWORD: devFile('agent-token') },
    },
  );
  assert.deepEqual(found.rounds, [
    { queued: 5, duplicates: 3, steps_skipped: 0, effects: 5, status: 0 },
    { queued: 0, duplicates: 8, steps_skipped: 0, effects: 0, status: 0 },
  ]);
  assert.deepEqual(
    found.warnings.items.map(({ code }) => code),
    ['weak_key', 'same_content'],
  );
  assert.match(found.warnings.items[0].message, /the hour/);
  assert.equal(found.in_production.count, 0);
  assert.equal(await countActions(), before);
  assert.doesNotMatch(readFileSync(MEMORY_FILE, 'utf8'), /Kim/);
});

test('a wrapper that outlives the drill never turns to production', async () => {
  const before = await countActions();
  const file = (name) => join(dev.folder, name);
  const ask = (request) => `echo '${JSON.stringify({ jsonrpc: '2.0', id: 1, ...request })}'`;
  const params = { name: 'create_entities', arguments: { entities: [] } };
  writeFileSync(
    file('host.sh'),
    `{ ${ask({ method: 'ping' })}; until [ -e go ] || [ ! -e host.sh ]; do sleep 0.05; done
       ${ask({ method: 'tools/call', params })}; } |
     outbox mcp --wrap memory --database '${devFile('agent-url')}' >> answers`,
  );
  await drill('setsid sh host.sh > /dev/null 2>&1 & until [ -s answers ]; do sleep 0.05; done; exit 1');
  writeFileSync(file('go'), '');
  const answer = await until(() => readFileSync(file('answers'), 'utf8').split('\n')[1]);
  assert.match(answer, /was not queued/);
  assert.equal(await countActions(), before);
});

test('proposes templates with which the same job passes', async () => {
  const job = `
    for client in kim lee; do
      smtp "$OUTBOX_SMTP_URL" $client@example.com 'Week 30' "Worded in run $n"
      outbox enqueue "call-$client-$n" crm --payload "{\\"customer_id\\": \\"$client\\", \\"at\\": \\"$(date +%R)\\", \\"note\\": \\"$n\\"}"
    done
    tool none create_entities "$(entity Kim "client $n")"`;
  const hopeless = `
    for i in 1 2; do outbox enqueue "task-$i-$n" tasks --payload "{\\"board\\": 1, \\"text\\": \\"$i$n\\"}"; done
    outbox enqueue "alert-$n" alerts --payload '{"bcc": "kim@example.com", "subject": "Disk full", "text": "Now"}'`;
  const found = await report('failed', job + hopeless);
  assert.deepEqual(
    found.proposals.items.map(({ destination, toml }) => [destination, toml]),
    [
      ['alerts', null],
      ['crm', 'key = "crm:{customer_id}"'],
      ['email', 'key = "email:{to.0}:{subject}"'],
      ['memory', 'keys = { create_entities = "create_entities:{entities.0.name}" }'],
      ['tasks', null],
    ],
  );
  assert.equal(found.lookalikes.count, 2);
  assert.ok(keysOf(found.lookalikes).every((key) => keysOf(found.repeated).includes(key)));
  assert.ok(found.warnings.items.some(({ code }) => code === 'mail_destination'));

  const production = new Dev();
  await production.start(
    config(Object.fromEntries(found.proposals.items.map((item) => [item.destination, item.toml]))),
  );
  try {
    const mended = await report('passed', job, { production, env: { OUTBOX_DESTINATION: 'email' } });
    assert.deepEqual(
      mended.rounds.map(({ effects }) => effects),
      [5, 0],
    );
  } finally {
    await production.stop();
  }
});

test('a job that calls starttls() passes if the drill is given a certificate', async () => {
  const make = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost';
  assert.equal((await run(dev, 'openssl', `${make} -out tls.pem -keyout tls.key`.split(' '))).status, 0);
  await report('passed', 'smtp "$OUTBOX_SMTP_URL" kim@example.com Secured Text', {
    flags: ['--smtp-certificate', 'tls.pem', '--smtp-key', 'tls.key'],
    env: { STARTTLS: '1', OUTBOX_DESTINATION: 'email' },
  });
});

test('a reworded mail is held, and is no pass', async () => {
  const { status, out } = await drill('smtp "$OUTBOX_SMTP_URL" kim@example.com Digest "Run $n"');
  assert.equal(status, 1);
  assert.match(out, /Run 2: {2}1 queued, 0 effects/);
  assert.match(out, /Held as lookalikes/);
  assert.match(out, /\[destinations\.email\].*\n {2}key = "/);
  assert.match(out, /FAILED: the second run reworded/);
});

test('replays calls of tools, and one content under the keys of two days', async () => {
  await dev.sql(`
    SELECT outbox.enqueue(outbox_private.content_stem(key) || '/2026-01-01', destination, payload), outbox.pause()
    FROM outbox.actions WHERE destination = 'email' AND key LIKE 'by-content/%' LIMIT 1;
    SELECT outbox.enqueue('report-2026-12-25-19h', 'tasks', '{}')`);
  const found = await report('passed');
  assert.equal(found.rounds[0].effects, Number(await countActions()));
  assert.equal(found.same_payload.count, 1);
  assert.deepEqual(keysOf(found.warnings), ['report-2026-12-25-19h']);
});

test('says so when a job has production written in', async () => {
  const real = `smtp '${devFile('smtp-url')}' kim@example.com`;
  const { status, out } = await drill(`${real} First Text`);
  assert.equal(status, 1);
  assert.match(out, /while the job ran \(1\):\n {2}"by-content\/agent\/alerts\//);
  assert.match(out, /UNTESTED: .*PRODUCTION TOOK WORK/);
  assert.doesNotMatch(out, /Run 2/);

  const partly = await report('failed', `mail steady kim@example.com Hi; ${real} Second "Run $n"`);
  assert.equal(partly.in_production.suspect, 2);
});
