// The client's calls, each with what a repeat of it does.

import { checkedMs, checkOptions, durationText, LONGEST_TIMER_MS, pathSegment } from './arguments.js';
import { NotFound } from './errors.js';
import type { Json, Stored } from './json.js';
import { findServer } from './settings.js';
import { runStep } from './steps.js';
import { type Call, rest, Transport } from './transport.js';
import type {
  CallOptions,
  CancelOptions,
  ClientOptions,
  EnqueueOptions,
  Receipt,
  RememberOptions,
  Step,
  StepOptions,
  WaitOptions,
} from './types.js';

// Well under the minute after which proxies commonly give up.
const LONGEST_POLL_MS = 25_000;
const PAUSE_BETWEEN_POLLS_MS = 100;

/** A client of `outbox web`. It holds no connection, so there is nothing to close. */
export class Outbox {
  readonly #transport: Transport;
  readonly #run: string | undefined;

  constructor(options: ClientOptions = {}) {
    checkOptions(options, 'url', 'token', 'run', 'timeoutMs', 'retryForMs');
    const { url, token, run = process.env.OUTBOX_RUN, timeoutMs = 30_000, retryForMs = 60_000 } = options;
    this.#run = run;
    this.#transport = new Transport(
      findServer(url, token),
      checkedMs('timeoutMs', timeoutMs, 1, LONGEST_TIMER_MS),
      checkedMs('retryForMs', retryForMs, 0, LONGEST_TIMER_MS),
    );
  }

  /**
   * Queues an action, unless its key is known. `key` may be null if the destination builds its keys.
   * After a lost reply the outcome may be "duplicate" though this very call queued the action.
   */
  async enqueue(
    key: string | null,
    destination: string,
    payload: unknown,
    options: EnqueueOptions = {},
  ): Promise<Receipt> {
    const known = ['notBefore', 'expiresAt', 'afterKeys', 'bind', 'run', 'reason', 'ifDifferent'] as const;
    checkOptions(options, ...known, 'signal');
    const body = {
      key,
      destination,
      payload,
      not_before: options.notBefore,
      expires_at: options.expiresAt,
      after_keys: options.afterKeys,
      bind: options.bind,
      run: options.run ?? this.#run,
      reason: options.reason,
      if_different: options.ifDifferent,
    };
    // A repeated replacement could put its text back over a later one.
    const effect = options.ifDifferent === 'replace' ? 'writeOnce' : 'write';
    return this.#send({ method: 'POST', path: '/v1/actions', body, effect, signal: options.signal });
  }

  /** The action's receipt as it is now. */
  async status(key: string, options: CallOptions = {}): Promise<Receipt> {
    checkOptions(options, 'signal');
    return this.#poll(key, 0, Infinity, options.signal);
  }

  /** Waits until the action has ended or was sent back. At the timeout, the receipt's `news` is false. */
  async wait(key: string, options: WaitOptions = {}): Promise<Receipt> {
    checkOptions(options, 'timeoutMs', 'signal');
    const deadline = performance.now() + checkedMs('timeoutMs', options.timeoutMs ?? Infinity);
    for (;;) {
      const leftMs = Math.max(0, deadline - performance.now());
      const receipt = await this.#poll(key, Math.min(leftMs, LONGEST_POLL_MS), leftMs, options.signal);
      if (receipt.news || performance.now() >= deadline) return receipt;
      await rest(PAUSE_BETWEEN_POLLS_MS, options.signal);
    }
  }

  /** Stops an action, or rejects with TooLate. Cancelling it again changes nothing. */
  async cancel(key: string, options: CancelOptions = {}): Promise<Receipt> {
    checkOptions(options, 'note', 'etag', 'signal');
    const { signal, ...body } = options;
    return this.#send({
      method: 'DELETE',
      path: `/v1/actions/${pathSegment(key)}`,
      body,
      effect: 'write',
      signal,
    });
  }

  /**
   * Calls `work` unless the step is done, and gives the stored result either way. It rejects with StepBusy
   * while another run has the step.
   */
  async step<Result>(
    key: string,
    work: (step: Step) => Result | PromiseLike<Result>,
    options: StepOptions = {},
  ): Promise<Stored<Result>> {
    checkOptions(options, 'leaseMs', 'ttlMs', 'once', 'signal');
    return (await runStep(this.#transport, key, work, { ...options, run: this.#run })) as Stored<Result>;
  }

  /** Stores a value in place of any earlier one. Of two calls that overlap, either may win. */
  async remember(key: string, value: unknown, options: RememberOptions = {}): Promise<void> {
    checkOptions(options, 'ttlMs', 'signal');
    const path = `/v1/values/${pathSegment(key)}`;
    const body = { value, ttl: durationText('ttlMs', options.ttlMs) };
    await this.#send({ method: 'PUT', path, body, effect: 'write', signal: options.signal });
  }

  /** The stored value, or undefined if there is none. */
  async recall(key: string, options: CallOptions = {}): Promise<Json | undefined> {
    checkOptions(options, 'signal');
    const call: Call = { method: 'GET', path: `/v1/values/${pathSegment(key)}`, effect: 'read', ...options };
    try {
      return (await this.#transport.send<Json>(call)).value;
    } catch (error) {
      if (error instanceof NotFound) return undefined;
      throw error;
    }
  }

  /** A key for a value or a step: `name`, and a hash of the request that ignores its members' order. */
  async requestKey(name: string, request: unknown, options: CallOptions = {}): Promise<string> {
    checkOptions(options, 'signal');
    const call: Call = { method: 'POST', path: '/v1/request-key', body: { name, request }, effect: 'read' };
    return (await this.#send<{ key: string }>({ ...call, ...options })).key;
  }

  #poll(key: string, waitsMs: number, retryForMs: number, signal: AbortSignal | undefined): Promise<Receipt> {
    const path = `/v1/actions/${pathSegment(key)}/wait?timeout=${durationText('timeoutMs', waitsMs)}`;
    return this.#send({ method: 'GET', path, effect: 'read', waitsMs, retryForMs, signal });
  }

  async #send<Value>(call: Call): Promise<Value> {
    return (await this.#transport.send<Value>({ ...call, expects: 'key' })).value;
  }
}
