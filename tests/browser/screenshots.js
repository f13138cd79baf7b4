// Pictures of the page with made-up data, for the README and for judging a change by eye:
// node tests/browser/screenshots.js FOLDER [PATTERN]
// PATTERN picks pictures by their names, such as phone-dark-log.

import { join } from 'node:path';
import { Rig, press, settled } from './rig.js';
import { SCREENS } from './sight.js';

const INVOICE = {
  to: 'Kim Roe <kim@example.com>',
  cc: 'accounts@example.com',
  subject: 'Your October invoice',
  text:
    'Hello Kim,\n\nYour invoice for October is attached. It comes to $1,240.00, and is due within 14 days.\n\n' +
    'It includes the two seats that you added in the middle of the month, charged from the day you added them.\n\n' +
    'Thank you,\nAcme Billing',
  attachments: [
    { filename: 'invoice-2041.pdf', content_type: 'application/pdf', content_base64: 'A'.repeat(64_000) },
  ],
};

async function seed(rig) {
  const billing = { agent: 'billing', run: 'october-invoices' };
  const step = (verb, body) =>
    rig.api(rig.token('billing', 'agent'), 'POST', `/v1/steps/add-up-usage/${verb}`, body);
  await step('finish', { token: (await step('begin', { run: billing.run })).token });
  await rig.enqueue(
    'charge-2038',
    'charges',
    { amount: 480000, currency: 'usd', customer: 'cus_1042', description: 'Annual plan' },
    billing,
  );
  await rig.api(rig.token('finance'), 'POST', '/v1/actions/charge-2038/hold', {});
  await rig.mail(
    'refund-notice-77',
    { to: 'lee@example.com', subject: 'Your refund is on its way' },
    { agent: 'support' },
  );
  await rig.force(
    'refund-notice-77',
    "state = 'in_doubt', doubt_since = now(), error = 'no answer after the final dot'",
  );
  await rig.mail('invoice-2041', INVOICE, {
    ...billing,
    reason: 'October’s usage is final, and invoice 2041 has not been sent yet.',
  });
  await rig.api(rig.token('finance'), 'PATCH', '/v1/actions/invoice-2041', {
    payload: { ...INVOICE, text: INVOICE.text.replace('14', '30') },
  });
  await rig.enqueue(
    'charge-2040',
    'charges',
    { amount: 7000, currency: 'jpy', customer: 'cus_2210', description: 'Extra storage' },
    billing,
  );
  await rig.enqueue(
    'release-notes-4.2',
    'posts',
    { title: 'What is new in 4.2', tags: ['product'] },
    { agent: 'marketing' },
  );
  await rig.mail(
    'welcome-93',
    {
      to: 'zoe@example.com',
      subject: 'Welcome to Acme',
      html: '<h1>Welcome, Zoë</h1><p>Your team is ready.</p>',
    },
    { agent: 'support' },
  );
  await rig.mail('apology-12', { to: 'ada@example.com', subject: 'About the outage' }, { agent: 'support' });
  await rig.api(rig.token('finance'), 'POST', '/v1/actions/apology-12/send-back', {
    note: 'Don’t promise a refund.',
  });
  await rig.force('invoice-2041', "release_at = now() + interval '270 s'");
  await rig.force('charge-2040', "release_at = now() + interval '410 s'");
  for (const run of [billing.run, 'october-invoices-again'])
    await rig.mail(
      'receipt-2036',
      { to: 'sam@example.com', subject: 'Receipt for your payment' },
      { ...billing, run },
    );
  await rig.api(rig.token('finance'), 'POST', '/v1/actions/receipt-2036/approve', {});
  await rig.reaches('receipt-2036', 'sent');
}

const rig = new Rig();
const asFinance = (path, body) => rig.api(rig.token('finance'), 'POST', path, body);

/** Each has an address, what shows that it is ready, and perhaps something to do there first. */
const SCENES = {
  list: ['outbox', '.row'],
  mail: ['outbox?key=invoice-2041', '.diff'],
  charge: ['outbox?key=charge-2038', '.amount'],
  html: ['outbox?key=welcome-93', 'iframe'],
  editor: ['outbox?key=welcome-93', '.editor', (page) => press(page, 'Edit')],
  resolve: ['outbox?key=refund-notice-77', 'dialog', (page) => press(page, 'Resolve')],
  nothing: ['outbox?q=unheard+of', '.list .empty strong'],
  pause: ['outbox', 'dialog', (page) => press(page, 'Pause one…')],
  log: ['log', '.bars'],
  runs: ['runs', '.run-card'],
  crowded: [
    'outbox',
    '.banner-count',
    async (page) => {
      await asFinance('/v1/pause', { agent: 'billing', reason: 'The rates for October are being checked' });
      await asFinance('/v1/pause', { destination: 'posts' });
      await page.locator('.row input').first().check();
    },
  ],
  resume: [
    'outbox',
    'dialog :text("will leave")',
    async (page) => {
      await asFinance('/v1/pause', { agent: 'billing', reason: 'The rates for October are being checked' });
      await press(page, 'Resume');
    },
  ],
  keys: ['outbox', 'dialog', (page) => page.keyboard.press('?')],
  'sign-in': ['outbox', '.sign-in', (page) => press(page, 'Sign out')],
};

const SIZES = { ...SCREENS, narrow: { ...SCREENS.phone, viewport: { width: 320, height: 568 } } };

async function shoot(page, [address, ready, prepare], path) {
  await page.goto('about:blank');
  await page.goto(`${rig.url}/#/${address}`);
  await page.locator('.top').waitFor();
  await prepare?.(page);
  await page.locator(ready).first().waitFor();
  await page.waitForLoadState('networkidle');
  await settled(page);
  await page.screenshot({ path });
  await asFinance('/v1/resume', {});
}

const [folder, pattern = ''] = process.argv.slice(2);
try {
  await rig.start();
  await seed(rig);
  for (const [size, options] of Object.entries(SIZES)) {
    for (const colorScheme of ['light', 'dark']) {
      let page = null;
      for (const [name, scene] of Object.entries(SCENES)) {
        const picture = `${size}-${colorScheme}-${name}`;
        if (!new RegExp(pattern).test(picture)) continue;
        page ??= await rig.open({}, { ...options, colorScheme, as: 'kim' });
        await shoot(page, scene, join(folder, `${picture}.png`));
      }
      await rig.endTest();
    }
  }
} finally {
  await rig.stop();
}
