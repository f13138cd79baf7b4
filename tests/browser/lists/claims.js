// Rows, tabs and banners say what is so, and Resume lifts only the pause that it showed.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { it } from 'node:test';
import { promisify } from 'node:util';
import { BINARY } from '../../support/dev.js';
import { dialog, press, see } from '../rig.js';
import { rowOf } from './rig.js';

export function pauseTests(rig) {
  const pausedAgents = async () => (await rig.status()).paused.map(({ agent }) => agent);

  it('leaves another’s pause when Pause all is taken back', async () => {
    await rig.post('/v1/pause', { agent: 'rogue', reason: 'do not resume' });
    await rig.enqueue('rogue-charge', 'instant', { by: 'rogue' }, { agent: 'rogue' });
    const page = await rig.open();
    await press(page, 'Pause all');
    await press(page.getByRole('banner'), 'Resume');
    await see(dialog(page), 'Sending from rogue stays paused');
    await press(dialog(page), 'Resume');
    await see(page, 'Pause all');
    assert.deepEqual(await pausedAgents(), ['rogue']);
    assert.equal((await rig.action('rogue-charge')).state, 'held');
  });

  it('refuses to lift a pause that was set anew while its dialog was open', async () => {
    await rig.post('/v1/pause', { agent: 'twice', reason: 'just a moment' });
    const page = await rig.visit('outbox');
    await press(page, 'Resume');
    await see(dialog(page), /Paused by other.*just a moment/);
    await rig.post('/v1/resume', { agent: 'twice' });
    await rig.post('/v1/pause', { agent: 'twice', reason: 'just a moment' });
    await press(dialog(page), 'Resume');
    await see(dialog(page), 'Changed meanwhile');
    assert.deepEqual(await pausedAgents(), ['twice']);
    await press(page, 'Back');
    await page.waitForResponse('**/v1/status');
    await page.waitForResponse('**/v1/status'); // the page has drawn the one before
    await press(page, 'Resume');
    await press(dialog(page), 'Resume');
    await see(page, 'Resumed');
    assert.deepEqual(await pausedAgents(), []);
  });

  it('does not say that actions will leave when a wider pause stays', async () => {
    await rig.post('/v1/pause', { destination: 'posts' });
    await rig.post('/v1/pause', {});
    const page = await rig.visit('outbox');
    await press(page.getByRole('status'), 'Resume');
    await see(dialog(page), 'Nothing leaves yet');
  });
}

export function rowTests(rig) {
  it('never shows an unfinished action as plainly sent', async () => {
    await rig.enqueue('3ds', 'instant', { status: 'requires_action' }, { run: '3ds' });
    await rig.reaches('3ds', 'sent');
    const page = await rig.open({ run: '3ds' });
    await see(page.getByRole('region', { name: 'Needs a person' }), 'Unfinished');
    assert.equal(await rowOf(page, '3ds').count(), 1);
    await see(page.getByRole('navigation'), String((await rig.status()).attention));
    await page.getByLabel('State').selectOption('sent');
    await see(page.getByRole('region', { name: 'Sent' }), 'Unfinished');
    await page.goto(`${rig.url}/#/runs?run=3ds`);
    await see(page.locator('.badge'), 'Unfinished');
    await page.goto(`${rig.url}/#/log?run=3ds`);
    await page.getByLabel('Event').selectOption('Unfinished');
    await see(page.locator('tbody .badge'), 'Unfinished');
    assert.match(await rig.cli('runs', '3ds'), /unfinished/);
    assert.match(await rig.cli('list', '--attention', '--run', '3ds'), /3ds.*unfinished/);
    const { stderr } = await promisify(execFile)(BINARY, ['list', '--run', '3ds'], rig.options);
    assert.match(stderr, /3ds arrived but is unfinished/);
    assert.match(await rig.cli('status'), /need a person: `outbox list --attention`/);
  });

  it('marks a row whose correction was refused, and one that will expire first', async () => {
    const more = { run: 'marks', if_different: 'replace' };
    await rig.mail('typo', { text: 'Wrong' }, more);
    await rig.other('POST', 'typo', '/hold', {});
    await rig.mail('typo', { text: 'Right' }, more);
    await rig.mail(
      'too-late',
      {},
      { ...more, expires_at: new Date(Date.now() + 3 * 3_600_000).toISOString() },
    );
    await rig.other('POST', 'too-late', '/hold', { for: '24h' });
    const page = await rig.open({ run: 'marks' });
    await see(rowOf(page, 'typo'), 'correction was refused');
    await see(rowOf(page, 'too-late'), 'expires first');
  });

  it('has a banner for a lookup that was proven wrong, and doesn’t pass a capped count off as exact', async () => {
    const page = await rig.visit('outbox');
    const status = await rig.status();
    status.destinations.find(({ name }) => name === 'posts').lookup_wrong =
      'It said no about a call that arrived.';
    await page.route('**/v1/status', (route) =>
      route.fulfill({ json: { ...status, attention: 10_000, exact: false } }),
    );
    await see(page.getByRole('status'), /lookup of posts.*It said no about a call that arrived/);
    await see(page.getByRole('navigation'), '10,000+');
  });
}
