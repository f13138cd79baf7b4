// A real `outbox dev` and a real Chromium for one test file. OUTBOX_BINARY names the program, and
// OUTBOX_CHROMIUM a browser other than the `chromium` on the PATH.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, chmodSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

const PATIENCE_MS = 60_000;
const BINARY = resolve(process.env.OUTBOX_BINARY ?? 'build-test/outbox');
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const run = promisify(execFile);

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** Waits until `check` gives something true, and returns that. */
export async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(50)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`never came true: ${check}`);
}

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
export const see = (scope, text) => scope.getByText(text).first().waitFor();
export const reader = (page) => page.getByRole('region', { name: 'Action', exact: true });
export const dialog = (page) => page.getByRole('dialog');
export const field = (page, name) => page.getByRole('textbox', { name, exact: true });

export class Rig {
  arrivals = [];
  contexts = [];
  faults = [];
  tokens = new Map();

  async start() {
    this.folder = mkdtempSync(join(tmpdir(), 'outbox-browser-'));
    chmodSync(this.folder, 0o755); // root's PostgreSQL runs as another user
    this.options = {
      cwd: this.folder,
      env: { ...process.env, OUTBOX_CONFIG: undefined, OUTBOX_DATABASE_URL: undefined },
    };
    this.dev = spawn(BINARY, ['dev', '--json', '--hold', '10m'], this.options);
    let log = '';
    this.dev.stderr.on('data', (text) => (log += text));
    this.ended = once(this.dev, 'close');
    const ready = new Promise((resolve) =>
      createInterface({ input: this.dev.stdout }).on('line', (line) => {
        const event = JSON.parse(line);
        if (event.event === 'ready') resolve(event);
        else this.arrivals.push(event);
      }),
    );
    this.link = (
      await Promise.race([ready, this.ended.then(() => assert.fail(`outbox dev ended: ${log}`))])
    ).sign_in_link;
    this.url = new URL(this.link).origin;
    const executablePath =
      process.env.OUTBOX_CHROMIUM ??
      process.env.PATH.split(':')
        .map((folder) => join(folder, 'chromium'))
        .find(existsSync);
    assert.ok(executablePath, 'there is no chromium on the PATH; OUTBOX_CHROMIUM can name one');
    this.browser = await chromium.launch({ executablePath, args: QUIET });
  }

  async stop() {
    await this.browser?.close();
    this.dev.kill('SIGTERM');
    await this.ended;
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Closes a test's pages, and fails it if a script threw or the page broke its own security policy. */
  async endTest() {
    await Promise.all(this.contexts.splice(0).map((context) => context.close()));
    assert.deepEqual(this.faults.splice(0), []);
  }

  async cli(...args) {
    return (await run(BINARY, args, this.options)).stdout.trim();
  }

  /** Runs SQL as the schema's owner. */
  async sql(statement) {
    const url = readFileSync(join(this.folder, '.outbox/database-url'), 'utf8').trim();
    return (await run('psql', [url, '-XAtqc', statement])).stdout.trim();
  }

  token(name, role = 'reviewer') {
    if (!this.tokens.has(name)) this.tokens.set(name, this.cli('token', 'create', name, '--role', role));
    return this.tokens.get(name);
  }

  async api(token, method, path, body) {
    const headers = { Authorization: `Bearer ${await token}`, 'Content-Type': 'application/json' };
    const response = await fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
    const answer = await response.json();
    assert.ok(response.ok, JSON.stringify(answer));
    return answer;
  }

  /** A payload given as text keeps its digits. */
  enqueue(key, destination, payload, { agent = 'assistant', ...more } = {}) {
    return this.api(this.token(agent, 'agent'), 'POST', '/v1/actions', {
      key,
      destination,
      payload,
      ...more,
    });
  }

  mail(key, members, more) {
    return this.enqueue(
      key,
      'email',
      { to: 'kim@example.com', subject: key, text: 'Hello', ...members },
      more,
    );
  }

  /** Another reviewer's request about an action. */
  other(method, key, verb = '', body = undefined) {
    return this.api(this.token('other'), method, `/v1/actions/${encodeURIComponent(key)}${verb}`, body);
  }

  action(key) {
    return this.other('GET', key);
  }

  reaches(key, state) {
    return until(async () => (await this.action(key)).state === state);
  }

  /** Changes an action behind the verbs' backs, once the dispatcher has started its window. */
  async force(key, assignments) {
    await until(() =>
      this.sql(`UPDATE outbox_private.action SET ${assignments} WHERE key = '${key}' AND armed RETURNING id`),
    );
  }

  arrived(text) {
    return until(() => this.arrivals.find((arrival) => JSON.stringify(arrival).includes(text)));
  }

  async blankPage(options) {
    const context = await this.browser.newContext({ viewport: { width: 1360, height: 820 }, ...options });
    this.contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    page.on('pageerror', (error) => this.faults.push(error.message));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy') && message.location().url.includes('/assets/'))
        this.faults.push(message.text());
    });
    return page;
  }

  /** A signed-in page. @param params The outbox view's, such as `key`. */
  async open(params = {}, { as = 'reviewer', ...options } = {}) {
    const page = await this.blankPage(options);
    await page.request.post(`${this.url}/v1/session`, {
      data: { token: await this.token(as) },
      headers: { 'X-Outbox-Page': '1' },
    });
    await page.goto(`${this.url}/#/outbox?${new URLSearchParams(params)}`);
    await page
      .locator(params.key ? '.toolbar' : '.row')
      .first()
      .waitFor();
    return page;
  }
}

/**
 * Stops the page's polling from being answered, so that its screen goes stale. Returns what lets it go on.
 */
export async function freeze(page) {
  let thaw, caught;
  const thawed = new Promise((resolve) => (thaw = resolve));
  const waiting = new Promise((resolve) => (caught = resolve));
  await page.route('**/v1/status', async (route) => {
    caught();
    await thawed;
    await route.continue().catch(() => {}); // the page may have closed
  });
  await waiting;
  return thaw;
}
