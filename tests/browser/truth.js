// Buttons, forecasts and messages say only what is so, also after others have acted.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, press, see } from './rig.js';
import { SCREENS, buttonOf, inView, poll, toasts } from './sight.js';

/** Queues a mail with this text, whose condition on a sent post fails. */
async function failCondition(rig, key, text) {
  await rig.enqueue(`${key}-parent`, 'posts', { title: key });
  const bind = { status: { key: `${key}-parent`, pointer: '/status', equals: 299 } };
  await rig.mail(key, { text }, { bind, run: key });
  await rig.other('POST', `${key}-parent`, '/approve', {});
  await rig.reaches(key, 'needs_approval');
}

export function approvalTests(rig) {
  it('offers Send now only while nothing else keeps the action back', async (test) => {
    await rig.mail('renamed', {}, { agent: 'napping' });
    const brake = (verb) => rig.api(rig.token('other'), 'POST', `/v1/${verb}`, { agent: 'napping' });
    test.after(() => brake('resume'));
    const page = await rig.open({ key: 'renamed' });
    await buttonOf(page, 'Send now').waitFor();
    await brake('pause');
    await buttonOf(page, 'Approve').waitFor();
    await brake('resume');
    await buttonOf(page, 'Send now').waitFor();
  });

  it('doesn’t offer Send now for a call that may have arrived', async () => {
    await rig.mail('settling');
    await rig.force('settling', "state = 'retrying', doubt_since = now()");
    const page = await rig.open({ key: 'settling' });
    assert.deepEqual(await page.locator('.verbs button').allTextContents(), ['Try now', 'Resolve']);
  });

  it('warns that a bulk approval sends an action whose condition failed', async () => {
    await failCondition(rig, 'unmet', 'Paid');
    const page = await rig.open({ run: 'unmet' });
    await page.getByLabel('Select unmet').check();
    await press(page, 'Approve');
    await see(dialog(page), 'will leave now');
    await press(dialog(page), 'Approve 1 action');
    await rig.reaches('unmet', 'sent');
  });

  it('doesn’t call it too late when a placeholder is unfilled', async () => {
    await failCondition(rig, 'unfilled', 'It is {{status}}');
    const page = await rig.open({ key: 'unfilled' });
    await press(page, 'Approve');
    await see(toasts(page), 'its placeholders could not be filled');
    assert.doesNotMatch(await toasts(page).textContent(), /Too late/);
  });
}

export function noticeTests(rig) {
  it('takes back the offer to undo while another action is open, but not for a duplicate', async () => {
    for (const key of ['left-1', 'left-2']) await rig.mail(key, {}, { run: 'left' });
    const page = await rig.open({ run: 'left', key: 'left-1' });
    await press(page, 'Cancel');
    await buttonOf(page, 'Undo').waitFor();
    await page.locator('[data-key="left-2"] a').click();
    await buttonOf(page, 'Undo').hover(); // so that it doesn't go by itself
    await rig.mail('left-1', {}, { run: 'left' });
    for (let polls = 0; polls < 3; polls++)
      await Promise.all([page.waitForResponse(/events\?key=left-1/), poll(page)]);
    await rig.other('POST', 'left-1', '/requeue', {});
    await buttonOf(page, 'Undo').waitFor({ state: 'detached' });
  });

  it('takes back “Paused everything” when someone else resumes', async (test) => {
    await rig.mail('braked');
    const resume = () => rig.api(rig.token('other'), 'POST', '/v1/resume', {});
    test.after(resume);
    const page = await rig.open({ key: 'braked' });
    await press(page, 'Pause all');
    const message = toasts(page).getByText('Paused everything');
    await message.hover(); // so that it doesn't go by itself
    await buttonOf(page, 'Resume').waitFor();
    assert.equal(await message.count(), 1);
    await resume();
    await message.waitFor({ state: 'detached' });
  });

  it('leaves room to read an action on a phone, however many banners there are', async (test) => {
    await rig.mail('crowded', { text: 'Still in sight' });
    test.after(() => rig.api(rig.token('other'), 'POST', '/v1/resume', {}));
    for (let n = 1; n <= 8; n++)
      await rig.api(rig.token('other'), 'POST', '/v1/pause', {
        agent: `loud-${n}`,
        reason: 'It went into a loop',
      });
    const page = await rig.open({ key: 'crowded' }, SCREENS.phone);
    await inView(page.getByText('8 notices'));
    await inView(page.getByText('Still in sight'));
    await page.locator('.banner', { hasText: 'loud-8' }).getByRole('button').click();
    await see(dialog(page), 'Resume sending from loud-8?');
  });
}
