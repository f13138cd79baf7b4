import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, freeze, press, reader, see, until } from './rig.js';

export function offerTests(rig) {
  it('offers the verbs that each state allows, but no second cancel or erase', async () => {
    await rig.mail('offers');
    const page = await rig.open({ key: 'offers' });
    const buttons = reader(page).getByRole('group', { name: 'Verbs' }).getByRole('button');
    const offers = (names) => until(async () => (await buttons.allTextContents()).join(', ') === names);
    await offers('Send now, Edit, Hold, Send back, Cancel');
    await rig.other('POST', 'offers', '/hold', {});
    await offers('Approve, Edit, Send back, Cancel');
    await rig.other('DELETE', 'offers', '', {});
    await offers('Requeue, Edit, Erase');
    await rig.other('POST', 'offers', '/erase', {});
    await offers('');
  });
}

export function verbTests(rig) {
  it('holds, then approves under the reviewer’s name', async () => {
    await rig.mail('approve/me?');
    const page = await rig.open({ key: 'approve/me?' });
    await press(page, 'Hold');
    await press(dialog(page), 'Hold');
    await see(page.getByRole('region', { name: 'Needs a person' }), 'approve/me?');
    await press(page, 'Approve');
    await rig.arrived('approve/me?');
    await see(page, 'Approved by reviewer');
  });

  it('undoes a cancel without losing the need for approval', async () => {
    await rig.mail('undo');
    await rig.other('POST', 'undo', '/hold', {});
    const page = await rig.open({ key: 'undo' });
    await press(page, 'Cancel');
    await rig.reaches('undo', 'cancelled');
    await press(page, 'Undo');
    await see(page, 'Restored.');
    assert.equal((await rig.action('undo')).state, 'needs_approval');
  });

  it('guides a resolve, then requeues, and erases what was sent', async () => {
    await rig.mail('doubt');
    await rig.force('doubt', "state = 'in_doubt', doubt_since = now()");
    const page = await rig.open({ key: 'doubt' });
    await press(page, 'Resolve');
    await see(dialog(page), 'Search the mail server');
    await page.getByLabel('did not arrive').check();
    await page.getByLabel('Note for the log').fill('Not in the log');
    await press(dialog(page), 'Resolve');
    await see(page, '“Not in the log”');
    await press(page, 'Requeue');
    await press(dialog(page), 'Requeue');
    await press(page, 'Send now');
    await rig.reaches('doubt', 'sent');
    await press(page, 'Erase');
    await press(dialog(page), 'Erase');
    await see(page, 'Its content is gone');
  });

  it('says that a cancel lost the race with the release', async () => {
    await rig.mail('race');
    const page = await rig.open({ key: 'race' });
    const thaw = await freeze(page);
    await rig.force('race', 'release_at = now()');
    await rig.reaches('race', 'sent');
    await press(page, 'Cancel');
    await see(page, /Too late.*was sent/);
    thaw();
    await page.locator('.toolbar .badge.sent').waitFor();
  });

  it('never approves a revision that was not on screen', async () => {
    await rig.mail('swap');
    const page = await rig.open({ key: 'swap' });
    await rig.other('PATCH', 'swap', '', { payload: { to: 'lee@example.com', text: 'Other words' } });
    await see(page, 'other wrote revision 2');
    await press(page, 'Send now');
    await see(page.locator('#toasts'), 'Changed meanwhile');
    assert.ok(!(await rig.action('swap')).events.some(({ type }) => type === 'approved'));
    await press(page, 'Show revision 2');
    await see(reader(page).getByRole('article'), 'Other words');
    await press(page, 'Send now');
    await rig.arrived('Other words');
  });
}

export function bulkTests(rig) {
  it('gives a result for each of a selection', async () => {
    for (const key of ['pick-1', 'pick-2', 'pick-3']) await rig.mail(key, {}, { run: 'pick' });
    const page = await rig.open({ run: 'pick' });
    await page.getByLabel('Select pick-1').check();
    await page.getByLabel('Select pick-2').check();
    await press(page, 'Cancel');
    await rig.other('PATCH', 'pick-2', '', { payload: { to: 'lee@example.com', text: 'New' } });
    await press(page, 'Cancel 2 actions');
    await see(page, '1 done, 1 refused');
    await see(page, /Changed meanwhile.*pick-2/);
    const actions = await Promise.all(['pick-1', 'pick-2', 'pick-3'].map((key) => rig.action(key)));
    assert.deepEqual(
      actions.map(({ state }) => state),
      ['cancelled', 'held', 'held'],
    );
  });

  it('counts a whole filter first, and touches only what it counted', async () => {
    for (let i = 0; i < 55; i++) await rig.mail(`many-${i}`, { text: 'See you on Monday' }, { run: 'many' });
    const page = await rig.open({ run: 'many' });
    await page.getByLabel('Select many-0').check();
    await press(page, 'Select all that match');
    await press(page, 'Replace');
    await field(page, 'Find').fill('Monday');
    await field(page, 'Replace with').fill('Friday');
    await press(page, 'Continue');
    await see(page, 'Edit 55 actions?');
    await rig.mail('many-late', { text: 'See you on Monday' }, { run: 'many' });
    await press(page, 'Edit 55 actions');
    await see(page, '55 done, 0 refused');
    assert.equal((await rig.action('many-54')).payload.text, 'See you on Friday');
    assert.equal((await rig.action('many-late')).revision, 1);
    await rig.api(rig.token('other'), 'POST', '/v1/bulk', { verb: 'cancel', filter: { run: 'many' } });
  });
}
