// The inside of machine.sh: Outbox as `cmake --install` leaves it, a real PostgreSQL with Debian's rules for logins,
// and systemctl.py in place of systemd. The cluster is on an unusual port, and isn't in UTF-8.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

import { BINARY, PATIENCE_MS } from '../support/dev.js';

assert.ok(existsSync('/run/private-machine'), 'this changes /etc: run it under tests/setup/machine.sh');

export const CONFIG = '/etc/outbox/outbox.toml';
export const PORT = 5544;
const PREFIX = '/run/prefix';
const ORDERS = '/run/systemd/system/orders';
const ENV = { PATH: `${PREFIX}/bin:/usr/bin:/bin:/usr/sbin`, HOME: '/root', LANG: 'C.UTF-8' };

/** Runs a shell's command in a folder that only root may enter. */
export function attempt(command, input = '') {
  const options = { cwd: '/root', env: ENV, input, encoding: 'utf8', timeout: 2 * PATIENCE_MS };
  const { status, stdout, stderr } = spawnSync('bash', ['-ec', command], options);
  return { status, out: stdout.trim(), err: stderr };
}

export function sh(command, input) {
  const { status, out, err } = attempt(command, input);
  assert.equal(status, 0, `${command}\n${out}\n${err}`);
  return out;
}

export function refused(command, pattern, input) {
  const result = attempt(command, input);
  assert.notEqual(result.status, 0, result.out);
  assert.match(result.err, pattern);
  return result;
}

export const as = (user) => `setpriv --reuid ${user} --regid ${user} --init-groups env HOME=/nonexistent`;
export const json = (command, input) => JSON.parse(sh(`${command} --json`, input));
export const sql = (text, database = 'postgres') =>
  sh(`cd /; ${as('postgres')} psql -XAtq -v ON_ERROR_STOP=1 -p ${PORT} ${database}`, text);
export const read = (path) => readFileSync(path, 'utf8');
export const configure = (text) => writeFileSync(CONFIG, text, { flag: 'a' });

/** What systemctl was told to do since the last call, but for daemon-reload. */
export function orders() {
  const lines = existsSync(ORDERS) ? read(ORDERS).trim().split('\n') : [];
  rmSync(ORDERS, { force: true });
  return lines.filter((line) => line !== 'daemon-reload');
}

export function boot() {
  sh(`cd '${process.cwd()}'
    install -D '${BINARY}' ${PREFIX}/bin/outbox
    install tests/setup/systemctl.py ${PREFIX}/bin/systemctl
    ln ${PREFIX}/bin/systemctl ${PREFIX}/bin/journalctl
    install -D -m 644 systemd/outbox.sysusers ${PREFIX}/lib/sysusers.d/outbox.conf
    install -D -m 644 -t ${PREFIX}/lib/systemd/system systemd/*.service systemd/*.timer
    sed -i 's|=/usr/bin/outbox|=${PREFIX}/bin/outbox|' ${PREFIX}/lib/systemd/system/*
    sed -i '/^outbox/d' /etc/passwd /etc/group /etc/shadow /etc/gshadow
    mkdir -p /run/systemd/system /run/credentials /run/locales
    localedef -i de_DE -f ISO-8859-1 /run/locales/de_DE
    export LOCPATH=/run/locales:/usr/lib/locale
    install -d -o postgres /run/postgresql /run/cluster
    cd /
    bin=$(ls -d /usr/lib/postgresql/*/bin | tail -1)
    ${as('postgres')} $bin/initdb -D /run/cluster --no-sync --locale de_DE --lc-messages C --auth-local peer --auth-host scram-sha-256
    ${as('postgres')} $bin/pg_ctl -D /run/cluster -l /run/cluster/log -o '-p ${PORT} -c log_statement=ddl' start`);
}

/** Takes away all that a test has set up, but for the users. */
export function wipe() {
  sh(`systemctl stop outbox.service & systemctl stop outbox-web.service; wait
    rm -rf /etc/outbox /etc/systemd/system/outbox* /var/lib/outbox /run/systemd/system/* /run/credentials/*`);
  sql(`SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database WHERE oid >= 16384 \\gexec
    SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE oid >= 16384 ORDER BY oid DESC \\gexec`);
}
