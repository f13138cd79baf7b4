// The HTML preview, and where the focus is in and after it and the dialogs.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, press, see, settled, until } from '../rig.js';
import { LONG_TEXT, SCREENS, buttonOf, inView, poll } from '../sight.js';

const LINKS = `<p><a href="https://shop.invalid/">Shop</a> <A target="_self"/href="https://shop.invalid/">Help</A></p>`;

const hasFocus = (locator) => locator.and(locator.page().locator(':focus')).waitFor();

export function previewTests(rig) {
  it('keeps the preview and the shortcuts after a click on a link', async () => {
    await rig.mail('linked', { text: undefined, html: LINKS });
    const page = await rig.open({ key: 'linked' });
    const frame = page.frameLocator('iframe');
    for (const name of ['Shop', 'Help']) {
      const refusal = page.waitForEvent('console', (message) => message.text().includes('Blocked opening'));
      await frame.getByText(name).click();
      await refusal;
      await hasFocus(page.locator('.preview'));
    }
    await page.keyboard.press('h');
    await see(dialog(page), 'Hold');
    assert.equal(await frame.getByRole('link').count(), 2);
  });

  it('scrolls the preview by keyboard, and leaves it at the next Tab', async () => {
    await rig.mail('tabbed', { text: undefined, html: `${LINKS}<pre>${LONG_TEXT}</pre>` });
    const page = await rig.open({ key: 'tabbed' });
    await page.frameLocator('iframe').getByText('Shop').waitFor();
    await buttonOf(page, 'Source').focus();
    await page.keyboard.press('Tab');
    await see(page, 'Press Enter to scroll it');
    await page.keyboard.press('Enter');
    await see(page, 'The arrow keys scroll it');
    await page.keyboard.press('End');
    await until(() => page.frames()[1].evaluate(() => scrollY > 0));
    await page.keyboard.press('Tab');
    await page.locator('aside :focus').waitFor();
  });

  it('fits a wide newsletter on a phone, below its attachments', async () => {
    await rig.mail('newsletter', {
      text: undefined,
      html: `<table width="600"><tr><td>${'News<br>'.repeat(200)}<td align="right" valign="top">Edge</table>`,
      attachments: [{ filename: 'prices.pdf', content_base64: 'aGk=' }],
    });
    const page = await rig.open({ key: 'newsletter' }, SCREENS.phone);
    await inView(page.getByRole('link', { name: 'prices.pdf' }));
    const edge = page.frameLocator('iframe').getByText('Edge');
    await until(() => edge.evaluate((node) => node.getBoundingClientRect().right <= innerWidth));
    const { x, width } = await page.locator('iframe').boundingBox();
    assert.ok(x + width <= 390);
  });
}

export function dialogFocusTests(rig) {
  it('holds for the choice that has the focus', async () => {
    await rig.mail('chosen');
    const page = await rig.open({ key: 'chosen' });
    await page.keyboard.press('h');
    await hasFocus(page.getByLabel('Until a person approves'));
    await page.keyboard.press('ArrowUp');
    await settled(page);
    await page.keyboard.press('Enter');
    await see(page.locator('#toasts'), 'Held for a day.');
    assert.ok(Date.parse((await rig.action('chosen')).release_at) > Date.now() + 23 * 3_600_000);
    await hasFocus(page.locator('[data-key="chosen"] a'));
  });

  it('gives the focus back after a dialog whose button was rebuilt or is gone', async () => {
    await rig.mail('refocused', {}, { run: 'refocused' });
    const page = await rig.open({ run: 'refocused', key: 'refocused' });
    await press(page, 'Hold');
    await rig.other('POST', 'refocused', '/hold', { for: '1h' });
    await poll(page);
    await page.locator('.announcement').waitFor();
    await page.keyboard.press('Escape');
    await hasFocus(buttonOf(page, 'Hold'));
    await page.getByLabel('Select refocused').check();
    await press(page.getByRole('group', { name: 'Selection' }), 'Cancel');
    await press(page, 'Cancel 1 action');
    await page.locator('.toolbar .cancelled').waitFor();
    await press(page, 'Close');
    await page.locator('.list:focus-within').waitFor();
  });
}
