// Makes a call over HTTP, repeats it where that is safe, and keeps track of whether it may have arrived.
//
// Each attempt has a connection of its own, straight to the server: no proxy, no redirect. So a failure to
// connect proves that nothing arrived, and the token goes to one address only. fetch promises neither.

import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';

import { BadInput, errorClass, OutboxError, OutcomeUnknown, Unavailable } from './errors.js';
import { parse, stringify } from './json.js';
import type { Server } from './settings.js';

const MOST_REPLY_BYTES = 128 << 20;
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 5000;

export interface Call {
  method: string;
  path: string;
  body?: object;
  /** A write may be repeated after a lost reply. A writeOnce may not. */
  effect: 'read' | 'write' | 'writeOnce';
  /** A member that the reply must have, to count as Outbox's. */
  expects?: string;
  /** For how long the server may keep the reply back on purpose. */
  waitsMs?: number;
  /** These two can only shorten the client's own. */
  timeoutMs?: number;
  retryForMs?: number;
  signal?: AbortSignal;
}

export interface Reply<Value> {
  value: Value;
  /** When the attempt that got this reply began, by performance.now(). */
  askedAt: number;
  /** An earlier attempt may have taken effect. */
  repeated: boolean;
}

interface Response {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

/** An attempt that brought neither an answer nor Outbox's own verdict on the call. */
class Failure {
  constructor(
    readonly error: OutboxError,
    readonly facts: { mayHaveArrived?: boolean; transient?: boolean; retryAfterMs?: number } = {},
  ) {}
}

export class Transport {
  readonly #server: Server;
  readonly #timeoutMs: number;
  readonly #retryForMs: number;

  constructor(server: Server, timeoutMs: number, retryForMs: number) {
    this.#server = server;
    this.#timeoutMs = timeoutMs;
    this.#retryForMs = retryForMs;
  }

  async send<Value>(call: Call): Promise<Reply<Value>> {
    const { signal, waitsMs = 0, retryForMs = Infinity } = call;
    const body = Buffer.from(call.body ? stringify(call.body) : '');
    const deadline = performance.now() + Math.min(this.#retryForMs + waitsMs, retryForMs);
    let inDoubt = false;
    for (
      let backoff = FIRST_BACKOFF_MS;
      !signal?.aborted;
      backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MS)
    ) {
      const askedAt = performance.now();
      try {
        return {
          value: this.#read(call, await this.#exchange(call, body)) as Value,
          askedAt,
          repeated: inDoubt,
        };
      } catch (failure) {
        if (!(failure instanceof Failure)) throw failure;
        const { mayHaveArrived = false, transient, retryAfterMs = 0 } = failure.facts;
        inDoubt ||= mayHaveArrived && call.effect !== 'read';
        if (signal?.aborted) break;
        const pause = retryAfterMs + (backoff * (1 + Math.random())) / 2;
        if (!transient || (inDoubt && call.effect === 'writeOnce') || performance.now() + pause > deadline) {
          throw inDoubt ? unknownOutcome(failure.error.message, failure.error) : failure.error;
        }
        await rest(pause, signal);
      }
    }
    throw inDoubt ? unknownOutcome('it was aborted', { cause: signal?.reason }) : signal?.reason;
  }

  #exchange(call: Call, body: Buffer): Promise<Response> {
    const { url, token } = this.#server;
    const secure = url.protocol === 'https:';
    const timeoutMs = Math.min(this.#timeoutMs, call.timeoutMs ?? Infinity) + (call.waitsMs ?? 0);
    const request = (secure ? https : http).request(url, {
      method: call.method,
      path: url.pathname.replace(/\/+$/, '') + call.path,
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        'content-length': body.length,
      },
      agent: false,
      signal: call.signal,
    });
    let timer: NodeJS.Timeout;
    return new Promise<Response>((resolve, reject) => {
      let connected = false;
      // Node's error isn't kept as the cause, since it may hold what the other end sent.
      const fail = (reason: string) => {
        const untrusted = (request.socket as TLSSocket | null)?.authorizationError;
        const error = new Unavailable(`no answer from ${url.host}: ${reason}`);
        reject(new Failure(error, { mayHaveArrived: connected, transient: connected || !untrusted }));
      };
      timer = setTimeout(fail, timeoutMs, 'timed out');
      request.on('socket', (socket) =>
        socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true)),
      );
      request.on('error', (error: NodeJS.ErrnoException) => fail(error.message || String(error.code)));
      request.on('response', (response) => {
        readText(response).then(
          (text) => resolve({ status: response.statusCode ?? 0, headers: response.headers, text }),
          () => fail('the reply is cut short or too long'),
        );
      });
      request.end(body);
    }).finally(() => {
      clearTimeout(timer);
      request.destroy();
    });
  }

  #read(call: Call, response: Response): unknown {
    const { url, token } = this.#server;
    const { status } = response;
    const value = jsonOf(response);
    const members = Object(value) as Record<string, unknown>;
    const isExpected = call.expects === undefined ? value !== undefined : call.expects in members;
    if ((status === 200 || status === 201) && isExpected) return value;

    const retryAfterMs = retryAfter(response.headers['retry-after']);
    const { code, detail } = members;
    if (typeof code !== 'string' || typeof detail !== 'string') {
      throw judge(status, undefined, `${url.host} answered ${status}, and not as Outbox does`, retryAfterMs);
    }
    throw judge(status, code.replaceAll(token, '[token]'), detail.replaceAll(token, '[token]'), retryAfterMs);
  }
}

/** Ends early, and without an error, if the signal aborts. */
export async function rest(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

function unknownOutcome(
  reason: string,
  details: ConstructorParameters<typeof OutboxError>[1],
): OutcomeUnknown {
  return new OutcomeUnknown(`the call may or may not have taken effect: ${reason}`, details);
}

async function readText(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > MOST_REPLY_BYTES) throw new RangeError('the reply is too long');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function jsonOf({ headers, text }: Response): unknown {
  try {
    return /^application\/(problem\+)?json\b/i.test(headers['content-type'] ?? '') ? parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function judge(status: number, code: string | undefined, detail: string, retryAfterMs: number) {
  const details = { code, status };
  if (status < 300 || status >= 500) {
    // Even Outbox's own 503 can follow a commit whose confirmation was lost.
    const facts = { mayHaveArrived: true, transient: status > 501, retryAfterMs };
    return new Failure(new Unavailable(detail, details), facts);
  }
  if (status < 400) {
    return new Failure(new OutboxError(`${detail}; redirects aren't followed, so correct the URL`, details));
  }
  // Too slow, too many, a lock that wasn't had, or a transaction that was rolled back.
  if (status === 408 || status === 429 || code === '55P03' || code?.startsWith('40')) {
    return new Failure(new Unavailable(detail, details), { transient: true, retryAfterMs });
  }
  // A wrong URL has the code of an unknown key, and must not pass for a value that isn't stored.
  const kind = detail.startsWith('no such path') ? undefined : status === 413 ? BadInput : errorClass(code);
  const error = new (kind ?? OutboxError)(detail, details);
  return kind === undefined || status === 401 || status === 403 ? new Failure(error) : error;
}

function retryAfter(header = ''): number {
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : 0;
}
