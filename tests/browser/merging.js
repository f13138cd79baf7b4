import assert from 'node:assert/strict';
import { it } from 'node:test';
import { Digits, parse, stringify } from '../../src/web/ui/lib/json.js';
import { merge } from '../../src/web/ui/lib/merge.js';
import { dialog, field, press, reader, see, until } from './rig.js';
import { LONG_TEXT, SCREENS, beside, buttonOf, inView, poll, secondTab, stall, toasts } from './sight.js';

async function editing(rig, key, options) {
  const page = await rig.open({ key }, options);
  await press(page, 'Edit');
  return page;
}

async function otherWrites(rig, page, key, payload) {
  await rig.other('PATCH', key, '', { payload });
  await poll(page);
  await see(page, 'other wrote revision');
}

async function saved(rig, page, key, revision) {
  await press(page, 'Save');
  await see(page, `Saved as revision ${revision}.`);
  return (await rig.action(key)).payload;
}

export function mergeTests(rig) {
  it('merges what only one changed, and asks about the rest', () => {
    const ask = '"?"';
    for (const [base, mine, theirs, expected] of [
      ['{"a":1,"b":1}', '{"a":2,"b":1}', '{"a":1}', '{"a":2}'],
      ['{"a":1,"b":1}', '{"b":1,"a":1}', '{"a":2,"b":0.10}', '{"a":2,"b":0.10}'],
      ['{"a":1}', '{}', '{"a":2}', `{"a":${ask}}`],
      ['{"a":null}', '{}', '{"a":null,"b":1}', '{"b":1}'],
      ['{}', '{"m":{"a":1}}', '{"m":{"b":2}}', '{"m":{"b":2,"a":1}}'],
      ['{"m":{"a":1}}', '{"m":{"a":2}}', '{}', `{"m":${ask}}`],
      ['{}', '{"__proto__":1}', '{"b":2}', '{"b":2,"__proto__":1}'],
      ['[1,2,3]', '[2,3]', '[1,3]', '[3]'],
      ['[1,2,3]', '[3]', '[1,3]', '[3]'],
      ['[1,2]', '[2]', '[3,1,2]', '[3,2]'],
      ['[1,2]', '[1,2,3]', '[1]', '[1,3]'],
      ['[{"n":1},{"n":2}]', '[{"n":2}]', '[{"n":9},{"n":2}]', ask],
      ['[1,1,2]', '[1,2]', '[1,1]', ask],
      ['[1]', '[1,2]', '[1,3]', ask],
    ]) {
      const merged = merge(...[base, mine, theirs].map((text) => parse(text)), () => new Digits(ask));
      assert.equal(stringify(merged), expected, `${base} ${mine} ${theirs}`);
    }
  });

  it('leaves out both attachments when two reviewers each remove another', async () => {
    const [a, b, c] = ['a.txt', 'b.txt', 'c.txt'].map((filename) => ({ filename, content_base64: 'aGk=' }));
    await rig.mail('files', { attachments: [a, b, c] });
    const page = await editing(rig, 'files');
    await page.getByLabel('b.txt').uncheck();
    await otherWrites(rig, page, 'files', { ...(await rig.action('files')).payload, attachments: [b, c] });
    await press(page, 'Keep my changes');
    assert.deepEqual((await saved(rig, page, 'files', 3)).attachments, [c]);
  });

  it('keeps a lowered amount, and asks about a field that one removed and the other typed in', async () => {
    await rig.enqueue('lowered', 'charges', { amount: 9000, currency: 'usd', note: 'Old', tag: 'Old' });
    const page = await editing(rig, 'lowered', SCREENS.phone);
    await field(page, 'Note').fill('My note');
    await field(page, 'Tag').fill('My tag');
    await otherWrites(rig, page, 'lowered', { amount: 900, currency: 'usd', tag: 'Their tag' });
    await see(page.getByRole('group', { name: 'You both changed Note' }), '(removed)');
    await page.getByLabel('Theirs: Their tag').check();
    await press(page, 'Keep my changes');
    const expected = { amount: 900, currency: 'usd', note: 'My note', tag: 'Their tag' };
    assert.deepEqual(await saved(rig, page, 'lowered', 3), expected);
  });

  it('merges a draft that was typed as JSON, after a reload too', async () => {
    await rig.enqueue('as-json', 'posts', { title: 'Old', body: 'Old' });
    const page = await editing(rig, 'as-json');
    await press(page, 'JSON');
    await field(page, 'Payload as JSON').fill('{"title": "Mine", "body": "Old"');
    await otherWrites(rig, page, 'as-json', { title: 'Old', body: 'Theirs' });
    await page.reload();
    await press(page, 'Keep my changes');
    await see(page, 'expected a comma or }');
    await field(page, 'Payload as JSON').fill('{"title": "Mine", "body": "Old"}');
    await press(page, 'Keep my changes');
    assert.deepEqual(await saved(rig, page, 'as-json', 3), { title: 'Mine', body: 'Theirs' });
  });
}

export function lossTests(rig) {
  it('keeps what is typed during a slow save', async () => {
    const attachments = ['a.txt', 'b.txt'].map((filename) => ({ filename, content_base64: 'aGk=' }));
    await rig.mail('slow-save', { attachments });
    const page = await editing(rig, 'slow-save');
    const saving = await stall(page, 'PATCH', 'slow-save');
    await page.getByLabel('a.txt').uncheck();
    await field(page, 'Text').fill('First');
    await page.keyboard.press('Control+Enter');
    await saving.asked;
    await page.keyboard.type(', second');
    saving.release();
    await see(page, 'Saved as revision 2, without what you have typed since');
    await page.keyboard.type(', third');
    const payload = await saved(rig, page, 'slow-save', 3);
    assert.deepEqual([payload.text, payload.attachments], ['First, second, third', attachments.slice(1)]);
  });

  it('keeps a tab’s draft when another tab discards it, until a sign-out', async () => {
    await rig.mail('two-tabs');
    const page = await editing(rig, 'two-tabs');
    const stored = () => page.evaluate(() => Object.values(localStorage).join());
    await field(page, 'Text').fill('Long thought');
    const tab = await secondTab(page);
    await page.evaluate(() => addEventListener('storage', () => (window.heard = true)));
    await press(tab, 'Discard');
    await press(dialog(tab), 'Discard');
    await until(() => page.evaluate(() => window.heard));
    await page.reload();
    assert.equal(await field(page, 'Text').inputValue(), 'Long thought');
    await field(page, 'Text').fill('Longer thought');
    await press(tab, 'Sign out');
    await press(dialog(tab), 'Sign out');
    await see(page, 'Your sign-in has ended.');
    assert.equal(await stored(), '');
  });

  it('lets the agent correct a mail whose editor was only opened', async () => {
    await rig.mail('only-opened', { text: 'Wrong' });
    const page = await editing(rig, 'only-opened');
    await see(page, 'postponed while you edit');
    await press(page, 'Discard');
    const receipt = await rig.mail('only-opened', { text: 'Right' }, { if_different: 'replace' });
    assert.equal(receipt.outcome, 'replaced');
    await see(page.locator('.announcement'), 'assistant wrote revision 2');
  });

  it('shows a refused correction, and lets the reviewer take it over', async () => {
    await rig.mail('corrected', { text: 'See you on Monday' });
    await rig.other('POST', 'corrected', '/hold', {});
    const page = await rig.open({ key: 'corrected' });
    await rig.mail('corrected', { text: 'See you on Friday' }, { if_different: 'replace' });
    await see(page.locator('.announcement'), 'assistant tried to correct it');
    const correction = page.getByRole('region', { name: 'Refused correction' });
    assert.deepEqual(await correction.locator('del, ins').allTextContents(), ['Monday', 'Friday']);
    await see(page, 'A correction by assistant was refused');
    await press(page, 'Take over the correction');
    assert.equal((await saved(rig, page, 'corrected', 2)).text, 'See you on Friday');
    await correction.waitFor({ state: 'detached' });
  });
}

export function editorNoticeTests(rig) {
  for (const [screen, options] of Object.entries(SCREENS)) {
    it(`shows a long mail’s errors at their field and beside Save: ${screen}`, async () => {
      const key = `long-${screen}`;
      await rig.mail(key, { text: LONG_TEXT });
      const page = await editing(rig, key, options);
      const footer = page.locator('.editor footer');
      await field(page, 'To').fill('nobody');
      await reader(page).evaluate((node) => node.scrollTo(0, 300));
      await press(page, 'Save');
      await beside(footer.getByText('not a mail address'), buttonOf(page, 'Save'));
      await beside(page.locator('#field-error'), field(page, 'To').and(page.locator(':focus')), 20);
      await field(page, 'To').fill('lee@example.com');
      assert.equal(await page.getByText('not a mail address').count(), 0);
      await rig.other('POST', key, '/approve', {});
      await rig.reaches(key, 'sent');
      await poll(page);
      await beside(footer.getByText('Too late'), buttonOf(page, 'Save'));
    });
  }

  it('says when a mail’s text and HTML differ', async () => {
    await rig.mail('bodies', {
      text: `Pay $50 by Monday & relax: https://example.com/pay?a=1&b=2.\n${LONG_TEXT}`,
      html: `<style>p { color: red }</style><p>Pay <b>$50</b> by Monday &amp;
        <a href="https://example.com/pay?a=1&amp;b=2">relax</a>.</p>${LONG_TEXT.replaceAll('\n', '<br>')}`,
    });
    const page = await rig.open({ key: 'bodies' }, SCREENS.phone);
    const warning = page.getByText('The text and the HTML differ');
    await page.locator('iframe').waitFor();
    assert.equal(await warning.count(), 0);
    await press(page, 'Edit');
    await field(page, 'Text').fill((await field(page, 'Text').inputValue()).replace('$50', '$5.0'));
    await beside(warning, buttonOf(page, 'Save'));
    await saved(rig, page, 'bodies', 2);
    await inView(warning);
    await page.getByText('From the text to the HTML').click();
    await see(page.locator('.bodies ins'), '$50');
  });

  it('tells of a save that failed after the reviewer had moved on', async () => {
    for (const key of ['left-1', 'left-2']) await rig.mail(key, {}, { run: 'left' });
    const page = await rig.open({ run: 'left', key: 'left-1' });
    await press(page, 'Edit');
    await field(page, 'To').fill('nobody');
    const saving = await stall(page, 'PATCH', 'left-1');
    await press(page, 'Save');
    await page.locator('[data-key="left-2"] a').click();
    await page.getByRole('heading', { name: 'left-2' }).waitFor();
    saving.release();
    await see(toasts(page), /left-1 Not saved, but your draft is kept/);
  });
}
