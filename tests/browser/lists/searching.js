// The page never says "nothing" before it has looked everywhere.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { it } from 'node:test';
import { press, see, until } from '../rig.js';
import { rowOf, signal } from './rig.js';

/** Keeps back each request for a further stretch. Returns what lets them through. */
async function delayStretches(page) {
  const { fire, fired } = signal();
  await page.route(/\/v1\/(actions|events)\?.*cursor=/, async (route) => {
    await fired;
    await route.continue().catch(() => {}); // the page may have closed
  });
  return fire;
}

/** Returns what tells whether the page has shown this text at any moment since. */
async function watchFor(page, text) {
  await page.evaluate((text) => {
    const look = () => (window.wasShown ||= document.body.textContent.includes(text));
    new MutationObserver(look).observe(document.body, { subtree: true, childList: true });
  }, text);
  return () => page.evaluate(() => Boolean(window.wasShown));
}

export function searchTests(rig) {
  it('goes on by itself until it finds one among 2,006, and only then says that there is no other', async () => {
    await rig.many('hay', 2005);
    await rig.mail('needle', { to: ['kim@example.com', 'second@example.com'], cc: 'copy@example.com' });
    const page = await rig.open();
    const saidNothing = await watchFor(page, 'Nothing matches');
    const letThrough = await delayStretches(page);
    await page.getByLabel('Search').fill('second@');
    await see(page, 'Still looking');
    letThrough();
    await rowOf(page, 'needle').waitFor();
    await page.getByText('Still looking').waitFor({ state: 'detached' });
    await page.goto(`${rig.url}/#/outbox?q=copy@&state=held`);
    await see(page.getByRole('region', { name: 'Held' }), 'needle');
    assert.equal(await saidNothing(), false);
    await page.getByLabel('Search').fill('nobody@');
    await see(page, 'Nothing matches');
  });

  it('takes a search up again after a request has failed', async () => {
    await rig.many('straw', 2005);
    await rig.mail('pin', { bcc: 'blind@example.com' });
    const page = await rig.open();
    const saidNothing = await watchFor(page, 'Nothing matches');
    await page.route(/cursor=/, (route) => route.abort());
    await page.getByLabel('Search').fill('blind@');
    await see(page, 'This page is out of date');
    await page.unrouteAll();
    await rowOf(page, 'pin').waitFor();
    assert.equal(await saidNothing(), false);
  });

  it('finds an action that moves from one group to another while they are read', async () => {
    await rig.mail('mover');
    const page = await rig.open();
    const saidNothing = await watchFor(page, 'Nothing matches');
    const others = [signal(), signal()];
    let answered = 0;
    await page.route(/\/v1\/actions\?words=mover/, async (route) => {
      if (route.request().url().includes('order=release') && answered <= 2) {
        await Promise.all(others.map(({ fired }) => fired));
        await rig.other('DELETE', 'mover');
      }
      const response = await route.fetch();
      others[answered++]?.fire();
      await route.fulfill({ response });
    });
    await page.getByLabel('Search').fill('mover');
    await see(page.getByRole('region', { name: 'Finished' }).filter({ hasText: 'mover' }), 'Cancelled');
    assert.equal(await saidNothing(), false);
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });
}

export function logSearchTests(rig) {
  it('finds and exports an event that lies behind 15,000 others', async () => {
    await rig.mail('long-ago');
    await rig.sql(`SELECT count(outbox.enqueue('again', 'posts', '[]')) FROM generate_series(1, 15010)`);
    const page = await rig.visit('log');
    await page.locator('tbody tr').first().waitFor();
    const saidNothing = await watchFor(page, 'No events');
    const letThrough = await delayStretches(page);
    await page.getByLabel('Search the log').fill('long-ago');
    await see(page, 'Searched as far as');
    assert.equal(await page.locator('tbody tr').count(), 0);
    letThrough();
    await see(page.locator('tbody'), 'long-ago');
    assert.equal(await saidNothing(), false);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Export CSV').click(),
    ]);
    assert.match(readFileSync(await download.path(), 'utf8'), /"long-ago","queued"/);
    await page.getByLabel('Search the log').fill('never happened');
    await see(page, 'No events');
  });

  it('says that it has stopped following the log, and follows again when asked', async () => {
    await rig.many('older', 120);
    const page = await rig.visit('log?run=older');
    await press(page, 'Show older');
    await until(async () => (await page.locator('tbody tr').count()) === 120);
    await see(page, 'New events are not shown');
    await rig.other('DELETE', 'older-7');
    await press(page, 'Show the latest');
    await see(page.locator('tbody'), 'Cancelled');
  });

  it('claims no totals and no lack of runs while the log is not yet read', async () => {
    const page = await rig.visit('runs?run=no-such-run');
    await see(page, 'No run has that name');
    await page.route(/\/v1\/(runs|activity)/, async (route) => {
      await route.fulfill({ json: { ...(await (await route.fetch()).json()), exact: false } });
    });
    await see(page, 'are missing until a dispatcher');
    assert.equal(await page.getByText('No run').count(), 0);
    await page.getByRole('link', { name: 'Log', exact: true }).click();
    await see(page, 'These numbers are too low');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });
}
