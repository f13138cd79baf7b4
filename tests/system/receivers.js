// A mail server and an HTTP API on the machine's loopback. They count every arrival, and ignore no repeat.

import { once } from 'node:events';
import * as http from 'node:http';
import * as net from 'node:net';
import { createInterface } from 'node:readline';

const SMTP_PORT = 2526;
const HTTP_PORT = 8080;

/** The destinations that lead here. 0.1.0 accepts them too. */
export const DESTINATIONS = {
  email: `
[destinations.email]
kind = "smtp"
url = "smtp://127.0.0.1:${SMTP_PORT}"
tls = "none"
from = "hello@example.com"
username = "acme"
password = { credential = "smtp" }
hold = "0s"
`,
  plain: (name, more = 'hold = "0s"') => `
[destinations.${name}]
kind = "http"
url = "http://127.0.0.1:${HTTP_PORT}/"
${more}
`,
};

/** `posts` sends at once, and `slow` waits until a test approves. */
export const USUAL_DESTINATIONS = DESTINATIONS.plain('posts') + DESTINATIONS.plain('slow', 'hold = "1h"');

/** Leads the manual's mail destination here, with no review window. */
export const ON_LOOPBACK = { 'mail.example.com:587"': `127.0.0.1:${SMTP_PORT}"\ntls = "none"\nhold = "0s"` };

export class Receivers {
  /** @type {{key: string, secret?: string}[]} A mail's key is its subject. */
  arrivals = [];
  /** While it is set, the API turns every call away for now. */
  busy = false;
  #lost = new Set();
  #servers = [
    net.createServer((socket) => this.#takeMail(socket)),
    http.createServer((request, response) => this.#takeCall(request, response)),
  ];

  async start() {
    await once(this.#servers[0].listen(SMTP_PORT, '127.0.0.1'), 'listening');
    await once(this.#servers[1].listen(HTTP_PORT, '127.0.0.1'), 'listening');
  }

  stop() {
    for (const server of this.#servers) server.close();
  }

  of(key) {
    return this.arrivals.filter((arrival) => arrival.key === key);
  }

  /** The payload's `fate` can have the call take effect with no reply, or lose it on the way, once. */
  async #takeCall(request, response) {
    let body = '';
    for await (const part of request) body += part;
    const { key, fate, status = 'done' } = JSON.parse(body);
    if (this.busy) return response.writeHead(408).end();
    if (fate === 'lost' && !this.#lost.has(key)) {
      this.#lost.add(key);
      return request.socket.destroy();
    }
    this.arrivals.push({ key, secret: request.headers.authorization?.replace('Bearer ', '') });
    if (fate === 'unanswered') return request.socket.destroy();
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ status }));
  }

  #takeMail(socket) {
    const reply = (text) => socket.write(`${text}\r\n`);
    let secret, data;
    let wantsLogin = false;
    socket.on('error', () => {});
    reply('220 ready');
    const lines = createInterface({ input: socket, crlfDelay: Infinity }).on('error', () => {});
    lines.on('line', (line) => {
      if (data && line !== '.') return data.push(line);
      if (data) {
        this.arrivals.push({ key: data.join('\n').match(/^Subject: (.*)$/m)?.[1], secret });
        data = undefined;
        return reply('250 stored');
      }
      if (wantsLogin || line.startsWith('AUTH PLAIN ')) {
        secret = Buffer.from(line.split(' ').at(-1), 'base64').toString().split('\0')[2];
        wantsLogin = false;
        return reply('235 welcome');
      }
      wantsLogin = line === 'AUTH PLAIN';
      if (line === 'DATA') data = [];
      const replies = {
        EHLO: '250-machine\r\n250 AUTH PLAIN',
        AUTH: '334 ',
        DATA: '354 go on',
        QUIT: '221 bye',
      };
      reply(replies[line.slice(0, 4)] ?? '250 ok');
    });
  }
}
