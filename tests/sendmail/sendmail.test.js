// Real programs send each mail once straight to a sink and once through Outbox, and Python's parser must read
// the two alike. Then come the flags and exit statuses of `outbox sendmail`.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import nodemailer from 'nodemailer';

import { BINARY } from '../support/dev.js';
import { beside, PYTHON, Rig } from './rig.js';

const rig = new Rig();
before(() => rig.start());
after(() => rig.stop());

const FROM = 'hello@acme.example';
const KIM = 'kim@example.com';

/** In a fixed order, with random ids replaced. */
function comparable(mails) {
  const name = ({ headers, recipients }) => JSON.stringify([headers.subject, recipients]);
  const sorted = [...mails].sort((a, b) => name(a).localeCompare(name(b)));
  return JSON.parse(JSON.stringify(sorted).replace(/[\d.]{20,}@x/g, 'drawn@x'));
}

/** `send` gets a server and gives the number of mails. A second run through Outbox must queue nothing. */
async function expectAlike(send, through = rig.outbox) {
  const direct = await rig.take(await send(rig.direct));
  const queued = await rig.take(await send(through));
  assert.deepEqual(comparable(queued), comparable(direct));
  const count = await rig.actionCount();
  await send(through);
  assert.equal(await rig.actionCount(), count);
}

const transport = ({ port, user, pass }) =>
  nodemailer.createTransport({ host: '127.0.0.1', port, ignoreTLS: true, auth: user && { user, pass } });

test('Python’s mails arrive as they would have, and once', () =>
  expectAlike(async ({ port, user, pass }) =>
    Number(
      await rig.succeed(PYTHON, [beside('python_mails.py'), String(port), ...(user ? [user, pass] : [])]),
    ),
  ));

function nodeMails(label) {
  const mail = (subject, more) => ({
    from: `"Acme, Inc." <${FROM}>`,
    to: KIM,
    subject: `${label} ${subject}`,
    ...more,
  });
  return [
    mail('Grüße 😀'.repeat(12), {
      text: 'a\n.\nb \n',
      cc: 'Zoë <zoe@bücher.example>',
      bcc: 'ann@example.com',
    }),
    mail('headers', {
      html: '<p>Hi</p>\n',
      priority: 'high',
      replyTo: 'help@example.org',
      references: ['<a@x>', '<b@x>'],
      list: { unsubscribe: 'https://acme.example/u' },
      headers: { 'X-Tag': ['a', 'b'] },
    }),
    mail('files', {
      text: 'Hi',
      html: '<img src="cid:logo@acme">',
      attachments: [
        { filename: 'logo.gif', content: Buffer.from('GIF89a'), cid: 'logo@acme' },
        {
          filename: 'Résumé "final" 日本語の長い長い長い長い名前.pdf',
          content: Buffer.from([0, 255, 13, 10]),
        },
        { filename: 'notes.txt', content: 'one\ntwo\n' },
        {
          filename: 'sjis.csv',
          content: Buffer.from([0x93, 0xfa]),
          contentType: 'text/csv; charset=shift_jis',
        },
      ],
    }),
    mail('only a file', { attachments: [{ filename: 'a.pdf', content: Buffer.from('%PDF') }] }),
  ];
}

test('nodemailer’s do too, by SMTP and by its sendmail transport', async () => {
  Object.assign(process.env, rig.env);
  for (const through of [rig.outbox, { sendmail: true, path: rig.link }]) {
    await expectAlike(async (server) => {
      const mails = nodeMails(through.sendmail ? 'sendmail' : 'SMTP');
      const mailer = server.sendmail ? nodemailer.createTransport(server) : transport(server);
      for (const mail of mails) await mailer.sendMail(mail);
      return mails.length;
    }, through);
  }
});

test('an invitation keeps its one file, and a new stamp is no new mail', async () => {
  let runs = 0;
  await expectAlike(async (server) => {
    const lines = ['BEGIN:VCALENDAR', 'METHOD:REQUEST', 'BEGIN:VEVENT', 'UID:71', 'DTSTART:20300112T090000Z'];
    lines.push(`DTSTAMP:2027010${++runs > 2 ? 2 : 1}T080000Z`, 'SUMMARY:Café', `ORGANIZER:mailto:${FROM}`);
    const content = [...lines, `ATTENDEE:mailto:${KIM}`, 'END:VEVENT', 'END:VCALENDAR', ''].join('\r\n');
    const icalEvent = { method: 'request', filename: 'review.ics', content };
    await transport(server).sendMail({ from: FROM, to: KIM, subject: 'Review', text: 'Come', icalEvent });
    return 1;
  });
});

test('so do those of msmtp and swaks', () =>
  expectAlike(async ({ port, user, pass }) => {
    const input = `From: ${FROM}\nTo: ${KIM}\nBcc: ann@example.com\nSubject: msmtp\n\n.dot\n`;
    const login = user ? ['--auth=plain', `--user=${user}`, `--passwordeval=echo ${pass}`] : [];
    await rig.succeed('msmtp', ['--host=127.0.0.1', `--port=${port}`, `--from=${FROM}`, '-t', ...login], {
      input,
    });
    const swaks = [
      '--server',
      `127.0.0.1:${port}`,
      '--from',
      FROM,
      '--to',
      KIM,
      '--header',
      'Subject: swaks',
    ];
    swaks.push('--attach-type', 'text/csv', '--attach-name', 'a.csv', '--attach', 'id,sum', '--body', 'Hi');
    if (user) swaks.push('--auth', 'PLAIN', '--auth-user', user, '--auth-password', pass);
    await rig.succeed('swaks', swaks, { env: { HOME: rig.dev.folder } });
    return 2;
  }));

/** What arrives of a mail that the link called sendmail takes without a word. */
async function piped(args, input, env) {
  assert.deepEqual(await rig.run(rig.link, args, { input, env }), { status: 0, out: '', err: '' });
  return (await rig.take(1))[0];
}

const mailbox = (name, address) => [[[null, [[name, address]]]]];

test('PHP’s mail() sends through the link', async () => {
  const code = `exit(mail("${KIM}", "Grüße", "One\n.\nZwëi", "From: ${FROM}\r\nBcc: ann@example.com", "-f${FROM}") ? 0 : 1);`;
  await rig.succeed('php', ['-d', `sendmail_path=${rig.link} -t -i`, '-r', code]);
  const [{ recipients, headers, bodies }] = await rig.take(1);
  assert.deepEqual(recipients, ['ann@example.com', KIM]);
  assert.deepEqual(headers, { from: mailbox('', FROM), to: mailbox('', KIM), subject: ['Grüße'] });
  assert.equal(bodies.plain, 'One\n.\nZwëi\n');
});

test('cron’s mail comes from the destination’s address, without the job’s own variables', async () => {
  const head = `From: root (Cron Daemon)\nTo: ${KIM}\nSubject: Cron\nContent-Type: text/plain; charset=ANSI_X3.4-1968\n`;
  const env = ['SHELL=/bin/sh', 'OUTBOX_DATABASE_URL=x', 'USER_TOKEN=hush', 'XDG_SESSION_ID=7', 'LOGNAME=jo']
    .map((variable) => `X-Cron-Env: <${variable}>\n`)
    .join('');
  const { headers, bodies } = await piped(
    ['-FCronDaemon', '-i', '-B8BITMIME', '-oem', KIM],
    `${head}${env}\n1%\r2% ✓`,
  );
  assert.deepEqual(headers.from, mailbox('Cron Daemon', FROM));
  assert.deepEqual(headers['x-cron-env'], ['<SHELL=/bin/sh>', '<LOGNAME=jo>']);
  assert.equal(bodies.plain, '1%\r2% ✓\n');
});

test('-t adds the headers’ addresses to the arguments, and without it they get nothing', async () => {
  const mail = (subject) => `To: ${KIM}\nBcc: ann@example.com\nSubject: ${subject}\n\nHi\n`;
  const both = await piped(['-ti', 'Lee <lee@example.com>,jo@example.com'], mail('both'));
  assert.deepEqual(both.recipients, ['ann@example.com', 'jo@example.com', KIM, 'lee@example.com']);
  const one = await piped(
    ['-odi', '-bm', '-N', 'never', '-Rhdrs', '-V', 'x', '--', '-lee@example.com'],
    mail('one'),
  );
  assert.deepEqual(one.recipients, ['-lee@example.com']);
  for (const { headers } of [both, one])
    assert.deepEqual([headers.to, headers.bcc], [mailbox('', KIM), undefined]);
});

test('a lone dot ends the mail unless -i or -oi is given, and -f and -F make a missing From', async () => {
  assert.equal((await piped([KIM], 'Subject: a\n\none\n..\n.\ntwo\n')).bodies.plain, 'one\n..\n');
  const { headers, bodies } = await piped(
    ['-oi', '-fbot@acme.example', '-F', 'A Bot', 'jo@example.com'],
    'No headers\n.\n',
  );
  assert.equal(bodies.plain, 'No headers\n.\n');
  assert.deepEqual(headers.from, mailbox('A Bot', 'bot@acme.example'));
});

test('the headers give key, run and reason, and reviewers see all that the payload adds', async () => {
  const input =
    `To: list@example.com\nSender: bot@acme.example\nX-Outbox-Key: report-7\nX-Outbox-Reason: It is due\n` +
    'Content-Type: multipart/mixed; boundary=b\n\n--b\n\nBody\n--b\n\nA footer\n--b--\n';
  const args = ['--json', 'sendmail', '--destination', 'held', KIM];
  const receipt = JSON.parse(await rig.succeed(BINARY, args, { input, env: { OUTBOX_RUN: 'nightly' } }));
  assert.deepEqual([receipt.key, receipt.outcome], ['report-7', 'queued']);
  assert.match(
    await rig.succeed(rig.link, ['-v', '--destination=held', KIM], { input }),
    /^report-7: duplicate/,
  );
  const other = await rig.run(rig.link, ['--destination=held', 'lee@example.com'], { input });
  assert.match(other.err, /not queued, since its key "report-7" already names another/);
  const shown = await rig.dev.cli('show', 'report-7');
  for (const text of [
    /nightly/,
    /It is due/,
    /To header: +list@/,
    /Bcc: +kim@/,
    /Sender: +bot@/,
    /\| A footer/,
  ])
    assert.match(shown, text);
  assert.doesNotMatch(shown, /X-Outbox/i);
});

test('the database checks the members that carry such mails, whoever gives them', async () => {
  const file = { filename: 'a', content_base64: 'AAAA' };
  for (const [members, cause] of [
    [{ attachments: [{ ...file, disposition: 'hidden' }] }, /disposition must be/],
    [{ attachments: [{ ...file, transfer_encoding: '8bit' }] }, /transfer_encoding must be/],
    [{ attachments: [{ ...file, filename: null }] }, /filename must be a string/],
    [{ headers: { 'X-Tag': ['a', 'b\nBcc: ann@example.com'] } }, /X-Tag must not hold a line break/],
    [{ to_header: 'zoë@example.com' }, /to_header holds .* beyond ASCII/],
    [{ to: null, to_header: KIM }, /needs at least one of/],
  ]) {
    const payload = JSON.stringify({ to: KIM, text: 'Hi', ...members });
    await assert.rejects(rig.dev.cli('enqueue', 'refused', 'held', '--payload', payload), cause);
  }
});

test('a failure has the status of sysexits.h and its cause, and queues nothing', async () => {
  const count = await rig.actionCount();
  const away = { OUTBOX_DATABASE_URL: `postgresql:///outbox?host=${rig.dev.folder}` };
  for (const [status, cause, args, input = 'Hi\n', env = {}] of [
    [64, /no recipient/, []],
    [64, /-bs/, ['-bs']],
    [64, /-bp isn't offered/, ['-bp']],
    [64, /unknown option -Z/, ['-tZ']],
    [64, /unknown option --typo/, ['--typo', KIM]],
    [64, /-f needs a value/, [KIM, '-f']],
    [65, /no recipient/, ['-t']],
    [65, /signed or encrypted/, [KIM], 'Content-Type: multipart/signed; boundary=b\n\n--b\n\nHi\n--b--\n'],
    [65, /allows only/, [KIM], 'From: boss@example.org\n\nHi\n'],
    [65, /sender_header .*allows only/, [KIM], 'Sender: boss@example.org\n\nHi\n'],
    [65, /recipients\.deny/, ['ann@rival.example']],
    [65, /to_header .*recipients\.deny/, [KIM], 'To: ann@rival.example\n\nHi\n'],
    [67, /"root" has no domain/, ['root']],
    [75, /database/, [KIM], 'Hi\n', away],
    [78, /several destinations.*email, held/, [KIM], 'Hi\n', { OUTBOX_DESTINATION: '' }],
    [78, /"posts" is not among/, ['--destination', 'posts', KIM]],
  ]) {
    const result = await rig.run(rig.link, args, { input, env });
    assert.match(result.err, cause);
    assert.equal(result.status, status, result.err);
  }
  assert.equal(await rig.actionCount(), count);
});
