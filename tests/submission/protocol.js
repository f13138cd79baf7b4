// Commands, the final dot, and what the reply to it says.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { plain, rig } from './rig.js';

export function protocol() {
  it('pipelined commands and mails are answered in order', async () => {
    const wire = await rig.open();
    const offered = (await wire.ask('EHLO test')).split('\r\n').map((line) => line.slice(4));
    for (const name of ['PIPELINING', 'SIZE 33554432', '8BITMIME', 'SMTPUTF8', 'ENHANCEDSTATUSCODES']) {
      assert.ok(offered.includes(name), name);
    }
    const mail = (subject) =>
      `MAIL FROM:<>\r\nRCPT TO:<>\r\nRCPT TO:<kim@example.com>\r\nDATA\r\nSubject: ${subject}\r\n\r\nHi\r\n.\r\n`;
    wire.socket.end(`${plain('email', rig.password)}\r\n${mail('Piped 1')}${mail('Piped 2')}QUIT\r\n`);
    const codes = (await wire.replies(13)).map((reply) => reply.split(' ')[0]);
    assert.equal(codes.join(' '), `235 ${'250 501 250 354 250 '.repeat(2)}221 closed`);
    assert.equal(await rig.text('Piped 2'), 'Hi');
  });

  it('commands out of order or with bad arguments are refused, and change nothing', async () => {
    const wire = await rig.loggedIn();
    await wire.expect(
      ['RCPT TO:<kim@example.com>', '503 5.5.1'],
      ['DATA', '503 5.5.1'],
      ['WHAT', '500 5.5.2'],
    );
    await wire.expect(['MAIL FROM:<a@example.com', '501 5.1.7'], ['MAIL FROM:<> RET=FULL', '555 5.5.4']);
    await wire.expect(['MAIL FROM:<> SIZE=x', '501 5.5.4'], ['MAIL FROM:<> BODY=BINARYMIME', '555 5.5.4']);
    await wire.expect(
      ['mail from: <> SIZE=9 BODY=8BITMIME SMTPUTF8 AUTH=<>', '250'],
      ['MAIL FROM:<>', '503'],
    );
    await wire.expect(['DATA', '554 5.5.1'], ['RCPT TO:<a\0b@example.com>', '501 5.1.3']);
    await wire.expect(
      ['RCPT TO:<lee@example.com> NOTIFY=NEVER', '555'],
      ['RCPT TO:<lee@example.com>', '250'],
    );
    await wire.expect(['NOOP\rRSET', '500 5.5.2'], ['VRFY kim', '252'], ['RSET', '250'], ['DATA', '503']);
    await wire.expect(['MAIL FROM:<>', '250'], ['RCPT TO:<lee@example.com>', '250'], ['EHLO again', '250']);
    assert.match(await wire.mail('After a reset'), /^250/);
    assert.doesNotMatch(JSON.stringify(await rig.payloads('After a reset')), /lee@/);
  });

  it('an address and a message may be UTF-8', async () => {
    const headers = 'Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n';
    const wire = await rig.loggedIn();
    assert.match(await wire.mail('Zoë', { to: 'zoë@example.com', body: 'Grüße', headers }), /^250/);
    assert.equal(await rig.text('Zoë'), 'Grüße');
    assert.match(JSON.stringify(await rig.payloads('Zoë')), /zoë@example.com/);
  });

  it('only CRLF.CRLF ends a message', async () => {
    const wire = await rig.loggedIn();
    const inner = 'MAIL FROM:<>\r\nRCPT TO:<lee@example.com>\r\nDATA\r\nSubject: Inner\r\n\r\nText';
    for (const [index, end] of ['\n.\n', '\n.\r\n', '\r\n.\n', '\r.\r', '\r.\r\n', '\r\n.\r'].entries()) {
      assert.match(await wire.mail(`Outer ${index}`, { body: `Hi${end}${inner}` }), /^250 2\.0\.0 queued/);
      assert.match(await rig.text(`Outer ${index}`), /^Hi\s+\.\s+MAIL FROM[^]*Text$/);
    }
    await wire.expect(['QUIT', '221']);
    assert.deepEqual(await rig.payloads('Inner'), []);
  });

  it('an HTTP request, or a message that was not asked for, is not run as commands', async () => {
    for (const start of ['POST / HTTP/1.1', 'Subject: Hello', 'BDAT 6 LAST']) {
      const wire = await rig.loggedIn();
      wire.send(`${start}\r\nNOOP\r\n`);
      await wire.expectEnd(/^421 4\.7\.0/);
    }
  });

  it('a message that is cut off is not queued', async () => {
    const wire = await (await rig.loggedIn()).startMessage();
    wire.socket.end('Subject: Cut off\r\n\r\nHalf\r\n.');
    assert.equal(await wire.reply(), 'closed');
    assert.deepEqual(await rig.payloads('Cut off'), []);
  });
}

export function replies() {
  it('the 250 names the key, and says what the mail waits for', async () => {
    const wire = await rig.loggedIn('letters');
    const headers = 'X-Outbox-Key: letter-for-zoë\r\n';
    const first = await wire.mail('Letter', { headers });
    assert.match(first, /^250 2\.0\.0 queued as letter-for-zo\\x\{EB\} .*waits for a person's approval/);
    const second = await wire.mail('Letter', { headers, body: 'Other words' });
    assert.match(second, /^250 2\.0\.0 duplicate of letter-for-zo\\x\{EB\} .*different payload was not used/);
    assert.doesNotMatch(second, /queued/);
  });

  it('the 250 has the warnings, and the reason for a hold', async () => {
    const wire = await rig.loggedIn();
    assert.match(await wire.mail('Reworded'), /^250 2\.0\.0 queued .* is held/);
    await rig.cli('pause');
    const reply = await wire.mail('Reworded', { body: 'Hello again' });
    await rig.cli('resume');
    assert.match(reply.replaceAll(/\r\n250.2\.0\.0/g, ''), /queued as .*approval.*Sending is paused/);
  });

  it('a refusal is a 5xx with its reason, and the connection goes on', async () => {
    const wire = await rig.loggedIn();
    assert.match(await wire.mail('Denied', { to: 'boss@rival.example' }), /^550 5\.7\.1 .*recipients\.deny/);
    const headers = 'Content-Type: application/pkcs7-mime; smime-type=enveloped-data\r\n';
    assert.match(await wire.mail('Denied', { headers }), /^554 5\.6\.0 .*encrypted/);
    assert.deepEqual(await rig.payloads('Denied'), []);
    assert.match(await wire.mail('Allowed'), /^250/);
  });
}
