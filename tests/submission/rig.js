// What the submission tests share: a client that sends exactly the bytes that it is given, throwaway
// certificates, and further `outbox web` processes on the database of one `outbox dev`.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { connect as connectTls } from 'node:tls';
import { promisify } from 'node:util';

import { BINARY, Dev, PATIENCE_MS } from '../support/dev.js';

export const base64 = (text) => Buffer.from(text).toString('base64');
export const plain = (user, password) => `AUTH PLAIN ${base64(`\0${user}\0${password}`)}`;

/** Runs a program to its end, and gives its status and all that it printed. */
export async function run(program, args, input = '', options = {}) {
  const running = promisify(execFile)(program, args, { timeout: PATIENCE_MS, ...options });
  running.child.stdin.on('error', () => {}).end(input);
  const { code = 0, stdout, stderr } = await running.catch((error) => error);
  return { status: code, output: stdout + stderr };
}

export class Wire {
  #received = '';
  #closed = false;
  #wake = () => {};

  /** Connects, and reads the greeting. */
  static async open(port, localAddress = '127.0.0.1') {
    const wire = new Wire();
    wire.#attach(connect({ host: '127.0.0.1', port, localAddress }));
    wire.greeting = await wire.reply();
    return wire;
  }

  #attach(socket) {
    this.socket = socket.on('error', () => {});
    socket.on('data', (bytes) => {
      this.#received += bytes.toString('latin1');
      this.#wake();
    });
    socket.on('close', () => {
      this.#closed = true;
      this.#wake();
    });
  }

  send(bytes) {
    this.socket.write(bytes);
  }

  /** The next reply with all its lines, or 'closed'. */
  async reply() {
    for (;;) {
      const [whole] = this.#received.match(/^(\d{3}-.*\r\n)*\d{3} .*\r\n/) ?? [];
      if (whole) {
        this.#received = this.#received.slice(whole.length);
        return whole.slice(0, -2);
      }
      if (this.#closed) return 'closed';
      await new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`no reply after: ${this.#received}`)), PATIENCE_MS);
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  async replies(count) {
    const all = [];
    while (all.length < count) all.push(await this.reply());
    return all;
  }

  ask(line) {
    this.send(`${line}\r\n`);
    return this.reply();
  }

  /** Each step is a line, and how the reply to it starts. */
  async expect(...steps) {
    for (const [line, start] of steps) {
      const reply = await this.ask(line);
      assert.ok(reply.startsWith(start), `${line.slice(0, 80)} got ${reply}`);
    }
    return this;
  }

  async expectEnd(last) {
    assert.match(await this.reply(), last);
    assert.equal(await this.reply(), 'closed');
  }

  logIn(token, user = 'email') {
    return this.expect(['EHLO test', '250'], [plain(user, token), '235']);
  }

  startMessage(to = 'kim@example.com') {
    return this.expect(['MAIL FROM:<hello@example.com>', '250'], [`RCPT TO:<${to}>`, '250'], ['DATA', '354']);
  }

  /** Sends a whole mail, and gives the reply to its dot. */
  async mail(subject, { to = 'kim@example.com', body = 'Hello', headers = '' } = {}) {
    await this.startMessage(to);
    return this.ask(`${headers}To: ${to}\r\nSubject: ${subject}\r\n\r\n${body}\r\n.`);
  }

  /** After the 220 for STARTTLS. It trusts only the certificates in these files. */
  async handshake(...files) {
    const ca = files.map((file) => readFileSync(file));
    this.#attach(connectTls({ socket: this.socket, host: '127.0.0.1', ca }));
    await once(this.socket, 'secureConnect');
    return this;
  }
}

class Web {
  log = '';

  /** `prefix` is a command that runs the program, such as prlimit. */
  async start(args, { prefix = [], env = {}, cwd }) {
    const [program, ...rest] = [...prefix, BINARY, 'web', '--json', '--listen', '127.0.0.1:0', ...args];
    this.process = spawn(program, rest, { cwd, env: { ...process.env, ...env } });
    this.process.stderr.on('data', (text) => (this.log += text));
    this.ended = once(this.process, 'close');
    const [line] = await Promise.race([once(createInterface(this.process.stdout), 'line'), this.ended]);
    ({ url: this.url, smtp_port: this.port } = JSON.parse(line) ?? {});
    assert.ok(this.port, `${line} ${this.log}`);
    return this;
  }

  open(localAddress) {
    return Wire.open(this.port, localAddress);
  }
}

const destination = (name, more = '') =>
  `[destinations.${name}]\nkind = "smtp"\nurl = "smtp://127.0.0.1:1"\nfrom = "hello@example.com"\n${more}\n`;

/** An `outbox dev` that offers STARTTLS, and holds every mail for longer than the tests take. */
export class Rig extends Dev {
  files = mkdtempSync(join(tmpdir(), 'outbox-submission-'));
  #webs = [];

  async start() {
    this.tls = await this.makeCertificate('server');
    await super.start(
      `[web]\nsmtp_listen = "127.0.0.1:0"\n${this.tls.settings}` +
        destination('email', 'recipients = { deny = ["*@rival.example"] }') +
        destination('letters', 'approval = "required"') +
        destination('private', 'agents = ["somebody"]') +
        '[destinations.posts]\nkind = "http"\nurl = "http://127.0.0.1:1/"\n',
    );
    const url = new URL(this.note('smtp-url'));
    this.port = Number(url.port);
    this.password = url.password;
  }

  async stop() {
    for (const web of this.#webs) web.process.kill('SIGKILL');
    await super.stop();
    rmSync(this.files, { recursive: true });
  }

  note(name) {
    return readFileSync(join(this.folder, '.outbox', name), 'utf8').trim();
  }

  save(name, content) {
    writeFileSync(join(this.files, name), content, { mode: 0o600 });
    return join(this.files, name);
  }

  async makeCertificate(name, days = 30) {
    const [certificate, key] = ['pem', 'key'].map((ending) => join(this.files, `${name}.${ending}`));
    const { status, output } = await run('openssl', [
      ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'.split(' '),
      ...['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'],
      ...['-days', String(days), '-out', certificate, '-keyout', key],
    ]);
    assert.equal(status, 0, output);
    return { certificate, key, settings: `smtp_certificate = "${certificate}"\nsmtp_key = "${key}"\n` };
  }

  /** Another `outbox web`, with these settings under [web]. */
  web(settings = 'smtp_listen = "127.0.0.1:0"', { database = this.note('database-url'), ...options } = {}) {
    const config = this.save(`web-${this.#webs.length}.toml`, `[web]\n${settings}`);
    this.#webs.push(new Web());
    return this.#webs.at(-1).start(['--config', config, '--database', database], options);
  }

  open() {
    return Wire.open(this.port);
  }

  async loggedIn(user) {
    return (await this.open()).logIn(this.password, user);
  }

  /** The payloads of the actions with this subject. */
  async payloads(subject) {
    const all = `SELECT coalesce(jsonb_agg(payload), '[]') FROM outbox.actions`;
    return JSON.parse(await this.sql(`${all} WHERE payload ->> 'subject' = '${subject}'`));
  }

  /** The text of the one mail with this subject, whatever its line ends. */
  async text(subject) {
    const found = await this.payloads(subject);
    assert.equal(found.length, 1, subject);
    return found[0].text.replaceAll('\r\n', '\n').trimEnd();
  }
}

export const rig = new Rig();
