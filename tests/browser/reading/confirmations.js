// Confirmations and refusals say what will happen, to whom, in the page's own words.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, press, see } from '../rig.js';

const bar = (page) => page.getByRole('group', { name: 'Selection' });

export function confirmationTests(rig) {
  it('says what a charge is and to whom, alone and in bulk', async () => {
    const payload = {
      amount: 5_000_000,
      currency: 'usd',
      customer: 'cus_42',
      description: 'long '.repeat(60),
    };
    await rig.enqueue('large-charge', 'charges', payload, { run: 'large-charge' });
    const page = await rig.open({ run: 'large-charge', key: 'large-charge' });
    const isPlain = async () => {
      for (const text of ['$50,000.00', 'cus_42']) await see(dialog(page), text);
      assert.doesNotMatch(await dialog(page).textContent(), /5000000|[{}"]/);
    };
    await page.keyboard.press('a');
    await isPlain();
    await press(dialog(page), 'Back');
    await page.getByLabel('Select large-charge').check();
    await press(bar(page), 'Approve');
    await isPlain();
    await field(page, 'Note for the agent (optional)').fill('Agreed by phone');
    await press(page, 'Approve 1 action');
    await see(dialog(page), 'Approved. It leaves now.');
    await isPlain();
    assert.doesNotMatch(await dialog(page).textContent(), /held/i);
    assert.equal((await rig.action('large-charge')).review.note, 'Agreed by phone');
  });

  it('repeats a bulk verb’s length and texts, and counts only what holds the text', async () => {
    for (const day of ['Monday', 'Sunday'])
      await rig.mail(`terms-${day}`, { subject: 'Soon', text: day }, { run: 'terms' });
    const page = await rig.open({ run: 'terms' });
    for (const day of ['Monday', 'Sunday']) await page.getByLabel(`Select terms-${day}`).check();
    await press(bar(page), 'Hold');
    await page.getByLabel('For an hour').check();
    await press(page, 'Continue');
    const holding = page.getByRole('dialog', { name: 'Hold 2 actions?' });
    for (const text of ['They will wait for an hour', 'kim@example.com']) await see(holding, text);
    await press(holding, 'Back');
    await press(bar(page), 'Replace');
    await field(page, 'Find').fill('Mon');
    await press(page, 'Continue');
    const terms = page.getByRole('dialog', { name: 'Edit 1 action?' }).locator('.gist dd');
    await terms.first().waitFor();
    assert.deepEqual(await terms.allTextContents(), ['Mon', 'Nothing']);
  });

  it('names a refused field as the form does', async () => {
    await rig.mail('refused-field');
    const page = await rig.open({ key: 'refused-field' });
    await press(page, 'Edit');
    await page.getByText('More fields').click();
    await field(page, 'Reply to').fill('com');
    await press(page, 'Save');
    await see(page.locator('#field-error'), /^“Reply to” holds "com", which is not a mail address/);
    await field(page, 'Reply to').fill('');
    await field(page, 'Text').fill('');
    await press(page, 'Save');
    await see(page.locator('.editor footer'), 'It needs at least one of “Text” and “HTML”, not empty.');
  });
}
