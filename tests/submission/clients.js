// Mail clients that we didn't write.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { fileURLToPath } from 'node:url';
import nodemailer from 'nodemailer';

import { Dev } from '../support/dev.js';
import { rig, run } from './rig.js';

const SCRIPT = fileURLToPath(new URL('send.py', import.meta.url));
const TEXT = 'one\n.\n..two';

async function succeed(...command) {
  const { status, output } = await run(...command);
  assert.equal(status, 0, output);
  return output;
}

/** Each sends TEXT, and gives what it printed of the server's reply. */
const CLIENTS = {
  async nodemailer(subject, tls, mechanism) {
    const transport = nodemailer.createTransport({
      host: '127.0.0.1',
      port: rig.port,
      auth: { user: 'email', pass: rig.password },
      authMethod: mechanism,
      requireTLS: tls,
      ignoreTLS: !tls,
      tls: { ca: readFileSync(rig.tls.certificate) },
    });
    const mail = { from: 'hello@example.com', to: 'kim@example.com', subject, text: TEXT };
    return (await transport.sendMail(mail)).response;
  },
  msmtp(subject, tls, mechanism) {
    const config = rig.save(
      'msmtprc',
      `account default\nhost 127.0.0.1\nport ${rig.port}\nfrom hello@example.com\n` +
        `auth ${mechanism.toLowerCase()}\nuser email\npassword ${rig.password}\n` +
        (tls ? `tls on\ntls_trust_file ${rig.tls.certificate}\n` : ''),
    );
    return succeed(
      'msmtp',
      ['-C', config, '--debug', '-t'],
      `To: kim@example.com\nSubject: ${subject}\n\n${TEXT}\n`,
    );
  },
  swaks(subject, tls, mechanism) {
    return succeed('swaks', [
      ...['--server', '127.0.0.1', '--port', rig.port, '--helo', 'test', '--pipeline'],
      ...['--auth', mechanism, '--auth-user', 'email', '--auth-password', rig.password],
      ...['--from', 'hello@example.com', '--to', 'kim@example.com'],
      ...['--header', `Subject: ${subject}`, '--body', TEXT, ...(tls ? ['--tls'] : [])],
    ]);
  },
};

export function clients() {
  it('a script that runs twice under dev sends once', async () => {
    const dev = new Dev();
    await dev.start();
    const file = join(dev.folder, '.outbox/smtp-url');
    try {
      const url = readFileSync(file, 'utf8').trim();
      assert.match(url, /^smtp:\/\/email:obt_\w+@127\.0\.0\.1:\d+$/);
      await succeed('python3', [SCRIPT, url, 'Twice']);
      await dev.sql('SELECT outbox.approve(key) FROM outbox.actions');
      await dev.arrived('Twice as bytes');
      const { recipients, text, attachments } = await dev.arrived('"Twice"');
      assert.deepEqual(recipients.sort(), ['kim@example.com', 'lee@example.com']);
      assert.equal(text.replaceAll('\r', '').trimEnd(), 'Grüße\n.\n..two');
      assert.deepEqual(attachments, ['data.bin']);

      await succeed('python3', [SCRIPT, url, 'Twice']);
      assert.equal(await dev.sql('SELECT count(*) FROM outbox.actions'), '2');
      assert.equal(await dev.sql("SELECT count(*) FROM outbox.events WHERE type = 'skipped'"), '2');
      assert.equal(dev.arrivals.length, 2);
      dev.dev.kill('SIGTERM');
      await dev.ended;
      assert.ok(!existsSync(file));
    } finally {
      await dev.stop();
    }
  });

  it('smtplib works under STARTTLS, also with bare LFs', async () => {
    await succeed('python3', [SCRIPT, rig.note('smtp-url'), 'Python', rig.tls.certificate]);
    assert.equal(await rig.text('Python'), 'Grüße\n.\n..two');
    assert.equal(await rig.text('Python as bytes'), 'one\n.\n..two\n.three');
  });

  for (const [name, send] of Object.entries(CLIENTS)) {
    it(`${name} works with and without STARTTLS, and its second run is a duplicate`, async () => {
      const [, key] = (await send(name, true, 'LOGIN')).match(/250 2\.0\.0 queued as (\S+)/);
      assert.ok((await send(name, false, 'PLAIN')).includes(`250 2.0.0 duplicate of ${key} `));
      assert.equal(await rig.text(name), TEXT);
    });
  }
}
