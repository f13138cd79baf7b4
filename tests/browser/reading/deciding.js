// The cases that need destinations of their own: two approvals, a window that waits for people to be told, and what
// decides a verdict.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, afterEach, before, describe, it } from 'node:test';
import { Rig, dialog, press, reader, see } from '../rig.js';
import { SCREENS, buttonOf, inView, toasts } from '../sight.js';

const DECLINE = { error: { code: 'card_declined', message: 'The card has no funds left.' } };

export const config = (place) => `
[notify]
destination = "ops"
payload = { text = "{{details}}" }
held = true
every = "10ms"

[destinations.ops]
kind = "http"
url = "http://${place}/ops"

[destinations.payouts]
kind = "http"
url = "http://${place}/payouts"
description = "Pays a supplier from the main account."
hold = "1h"
approvals = 2

[destinations.announced]
kind = "http"
url = "http://${place}/announced"
hold = "1h"
window_starts = "notified"

[destinations.declining]
kind = "http"
url = "http://${place}/declining"
hold = "0s"

[destinations.lossy]
kind = "http"
url = "http://${place}/lossy"
hold = "0s"

[destinations.email]
kind = "smtp"
url = "smtp://${place}"
tls = "none"
from = "outbox@example.com"
hold = "2h"
recipients = { approve_unless = ["*@example.com"] }
`;

const review = (page) => page.getByRole('list', { name: 'Review so far' });

function approvalCases(rig) {
  it('doesn’t report a first approval as a release, and lets the second send it', async () => {
    await rig.enqueue('payout', 'payouts', { amount: 100, currency: 'usd' });
    const first = await rig.open({ key: 'payout' });
    await see(review(first), 'Pays a supplier from the main account.');
    await see(review(first), 'It takes 2 people to send it before its time.');
    await press(first, 'Approve');
    await see(
      toasts(first),
      'Not released yet. Approved so far by you. To leave before its time, it needs 1 more approval, from someone else.',
    );
    assert.equal(await buttonOf(first, 'Approved').isDisabled(), true);
    await first.keyboard.press('a');
    await see(toasts(first), 'You have already approved it.');
    const second = await rig.open({ key: 'payout' }, { as: 'other' });
    await see(
      review(second),
      'Approved so far by reviewer. To leave before its time, it needs 1 more approval.',
    );
    await press(second, 'Send now');
    await see(toasts(second), 'Approved. It was sent.');
  });

  it('tells first approvals from last ones in bulk, and leaves out those already given', async () => {
    const keys = ['first', 'last', 'given'].map((name) => `payouts-${name}`);
    for (const key of keys) await rig.enqueue(key, 'payouts', { key }, { run: 'payouts' });
    await rig.other('POST', keys[1], '/approve', {});
    await rig.api(rig.token('reviewer'), 'POST', `/v1/actions/${keys[2]}/approve`, {});
    const page = await rig.open({ run: 'payouts' });
    for (const key of keys) await page.getByLabel(`Select ${key}`).check();
    await press(page, 'Approve');
    for (const text of [
      '1 of them will leave now',
      '1 of them will not be released',
      'that you have already approved',
    ])
      await see(dialog(page), text);
    await press(page, 'Approve 2 actions');
    await see(page, '1 done, 1 not released, 0 refused');
    await see(page.locator('.results li', { hasText: keys[0] }), 'Not released yet.');
    await rig.reaches(keys[1], 'sent');
    assert.equal((await rig.action(keys[0])).state, 'held');
  });
}

function noticeCases(rig, receiver) {
  it('says that a window waits for people to be told, and then when and how they were', async () => {
    let deliver;
    receiver.digestsWait = new Promise((resolve) => (deliver = resolve));
    await rig.enqueue('untold', 'announced', { title: 'Soon' });
    const page = await rig.open({ key: 'untold' });
    await see(review(page), 'Its review window begins once someone is.');
    assert.equal(await page.locator('.toolbar .countdown').count(), 0);
    deliver();
    await see(review(page), /People were told in a digest, (just now|.* ago)/);
    await page.locator('.toolbar .countdown').waitFor();
  });
}

function verdictCases(rig) {
  it('shows a decline’s reason, and where to look for a doubt, without scrolling', async () => {
    await rig.enqueue('declined', 'declining', { amount: 100, currency: 'usd' });
    await rig.enqueue('lost', 'lossy', { amount: 200, currency: 'usd' });
    await rig.reaches('declined', 'failed');
    await rig.reaches('lost', 'in_doubt');
    const page = await rig.open({ key: 'declined' }, SCREENS.phone);
    await inView(reader(page).getByText(DECLINE.error.message));
    await page.goto(`${rig.url}/#/outbox?key=lost`);
    await inView(reader(page).getByText('Search the receiver'));
  });

  it('names every outside recipient', async () => {
    const to = Array.from({ length: 40 }, (_, index) => `guest${index}@example.net`);
    await rig.mail('outsiders', { to: ['kim@example.com', ...to] });
    const page = await rig.open({ key: 'outsiders' });
    const flag = reader(page).locator('.notice.warn');
    await flag.getByText('All 40 outside recipients').click();
    await see(flag, 'guest39@example.net');
    assert.doesNotMatch(await flag.textContent(), /kim@/);
  });

  it('links an original to its lookalike, and a parent to what waits for it', async () => {
    for (const key of ['original', 'copy']) await rig.mail(key, { subject: 'The same' });
    await rig.mail('child', {}, { after_keys: ['original'] });
    await rig.reaches('copy', 'needs_approval');
    const page = await rig.open({ key: 'original' }, SCREENS.phone);
    for (const name of ['copy', 'child']) await inView(reader(page).getByRole('link', { name, exact: true }));
    await press(page, 'Hold');
    await see(dialog(page), '1 action waits for this one');
  });
}

export function newReceiver() {
  const receiver = createServer((request, response) =>
    request.resume().on('end', async () => {
      if (request.url === '/lossy') return request.socket.destroy();
      if (request.url === '/ops') await receiver.digestsWait;
      const isDeclined = request.url === '/declining';
      response.writeHead(isDeclined ? 402 : 200, { 'Content-Type': 'application/json' });
      response.end(JSON.stringify(isDeclined ? DECLINE : {}));
    }),
  );
  return receiver;
}

export function decidingTests() {
  describe('with rules for its review', () => {
    const rig = new Rig();
    const receiver = newReceiver();
    before(async () => {
      await once(receiver.listen(0, '127.0.0.1'), 'listening');
      await rig.start(config(`127.0.0.1:${receiver.address().port}`));
    });
    afterEach(() => rig.endTest());
    after(async () => {
      receiver.close();
      await rig.stop();
    });
    approvalCases(rig);
    noticeCases(rig, receiver);
    verdictCases(rig);
  });
}
