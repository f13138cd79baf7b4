// AUTH and STARTTLS.

import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { it } from 'node:test';

import { until } from '../support/dev.js';
import { base64, plain, rig } from './rig.js';

export function logins() {
  it('nothing is accepted without a login', async () => {
    const wire = await rig.open();
    const refused = ['MAIL FROM:<hello@example.com>', 'RCPT TO:<kim@example.com>', 'DATA', 'VRFY kim'];
    await wire.expect(['EHLO test', '250'], ...refused.map((line) => [line, '530 5.7.0']));
  });

  it('PLAIN and LOGIN work with and without an initial response', async () => {
    const [user, password] = [base64('email'), base64(rig.password)];
    const exchanges = [
      [`auth plain ${base64(`email\0email\0${rig.password}`)}`],
      ['AUTH PLAIN', base64(`\0email\0${rig.password}`)],
      [`AUTH LOGIN ${user}`, password],
      ['AUTH LOGIN', user, password],
    ];
    for (const lines of exchanges) {
      const steps = lines.map((line) => [line, line === lines.at(-1) ? '235 2.7.0' : '334 ']);
      await (await rig.open()).expect(['EHLO test', '250'], ...steps, ['AUTH PLAIN', '503 5.5.1']);
    }
  });

  it('a malformed login gets its own code', async () => {
    const wire = await rig.open();
    await wire.expect([plain('email', rig.password), '503 5.5.1'], ['EHLO test', '250']);
    await wire.expect(['AUTH CRAM-MD5', '504 5.5.4'], ['AUTH LOGIN', '334'], ['*', '501 5.7.0']);
    await wire.expect(
      ['AUTH PLAIN', '334'],
      ['A'.repeat(3000), '500 5.5.6'],
      ['AUTH PLAIN AA=A', '501 5.5.2'],
    );
    await wire.expect([`AUTH PLAIN ${base64(`letters\0email\0${rig.password}`)}`, '535 5.7.8']);
    await wire.logIn(rig.password);
  });

  it('only an agent may log in, to a mail destination that is open to it, and no token is repeated', async () => {
    const web = await rig.web();
    const reviewer = await rig.token('rhea');
    const mailOnly = /^535 5\.7\.8 The user name must be .*: email, letters$/;
    const cases = [
      ['email', 'obt_wrong', /^535 5\.7\.8 .*unknown or revoked/],
      ['email', '', /^535 5\.7\.8 .*unknown or revoked/],
      ['email', reviewer, /^535 5\.7\.8 .*a reviewer's/],
      [rig.password, 'email', /^535 5\.7\.8 .*unknown or revoked/],
      ...['posts', 'private', 'nowhere', rig.password].map((user) => [user, rig.password, mailOnly]),
    ];
    const tryLogin = async ([user, password, expected]) => {
      const wire = await (await web.open()).expect(['EHLO test', '250']);
      const replies = [await wire.ask(plain(user, password)), await wire.ask(password)];
      assert.match(replies[0], expected);
      assert.doesNotMatch(replies.join(), /obt_/);
      await wire.expect(['MAIL FROM:<>', '530']);
    };
    await Promise.all(cases.map(tryLogin));
    await until(() => web.log.includes('an SMTP login from 127.0.0.1 was refused'));
    assert.doesNotMatch(web.log, /obt_/);
  });

  it('the third failed login ends the connection, and locks nobody out', async () => {
    const wire = await rig.open();
    await wire.expect(['EHLO test', '250'], ['AUTH PLAIN =', '535'], ['AUTH PLAIN !', '501']);
    wire.send(`${plain('email', 'wrong')}\r\n${plain('email', rig.password)}\r\n`);
    assert.match(await wire.reply(), /^535/);
    await wire.expectEnd(/^421 4\.7\.0 Too many failed logins/);
    await rig.loggedIn();
  });

  it('a revoked token stops at its next message', async () => {
    const wire = await (await rig.open()).logIn(await rig.token('leaver', 'agent'));
    assert.match(await wire.mail('Before leaving'), /^250/);
    await rig.cli('token', 'revoke', 'leaver');
    assert.match(await wire.mail('After leaving'), /^554 5\.7\.8 .*revoked/);
    await wire.expect(['MAIL FROM:<>', '530']);
    assert.deepEqual(await rig.payloads('After leaving'), []);
  });
}

export function starttls() {
  it('off loopback, no login is offered or taken before STARTTLS', async () => {
    const wire = await (await rig.web(`smtp_listen = "0.0.0.0:0"\n${rig.tls.settings}`)).open();
    const before = await wire.ask('EHLO test');
    assert.match(before, /STARTTLS/);
    assert.doesNotMatch(before, /AUTH/);
    await wire.expect([plain('email', rig.password), '530 5.7.0'], ['MAIL FROM:<>', '530 5.7.0']);
    await wire.expect(['STARTTLS now', '501'], ['STARTTLS', '220 2.0.0']);
    await wire.handshake(rig.tls.certificate);
    const after = await wire.ask('EHLO test');
    assert.match(after, /AUTH PLAIN LOGIN/);
    assert.doesNotMatch(after, /STARTTLS/);
    await wire.expect(['STARTTLS', '503'], [plain('email', rig.password), '235']);
    const body = 'A line of a message that takes many TLS records.\r\n'.repeat(5000);
    assert.match(await wire.mail('Off loopback', { body }), /^250/);
    assert.equal(await rig.text('Off loopback'), body.replaceAll('\r', '').trimEnd());
  });

  it('what was said or sent before the handshake counts for nothing', async () => {
    const wire = await rig.loggedIn();
    await wire.expect(
      ['MAIL FROM:<>', '250'],
      [`STARTTLS\r\nEHLO test\r\n${plain('email', rig.password)}`, '220'],
    );
    await wire.handshake(rig.tls.certificate);
    await wire.expect(['RCPT TO:<kim@example.com>', '530'], ['AUTH PLAIN', '503 5.5.1 Send EHLO']);
    await (await wire.logIn(rig.password)).expect(['RCPT TO:<kim@example.com>', '503']);
  });

  it('a command in place of the handshake ends the connection', async () => {
    const wire = await (await rig.open()).expect(['STARTTLS', '220']);
    assert.equal(await wire.ask('EHLO test'), 'closed');
  });

  it('without a certificate STARTTLS is neither offered nor taken', async () => {
    const wire = await (await rig.web()).open();
    assert.doesNotMatch(await wire.ask('EHLO test'), /STARTTLS/);
    await wire.expect(['STARTTLS', '502']);
  });

  it('a key may be a credential, and a renewed certificate is used once its key is there too', async () => {
    const [first, second] = [await rig.makeCertificate('first'), await rig.makeCertificate('second')];
    const web = await rig.web(
      'smtp_listen = "127.0.0.1:0"\nsmtp_certificate = { file = "first.pem" }\nsmtp_key = { credential = "first.key" }',
      { env: { CREDENTIALS_DIRECTORY: rig.files } },
    );
    const trusted = [rig.save('trusted.pem', ''), second.certificate];
    copyFileSync(first.certificate, trusted[0]);
    const shown = async () => {
      const wire = await (await web.open()).expect(['STARTTLS', '220']);
      return (await wire.handshake(...trusted)).socket.getPeerCertificate().subject.CN;
    };
    assert.equal(await shown(), 'first');
    copyFileSync(second.certificate, first.certificate);
    assert.equal(await shown(), 'first');
    await until(() => /keeping the old certificate: .*web.smtp_key is not the key/.test(web.log));
    copyFileSync(second.key, first.key);
    assert.equal(await shown(), 'second');
  });
}
