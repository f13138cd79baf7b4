// What a reviewer can see without scrolling, and answers that take their time.

import assert from 'node:assert/strict';
import { until } from './rig.js';

export const SCREENS = {
  desktop: { viewport: { width: 1280, height: 800 } },
  phone: { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true },
};

export const LONG_TEXT = 'A line of a long mail.\n'.repeat(120);

export const toasts = (page) => page.locator('#toasts');
export const buttonOf = (scope, name) => scope.getByRole('button', { name, exact: true });

/** Waits until the start of an element is on the screen, with nothing over it. */
export async function inView(target) {
  await target.first().waitFor();
  await until(() =>
    target.first().evaluate((node) => {
      const [box] = node.getClientRects();
      if (!box) return false; // it has just been drawn anew
      const { x, y, width, height } = box;
      return node.contains(document.elementFromPoint(x + width / 2, y + Math.min(height / 2, 12)));
    }),
  );
}

/** Both are in view, within a few lines of each other. */
export async function beside(message, control, mostPx = 150) {
  await inView(message);
  await inView(control);
  const [one, other] = await Promise.all([message.first().boundingBox(), control.boundingBox()]);
  const gap = (start, size) =>
    Math.max(one[start] - other[start] - other[size], other[start] - one[start] - one[size]);
  assert.ok(gap('y', 'height') < mostPx && gap('x', 'width') < mostPx, JSON.stringify([one, other]));
}

/**
 * Keeps the page's requests of one method about an action waiting.
 * @returns `asked`, which resolves at the first one, and `release`.
 */
export async function stall(page, method, key) {
  let release, heard;
  const released = new Promise((resolve) => (release = resolve));
  const asked = new Promise((resolve) => (heard = resolve));
  await page.route(`**/v1/actions/${key}`, async (route) => {
    if (route.request().method() === method) {
      heard();
      await released;
    }
    await route.continue().catch(() => {}); // the page may have closed
  });
  return { asked, release };
}

/** Makes the page poll now, as it does when its tab comes to the front. */
export const poll = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

/** Records the changes that the page asks for, as "POST approve". */
export function changesBy(page) {
  const asked = [];
  page.on('request', (request) => {
    if (request.method() !== 'GET') asked.push(`${request.method()} ${request.url().split('/').at(-1)}`);
  });
  return asked;
}

/** Another tab of the same browser, at the same address. */
export async function secondTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}
