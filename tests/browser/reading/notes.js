// Sending back, and the notes that reach an agent.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, press, reader, see, settled } from '../rig.js';
import { poll, toasts } from '../sight.js';

const NOTE = 'Note for the agent (optional)';
const QUESTION = 'What should the agent change?';

async function decision(rig, key) {
  const { verb, note } = (await rig.action(key)).review;
  return [verb, note];
}

export function noteTests(rig) {
  it('sends back only with a note, and shows that note beside the agent’s answer', async () => {
    await rig.mail('returned', { text: 'Hey you' });
    const page = await rig.open({ key: 'returned' });
    await page.keyboard.press('s');
    await page.keyboard.type('  ');
    await press(dialog(page), 'Send back');
    await field(page, QUESTION).and(page.locator(':invalid:focus')).fill('Greet <b>Kim</b>\nby name');
    await page.keyboard.press('Control+Enter');
    await see(toasts(page), 'Sent back. It waits for assistant to replace it.');
    await see(reader(page).locator('.notice blockquote'), 'Greet <b>Kim</b>');
    assert.deepEqual(await decision(rig, 'returned'), ['send_back', 'Greet <b>Kim</b>\nby name']);
    await rig.mail('returned', { text: 'Hey Kim' }, { if_different: 'replace' });
    await poll(page);
    await see(page.locator('.announcement'), 'It answers the note: Greet');
    await press(page, 'Show revision 2');
    const answer = page.getByRole('region', { name: 'The agent’s answer' });
    await see(answer, 'by name');
    assert.deepEqual(await answer.locator('del, ins').allTextContents(), ['you', 'Kim']);
  });

  it('passes on a note with an edit, a hold, a requeue and an approval', async () => {
    await rig.mail('noted');
    const page = await rig.open({ key: 'noted' });
    const withNote = async (verb, confirm) => {
      await field(page, NOTE).fill(`On ${verb}`);
      await confirm();
      await see(page.getByRole('list', { name: 'Review so far' }), `On ${verb}`);
      assert.deepEqual(await decision(rig, 'noted'), [verb, `On ${verb}`]);
    };
    await press(page, 'Edit');
    await field(page, 'Text').fill('Better');
    await withNote('edit', () => press(page, 'Save'));
    await press(page, 'Hold');
    await withNote('hold', () => press(dialog(page), 'Hold'));
    await press(page, 'Cancel');
    await press(page, 'Requeue');
    await withNote('requeue', () => press(dialog(page), 'Requeue'));
    await press(page, 'Approve with a note');
    await settled(dialog(page));
    await withNote('approve', () => page.keyboard.press('Enter'));
  });

  it('sends many back with one note, which the confirmation repeats', async () => {
    for (const n of [1, 2]) await rig.mail(`returns-${n}`, {}, { run: 'returns' });
    const page = await rig.open({ run: 'returns' });
    for (const n of [1, 2]) await page.getByLabel(`Select returns-${n}`).check();
    await press(page, 'Send back');
    await field(page, QUESTION).fill('Too curt');
    await press(page, 'Continue');
    await see(page.getByRole('dialog', { name: 'Send back 2 actions?' }), 'Too curt');
    await press(page, 'Send back 2 actions');
    await see(dialog(page), 'Sent back. It waits for assistant to replace it.');
    assert.deepEqual(await decision(rig, 'returns-2'), ['send_back', 'Too curt']);
  });
}
