// A real `outbox dev` and a real Chromium for one test file. OUTBOX_CHROMIUM names a browser
// other than the `chromium` on the PATH.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { Dev, PATIENCE_MS, until } from '../support/dev.js';

export { until };

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
export const see = (scope, text) => scope.getByText(text).first().waitFor();
export const reader = (page) => page.getByRole('region', { name: 'Action', exact: true });
export const dialog = (page) => page.getByRole('dialog');
export const field = (page, name) => page.getByRole('textbox', { name, exact: true });

/** Waits until every guarded control takes a press. A click waits for that by itself, but a key doesn't. */
export const settled = (page) =>
  page.locator('[data-guarded][aria-disabled]').first().waitFor({ state: 'detached' });

/**
 * Taps an element that is in view, and the same spot again once `between`, which is given the spot, has ended. The
 * second tap is dated `apartMs` after the first, however slow the machine is.
 */
export async function doubleTap(page, target, between, apartMs = 500) {
  await target.waitFor();
  await settled(page);
  const { x, y, width, height } = await target.boundingBox();
  const devtools = await page.context().newCDPSession(page);
  const tap = async (timeMs) => {
    const spot = { x: x + width / 2, y: y + height / 2, button: 'left', clickCount: 1 };
    for (const type of ['mousePressed', 'mouseReleased'])
      await devtools.send('Input.dispatchMouseEvent', { type, timestamp: timeMs / 1000, ...spot });
  };
  const began = Date.now();
  await tap(began);
  await between({ x: x + width / 2, y: y + height / 2 });
  await tap(began + apartMs);
}

export class Rig extends Dev {
  contexts = [];
  faults = [];

  async start(config) {
    await super.start(config);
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
    await super.stop();
  }

  /** Closes a test's pages, and fails it if a script threw or the page broke its own security policy. */
  async endTest() {
    await Promise.all(this.contexts.splice(0).map((context) => context.close()));
    assert.deepEqual(this.faults.splice(0), []);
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
    const waitsFor = /in_doubt|needs_approval/.test(assignments) ? 'NULL' : 'waits_for';
    await until(() =>
      this.sql(
        `UPDATE outbox_private.queue SET waits_for = ${waitsFor}, ${assignments} WHERE key = '${key}' AND armed_at IS NOT NULL RETURNING id`,
      ),
    );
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
