// The log and the runs tell what happened in words.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { press, see, until } from '../rig.js';
import { inView, toasts } from '../sight.js';
import { rowOf } from './rig.js';

export function logTests(rig) {
  it('puts events in words beside their run, and offers every type', async () => {
    await rig.mail('undone', { to: 'vera@example.com', subject: 'Second thoughts' }, { run: 'wavering' });
    await rig.other('DELETE', 'undone', '', { note: 'Not today' });
    await rig.other('POST', 'undone', '/uncancel', {});
    const page = await rig.visit('log?q=thoughts+vera');
    const rows = page.locator('.log tbody');
    for (const words of ['Cancel undone', '“Not today”', 'To email.', 'Second thoughts'])
      await see(rows, words);
    assert.doesNotMatch(await rows.textContent(), /undo:|true|note:/);
    const { event_types: types } = await rig.api(rig.token('other'), 'GET', '/v1/destinations');
    const offered = await page
      .locator('[name=type] option')
      .evaluateAll((all) => all.map(({ value }) => value));
    assert.deepEqual(offered.sort(), ['', ...types].sort());
    await rows.getByRole('link', { name: 'wavering' }).first().click();
    await page.getByRole('region', { name: 'Run wavering' }).waitFor();
  });

  it('limits the log to days of the reviewer’s own time zone', async () => {
    await rig.mail('dated');
    const timeZone = 'Pacific/Kiritimati';
    const queuedAt = Date.parse((await rig.action('dated')).created_at);
    const day = (later) => new Date(queuedAt + later * 86_400_000).toLocaleDateString('sv', { timeZone });
    const page = await rig.visit(`log?q=dated&from=${day(0)}&to=${day(0)}`, { timezoneId: timeZone });
    await see(page.locator('.log tbody'), 'dated');
    await page.getByLabel('To', { exact: true }).fill(day(-1));
    await see(page, 'No events');
    await page.getByLabel('To', { exact: true }).fill('');
    await see(page.locator('.log tbody'), 'dated');
    await page.getByLabel('From', { exact: true }).fill(day(1));
    await see(page, 'No events');
  });

  it('keeps in view that the log has stopped following', async () => {
    await rig.many('bygone', 120);
    const page = await rig.visit('log?run=bygone');
    await press(page, 'Show older');
    await inView(page.getByText('New events are not shown'));
  });

  it('draws no bar for an empty period, and shows each bar’s numbers', async () => {
    const page = await rig.visit('runs');
    const buckets = [0, 7, 0].map((sent, hour) => ({
      at: `2030-01-01T0${hour}:00:00Z`,
      sent,
      skipped: 0,
      cancelled: 0,
      failed: sent && 2,
    }));
    await page.route('**/v1/activity*', (route) => route.fulfill({ json: { buckets, exact: true } }));
    await page.keyboard.press('2');
    await see(page.locator('.bars'), /^9$/);
    assert.equal(await page.locator('.bars svg').count(), 1);
    await page.getByText('The numbers of each bar').click();
    assert.deepEqual(await page.locator('.numbers td').allTextContents(), ['7', '0', '0', '2']);
  });

  it('writes a refusal in plain words and in local time', async () => {
    await rig.mail('gone');
    const page = await rig.open({ key: 'gone' }, { timezoneId: 'Asia/Tokyo', locale: 'en-GB' });
    await page.route('**/v1/actions/gone', (route) =>
      route.request().method() === 'GET'
        ? route.fallback()
        : route.fulfill({
            status: 409,
            json: {
              code: 'OB003',
              detail: 'can\'t cancel "gone" in state sent: it was sent at 2030-01-01T20:00:00Z',
            },
          }),
    );
    await press(page, 'Cancel');
    await see(toasts(page), 'Too late. It was sent at 2 Jan 2030, 05:00:00.');
  });
}

export function runTests(rig) {
  it('tells a run that went on from one that did nothing, and leads to its actions', async () => {
    await rig.mail('chore-1', {}, { run: 'chores-killed' });
    for (const run of ['chores-resumed', 'chores-idle'])
      for (const key of ['chore-1', 'chore-2']) await rig.mail(key, {}, { run });
    await rig.mail('errand', {}, { run: 'errands' });
    const page = await rig.visit('runs');
    await page.getByLabel('Search the runs').fill('CHORES');
    await until(async () => (await page.locator('.run-card').count()) === 3);
    const [resumed, idle] = ['resumed', 'idle'].map((name) =>
      page.getByRole('region', { name: `Run chores-${name}` }),
    );
    assert.deepEqual(await resumed.locator('header .badge').allTextContents(), ['Resumed']);
    assert.deepEqual(await idle.locator('header .badge').allTextContents(), ['Duplicate']);
    await resumed.getByRole('columnheader', { name: 'State' }).waitFor();
    assert.doesNotMatch(await page.locator('main').textContent(), /stage/i);
    await resumed.getByRole('link', { name: 'Show its actions' }).click();
    await rowOf(page, 'chore-2').waitFor();
    assert.equal(await page.locator('.row').count(), 1);
  });
}
