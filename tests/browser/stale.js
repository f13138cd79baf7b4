import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, freeze, press, reader, see, until } from './rig.js';
import { LONG_TEXT, SCREENS, beside, buttonOf, inView, poll, secondTab, stall, toasts } from './sight.js';

const wasApproved = async (rig, key) =>
  (await rig.action(key)).events.some(({ type }) => type === 'approved');

/** Stops the page's intervals, so that an announcement never counts as read however slow the test is. */
const neverRead = (page) => page.evaluate(() => void (window.setInterval = () => 0));

export function staleViewTests(rig) {
  for (const [screen, options] of Object.entries(SCREENS)) {
    it(`refuses an approval of what a poll has only just brought in, and says why: ${screen}`, async () => {
      const key = `just-held-${screen}`;
      await rig.mail(key, { text: LONG_TEXT });
      const page = await rig.open({ key }, options);
      await neverRead(page);
      await reader(page).evaluate((node) => node.scrollTo(0, 1500));
      await rig.other('POST', key, '/hold', {});
      await poll(page);
      await inView(page.locator('.announcement').getByText('other held it until a person approves'));
      await press(page, 'Approve');
      await beside(toasts(page).getByText(/nothing was done.*other held it/), buttonOf(page, 'Approve'));
      assert.equal(await wasApproved(rig, key), false);
      await press(page, 'OK');
      assert.equal(await toasts(page).textContent(), '');
      await press(page, 'Approve');
      await rig.arrived(key);
    });
  }

  it('keeps a dialog to what was on screen when it opened', async () => {
    await rig.mail('behind-dialog');
    const page = await rig.open({ key: 'behind-dialog' });
    await page.keyboard.press('a');
    await rig.other('POST', 'behind-dialog', '/hold', {});
    await poll(page);
    await page.locator('.toolbar .needs_approval').waitFor();
    await press(dialog(page), 'Send now');
    await beside(
      dialog(page).getByText(/Changed meanwhile.*other held it/),
      buttonOf(dialog(page), 'Send now'),
    );
    assert.equal(await wasApproved(rig, 'behind-dialog'), false);
  });

  it('goes by a change once its announcement has stood in view', async () => {
    await rig.mail('announced');
    const page = await rig.open({ key: 'announced' });
    await page.clock.install();
    await rig.other('POST', 'announced', '/hold', {});
    await poll(page);
    await see(page.locator('.announcement'), 'other held it');
    await page.clock.runFor(4000);
    await press(page, 'Approve');
    await rig.arrived('announced');
  });

  it('refuses to approve a lookalike whose cancelled twin has since been sent', async () => {
    for (const key of ['first-copy', 'second-copy']) await rig.mail(key, { subject: 'Two copies' });
    await rig.reaches('second-copy', 'needs_approval');
    await rig.other('DELETE', 'first-copy');
    const page = await rig.open({ key: 'second-copy' });
    const twin = page.getByRole('region', { name: 'Its twin' });
    await see(twin, 'Cancelled');
    await neverRead(page);
    const thaw = await freeze(page);
    await rig.other('POST', 'first-copy', '/requeue', {});
    await rig.other('POST', 'first-copy', '/approve', {});
    await rig.reaches('first-copy', 'sent');
    await press(page, 'Approve');
    await see(toasts(page), 'Its twin’s state is now “Sent”');
    thaw();
    await twin.locator('.badge.sent').waitFor();
    assert.equal(await wasApproved(rig, 'second-copy'), false);
  });
}

export function meanwhileTests(rig) {
  it('doesn’t take another’s edit as seen because the editor was discarded', async () => {
    await rig.mail('added-bcc', { text: LONG_TEXT });
    const page = await rig.open({ key: 'added-bcc' }, SCREENS.phone);
    await press(page, 'Edit');
    await field(page, 'Subject').fill('Mine');
    const { payload } = await rig.action('added-bcc');
    await rig.other('PATCH', 'added-bcc', '', { payload: { ...payload, bcc: 'spy@example.net' } });
    await poll(page);
    await beside(page.locator('.editor').getByText('with changes to bcc'), buttonOf(page, 'Discard'), 200);
    await press(page, 'Discard');
    await press(dialog(page), 'Discard');
    await inView(page.locator('.announcement ins', { hasText: 'spy@example.net' }));
    await press(page, 'Send now');
    await see(toasts(page), /nothing was done.*other wrote revision 2/);
    assert.equal(await wasApproved(rig, 'added-bcc'), false);
  });

  it('shows an undo, and another’s cancel, of a mail that is slow to load', async () => {
    await rig.mail('large', {
      attachments: [{ filename: 'big.bin', content_base64: 'QUJD'.repeat(250_000) }],
    });
    const page = await rig.open({ key: 'large' });
    const loading = await stall(page, 'GET', 'large');
    await press(page, 'Cancel');
    await page.locator('.toolbar .cancelled').waitFor();
    await press(page, 'Undo');
    await page.locator('.toolbar .countdown').waitFor();
    await loading.asked;
    // By the page's clock the load takes a day, so it would rest for ten.
    await page.clock.setSystemTime(Date.now() + 86_400_000);
    loading.release();
    await see(page, 'Cancel undone by reviewer');
    await rig.other('DELETE', 'large');
    await page.locator('.toolbar .cancelled').waitFor();
  });

  it('never acts under the name that another tab signed in with', async () => {
    await rig.mail('two-names');
    const page = await rig.open({ key: 'two-names' }, { as: 'zoë' });
    const thaw = await freeze(page);
    const tab = await secondTab(page);
    await tab.goto(`${rig.url}/#token=${await rig.token('other')}`);
    await until(async () => (await tab.locator('.top').textContent()).includes('other'));
    await press(page, 'Send now');
    await see(page, 'Another tab has signed this browser in as other, so this one no longer acts as zoë');
    assert.equal(await wasApproved(rig, 'two-names'), false);
    thaw();
    await press(page, 'Go on as other');
    await press(page, 'Send now');
    await see(page, 'Approved by other');
  });
}
