// The cases that need a destination of their own: a provider that leaves work unfinished or loses its reply, and a
// window that is shorter than the editor's postponement.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, afterEach, before, describe, it } from 'node:test';
import { Rig, dialog, field, press, reader, see, until } from './rig.js';
import { SCREENS, beside, buttonOf, changesBy, poll, toasts } from './sight.js';

const config = (url) => `
[destinations.intents]
kind = "http"
url = "${url}/intents"
hold = "0s"
replies = [{ status = "2xx", pointer = "/status", equals = "requires_action", outcome = "unfinished" }]

[destinations.lossy]
kind = "http"
url = "${url}/lossy"
hold = "0s"

[destinations.brief]
kind = "http"
url = "${url}/brief"
hold = "2m"

[destinations.orders]
kind = "http"
url = "${url}/orders"
hold = "1h"
amount = { unit = "major", exponents = { isk = 2 }, approve_above = { isk = 100000 } }
`;

function answer(request, response) {
  request.resume().on('end', () => {
    if (request.url === '/lossy') request.socket.destroy();
    else response.setHeader('Content-Type', 'application/json').end('{"status": "requires_action"}');
  });
}

function verdictCases(rig) {
  it('never shows an unfinished action as sent, until a person says so', async () => {
    await rig.enqueue('intent-1', 'intents', { amount: 100, currency: 'usd' });
    await rig.reaches('intent-1', 'sent');
    const page = await rig.open({ key: 'intent-1' });
    await see(reader(page), 'It arrived, but its work is not done');
    await see(reader(page), 'Arrived, but its work was not done');
    assert.doesNotMatch(await reader(page).innerText(), /^Sent\b/m);
    assert.deepEqual(await page.locator('.verbs button').allTextContents(), ['Resolve']);
    await press(page, 'Resolve');
    await page.getByLabel('It has been finished').check();
    await press(dialog(page), 'Resolve');
    await page.locator('.toolbar .badge.sent').waitFor();
    assert.deepEqual((await rig.action('intent-1')).flags, []);
  });

  it('marks an unfinished action as failed once it was voided', async () => {
    await rig.enqueue('intent-2', 'intents', { amount: 200, currency: 'usd' });
    await rig.reaches('intent-2', 'sent');
    const page = await rig.open({ key: 'intent-2' }, SCREENS.phone);
    await press(page, 'Resolve');
    await page.getByLabel('I have voided it at the provider').check();
    await press(dialog(page), 'Resolve');
    await see(toasts(page), 'Marked as failed');
    assert.equal((await rig.action('intent-2')).state, 'failed');
  });

  it('refuses a verdict on a doubt after another attempt has left', async () => {
    await rig.enqueue('doubted', 'lossy', { n: 1 });
    await rig.reaches('doubted', 'in_doubt');
    const page = await rig.open({ key: 'doubted' }, SCREENS.phone);
    await press(page, 'Resolve');
    await page.getByLabel('did not arrive').check();
    await rig.other('POST', 'doubted', '/resolve', { verdict: 'not_sent' });
    await rig.other('POST', 'doubted', '/requeue', {});
    await rig.reaches('doubted', 'in_doubt');
    await poll(page);
    await page.locator('.announcement').waitFor();
    await press(dialog(page), 'Resolve');
    await beside(dialog(page).getByText('Outbox made 1 more attempt'), buttonOf(dialog(page), 'Resolve'));
    assert.equal((await rig.action('doubted')).state, 'in_doubt');
  });

  it('says that resolving many doubts as sent lets their dependants leave', async () => {
    await rig.enqueue('parent-in-doubt', 'lossy', { n: 2 }, { run: 'doubts' });
    await rig.enqueue('its-child', 'intents', { n: 3 }, { after_keys: ['parent-in-doubt'] });
    await rig.reaches('parent-in-doubt', 'in_doubt');
    const page = await rig.open({ run: 'doubts' });
    await page.getByLabel('Select parent-in-doubt').check();
    await press(page, 'Resolve');
    await page.getByLabel('It arrived').check();
    await press(dialog(page), 'Continue');
    await see(dialog(page), 'any action that waits for one of these can then leave');
    await press(dialog(page), 'Resolve 1 action');
    await rig.reaches('its-child', 'sent');
  });
}

function editorCases(rig) {
  it('shows and edits an amount in major units, with the destination’s own exponents', async () => {
    await rig.enqueue('major', 'orders', { amount: 20, currency: 'isk' });
    const page = await rig.open({ key: 'major' });
    await see(page.locator('.amount'), /^ISK\s20\.00$/);
    await press(page, 'Edit');
    await field(page, 'Amount').fill('1500.50');
    await see(page, /The amount is ISK\s1,500\.50/);
    await press(page, 'Save');
    await see(page.locator('.amount'), /^ISK\s1,500\.50$/);
    await see(reader(page), 'ISK 1,500.50 is more than the ISK 1,000.00');
  });

  it('postpones for the editor no further than the expiry, and says so', async () => {
    const expiry = Date.now() + 170_000;
    await rig.enqueue('expiring', 'brief', { title: 'Soon' }, { expires_at: new Date(expiry).toISOString() });
    const page = await rig.open({ key: 'expiring' }, SCREENS.phone);
    const asked = changesBy(page);
    await press(page, 'Edit');
    await beside(page.getByText('Editing can’t postpone it past that'), buttonOf(page, 'Save'));
    await see(page, 'Postponed while reviewer was editing');
    assert.ok(Date.parse((await rig.action('expiring')).release_at) < expiry);
    assert.equal(await page.getByText('postponed while you edit').count(), 0);
    let polls = 0;
    page.on('response', (response) => (polls += response.url().endsWith('/expiring')));
    await until(() => polls > 2);
    assert.deepEqual(asked, ['POST hold']);
  });
}

export function providerTests() {
  describe('with a provider of its own', () => {
    const rig = new Rig();
    const provider = createServer(answer);
    before(async () => {
      await once(provider.listen(0, '127.0.0.1'), 'listening');
      await rig.start(config(`http://127.0.0.1:${provider.address().port}`));
    });
    afterEach(() => rig.endTest());
    after(async () => {
      provider.close();
      await rig.stop();
    });
    verdictCases(rig);
    editorCases(rig);
  });
}
