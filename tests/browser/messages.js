import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, freeze, press, see } from './rig.js';
import { SCREENS, beside, buttonOf, stall, toasts } from './sight.js';

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();

/** Waits for a message that names its action and says this. */
async function says(page, key, pattern) {
  await see(toasts(page), pattern);
  assert.equal(await toasts(page).locator('.about').textContent(), key);
  return toasts(page).textContent();
}

export function messageTests(rig) {
  it('says what an approved action still waits for', async (test) => {
    await rig.mail('waits-paused', {}, { agent: 'resting' });
    await rig.mail('waits-early', {}, { not_before: inHours(48) });
    await rig.mail('waits-child', {}, { after_keys: ['waits-early'] });
    const brake = (verb) => rig.api(rig.token('other'), 'POST', `/v1/${verb}`, { agent: 'resting' });
    await brake('pause');
    test.after(() => brake('resume'));
    const page = await rig.open();
    for (const [key, before, after] of [
      ['waits-paused', 'Sending is paused', /Approved\..*Sending is paused/],
      ['waits-early', 'not leave before', /Approved\. It leaves at /],
      ['waits-child', 'It waits for waits-early', /Approved\. It waits for waits-early/],
    ]) {
      await page.goto(`${rig.url}/#/outbox?key=${key}`);
      await page.getByRole('heading', { name: key }).waitFor();
      assert.equal(await toasts(page).textContent(), '');
      assert.equal(await page.locator('.verbs .primary').textContent(), 'Approve');
      await page.keyboard.press('a');
      await see(dialog(page), before);
      await press(dialog(page), 'Approve');
      assert.doesNotMatch(await says(page, key, after), /leaves now/);
    }
  });

  it('follows an approved action until it was sent', async () => {
    await rig.mail('followed');
    const page = await rig.open({ key: 'followed' });
    await press(page, 'Send now');
    await says(page, 'followed', /Approved\. It was sent\./);
  });

  it('doesn’t say that an action leaves when it is held past its expiry', async () => {
    await rig.mail('overheld', {}, { expires_at: inHours(2) });
    const page = await rig.open({ key: 'overheld' });
    await press(page, 'Hold');
    await see(dialog(page), 'If it is still held then, it is not sent');
    await page.getByLabel('For a day').check();
    await press(dialog(page), 'Hold');
    assert.doesNotMatch(await says(page, 'overheld', 'will not be sent'), /leaves|due/);
    assert.equal(await page.locator('.standing').textContent(), 'HeldExpires first');
  });

  it('says that an edit of a cancelled action doesn’t send it', async () => {
    await rig.mail('stays');
    await rig.other('DELETE', 'stays');
    const page = await rig.open({ key: 'stays' });
    await press(page, 'Edit');
    await field(page, 'Text').fill('Better');
    await press(page, 'Save');
    await says(page, 'stays', 'Saved as revision 2. It will not be sent unless someone requeues it.');
  });

  it('takes back “Cancelled” when someone else requeues the action', async () => {
    await rig.mail('revived');
    const page = await rig.open({ key: 'revived' });
    await press(page, 'Cancel');
    await see(page, 'Cancelled by reviewer');
    await rig.other('POST', 'revived', '/requeue', {});
    await see(page.locator('.announcement'), 'other requeued it');
    assert.equal(await toasts(page).textContent(), '');
  });
}

export function failureTests(rig) {
  for (const [screen, options] of Object.entries(SCREENS)) {
    it(`shows a failure beside its button: ${screen}`, async () => {
      const key = `beside-${screen}`;
      await rig.mail(key);
      const page = await rig.open({ key }, options);
      await freeze(page);
      await rig.other('POST', key, '/approve', {});
      await rig.reaches(key, 'sent');
      await press(page, 'Cancel');
      await beside(toasts(page).getByText('Too late'), buttonOf(page, 'Cancel'), 60);
      await page.route('**/v1/pause', (route) => route.abort());
      await press(page, 'Pause all');
      await beside(toasts(page).getByText('did not answer'), buttonOf(page, 'Pause all'), 60);
    });
  }

  it('lets no success hide a failure on another action', async () => {
    for (const key of ['lost-1', 'lost-2']) await rig.mail(key, {}, { run: 'lost' });
    const page = await rig.open({ run: 'lost', key: 'lost-1' });
    const cancelling = await stall(page, 'DELETE', 'lost-1');
    await press(page, 'Cancel');
    await page.locator('[data-key="lost-2"] a').click();
    await rig.other('POST', 'lost-1', '/approve', {});
    await rig.reaches('lost-1', 'sent');
    cancelling.release();
    await see(toasts(page), 'lost-1 Too late');
    await press(page, 'Cancel');
    await see(toasts(page), 'lost-2 Cancelled.');
    await see(toasts(page), 'lost-1 Too late');
  });
}
