// A database or a client that goes away, a stop, and the settings.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { it } from 'node:test';

import { BINARY, until } from '../support/dev.js';
import { plain, rig, run } from './rig.js';

/** Stands between a web server and the database. `fails` may be 'always', 'at the receipt' or 'from the receipt on'. */
async function startProxy() {
  const url = new URL(rig.note('database-url'));
  const target = { host: url.hostname, port: url.port };
  const proxy = createServer((near) => {
    const far = connect(target);
    const cut = () => [near, far].forEach((socket) => socket.destroy());
    for (const socket of [near, far]) socket.on('error', cut).on('close', cut).unref();
    near.on('data', (bytes) => (proxy.fails === 'always' ? cut() : far.write(bytes)));
    // The database sends a statement's result only after its commit.
    far.on('data', (bytes) => {
      if (!proxy.fails || !bytes.includes('"outcome"')) return near.write(bytes);
      if (proxy.fails === 'from the receipt on') proxy.fails = 'always';
      return cut();
    });
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  url.port = proxy.address().port;
  return Object.assign(proxy, { url: url.href });
}

export function outages() {
  it('a database that is away, or a commit that is not confirmed, is a 4xx', async () => {
    const proxy = await startProxy();
    const web = await rig.web(undefined, { database: proxy.url });
    const wire = await (await web.open()).logIn(rig.password);

    proxy.fails = 'always';
    assert.match(await wire.mail('Away'), /^451 4\.3\.0 .*try again/);
    const late = await (await web.open()).expect(['EHLO test', '250']);
    for (let tries = 0; tries < 4; tries += 1) await late.expect([plain('email', rig.password), '454 4.7.0']);
    assert.deepEqual(await rig.payloads('Away'), []);

    proxy.fails = 'at the receipt';
    assert.match(await wire.mail('Away'), /^451 4\.3\.0 .*may or may not/);

    proxy.fails = undefined;
    await late.logIn(rig.password);
    assert.match(await late.mail('Away'), /^250 2\.0\.0 duplicate/);
    assert.equal(await rig.text('Away'), 'Hello');

    proxy.fails = 'from the receipt on';
    assert.match(await late.mail('Gone'), /^451 4\.3\.0 .*may or may not/);
    assert.equal((await rig.payloads('Gone')).length, 1);
  });

  it('a client that leaves before the 250 gets a duplicate when it tries again', async () => {
    const { socket } = await (await rig.loggedIn()).startMessage();
    socket.write('To: kim@example.com\r\nSubject: Left\r\n\r\nHello\r\n.\r\n', () => socket.destroy());
    await until(async () => (await rig.payloads('Left')).length > 0);
    assert.match(await (await rig.loggedIn()).mail('Left'), /^250 2\.0\.0 duplicate/);
  });

  it('at a stop, a mail that has begun may finish, and everyone gets a 421', async () => {
    const web = await rig.web();
    const [stranger, idle] = [await web.open(), await (await web.open()).logIn(rig.password)];
    const sending = await (await (await web.open()).logIn(rig.password)).startMessage();
    web.process.kill('SIGTERM');
    for (const wire of [stranger, idle]) await wire.expectEnd(/^421 4\.3\.2/);
    await sending.expect(['Subject: Last\r\n\r\nHello\r\n.', '250 2.0.0 queued']);
    await sending.expectEnd(/^421 4\.3\.2/);
    assert.deepEqual(await web.ended, [0, null]);
  });
}

function outbox(command, text, ...more) {
  const config = rig.save('settings.toml', `[web]\nlisten = "127.0.0.1:0"\n${text}`);
  return run(BINARY, [command, '--config', config, '--database', rig.note('database-url'), ...more]);
}

export function settings() {
  const listen = 'smtp_listen = "127.0.0.1:0"\n';
  const pair = (certificate, key) => `${listen}smtp_certificate = "${certificate}"\nsmtp_key = "${key}"`;

  it('a setting that cannot work stops the server, with its cause and place', async () => {
    const other = await rig.makeCertificate('other');
    const secret = readFileSync(other.key, 'utf8');
    await run('openssl', [
      'pkey',
      '-in',
      other.key,
      '-aes128',
      '-passout',
      'pass:word',
      '-out',
      rig.save('locked', ''),
    ]);
    const cases = [
      ['smtp_listen = "0.0.0.0:0"', /toml:3: web.smtp_listen is not on loopback.*smtp_certificate/],
      ['smtp_listen = "mail.example.com:25"', /web.smtp_listen must be an IP address/],
      [`${listen}smtp_certificate = "server.pem"`, /web.smtp_certificate needs smtp_key/],
      [rig.tls.settings, /web.smtp_certificate has no use without smtp_listen/],
      [pair('missing.pem', 'server.key'), /toml:4: web.smtp_certificate can't be read.*missing.pem/],
      [pair('server.key', 'server.key'), /web.smtp_certificate must hold whole certificates/],
      [pair('server.pem', 'other.key'), /toml:5: web.smtp_key is not the key of the first certificate/],
      [pair('other.pem', 'locked'), /web.smtp_key must hold .* no passphrase/],
      [pair('other.pem', secret.replaceAll('\n', '\\n')), /web.smtp_key must be the path/],
      ['', /--smtp-listen is not on loopback/, '--smtp-listen', '0.0.0.0:0'],
    ];
    for (const [text, expected, ...options] of cases) {
      const { status, output } = await outbox('web', text, ...options);
      assert.match(output, expected);
      assert.equal(status, 2, output);
      assert.ok(!output.includes(secret.split('\n')[1]));
    }
  });

  it('check reads the certificate if it may, and warns in good time', async () => {
    const found = async (text) => (await outbox('check', text)).output;
    assert.match(await found(listen), /ok +smtp.*without STARTTLS/);
    assert.match(await found(listen + rig.tls.settings), /ok +smtp.*expires in (29|30)d/);
    const brief = await rig.makeCertificate('brief', 3);
    chmodSync(brief.key, 0o644);
    assert.match(
      await found(listen + brief.settings),
      /brief.key holds a secret[^]*warning +smtp.*expires in/,
    );
    assert.match(await found(pair('server.pem', 'brief.key')), /failed +smtp.*is not the key/i);
    const credential = `${listen}smtp_certificate = "server.pem"\nsmtp_key = { credential = "smtp-key" }`;
    assert.match(await found(credential), /warning +smtp.*not checked/);
  });
}
