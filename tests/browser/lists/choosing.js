// A bulk verb acts on what was chosen, as it was seen, and says beforehand what it will do.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, doubleTap, field, press, reader, see, settled } from '../rig.js';
import { SMALL_PHONE, bar, onBatch, rowOf, selectAll, tick } from './rig.js';

const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();

export function choiceTests(rig) {
  it('leaves out an action that changed after it was ticked, until it is ticked anew', async () => {
    await rig.many('changed', 3);
    const page = await rig.open({ run: 'changed' });
    await selectAll(page);
    await rig.other('POST', 'changed-1', '/hold', {});
    await see(rowOf(page, 'changed-1'), 'Changed since you ticked it');
    await page.getByLabel('Select all shown: Needs a person').dispatchEvent('change');
    await press(bar(page), 'Approve');
    await see(dialog(page), 'Left out: 1 action that changed');
    await rig.other('POST', 'changed-2', '/hold', {});
    await press(page, 'Approve 2 actions');
    await see(page, '1 done, 1 refused');
    assert.equal(await rig.events('changed', 'approved'), 1);
    await press(page, 'Close');
    await tick(page, 'changed-1').check();
    await press(bar(page), 'Approve');
    await press(page, 'Approve 1 action');
    await rig.reaches('changed-1', 'sent');
    assert.equal((await rig.action('changed-2')).state, 'needs_approval');
  });

  it('approves nothing while Enter is held on Approve', async () => {
    await rig.many('enter', 2);
    const page = await rig.open({ run: 'enter' });
    await selectAll(page);
    await bar(page).getByRole('button', { name: 'Approve' }).focus();
    await page.keyboard.down('Enter');
    await see(page, 'Approve 2 actions?');
    await settled(page);
    await page.getByRole('button', { name: 'Approve 2 actions' }).focus();
    for (let repeat = 0; repeat < 5; repeat++) await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await press(page, 'Back');
    assert.equal(await rig.events('enter', 'approved'), 0);
  });

  it('only opens the lowest row of a phone on a double tap', async () => {
    await rig.many('thumb', 12);
    const page = await rig.open({ run: 'thumb' }, SMALL_PHONE);
    const sendNow = reader(page).getByRole('button', { name: 'Send now' });
    await rowOf(page, 'thumb-1').locator('a').tap();
    await sendNow.waitFor();
    const place = await sendNow.boundingBox();
    await page.goBack();
    // Both taps go to where Send now will be.
    const target = { waitFor: () => rowOf(page, 'thumb-1').waitFor(), boundingBox: () => place };
    const isUnderThumb = async () => assert.deepEqual(await sendNow.boundingBox(), place);
    await doubleTap(page, target, isUnderThumb, 450);
    await press(reader(page), 'Cancel');
    await see(page.locator('#toasts'), 'Cancelled');
    assert.equal(await rig.events('thumb', 'approved'), 0);
  });
}

export function crowdTests(rig) {
  it('reaches all of more than 10,000 but the one that was unticked', async () => {
    await rig.many('crowd', 10_050);
    const page = await rig.open({ run: 'crowd' });
    await selectAll(page);
    await tick(page, 'crowd-3').uncheck();
    await see(bar(page), 'All that match, but for 1');
    // To spare 10,000 commits, only the last batch reaches the server.
    const sent = [];
    await onBatch(page, (route) => {
      const keys = route
        .request()
        .postDataJSON()
        .actions.map(({ key }) => key);
      if (sent.push(...keys) > 10_000) return route.continue();
      return route.fulfill({
        json: { results: keys.map((key) => ({ key, ok: true, detail: '', warnings: [] })) },
      });
    });
    await press(bar(page), 'Cancel');
    await press(page, 'Cancel 10,049 actions');
    await see(page, '10,049 done, 0 refused');
    assert.equal(new Set(sent).size, 10_049);
    assert.ok(!sent.includes('crowd-3'));
    assert.deepEqual(await rig.states('crowd'), { cancelled: 49, held: 10_001 });
  });
}

export function replaceTests(rig) {
  async function replaceJon(run, { addresses }) {
    const to = 'ann.jones@example.com';
    await rig.mail(`${run}-both`, { to, text: 'Ask jon about it' }, { run });
    await rig.mail(`${run}-address`, { to }, { run });
    await rig.mail(`${run}-neither`, {}, { run });
    const page = await rig.open({ run });
    await selectAll(page);
    await press(bar(page), 'Replace');
    await field(page, 'Find').fill('jon');
    await field(page, 'Replace with').fill('john');
    await page.getByLabel('Also change addresses').setChecked(addresses);
    await press(page, 'Continue');
    await see(page.locator('ins'), 'Ask john about it');
    await see(page, 'Left out: 1 action without that text');
    return page;
  }

  it('shows each change before it replaces, and leaves addresses alone', async () => {
    const page = await replaceJon('text', { addresses: false });
    await see(page, 'ann.jones@example.com stays');
    await press(page, 'Edit 1 action');
    await see(page, '1 done, 0 refused');
    const { to, text } = (await rig.action('text-both')).payload;
    assert.deepEqual([to, text], ['ann.jones@example.com', 'Ask john about it']);
  });

  it('changes addresses when asked to, and shows the new ones first', async () => {
    const page = await replaceJon('asked', { addresses: true });
    await see(page.locator('ins').first(), 'ann.johnes@example.com');
    await press(page, 'Edit 2 actions');
    await see(page, '2 done, 0 refused');
    assert.equal((await rig.action('asked-address')).payload.to, 'ann.johnes@example.com');
  });
}

export function forecastTests(rig) {
  it('says which will not leave now, before and after an approve', async () => {
    const post = (key, more) => rig.enqueue(key, 'posts', [key], { run: 'truth', ...more });
    await rig.enqueue('parent', 'posts', ['parent']);
    await post('truth-now');
    await post('truth-later', { not_before: inMinutes(300) });
    await post('truth-child', { after_keys: ['parent'] });
    await post('truth-paused', { agent: 'stopped' });
    await rig.post('/v1/pause', { agent: 'stopped' });
    const page = await rig.open({ run: 'truth' });
    await see(rowOf(page, 'truth-paused'), /^paused$/);
    await selectAll(page);
    await press(bar(page), 'Approve');
    for (const words of [
      'leave now',
      'wait for the earliest time',
      'wait for another action',
      'wait while sending is paused',
    ])
      await see(dialog(page), `1 of them will ${words}`);
    await press(page, 'Approve 4 actions');
    await see(page, '4 done, 0 refused');
    await see(page.locator('.results li', { hasText: 'truth-paused' }).locator('.muted'), /paused/);
    await see(page.locator('.results li', { hasText: 'truth-child' }).locator('.muted'), /only after/);
  });

  it('says that a hold outlasts an expiry, and that a requeue has no window', async () => {
    await rig.enqueue('brief', 'posts', ['brief'], { run: 'brief', expires_at: inMinutes(180) });
    await rig.enqueue('hasty', 'instant', ['hasty'], { run: 'brief', agent: 'hasty', after_keys: ['brief'] });
    await rig.other('DELETE', 'hasty');
    const page = await rig.open({ run: 'brief' });
    await selectAll(page);
    await press(bar(page), 'Hold');
    await page.getByLabel('For a day').check();
    await press(page, 'Continue');
    await see(page, 'It will expire during the hold');
    await press(page.getByRole('dialog', { name: 'Hold 1 action?' }), 'Back');
    await press(bar(page), 'Requeue');
    await see(page, 'It may leave at once');
  });
}
