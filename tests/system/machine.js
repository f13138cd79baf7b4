// A minimal Debian with a live systemd, booted from a copy of the bootstrapped system. It shares this process's
// network, which has only loopback, so one runs at a time.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';

import { until } from '../support/dev.js';

/** The folders and the machines that scripts/test-system names. */
export const [CACHE, WORK, ...CHOSEN] = process.argv.slice(2);

// Someone with sudo and nothing else.
export const USER = 'kim';
// Someone with no rights at all.
export const AGENT = 'lee';
const LONGEST_COMMAND_MS = 10 * 60_000;
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

function childrenOf(pid) {
  return fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
}

/** The process that is number 1 in the machine which `pid` has started, or undefined. */
function findInit(pid) {
  try {
    if (fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'systemd\n') return pid;
    return childrenOf(pid).map(findInit).find(Boolean);
  } catch {
    return undefined; // one of them has just ended
  }
}

export class Machine {
  folder = join(WORK, 'machine');
  #commands = new Set();

  /** `user` is the one who runs the commands: root or USER. */
  constructor(user) {
    this.user = user;
    this.home = user === 'root' ? '/root' : `/home/${user}`;
  }

  async create() {
    const interfaces = Object.keys(networkInterfaces()).filter((name) => name !== 'lo');
    assert.deepEqual(interfaces, [], 'run scripts/test-system, which gives the machines a private network');
    execFileSync('ip', ['link', 'set', 'lo', 'up']);
    execFileSync('cp', ['--archive', '--reflink=auto', join(CACHE, 'base'), this.folder]);
    this.write('/etc/hostname', 'machine\n');
    this.write('/etc/hosts', '127.0.0.1 localhost machine\n::1 localhost\n');
    this.write('/etc/apt/sources.list', 'deb [trusted=yes] file:/srv/debs ./\n');
    // Nobody is there to answer "Do you want to continue?".
    this.write('/etc/apt/apt.conf.d/yes', 'APT::Get::Assume-Yes "true";\n');
    this.write(`/etc/sudoers.d/${USER}`, `${USER} ALL=(ALL) NOPASSWD: ALL\n`);
    await this.boot();
    await this.root(`useradd --create-home ${USER}; useradd ${AGENT}; apt-get update`);
  }

  async boot() {
    const options = [
      `--network-namespace-path=/proc/${process.pid}/ns/net`,
      `--bind-ro=${CACHE}/debs:/srv/debs`,
    ];
    this.nspawn = spawn('setpriv', ['--pdeathsig=TERM', 'tests/system/boot.sh', this.folder, ...options], {
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    let complaint = '';
    this.nspawn.stderr.on('data', (text) => (complaint += text));
    this.ended = once(this.nspawn, 'exit');
    this.init = await until(() => {
      assert.equal(this.nspawn.exitCode, null, `systemd-nspawn could not boot the machine: ${complaint}`);
      return findInit(this.nspawn.pid);
    });
    await until(() => fs.existsSync(`/proc/${this.init}/root/run/systemd/private`));
    await this.root('systemctl is-system-running --wait || { systemctl --failed; exit 1; }');
  }

  async shutDown() {
    // A shutdown stops every process. nsenter would stop with its child, never reap it, and so hold the machine up.
    for (const command of this.#commands) command.kill('SIGKILL');
    if (!this.nspawn?.killed) this.nspawn?.kill('SIGTERM');
    await this.ended;
  }

  async destroy() {
    await this.shutDown();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs a script in the user's home, with no terminal, up to the first command that fails. */
  async attempt(script, { user = this.user, input = '' } = {}) {
    const home = user === this.user ? this.home : '/';
    const shell = [
      ...['setpriv', '--reuid', user, '--regid', user, '--init-groups'],
      ...['env', '--chdir', home, `HOME=${home}`, `USER=${user}`, 'LANG=C.UTF-8'],
      ...['bash', '--norc', '-euo', 'pipefail', '-c', script],
    ];
    const child = spawn('nsenter', ['--target', this.init, '--all', ...shell], {
      env: { PATH },
      detached: true,
      timeout: LONGEST_COMMAND_MS,
    });
    this.#commands.add(child);
    const result = { out: '', err: '' };
    child.stdout.on('data', (text) => (result.out += text));
    child.stderr.on('data', (text) => (result.err += text));
    child.stdin.on('error', () => {}).end(input); // a script needn't read it
    const [status] = await once(child, 'close');
    this.#commands.delete(child);
    return { ...result, status };
  }

  /** The same, but it must succeed. Gives its standard output. */
  async run(script, options) {
    const { status, out, err } = await this.attempt(script, options);
    assert.equal(status, 0, `${script}\nended with status ${status}:\n${out}${err}`);
    return out.trim();
  }

  root(script) {
    return this.run(script, { user: 'root' });
  }

  sql(statement) {
    return this.run('psql -XAtq -v ON_ERROR_STOP=1 outbox', { user: 'postgres', input: statement });
  }

  /** One of a unit's properties, such as ActiveState. */
  property(unit, name) {
    return this.root(`systemctl show --value --property ${name} ${unit}`);
  }

  exists(path) {
    return fs.existsSync(join(this.folder, path));
  }

  read(path) {
    return fs.readFileSync(join(this.folder, path), 'utf8');
  }

  write(path, content) {
    fs.mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    fs.writeFileSync(join(this.folder, path), content);
  }

  append(path, text) {
    this.write(path, this.read(path) + text);
  }

  /** Puts the "new" or the "old" package in a folder under the user's home. */
  givePackage(which, folder) {
    this.write(join(this.home, folder, `outbox_${which}.deb`), fs.readFileSync(join(WORK, `${which}.deb`)));
  }
}
