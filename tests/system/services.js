// What must hold of the installed services, however they were set up.

import assert from 'node:assert/strict';

import nodemailer from 'nodemailer';

import { install, Page } from './manual.js';
import { DESTINATIONS, ON_LOOPBACK, USUAL_DESTINATIONS } from './receivers.js';
import { CONFIG, printed } from './site.js';

/** @typedef {import('./site.js').Site} Site */

/**
 * scripts/test-system has built the package already.
 * @param {Site} site
 */
export async function installsPackage(site, blanks = {}) {
  site.givePackage('new', 'build');
  await site.run(install.block('Set up a server', 'apt install', { 'scripts/package': '', ...blanks }));
  assert.equal(await site.property('outbox', 'ActiveState'), 'inactive');
}

/**
 * Takes the link and the URL from what `outbox setup` printed, and adds destinations with a secret.
 * @param {Site} site
 */
export async function worksAsPrinted(site, output) {
  site.link = printed('http', output);
  site.agentUrl = printed('postgresql', output);
  assert.ok(await site.signsIn(site.link));

  const email = install.block('Add a destination', '[destinations', ON_LOOPBACK);
  site.append(CONFIG, email + USUAL_DESTINATIONS);
  await site.run(install.block('Add a destination', 'secret set'), { input: 'first\n' });
  assert.equal((await site.send('first-mail', 'email')).secret, 'first');
  await site.send('first-post');
}

/** @param {Site} site */
export async function setupChangesNothing(site, command, options) {
  const files = () => site.root('find /etc/outbox -type f | sort | xargs md5sum');
  const processes = () => site.property('outbox outbox-web', 'MainPID');
  const before = await files();
  await site.run(command, options); // restarts the web server, which hasn't read the new destinations
  const running = await processes();
  await site.run(command, options);
  assert.deepEqual([await files(), await processes()], [before, running]);
  assert.ok(await site.signsIn(site.link));
  await site.send('after-second-setup');
}

/** @param {Site} site */
export async function reloads(site) {
  const pid = await site.property('outbox', 'MainPID');
  const good = site.read(CONFIG) + DESTINATIONS.plain('news');
  site.write(CONFIG, good);
  await site.run('sudo systemctl reload outbox');
  await site.send('reloaded', 'news');

  const faults = { 'hodl = "1m"': /hodl is not a setting/, 'bearer = { credential = "absent" }': /absent/ };
  for (const [line, reason] of Object.entries(faults)) {
    site.write(CONFIG, `${good}${line}\n`);
    assert.notEqual((await site.attempt('sudo systemctl reload outbox')).status, 0);
    assert.match(await site.run('sudo systemctl status outbox --lines 0 --full'), reason);
    assert.match((await site.attempt('sudo outbox reload')).err, reason);
  }
  await site.send('despite-the-config', 'news');
  assert.match((await site.asAgent('reload')).err, /only root/);

  site.write(CONFIG, good);
  await site.run('sudo systemctl reload outbox');
  assert.doesNotMatch(await site.property('outbox', 'StatusText'), /failed/);
  assert.equal(await site.property('outbox', 'MainPID'), pid);
  // It would read nothing, so it must not seem to.
  assert.notEqual((await site.attempt('sudo systemctl reload outbox-web')).status, 0);
}

/** @param {Site} site */
export async function takesMailWithCertificate(site) {
  const page = new Page('docs/submission.md');
  await site.run(page.block('On loopback', 'openssl'));
  await site.run('sudo install -m 644 smtp.pem /etc/outbox/smtp.pem');
  site.append(CONFIG, page.block('STARTTLS', '[web]', { '0.0.0.0:2525': '0.0.0.0:587' }));
  site.write('/etc/systemd/system/outbox-web.service.d/override.conf', page.block('STARTTLS', '[Service]'));
  await site.root('systemctl daemon-reload');
  await site.run(page.span('STARTTLS', 'secret set'));

  const client = nodemailer.createTransport({
    host: '127.0.0.1',
    port: 587,
    requireTLS: true,
    tls: { ca: site.read('/etc/outbox/smtp.pem'), servername: 'localhost' },
    auth: { user: 'email', pass: await site.run('sudo outbox token create script --role agent') },
  });
  const mail = { from: 'hello@example.com', to: 'jo@example.com', subject: 'submitted', text: 'Hello' };
  const submit = async () =>
    (await client.sendMail({ ...mail, headers: { 'X-Outbox-Key': 'submitted' } })).response;
  assert.match(await submit(), /queued/);
  assert.match(await submit(), /duplicate/);
  site.expected.add('submitted');
  await site.run('sudo outbox wait submitted');
}

/** @param {Site} site */
export async function survivesReboot(site) {
  await site.enqueue('over-reboot', 'slow');
  await site.shutDown();
  await site.boot();
  await site.servicesRun();
  await site.run('sudo outbox approve over-reboot');
  await site.arrives('over-reboot');
  await site.send('after-reboot', 'email');
  assert.equal(await site.property('outbox-drill.timer', 'ActiveState'), 'active');
}

/** @param {Site} site */
export async function removesAndPurges(site) {
  await site.run('sudo apt remove outbox');
  assert.equal((await site.attempt('pgrep --exact outbox')).status, 1);
  assert.ok(site.exists(CONFIG));

  await site.run('sudo apt purge outbox');
  assert.ok(!site.exists(CONFIG));
  assert.equal(await site.root("find /etc/systemd/system -name 'outbox*' -type l"), '');
  for (const path of ['/var/lib/outbox', '/etc/outbox/credentials/smtp']) assert.ok(site.exists(path), path);
  await site.root('id outbox outbox-web outbox-drill');
  assert.equal(await site.sql("SELECT state FROM outbox.actions WHERE key = 'after-reboot'"), 'sent');
}
