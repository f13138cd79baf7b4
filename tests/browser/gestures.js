import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, doubleTap, field, press, see, settled } from './rig.js';
import { SCREENS, buttonOf, changesBy } from './sight.js';

/** The verbs' buttons come and go, so a test has to know that its tap really lands on the one that it fears. */
async function assertOver(control, spot) {
  const { x, y, width, height } = await control.boundingBox();
  assert.ok(x < spot.x && spot.x < x + width && y < spot.y && spot.y < y + height);
}

export function gestureTests(rig) {
  it('doesn’t send on the second tap of a double tap on Save', async () => {
    const payload = {
      amount: 6500,
      currency: 'usd',
      ...Object.fromEntries([...'abcdef'].map((n) => [n, n])),
    };
    await rig.enqueue('tap-save', 'charges', payload);
    const page = await rig.open({ key: 'tap-save' }, SCREENS.phone);
    await press(page, 'Edit');
    await see(page, 'postponed while you edit');
    await field(page, 'Amount').fill('6500');
    const asked = changesBy(page);
    await doubleTap(page, buttonOf(page, 'Save'), async (spot) => {
      await see(page, 'Saved as revision 2');
      await assertOver(buttonOf(page, 'Send now'), spot);
      await settled(page);
    });
    await press(page, 'Cancel');
    await see(page, 'Cancelled.');
    assert.deepEqual(asked, ['PATCH tap-save', 'DELETE tap-save']);
  });

  it('erases neither on a double tap on Cancel, nor on Enter', async () => {
    await rig.mail('tap-cancel');
    const page = await rig.open({ key: 'tap-cancel' }, SCREENS.desktop);
    const asked = changesBy(page);
    await doubleTap(page, buttonOf(page, 'Cancel'), (spot) => assertOver(buttonOf(page, 'Erase'), spot));
    assert.equal(await dialog(page).count(), 0);
    await press(page, 'Erase');
    await see(dialog(page), 'tap-cancel');
    await settled(page);
    await page.keyboard.press('Enter');
    await dialog(page).waitFor({ state: 'detached' });
    assert.deepEqual(asked, ['DELETE tap-cancel']);
  });

  it('confirms nothing by a held Enter, or by words that were meant for a field', async () => {
    await rig.mail('held-key');
    const page = await rig.open({ key: 'held-key' });
    const asked = changesBy(page);
    await page.keyboard.down('Enter');
    await page.keyboard.press('a');
    await see(page, 'Send this now?');
    await settled(page);
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await page.keyboard.type('nd ');
    await dialog(page).waitFor({ state: 'detached' });
    assert.deepEqual(asked, []);
  });

  it('takes no press on a button that has just moved, or come out from under a dialog', async () => {
    await rig.mail('moved');
    const page = await rig.open({ key: 'moved' });
    const asked = changesBy(page);
    // The press comes in the very task after the change, so that no slowness can let the button settle.
    const pressAfter = async (change) => {
      await settled(page);
      await page.evaluate(async (what) => {
        if (what === 'banner') document.querySelector('.top').after(document.createElement('hr'));
        else document.querySelector('dialog').close();
        await Promise.resolve();
        document.querySelector('[data-focus=approve]').click();
      }, change);
    };
    await pressAfter('banner');
    await press(page, 'Hold');
    await pressAfter('dialog');
    await press(page, 'Cancel');
    await see(page, 'Cancelled.');
    assert.deepEqual(asked, ['DELETE moved']);
  });
}
