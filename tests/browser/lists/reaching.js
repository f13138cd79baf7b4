// Everything stays within reach by keyboard alone, and on the smallest phone.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, press, see, until } from '../rig.js';
import { LONG_TEXT, buttonOf, inView, toasts } from '../sight.js';
import { bar, rowOf, tick } from './rig.js';

const TINY_PHONE = { viewport: { width: 320, height: 568 }, isMobile: true, hasTouch: true };

const focusIsIn = (page, selector) =>
  until(() => page.evaluate((within) => Boolean(document.activeElement.closest(within)), selector));

export function keyboardTests(rig) {
  it('keeps the focus through a change of tab, a search and a cleared selection', async () => {
    await rig.many('focus', 2);
    const page = await rig.open({ run: 'focus' });
    await page.keyboard.press('j');
    for (const [key, pane] of [
      ['2', '.page:has(.chart)'],
      ['3', '.page:has([aria-label=Totals])'],
      ['1', '.reader'],
    ]) {
      await page.keyboard.press(key);
      await focusIsIn(page, pane);
    }
    await page.keyboard.press('/');
    await page.keyboard.press('Escape');
    await focusIsIn(page, '.list:not(:has(:focus))');
    await page.keyboard.press('x');
    await buttonOf(bar(page), 'Clear').press('Enter');
    await bar(page).waitFor({ state: 'hidden' });
    await focusIsIn(page, '.list');
  });

  it('keeps the focus when a banner or a message that had it goes', async () => {
    await rig.many('fleeting', 1);
    await rig.post('/v1/pause', { agent: 'fleeting' });
    const page = await rig.open({ run: 'fleeting' });
    await buttonOf(page, 'Resume').press('Enter');
    await press(dialog(page), 'Resume');
    await page.locator('.banner').waitFor({ state: 'detached' });
    await focusIsIn(page, '.list');
    await buttonOf(page, 'Dismiss').press('Enter');
    await focusIsIn(page, '.list');
  });

  it('takes `b` and Enter to a verb for the ticked rows alone', async () => {
    await rig.many('bee', 3);
    const page = await rig.open({ run: 'bee' });
    await rowOf(page, 'bee-2').locator('a').focus();
    for (const key of ['x', 'b', 'Enter']) await page.keyboard.press(key);
    await see(dialog(page), 'Approve 1 action?');
    assert.ok(await tick(page, 'bee-2').isChecked());
  });
}

export function smallScreenTests(rig) {
  it('shows every tab, the reviewer and some rows at 320 px, under three banners and a selection', async () => {
    await rig.many('narrow', 8);
    for (const agent of ['one', 'two', 'three'])
      await rig.post('/v1/pause', {
        agent,
        reason: 'It went into a loop, and somebody has to look at that first',
      });
    const page = await rig.open({ run: 'narrow' }, TINY_PHONE);
    const top = page.getByRole('banner');
    for (const part of [
      top.getByRole('link', { name: 'Runs' }),
      top.getByText('reviewer'),
      buttonOf(top, 'Pause all'),
      buttonOf(top, 'Sign out'),
    ]) {
      await inView(part);
      assert.ok(await part.evaluate((node) => node.getBoundingClientRect().right <= 320));
      assert.ok(await part.evaluate((node) => node.scrollWidth <= node.clientWidth));
    }
    await tick(page, 'narrow-1').check();
    await rowOf(page, 'narrow-5').evaluate((node) => node.scrollIntoView());
    await inView(rowOf(page, 'narrow-5').locator('.muted'));
    await inView(buttonOf(bar(page), 'Cancel'));
  });

  it('lets no message cover Save, or the selection’s verbs', async () => {
    await rig.mail('uncovered', { text: LONG_TEXT }, { run: 'uncovered' });
    const page = await rig.open({ run: 'uncovered', key: 'uncovered' }, TINY_PHONE);
    const clears = (selector) =>
      until(async () => {
        const [message, buttons] = [
          await toasts(page).boundingBox(),
          await page.locator(selector).boundingBox(),
        ];
        return message.height > 0 && message.y + message.height <= buttons.y;
      });
    await page.route('**/v1/pause', (route) => route.abort());
    await page.keyboard.press('P');
    await see(toasts(page), 'did not answer');
    await clears('.verbs');
    await press(page, 'Edit');
    await clears('.editor footer');
    await page.goto(`${rig.url}/#/outbox?run=uncovered`);
    await tick(page, 'uncovered').check();
    await clears('.selection');
  });
}
