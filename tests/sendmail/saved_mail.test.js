// Mails as people save them, given to `bounce` and `sendmail` and attached to another mail.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { after, before, test } from 'node:test';

import { BINARY } from '../support/dev.js';
import { Rig } from './rig.js';

const rig = new Rig();
const { dev } = rig;
before(() => rig.start());
after(() => rig.stop());

const MBOX_LINE = 'From MAILER-DAEMON  Fri Jan  1 10:00:00 2027\n';
const crlf = (text) => text.replaceAll('\n', '\r\n');
const utf16 = (text) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le');
const savedForms = (mail) => [
  `\uFEFF${crlf(MBOX_LINE + mail)}`,
  `\n${mail}`,
  `\uFEFF${crlf(`\n${MBOX_LINE}${mail}`)}`,
  crlf(`${' '.repeat(60)}\n${mail}`),
];
const piped = (input, ...args) => spawnSync(BINARY, args, { ...dev.options, input, encoding: 'utf8' });

async function send(key, payload) {
  await dev.cli('enqueue', key, 'email', '--payload', JSON.stringify(payload));
  const [arrived] = await rig.take(1);
  return { arrived, ...JSON.parse(await dev.cli('wait', key, '--json')) };
}

const report = (id, address) => `Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b
Content-Type: message/delivery-status

Final-Recipient: rfc822; ${address}
Action: failed
Status: 5.1.1

--b
Content-Type: text/rfc822-headers

Message-ID: ${id}

--b--
`;

test('a report counts after blank lines or a mailbox’s line, and in UTF-16', async () => {
  const { result } = await send('bounced', { to: 'nobody@example.com', text: 'Hi' });
  const text = report(result.message_id, 'nobody@example.com');
  const outcomes = [utf16(text), utf16(text).swap16(), ...savedForms(text)].map(
    (saved) => JSON.parse(piped(saved, 'bounce', '--json').stdout).outcome,
  );
  assert.deepEqual(outcomes, ['recorded', ...Array(5).fill('duplicate')]);
});

test('bounce says that it reads only the first mail of an mbox file', () => {
  const mail = MBOX_LINE + report('<unknown@example.com>', 'nobody@example.com');
  assert.equal(piped(mail, 'bounce').stderr, '');
  assert.match(piped(`${mail}\n${mail}`, 'bounce').stderr, /only its first mail is read/);
});

test('an attached mail is shown and sent as a mail after blank lines or a mailbox’s line', async () => {
  for (const [n, saved] of savedForms('Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\n\nHello\n').entries()) {
    const content_base64 = Buffer.from(saved).toString('base64');
    const attachments = [{ filename: 'saved.eml', content_type: 'message/rfc822', content_base64 }];
    const { arrived } = await send(`forward-${n}`, {
      to: 'kim@example.com',
      text: `Forward ${n}`,
      attachments,
    });
    assert.match(await dev.cli('show', `forward-${n}`), /Subject: Grüße/);
    assert.deepEqual(arrived.files[0].mail.headers.subject, ['Grüße']);
  }
});

test('sendmail says why it finds no headers', () => {
  const mail = 'To: kim@example.com\nSubject: Saved\n\nHello\n';
  for (const [saved, cause] of [
    [utf16(mail), /the mail is in UTF-16/],
    [utf16(mail).swap16(), /the mail is in UTF-16/],
    [`\n${mail}`, /no recipient, and no headers/],
    ['Subject: Saved\n\nHello\n', /no recipient\n/],
  ]) {
    const { status, stderr } = piped(saved, 'sendmail', '-t', '--destination', 'held');
    assert.equal(status, 65);
    assert.match(stderr, cause);
  }
});
