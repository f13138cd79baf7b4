import assert from 'node:assert/strict';
import { it } from 'node:test';
import { PHONE, reader, see } from './rig.js';

export function runsTests(rig) {
  it('shows each run’s steps, actions and skips, and the totals', async () => {
    const step = (verb, body) =>
      rig.api(rig.token('assistant', 'agent'), 'POST', `/v1/steps/%3Cb%3Ewrite/${verb}`, body);
    const { token } = await step('begin', { run: 'monday' });
    await rig.mail('from-a-stage', {}, { run: 'monday' });
    await step('finish', { token });
    const page = await rig.open({}, PHONE);
    await page.getByRole('link', { name: 'Runs', exact: true }).click();
    const first = page.getByRole('region', { name: 'Run monday', exact: true });
    await see(first, 'To email, from <b>write');
    await see(first, 'Done');
    assert.equal(await first.getByText('Duplicate').count(), 0);

    await step('begin', { run: 'again' });
    await rig.mail('from-a-stage', {}, { run: 'again' });
    const second = page.getByRole('region', { name: 'Run again', exact: true });
    await see(second, 'Already done');
    await see(second, 'Already queued');
    const totals = page.getByRole('region', { name: 'Totals' });
    await see(totals, /\d+ duplicate effects? prevented/);
    await see(totals, 'of which 1 asked for something');
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360));
    await second.getByRole('link', { name: 'from-a-stage' }).click();
    await see(reader(page), 'from-a-stage');
  });
}
