import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { it } from 'node:test';
import { press, reader, see } from './rig.js';

export function showingTests(rig) {
  it('writes amounts with their currency’s exponent', async () => {
    const amounts = [
      ['700', 'jpy', '¥700'],
      ['1999', 'usd', '$19.99'],
      ['5', 'eur', '€0.05'],
      ['1500', 'kwd', 'KWD 1.500'],
      ['1000', 'huf', 'HUF 10.00'],
      ['9223372036854775809', 'usd', '$92,233,720,368,547,758.09'],
      ['-250', 'usd', '−$2.50'],
      ['19.90', 'usd', '19.90 USD'],
    ];
    for (const [amount, currency] of amounts) {
      await rig.enqueue(
        `pay-${amount}`,
        'charges',
        `{"amount": ${amount}, "currency": "${currency}", "description": "${'long '.repeat(40)}"}`,
        { run: 'pay' },
      );
    }
    const page = await rig.open({ run: 'pay', key: 'pay-700' });
    assert.equal(await page.locator('.amount').textContent(), '¥700');
    for (const [amount, , text] of amounts) {
      assert.equal(
        (await page.locator(`[data-key="pay-${amount}"] strong`).textContent()).replace('\u00a0', ' '),
        text,
      );
    }
  });

  it('counts down by the database’s clock', async () => {
    await rig.mail('clock');
    const page = await rig.open({ key: 'clock' });
    await page.clock.setSystemTime(Date.now() + 86_400_000);
    await page.reload();
    const countdown = page.locator('.toolbar .countdown');
    const first = await countdown.textContent();
    assert.match(first, /^in (10|[5-9]):\d\d$/);
    await countdown.filter({ hasNotText: first }).waitFor();
  });

  it('shows a twin beside the action that resembles it', async () => {
    await rig.mail('twin-1', { subject: 'Invoice', text: 'Due on Monday' });
    await rig.mail('twin-2', { subject: 'Invoice', text: 'Due on Friday' });
    await rig.force(
      'twin-2',
      `state = 'needs_approval', flags = '[{"code": "lookalike", "message": "Like another.", "twin": "twin-1"}]'`,
    );
    const page = await rig.open({ key: 'twin-2' });
    await see(page.getByRole('region', { name: 'Its twin' }), 'Due on Monday');
    assert.equal(
      await page.getByRole('region', { name: 'Differences' }).locator('ins').textContent(),
      'Friday',
    );
  });
}

export function hostileTextTests(rig) {
  it('leaves markup as text in every field', async () => {
    const markup = '<img src=x onerror=window.ran=1><script>window.ran=1</script>';
    const about = { run: markup, reason: markup };
    await rig.mail(
      markup,
      {
        to: `"${markup}" <kim@example.com>`,
        text: markup,
        headers: { 'X-Note': markup },
        attachments: [{ filename: '<img src=x onerror=window.ran=1>', content_base64: 'aGk=' }],
      },
      about,
    );
    await rig.enqueue(`${markup}2`, 'posts', { [markup]: markup }, { ...about, after_keys: [markup] });
    await rig.other('PATCH', `${markup}2`, '', { payload: { [markup]: [`${markup}!`] } });
    await rig.other('DELETE', markup, '', { note: markup });
    const page = await rig.open({ run: markup });
    const isInert = async () => {
      await see(page.locator('.card').last(), markup);
      assert.equal(await page.locator('img[src=x], body script').count(), 0);
      assert.equal(await page.evaluate(() => window.ran), undefined);
    };
    for (const key of [markup, `${markup}2`]) {
      await page.goto(`${rig.url}/#/outbox?${new URLSearchParams({ key, run: markup })}`);
      await page.locator('aside').getByText(key, { exact: true }).first().waitFor();
      await isInert();
    }
    await press(page, 'Edit');
    await isInert();
    await page.getByRole('link', { name: 'Log', exact: true }).click();
    await see(page, `“${markup}”`);
    await isInert();
  });

  it('shows HTML mail with no script and no remote load, and downloads attachments', async (test) => {
    let connections = 0;
    const tracker = createServer((_, response) => response.end())
      .on('connection', () => connections++)
      .listen(0, '127.0.0.1');
    test.after(() => tracker.close());
    await once(tracker, 'listening');
    const url = `http://127.0.0.1:${tracker.address().port}/`;
    await rig.mail('html', {
      attachments: [{ filename: 'note.html', content_type: 'text/html', content_base64: 'aGk=' }],
      html: `
      <link rel="stylesheet" href="${url}"><link rel="preconnect" href="${url}"><style>@import "${url}"; p { background: url(${url}) }</style>
      <p style="color: rgb(1, 2, 3)">Styled</p><img src="${url}"><iframe src="${url}"></iframe><video poster="${url}"></video>
      <script>document.body.textContent = 'ran'; fetch('${url}')</script>`,
    });
    const page = await rig.open({ key: 'html' });
    const paragraph = page.frameLocator('iframe').getByText('Styled');
    assert.equal(await paragraph.evaluate((node) => getComputedStyle(node).color), 'rgb(1, 2, 3)');
    await page.frames()[1].waitForLoadState('load');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'note.html' }).click(),
    ]);
    assert.equal(readFileSync(await download.path(), 'utf8'), 'hi');
    assert.equal(connections, 0);
  });

  it('lets neither a name nor a hidden character disguise an address', async () => {
    await rig.mail('disguise', {
      to: '"boss@example.com \u202e" <thief@example.net>',
      subject: 'Pay\u200bnow 👩‍💻',
    });
    const page = await rig.open({ key: 'disguise' });
    assert.deepEqual(await page.locator('.address').allTextContents(), [
      'outbox@example.com',
      '<thief@example.net>',
    ]);
    await see(reader(page), 'boss@example.com ‹U+202E›');
    await see(reader(page), 'Pay‹U+200B›now 👩‍💻');
    assert.doesNotMatch(await page.locator('body').textContent(), /[\u202e\u200b]/);
  });
}
