// Undo and the verbs stay in reach, and a save whose answer is slow or lost is not taken for something else.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, press, reader, see } from '../rig.js';
import { LONG_TEXT, SCREENS, buttonOf, inView, poll, stall, toasts } from '../sight.js';

async function drafting(rig, key, options) {
  await rig.mail(key, { text: `${key}\n${LONG_TEXT}` });
  const page = await rig.open({ key }, options);
  await press(page, 'Edit');
  await field(page, 'Subject').fill('Drafted');
  return page;
}

export function undoTests(rig) {
  it('keeps Undo on an action for whoever cancelled it', async () => {
    for (const key of ['mine', 'theirs']) await rig.mail(`undone-${key}`);
    await rig.api(rig.token('reviewer'), 'DELETE', '/v1/actions/undone-mine');
    await rig.other('DELETE', 'undone-theirs');
    const page = await rig.open({ key: 'undone-theirs' });
    assert.deepEqual(await page.locator('.verbs button').allTextContents(), ['Requeue', 'Edit', 'Erase']);
    await page.goto(`${rig.url}/#/outbox?key=undone-mine`);
    await buttonOf(page, 'Undo cancel').waitFor();
    await page.keyboard.press('z');
    await see(dialog(page), 'Undo the cancel?');
    await press(dialog(page), 'Back');
    await press(page, 'Undo cancel');
    await see(reader(page), 'You undid a cancel');
    assert.equal((await rig.action('undone-mine')).state, 'held');
  });

  it('offers the verbs beside a draft, and says that an approval leaves the draft out', async () => {
    const page = await drafting(rig, 'beside-draft', SCREENS.phone);
    await page.reload();
    for (const name of ['Send now', 'Cancel action', 'Save']) await inView(buttonOf(page, name));
    await press(page, 'Send now');
    await see(dialog(page), 'Your draft is not saved');
    assert.doesNotMatch(await dialog(page).textContent(), /Drafted/);
    await press(dialog(page), 'Back');
    await press(page, 'Open the draft');
    assert.equal(await field(page, 'Subject').inputValue(), 'Drafted');
    await press(page, 'Cancel action');
    await rig.reaches('beside-draft', 'cancelled');
    await see(page, 'You have an unsaved draft');
  });

  it('shows who else is editing', async () => {
    const page = await drafting(rig, 'watched', { as: 'other' });
    await see(page, 'postponed while you edit');
    await see(reader(await rig.open({ key: 'watched' })), 'other is editing it');
    assert.equal(await page.getByText('is editing it').count(), 0);
  });
}

export function slowAnswerTests(rig) {
  it('finds its own edit after the answer to Save was lost', async () => {
    const page = await drafting(rig, 'unanswered');
    await page.route('**/v1/actions/unanswered', async (route) => {
      if (route.request().method() !== 'PATCH') return route.fallback();
      await route.fetch();
      await route.abort();
    });
    await press(page, 'Save');
    await see(toasts(page), 'Saved as revision 2.');
    assert.equal(await page.getByText(/Changed meanwhile|unsaved draft/).count(), 0);
    await press(page, 'Send now');
    await rig.arrived('Drafted');
  });

  it('drops a draft that turns out, after a reload, to have been saved', async () => {
    const page = await drafting(rig, 'reloaded');
    const { payload } = await rig.action('reloaded');
    await page.goto('about:blank');
    await rig.api(rig.token('reviewer'), 'PATCH', '/v1/actions/reloaded', {
      payload: { ...payload, subject: 'Drafted' },
    });
    await page.goto(`${rig.url}/#/outbox?key=reloaded`);
    await page.getByRole('heading', { name: 'Drafted' }).waitFor();
    assert.equal(await page.getByText(/Changed meanwhile|unsaved draft/).count(), 0);
  });

  it('shows that a slow verb is under way, by key, in a dialog and in the editor', async () => {
    const page = await drafting(rig, 'sluggish');
    const saving = await stall(page, 'PATCH', 'sluggish');
    await press(page, 'Save');
    await page.locator('[aria-busy]', { hasText: 'Saving…' }).waitFor();
    saving.release();
    const holding = await stall(page, 'POST', 'sluggish/hold');
    await press(page, 'Hold');
    await press(dialog(page), 'Hold');
    await see(dialog(page), 'Waiting for Outbox to answer…');
    holding.release();
    await dialog(page).waitFor({ state: 'detached' });
    const cancelling = await stall(page, 'DELETE', 'sluggish');
    await page.keyboard.press('c');
    await see(toasts(page), 'Cancelling…');
    cancelling.release();
    await see(toasts(page), 'Cancelled.');
  });

  it('lets no message cover Save on a phone', async () => {
    await rig.mail('covering');
    await rig.mail('covered', { text: LONG_TEXT });
    const page = await rig.open({ key: 'covering' }, SCREENS.phone);
    await press(page, 'Cancel');
    await buttonOf(page, 'Undo').waitFor();
    await page.goto(`${rig.url}/#/outbox?key=covered`);
    await page.getByRole('heading', { name: 'covered' }).waitFor();
    await press(page, 'Edit');
    await buttonOf(page, 'Undo').focus(); // so that it doesn't go by itself
    await poll(page);
    for (const name of ['Save', 'Undo']) await inView(buttonOf(page, name));
  });
}
