import assert from 'node:assert/strict';
import { it } from 'node:test';
import { field, freeze, press, see, until } from './rig.js';

async function editing(rig, key, options) {
  const page = await rig.open({ key }, options);
  await press(page, 'Edit');
  return page;
}

export function editorTests(rig) {
  it('keeps the digits of numbers through the form and through JSON', async () => {
    await rig.enqueue(
      'digits',
      'posts',
      '{"id": 9223372036854775809, "rate": 0.10, "title": "Old", "__proto__": {"n": 1.50}}',
    );
    const page = await editing(rig, 'digits');
    await field(page, 'Title').fill('New');
    await press(page, 'JSON');
    const box = field(page, 'Payload as JSON');
    const json = await box.inputValue();
    await box.fill(json.replace('"New"', 'New'));
    await press(page, 'Save');
    await see(page, /Line \d+, column \d+: expected a value/);
    await box.fill(json.replace('"New"', '"Newer"'));
    await press(page, 'Save');
    await see(page.locator('ins'), 'Newer');
    await see(page.getByRole('article'), '9223372036854775809');
    await press(page, 'Send now');
    const { body } = await rig.arrived('Newer');
    for (const digits of [/"id": ?9223372036854775809\b/, /"rate": ?0\.10\b/, /"n": ?1\.50\b/])
      assert.match(body, digits);
  });

  it('postpones the release again and again, and leaves the typing alone', async () => {
    await rig.mail('postponed');
    const page = await editing(rig, 'postponed');
    await field(page, 'Text').fill('Half a sent');
    await see(page, 'postponed while you edit');
    for (let round = 0; round < 2; round++) {
      await rig.force('postponed', "release_at = now() + interval '100 s'");
      await until(async () => Date.parse((await rig.action('postponed')).release_at) > Date.now() + 200_000);
    }
    await page.keyboard.type('ence');
    assert.equal(await field(page, 'Text').inputValue(), 'Half a sentence');
  });

  it('names a bad field, and saves nothing but what was changed', async () => {
    const attachments = ['a.txt', 'b.txt'].map((filename) => ({ filename, content_base64: 'aGk=' }));
    const payload = {
      to: ['kim@example.com', 'lee@example.com'],
      subject: 'Hi',
      text: 'a\r\nb',
      attachments,
    };
    await rig.mail('exact', payload);
    const page = await editing(rig, 'exact');
    await page.getByText('More fields').click();
    await field(page, 'Cc').fill('nobody');
    await press(page, 'Save');
    await see(page, '“Cc” holds "nobody"');
    await field(page, 'Cc').fill('');
    await page.getByLabel('a.txt').uncheck();
    await press(page, 'Save');
    await see(page, 'Saved as revision 2');
    assert.deepEqual((await rig.action('exact')).payload, { ...payload, attachments: attachments.slice(1) });
  });
}

export function draftTests(rig) {
  it('lets the second of two reviewers go on from the first one’s edit', async () => {
    await rig.mail('shared');
    const [first, second] = await Promise.all([
      editing(rig, 'shared', { as: 'other' }),
      editing(rig, 'shared'),
    ]);
    await field(second, 'Text').fill('Second’s text');
    const thaw = await freeze(second);
    await field(first, 'Subject').fill('First’s subject');
    await press(first, 'Save');
    await see(first, 'Saved as revision 2');
    await press(second, 'Save');
    await see(second, 'Changed meanwhile');
    thaw();
    await press(second, 'Keep my changes');
    await press(second, 'Save');
    await see(second, 'Saved as revision 3');
    assert.deepEqual((await rig.action('shared')).payload, {
      to: 'kim@example.com',
      subject: 'First’s subject',
      text: 'Second’s text',
    });
  });

  it('keeps a draft through a revoked sign-in, a send and a reload', async () => {
    await rig.mail('draft');
    const page = await editing(rig, 'draft', { as: 'leaver' });
    await field(page, 'Text').fill('Long thought');
    await rig.cli('token', 'revoke', 'leaver');
    await see(page, 'Your sign-in has ended');
    await page.getByLabel('token').fill(await rig.cli('token', 'create', 'leaver', '--role', 'reviewer'));
    await rig.other('POST', 'draft', '/approve', {});
    await rig.reaches('draft', 'sent');
    await press(page, 'Sign in');
    await see(page, 'Too late');
    await page.reload();
    await see(page, 'Too late');
    assert.equal(await field(page, 'Text').inputValue(), 'Long thought');
    await see(page.locator('[data-key="draft"] .badge'), 'Draft');
  });
}
