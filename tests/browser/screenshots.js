// Pictures of the page with made-up data, for the README and for judging a change by eye:
// node tests/browser/screenshots.js FOLDER

import { join } from 'node:path';
import { PHONE, Rig, press } from './rig.js';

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
  await rig.force('invoice-2041', "release_at = now() + interval '270 s'");
  await rig.force('charge-2040', "release_at = now() + interval '410 s'");
  for (let run = 0; run < 2; run++)
    await rig.mail('receipt-2036', { to: 'sam@example.com', subject: 'Receipt for your payment' }, billing);
  await rig.api(rig.token('finance'), 'POST', '/v1/actions/receipt-2036/approve', {});
  await rig.reaches('receipt-2036', 'sent');
}

const rig = new Rig();
try {
  await rig.start();
  await seed(rig);
  for (const [name, options] of Object.entries({
    desktop: {},
    'desktop-dark': { colorScheme: 'dark' },
    phone: PHONE,
    'phone-dark': { ...PHONE, colorScheme: 'dark' },
  })) {
    const page = await rig.open({}, options);
    const shoot = async (scene, ready) => {
      await page.locator(ready).first().waitFor();
      await page.screenshot({ path: join(process.argv[2], `${name}-${scene}.png`) });
    };
    const visit = (route) => page.goto(`${rig.url}/#/${route}`);
    await shoot('list', '.row');
    await visit('outbox?key=invoice-2041');
    await shoot('mail', '.diff');
    await visit('outbox?key=charge-2038');
    await shoot('charge', '.amount');
    await visit('outbox?key=welcome-93');
    await shoot('html', 'iframe');
    await press(page, 'Edit');
    await shoot('editor', '.editor');
    await visit('outbox?key=refund-notice-77');
    await press(page, 'Resolve');
    await shoot('resolve', 'dialog');
    await page.keyboard.press('Escape');
    await visit('log');
    await shoot('log', '.chart');
  }
} finally {
  await rig.stop();
}
