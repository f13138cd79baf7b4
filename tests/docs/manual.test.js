// Holds README.md and docs/ to the program: examples run, and commands and settings exist.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';

import { BINARY, Dev, PATIENCE_MS } from '../support/dev.js';
import { codeSpans, examples, PAGES } from './pages.js';

// A shell example with one of these isn't run: it builds, administers a machine, or has a blank to fill in.
const NOT_FOR_DEV =
  /scripts\/|\b(cmake|sudo|systemctl|pg_dump|outbox drill)\b|\b(KEY|NAME|THE_LOGINS_URL)\b|^cd /m;
const MAIL = '{"to": "lee@example.com", "subject": "Digest", "text": "See you on Tuesday"}';
// What the examples take to be the reader's own.
const READERS_FILES = {
  editor: '#!/bin/sh\nsed -i s/Hello/Edited/ "$1"\n',
  research: '#!/bin/sh\necho notes\n',
  draft: `#!/bin/sh\necho '${MAIL}'\n`,
  'ask-model': `#!/bin/sh\necho '"an answer"'\n`,
  'mail.json': MAIL,
  'original.eml': 'From: lee@example.com\nSubject: Is this right?\n\nIt says 71.\n',
  'request.json': '{"prompt": "Sum it up"}',
  'digests.jsonl': `{"key": "digest-lee", "destination": "email", "payload": ${MAIL}}\n`,
};
const DESTINATIONS = {
  email: 'kind = "smtp"\nurl = "smtp://mail.example.com"\nfrom = "hello@example.com"\n',
  posts: 'kind = "http"\nurl = "https://blog.example.com/posts"\n',
  crm: 'kind = "command"\ncommand = ["/bin/true"]\n',
};

const dev = new Dev();
const state = async (key) => dev.sql(`SELECT state FROM outbox.actions WHERE key = '${key}'`);

before(async () => {
  await dev.start();
  mkdirSync(join(dev.folder, 'build'));
  symlinkSync(BINARY, join(dev.folder, 'build/outbox'));
  for (const [name, text] of Object.entries(READERS_FILES)) {
    writeFileSync(join(dev.folder, name), text, { mode: 0o755 });
  }
  await dev.sql('CREATE TABLE public.clients (id int, welcomed boolean)');
});
after(() => dev.stop());

async function shell(script) {
  const path = `${join(dev.folder, 'build')}:${process.env.PATH}`;
  const env = { ...dev.options.env, PATH: path, VISUAL: join(dev.folder, 'editor'), no_proxy: '*' };
  const running = promisify(execFile)('sh', ['-ec', script], { cwd: dev.folder, env, timeout: PATIENCE_MS });
  running.child.stdin.end();
  return (await running).stdout;
}

function runnable(page) {
  return examples(page, 'sh', 'sql').filter(({ text }) => !NOT_FOR_DEV.test(text));
}

/** Runs a page's examples in order, and gives all that they printed. */
async function follow(page) {
  let output = '';
  for (const { language, text } of runnable(page)) {
    output += await (language === 'sql' ? dev.sql(text) : shell(text));
  }
  return output;
}

// In the order in which they run, since pages share keys. Each also checks what its page says will happen.
const WALKS = {
  async 'README.md'(page) {
    assert.match(await follow(page), /"outcome": "queued"/);
    assert.equal(await state('welcome-client-17'), 'cancelled');
    await dev.cli('resume');
    await dev.cli('requeue', 'welcome-client-17');
    await dev.cli('approve', 'welcome-client-17');
    await dev.arrived('Edited');
  },
  async 'docs/cli.md'(page) {
    await dev.cli('enqueue', 'digest-7-lee', 'email', '--payload', MAIL, '--run', 'digest-7');
    const billing = await dev.cli('login', 'create', 'billing', '--role', 'agent');
    await dev.cli('enqueue', 'bill-lee', 'email', '--payload', MAIL, '--database', billing);
    await follow(page);
    assert.equal(await state('welcome-client-17'), 'sent');
    assert.equal(await state('digest-7-lee'), 'cancelled');
    assert.match(await dev.cli('show', 'bill-lee'), /Wednesday/);
  },
  async 'docs/api.md'(page) {
    for (const outcome of ['queued', 'duplicate']) {
      const [queued, waited] = (await follow(page)).trim().split('\n');
      assert.equal(JSON.parse(queued).outcome, outcome);
      assert.equal(JSON.parse(waited).news, false);
    }
  },
  async 'docs/dev.md'(page) {
    assert.match(await follow(page), /Edited, Kim/);
  },
  async 'docs/sql.md'(page) {
    assert.match(await follow(page), /"blocked_by": \["post-17"\]/);
    assert.equal(await state('post-17'), 'cancelled');
  },
  async 'docs/ledger.md'(page) {
    await follow(page);
    assert.equal(await dev.sql("SELECT count(*) FROM outbox.steps WHERE state = 'done'"), '3');
    assert.equal(await state('announce-771'), 'held');
  },
  async 'docs/guards.md'(page) {
    assert.match(await follow(page), /digest-lee/);
    assert.equal(await state('digest-lee'), '');
  },
  async 'docs/mail.md'(page) {
    await follow(page);
    assert.match(await dev.cli('show', 'forward-invoice-71'), /Subject: Is this right\?/);
  },
  async 'docs/bounces.md'(page) {
    await follow(page);
    await dev.cli('enqueue', 'to-nobody', 'email', '--payload', '{"to": "nobody@example.com", "text": "Hi"}');
    await dev.cli('approve', 'to-nobody');
    const { result } = JSON.parse(await dev.cli('wait', 'to-nobody', '--json'));
    const report = examples(page, 'text').find(({ text }) => text.includes('multipart/report'));
    assert.ok(report);
    writeFileSync(join(dev.folder, 'report.eml'), report.text.replace(/<.*>/, result.message_id));
    assert.match(await shell('outbox bounce < report.eml'), /Recorded/);
    assert.match(await dev.cli('suppressed', 'list'), /nobody@example.com/);
  },
  async 'docs/http.md'(page) {
    const own = new Dev();
    const config = examples(page, 'toml')[0].text.replace(/https:\/\/[^/]+/, 'http://127.0.0.1:1');
    await own.start(config.replace(/^bearer = .*/m, ''));
    try {
      assert.match(await own.sql(runnable(page)[0].text), /"outcome": "queued"/);
      assert.equal(runnable(page).length, 1);
    } finally {
      await own.stop();
    }
  },
};

for (const page of PAGES.filter((page) => !(page in WALKS) && runnable(page).length > 0)) {
  test(`the examples of ${page} run`, () => follow(page));
}
for (const [page, walk] of Object.entries(WALKS)) {
  test(`the examples of ${page} do what it says`, () => walk(page));
}

test('each command and option that the manual shows exists', async () => {
  const listed = (await dev.cli('--help')).matchAll(/^ {2}([a-z][a-z-]*(?: [a-z]+)?) {2}/gm);
  const helps = new Map();
  for (const [, name] of listed) helps.set(name, await dev.cli(...name.split(' '), '--help'));
  const options = (text) => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? [];

  for (const page of PAGES) {
    const lines = examples(page, 'sh').flatMap(({ text }) => text.replaceAll('\\\n', '').split('\n'));
    for (const line of [...lines, ...codeSpans(page)]) {
      const call = /(?:^|\$\(|&& |build\/|-u postgres |^sudo |_URL )outbox ([a-z].*?)(?= -- | #|[|>)]|$)/g;
      for (const [, words] of line.matchAll(call)) {
        const name = [...helps.keys()].find((name) => `${words} `.startsWith(`${name} `));
        assert.ok(name, `${page}: no such command: ${line}`);
        const known = options(helps.get(name));
        for (const option of options(words)) assert.ok(known.includes(option), `${page}: ${option}: ${line}`);
      }
    }
  }

  const reference = codeSpans('docs/cli.md').join('\n');
  const known = options([...helps.values()].join('\n'));
  for (const option of options(reference)) assert.ok(known.includes(option), `no command has ${option}`);
  for (const name of helps.keys()) assert.match(reference, new RegExp(`^${name}( |$)`, 'm'));
});

/** Why a config is refused, or ''. `migrate` reads all of it, but no secret, before it misses the database. */
async function complaint(config) {
  writeFileSync(join(dev.folder, 'example.toml'), config);
  const nowhere = `host=${dev.folder}`;
  const { stderr } = await dev
    .cli('migrate', '--config', 'example.toml', '--database', nowhere)
    .catch((e) => e);
  return stderr.includes("can't connect to the database") ? '' : stderr;
}

/** The configs of which an example may be part. One of them must load. */
function settingsOf(text) {
  const table = (name) => `[destinations.${name}]\n${DESTINATIONS[name]}`;
  const names = Object.keys(DESTINATIONS);
  if (!/^\[/m.test(text)) return names.map((name) => table(name) + text);
  return [[text, ...names.filter((name) => !text.includes(`[destinations.${name}]`)).map(table)].join('\n')];
}

test('each TOML example loads', async () => {
  assert.match(await complaint('hodl = "1m"'), /hodl/);
  for (const page of PAGES) {
    for (const { text } of examples(page, 'toml')) {
      const givesAlternatives = !/^\[/m.test(text) && /^(\w+) =[^]*^\1 =/m.test(text);
      for (const example of givesAlternatives ? text.match(/^\w.*/gm) : [text]) {
        const complaints = [];
        for (const config of settingsOf(example)) complaints.push(await complaint(config));
        assert.ok(complaints.includes(''), `${page}:\n${example}\n${complaints.join('')}`);
      }
    }
  }
});
