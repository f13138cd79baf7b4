// The page's rig with a receiver of its own, and ways to make and count many actions.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Rig, press } from '../rig.js';

export const SMALL_PHONE = { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true };

export const rowOf = (page, key) => page.locator(`.row[data-key="${key}"]`);
export const tick = (page, key) => page.getByLabel(`Select ${key}`, { exact: true });
export const bar = (page) => page.getByRole('group', { name: 'Selection' });

export async function selectAll(page) {
  await page.locator('.row input').first().check();
  await press(page, 'Select all that match');
}

/** A promise, and what fulfils it. */
export function signal() {
  let fire;
  const fired = new Promise((resolve) => (fire = resolve));
  return { fire, fired };
}

/** Hands `handle` each request that applies a bulk verb, with its number from 1. */
export function onBatch(page, handle) {
  let batches = 0;
  return page.route('**/v1/bulk', (route) => {
    const { begin, dry_run: isDry } = route.request().postDataJSON();
    return begin || isDry ? route.fallback() : handle(route, ++batches);
  });
}

/** Fails unless all of the element is on the screen, and within `pixels` of the button. */
export async function assertBeside(page, element, button, pixels = 120) {
  await element.waitFor();
  const [it, other] = [await element.boundingBox(), await button.boundingBox()];
  assert.ok(it.y >= 0 && it.y + it.height <= page.viewportSize().height, 'it is off the screen');
  assert.ok(Math.max(it.y - other.y - other.height, other.y - it.y - it.height) < pixels, 'it is far away');
}

export class ListRig extends Rig {
  /** The payloads that have arrived. Each is echoed as the reply. */
  received = [];
  receiver = createServer(async (request, response) => {
    const payload = await json(request);
    this.received.push(payload);
    response.setHeader('Content-Type', 'application/json').end(JSON.stringify(payload));
  });

  async start() {
    await once(this.receiver.listen(0, '127.0.0.1'), 'listening');
    const place = `127.0.0.1:${this.receiver.address().port}`;
    // No test lets a mail leave.
    const config = `
      [destinations.email]
      kind = "smtp"
      url = "smtp://${place}"
      tls = "none"
      from = "outbox@example.com"
      hold = "2h"

      [destinations.posts]
      kind = "http"
      url = "http://${place}/posts"
      hold = "2h"

      [destinations.instant]
      kind = "http"
      url = "http://${place}/instant"
      hold = "0s"
      replies = [{ status = "2xx", pointer = "/status", one_of = ["requires_action"], outcome = "unfinished" }]`;
    await super.start(config);
  }

  async stop() {
    await super.stop();
    this.receiver.close();
  }

  async endTest() {
    await this.post('/v1/resume', {});
    await super.endTest();
  }

  /** Another reviewer's request. */
  post(path, body) {
    return this.api(this.token('other'), 'POST', path, body);
  }

  status() {
    return this.api(this.token('other'), 'GET', '/v1/status');
  }

  /** Queues the posts RUN-1 to RUN-COUNT. */
  many(run, count) {
    return this
      .sql(`SELECT count(outbox.enqueue('${run}-' || n, 'posts', jsonb_build_object('run', '${run}', 'n', n),
                                                 run => '${run}')) FROM generate_series(1, ${count}) n`);
  }

  /** How many of a run's actions are in each state. */
  async states(run) {
    return JSON.parse(
      await this.sql(`SELECT json_object_agg(state, n)
                      FROM (SELECT state, count(*) AS n FROM outbox.actions WHERE run = '${run}' GROUP BY 1) s`),
    );
  }

  async events(run, type) {
    return Number(
      await this.sql(`SELECT count(*) FROM outbox.events WHERE run = '${run}' AND type = '${type}'`),
    );
  }

  /** A signed-in page at any address. */
  async visit(address, options) {
    const page = await this.blankPage(options);
    await page.goto(`${this.url}/#token=${await this.token('reviewer')}`);
    await page.getByRole('navigation').waitFor();
    await page.goto(`${this.url}/#/${address}`);
    return page;
  }
}
