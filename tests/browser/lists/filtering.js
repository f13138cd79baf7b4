// Counts are real, whatever a row shows can be searched for, and no filter or tick is thrown away.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { press, see, until } from '../rig.js';
import { bar, rowOf, selectAll, tick } from './rig.js';

const listsOnly = (page, ...keys) =>
  until(async () => {
    const listed = await page.locator('.row').evaluateAll((rows) => rows.map((row) => row.dataset.key));
    return String(listed.sort()) === String(keys);
  });

const suggested = (page, name) =>
  page.locator(`datalist option[value="${name}"]`).waitFor({ state: 'attached' });
const tab = (page, name) => page.getByRole('navigation').getByRole('link', { name }).click();

export function filterTests(rig) {
  it('counts all that match, and offers an agent behind 2,000 actions of another', async () => {
    await rig.mail('modest', {}, { agent: 'modest' });
    await rig.many('throng', 2000);
    const page = await rig.open({ run: 'throng' });
    await see(page.getByRole('region', { name: 'About to leave' }).locator('header'), /^2,000$/);
    await selectAll(page);
    await see(bar(page), 'That is 2,000 actions');
    await press(page, 'Clear filters');
    await see(bar(page), 'The filter changed, so only the rows that were shown stay selected');
    await see(bar(page), '50 selected');
    await page.getByLabel('Agent', { exact: true }).selectOption('modest');
    await listsOnly(page, 'modest');
  });

  it('suggests runs and actors, and takes a part of a name in any case', async () => {
    for (const run of ['Nightly-1', 'Nightly-12'])
      await rig.mail(`of-${run}`, {}, { run, agent: 'Archivist' });
    const page = await rig.open();
    await page.getByLabel('Run', { exact: true }).fill('nightly');
    await suggested(page, 'Nightly-12');
    await listsOnly(page, 'of-Nightly-1', 'of-Nightly-12');
    await page.getByLabel('Run', { exact: true }).fill('Nightly-1');
    await listsOnly(page, 'of-Nightly-1');
    await tab(page, 'Log');
    await page.getByLabel('By', { exact: true }).fill('archiv');
    await suggested(page, 'Archivist');
    await until(async () => String(await page.locator('td.by').allTextContents()) === 'Archivist,Archivist');
  });

  it('keeps the filter and the ticks across tabs and searches, and undoes a filter with Back', async () => {
    await rig.mail('kept-mail', {}, { run: 'kept' });
    await rig.enqueue('kept-post', 'posts', { title: 'Kept' }, { run: 'kept' });
    const page = await rig.open({ run: 'kept' });
    await tick(page, 'kept-mail').check();
    await tab(page, 'Log');
    await page.getByLabel('Search the log').fill('kept-post');
    await tab(page, 'Outbox');
    await listsOnly(page, 'kept-mail', 'kept-post');
    await tab(page, 'Log');
    assert.equal(await page.getByLabel('Search the log').inputValue(), 'kept-post');
    await tab(page, 'Outbox');

    await page.getByLabel('Search').fill('kept-po');
    await listsOnly(page, 'kept-post');
    await see(bar(page), '1 of them is not in this list');
    await page.getByLabel('Search').fill('kept-pot');
    await see(page, 'Nothing matches');
    await page.goBack();
    await listsOnly(page, 'kept-mail', 'kept-post');
    assert.equal(await page.getByLabel('Search').inputValue(), '');
    assert.ok(await tick(page, 'kept-mail').isChecked());
    await page.getByLabel('Destination').selectOption('posts');
    await listsOnly(page, 'kept-post');
    await page.goBack();
    await listsOnly(page, 'kept-mail', 'kept-post');
  });

  it('finds a row by whatever it shows, and says where it looks', async () => {
    const charge = { amount: 125000, currency: 'usd', description: 'Yearly plan' };
    await rig.enqueue('sought-charge', 'posts', charge, { agent: 'bookkeeper', run: 'closing' });
    await rig.mail('sought-mail', { subject: 'Quarterly figures', text: 'See the appendix' });
    const page = await rig.open();
    assert.match(await page.getByLabel('Search').getAttribute('placeholder'), /recipients.*amounts/);
    for (const [words, key] of [
      ['$1,250.00', 'sought-charge'],
      ['figures quarterly', 'sought-mail'],
      ['bookkeeper closing', 'sought-charge'],
      ['appendix', 'sought-mail'],
    ]) {
      await page.getByLabel('Search').fill(words);
      await listsOnly(page, key);
    }
    await rowOf(page, 'sought-mail').getByText('Quarterly figures').waitFor();
  });
}
