// The page says when its server or database is away, shows what is pending, and recovers by itself.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { freeze, press, see } from '../rig.js';
import { buttonOf, stall, toasts } from '../sight.js';
import { rowOf, signal } from './rig.js';

const DATABASE_AWAY = {
  status: 503,
  contentType: 'application/problem+json',
  json: {
    code: '08006',
    detail: "the database can't be reached, and a change may or may not have been made; try again",
  },
};

const loseDatabase = (page) => page.route('**/v1/**', (route) => route.fulfill(DATABASE_AWAY));

export function outageTests(rig) {
  it('says that the database is away, also after a reload, and comes back by itself', async () => {
    await rig.mail('outlasts', {}, { run: 'outage' });
    const page = await rig.open({ run: 'outage' });
    await loseDatabase(page);
    await see(page.getByRole('status'), 'Outbox can’t reach its database.');
    assert.doesNotMatch(await page.getByRole('status').textContent(), /may or may not/);
    await press(page, 'Pause all');
    await see(toasts(page), 'may or may not have taken effect');
    await page.reload();
    await see(page.getByRole('status'), 'Outbox can’t reach its database.');
    assert.equal(await page.getByLabel('token').count(), 0);
    await page.unrouteAll();
    await rowOf(page, 'outlasts').waitFor();
  });

  it('signs in by a link that was opened during an outage', async () => {
    const page = await rig.blankPage();
    await loseDatabase(page);
    await page.goto(`${rig.url}/#token=${await rig.token('patient')}`);
    await see(page, 'Waiting for Outbox');
    await page.unrouteAll();
    await see(page.getByRole('banner'), 'patient');
  });

  it('reports a server that hangs before any request has timed out', async () => {
    const page = await rig.visit('outbox');
    const thaw = await freeze(page);
    await see(page.getByRole('status'), /out of date.*slow to answer/);
    thaw();
    await page.getByText('out of date').waitFor({ state: 'detached' });
  });

  it('keeps a good session when a sign-in link is bad', async () => {
    const page = await rig.visit('outbox');
    for (const [token, problem] of [
      ['wrong', 'unknown, or has been revoked'],
      [await rig.token('assistant', 'agent'), 'an agent’s token'],
    ]) {
      await page.goto(`${rig.url}/#token=${token}`);
      await see(toasts(page), new RegExp(`${problem}.*still signed in as reviewer`));
      await see(page.getByRole('banner'), 'reviewer');
    }
  });

  it('shows that a pause, or a verb given by its key, is pending', async () => {
    await rig.mail('slowly');
    const page = await rig.open({ key: 'slowly' });
    const cancelling = await stall(page, 'DELETE', 'slowly');
    await page.keyboard.press('c');
    await see(page.locator('.toast.pending'), 'slowly');
    cancelling.release();
    await see(toasts(page), 'Cancelled.');
    await page.locator('.toast.pending').waitFor({ state: 'detached' });

    const { fire, fired } = signal();
    await page.route('**/v1/pause', (route) => fired.then(() => route.continue()));
    await press(page, 'Pause all');
    await see(toasts(page), 'Pausing everything…');
    assert.equal(await buttonOf(page, 'Pause all').getAttribute('aria-busy'), 'true');
    fire();
    await see(toasts(page), 'Paused everything');
  });

  it('says that an export is under way, and that it failed', async () => {
    const page = await rig.visit('log');
    const { fire, fired } = signal();
    await page.route('**/v1/events.csv*', (route) => fired.then(() => route.fulfill(DATABASE_AWAY)));
    await press(page, 'Export CSV');
    await see(toasts(page), 'Exporting the log…');
    fire();
    await see(toasts(page), 'Nothing was exported. Outbox can’t reach its database.');
  });
}
