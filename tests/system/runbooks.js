// The steps of the runbooks and of the monthly drill, each with what its page says will come of it.

import assert from 'node:assert/strict';

import { until } from '../support/dev.js';
import { drill, runbooks } from './manual.js';
import { DESTINATIONS } from './receivers.js';
import { CONFIG, printed, quote } from './site.js';

/** @typedef {import('./site.js').Site} Site */

const status = async (site) => JSON.parse(await site.run('sudo outbox status --json'));

/** @param {Site} site */
export async function monthlyDrill(site) {
  await site.run(drill.block('Every month', 'enable'));
  assert.equal(await site.property('outbox-drill.timer', 'ActiveState'), 'active');
  assert.match(await site.run(drill.block('Every month', 'journalctl')), /Copied [1-9][^]*PASSED/);
}

/** @param {Site} site */
export function giveRootLogin(site) {
  return site.run(runbooks.block('Runbooks'));
}

/** @param {Site} site */
export function backUp(site) {
  return site.run(runbooks.block('Back up'));
}

/**
 * Waits for the pause, and sends `waiting`, which nothing may have sent until then.
 * @param {Site} site
 */
async function reviewAndResume(site, waiting) {
  const { paused } = await until(async () => {
    const now = await status(site).catch(() => ({ paused: [] }));
    return now.paused.length > 0 && !JSON.stringify(now).includes('still flagging') && now;
  });
  await site.reaches(waiting, 'needs_approval');
  assert.deepEqual(site.receivers.of(waiting), []);
  const blanks = { KEY: waiting, ' ID': ` ${paused[0].id}` };
  assert.match(await site.run(runbooks.block('Review and resume', 'resume', blanks)), new RegExp(waiting));
  await site.arrives(waiting);
}

/**
 * Restores a backup that knows one sent action as waiting, and another not at all.
 * @param {Site} site
 * @param {() => Promise<unknown>} makeRoom What happens between the stop and the load.
 */
async function restore(site, makeRoom) {
  for (const key of ['waits', 'sent-since']) await site.enqueue(key, 'slow');
  await backUp(site);
  await site.run('sudo outbox approve sent-since');
  await site.arrives('sent-since');
  await site.send('forgotten');
  // The restore loses a head only if the dispatcher has chained these events by then.
  await until(async () => {
    const log = JSON.parse((await site.attempt('sudo outbox log --verify --json')).out);
    return log.unchained === 0 && log.outside_heads.some(({ head }) => head === log.head);
  });

  await site.run(runbooks.block('Restore', 'systemctl stop'));
  await makeRoom();
  await site.run(runbooks.block('Restore', 'pg_restore'));
  await reviewAndResume(site, 'waits');
  await site.reaches('sent-since', 'sent');
  assert.equal(await site.enqueue('forgotten'), 'duplicate');

  const verify = runbooks.block('Review and resume', /--verify$/m);
  const failed = await site.attempt(verify);
  const { outside_heads: heads } = JSON.parse((await site.attempt(`${verify.trim()} --json`)).out);
  const { head } = heads.find(({ verdict }) => verdict === 'missing');
  assert.equal(failed.status, 1);
  assert.ok((failed.out + failed.err).includes(head));
  await site.run(runbooks.block('Review and resume', '--accept', { HEAD: head }));
  await site.run(verify);
  await until(() =>
    site.run('sudo outbox log --type head_accepted').then((log) => /head_accepted/.test(log)),
  );
  await site.send('after-restore');
}

/** @param {Site} site */
export function restoreInPlace(site) {
  return restore(site, () => site.run(runbooks.block('Restore', 'RENAME')));
}

/** @param {Site} site */
export function restoreOnNewServer(site) {
  return restore(site, async () => {
    await site.root(
      'pg_dropcluster --stop 15 main; pg_createcluster 15 main; systemctl start postgresql@15-main',
    );
    await site.run(runbooks.block('Restore', 'roles.sql'));
  });
}

/** @param {Site} site */
export async function rotateSecrets(site) {
  await site.run('echo rotated > new-secret');
  await site.run(runbooks.block('Rotate a secret'));
  assert.equal((await site.send('rotated-mail', 'email')).secret, 'rotated');

  const setFile = (value) =>
    site.root(`echo ${value} | install -o outbox -m 600 /dev/stdin /etc/outbox/token`);
  site.append(CONFIG, DESTINATIONS.plain('filed', 'hold = "0s"\nbearer = { file = "token" }'));
  for (const value of ['first', 'second']) {
    await setFile(value);
    await site.run(runbooks.span('Rotate a secret', 'reload'));
    assert.equal((await site.send(`${value}-token`, 'filed')).secret, value);
  }

  const create = runbooks.span('Rotate a secret', 'token create', { NAME: 'bot' });
  const old = await site.run(create);
  await site.run(runbooks.span('Rotate a secret', 'token revoke', { NAME: 'bot' }));
  assert.notEqual(await site.run(create), old);

  const url = new URL(await site.run('sudo outbox login create billing --role agent'));
  await site.run(runbooks.span('Rotate a secret', 'password', { NAME: 'billing' }), {
    input: 'new\nnew\n',
  });
  assert.match((await site.asAgent('list', url.href)).err, /password/);
  url.password = 'new';
  assert.equal((await site.asAgent('list', url.href)).status, 0);
}

/** @param {Site} site */
export async function settleDoubts(site) {
  for (const fate of ['unanswered', 'lost']) {
    await site.enqueue(fate, 'posts', { fate });
    await site.reaches(fate, 'in_doubt');
    assert.match(await site.run(runbooks.block('Settle a doubt', '', { KEY: fate })), new RegExp(fate));
  }
  await site.run(runbooks.span('Settle a doubt', 'KEY sent', { KEY: 'unanswered' }));
  await site.arrives('unanswered');

  const [, etag] = (await site.run('sudo outbox show lost')).match(/etag:? +(\w[\w.-]*)/i);
  const notSent = runbooks.span('Settle a doubt', 'KEY not_sent', { KEY: 'lost', ETAG: etag });
  await until(async () => (await site.attempt(notSent)).status === 0); // refused while the call could still leave
  await site.run(runbooks.span('Settle a doubt', 'requeue', { KEY: 'lost' }));
  await site.arrives('lost');
}

/** @param {Site} site */
export async function settleUnfinished(site) {
  const heading = 'Settle an unfinished action';
  const rule = 'replies = [{ pointer = "/status", equals = "pending", outcome = "unfinished" }]';
  site.append(CONFIG, DESTINATIONS.plain('charges', `hold = "0s"\n${rule}`));
  await site.root('systemctl reload outbox');
  for (const [key, verdict] of Object.entries({ 'done-later': 'sent', voided: 'not_sent' })) {
    await site.send(key, 'charges', { status: 'pending' });
    assert.match(await site.run(runbooks.block(heading, '', { KEY: key })), /pending/);
    await site.run(runbooks.span(heading, `KEY ${verdict}`, { KEY: key }));
  }
  await site.reaches('voided', 'failed');
  assert.doesNotMatch(await site.run('sudo outbox list --attention'), /done-later/);
}

/** @param {Site} site */
export async function stopRunawayAgent(site) {
  const step = (clue) => site.run(runbooks.block('Stop a runaway agent', clue, { NAME: 'looper' }));
  const url = printed('postgresql', await site.run('sudo outbox login create looper --role agent'));
  const sent = async (key) => {
    await site.enqueue(key, 'posts', { url });
    site.expected.add(key);
    assert.equal((await site.asAgent(`wait ${key}`, url)).status, 0);
  };
  await sent('loop-1');
  assert.match(await step('outbox pause'), /loop-1/);
  await site.enqueue('loop-2', 'posts', { url });

  const session = site.attempt(`psql ${quote(url)} -c 'SELECT pg_sleep(600)'`);
  await until(() =>
    site.sql("SELECT 1 FROM pg_stat_activity WHERE usename = 'looper' AND query LIKE '%sleep%'"),
  );
  await step('NOLOGIN');
  assert.match((await session).err, /terminating connection/);
  assert.match((await site.asAgent('list', url)).err, /not permitted to log in/);

  await step('outbox cancel');
  await step('outbox resume');
  await sent('loop-3');
  assert.equal(await site.sql("SELECT state FROM outbox.actions WHERE key = 'loop-2'"), 'cancelled');
}

/** @param {Site} site */
export async function deletePersonalData(site) {
  await site.enqueue('personal', 'slow', { to: 'Ada@example.org' });
  const found = await site.run(
    runbooks.block('Delete personal data', '', { KEY: 'personal', 'kim@example.com': 'ada@example.org' }),
  );
  assert.match(found, /personal\n\(1 row\)/);
  const dump = await site.run('pg_dump --data-only outbox', { user: 'postgres' });
  assert.equal(dump.match(/.*ada@example.*/i)?.[0], undefined);
}

/**
 * The second dispatcher is a copy of the unit, with a journal of its own.
 * @param {Site} site
 */
export async function failOverDispatcher(site) {
  const unit = site
    .read('/usr/lib/systemd/system/outbox.service')
    .replace(/^ExecStart=.*/m, '$& --state-dir /var/lib/standby')
    .replace(/^(State|Runtime)Directory=.*/gm, '$1Directory=standby')
    .replace('%t/outbox/', '%t/standby/');
  site.write(
    '/etc/systemd/system/standby.service',
    `${unit}[Service]\nLoadCredential=smtp:/etc/outbox/credentials/smtp\n`,
  );
  await site.root('systemctl start standby');
  assert.match(await site.property('standby', 'StatusText'), /stand/);
  await site.root('systemctl stop outbox');
  await site.send('by-the-standby');
  await site.root('systemctl start outbox; systemctl stop standby');
  await site.send('by-the-first-again');
}

/**
 * db1 and db2 are two addresses of loopback. The replica takes the machine's socket once the primary is down.
 * @param {Site} site
 */
export async function failOverDatabase(site) {
  const postgres = (script) => site.run(script, { user: 'postgres' });
  const replica = (socket) =>
    site.root(`systemd-run --collect --unit replica --uid postgres --service-type notify -p KillSignal=SIGINT -p KillMode=mixed \
      /usr/lib/postgresql/15/bin/postgres -D /var/lib/postgresql/replica -h 127.0.0.2 -k '${socket}' \
      -c hba_file=/etc/postgresql/15/main/pg_hba.conf`);
  site.append('/etc/hosts', '127.0.0.1 db1\n127.0.0.2 db2\n');
  await postgres(`sed -i '1i host outbox all 127.0.0.0/8 trust' /etc/postgresql/15/main/pg_hba.conf
    psql -c 'SELECT pg_reload_conf()'
    pg_basebackup --checkpoint fast --write-recovery-conf --pgdata /var/lib/postgresql/replica
    touch /var/lib/postgresql/replica/postgresql.conf`);
  await replica('');
  const [url] = runbooks.block('Fail over', '[database]').match(/^url = .*/m);
  site.write(CONFIG, site.read(CONFIG).replace(/^url = "postgresql:.*/m, url));
  await site.root('systemctl reload outbox');
  await site.enqueue('waits-for-db2', 'slow');
  await site.send('before-failover');

  await site.root('systemctl stop postgresql@15-main replica');
  await replica('/run/postgresql');
  await site.run(runbooks.block('Fail over', 'pg_promote'));
  site.agentUrl = site.agentUrl.replace('@localhost', '@db2');
  await reviewAndResume(site, 'waits-for-db2');
  assert.equal(await site.enqueue('before-failover'), 'duplicate');
  await site.send('after-failover');
}
