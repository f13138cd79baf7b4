// A step: work that is done once. One run holds its lease, renews it, and records how the work ended.

import { checkedMs, durationText, LONGEST_TIMER_MS, pathSegment } from './arguments.js';
import {
  BadInput,
  LeaseLost,
  NotFound,
  OutboxError,
  OutcomeUnknown,
  Stale,
  StepAbandoned,
  StepBusy,
  TooLate,
} from './errors.js';
import { type Json, parse, stringify } from './json.js';
import { type Call, type Reply, rest, type Transport } from './transport.js';
import type { Step, StepOptions } from './types.js';

// The only member of the result that is stored in place of one that can't be.
const REFUSED = 'result_refused';

type Claim = Reply<Omit<Step, 'signal'> & { outcome: string; result: Json }>;

class Lease {
  readonly #stop = new AbortController();
  #expiry: NodeJS.Timeout | undefined;
  #started = false;

  constructor(
    private readonly transport: Transport,
    private readonly key: string,
    private readonly lengthMs: number,
    private readonly claim: Claim,
  ) {}

  /** Runs the work, and meanwhile renews the lease six times in its length. */
  async hold(work: (step: Step) => unknown, callers: AbortSignal | undefined): Promise<unknown> {
    const { token, attempt, previous } = this.claim.value;
    const released = new AbortController();
    const passOn = () => this.#stop.abort(callers?.reason);
    callers?.addEventListener('abort', passOn);
    const renewing = this.#renew(released.signal);
    try {
      if (callers?.aborted) passOn();
      this.#stop.signal.throwIfAborted();
      this.#started = true;
      return await work({ token, attempt, previous, signal: this.#stop.signal });
    } finally {
      callers?.removeEventListener('abort', passOn);
      released.abort();
      await renewing;
      clearTimeout(this.#expiry);
    }
  }

  async finish(result: Json): Promise<void> {
    try {
      await this.transport.send(this.#call('finish', { result }));
    } catch (error) {
      throw error instanceof Stale || error instanceof NotFound ? new LeaseLost(error.message, error) : error;
    }
  }

  /** Work that was cut off may have happened, so it counts as abandoned, not as failed. */
  async giveUp(cause: unknown): Promise<void> {
    // Only the name is recorded: every agent can read it, and a message may hold a secret.
    const error = cause instanceof Error ? cause.name : typeof cause;
    const cutOff = this.#started && (this.#stop.signal.aborted || cause instanceof LeaseLost);
    const call = cutOff ? this.#extension('0s') : this.#call('fail', { error });
    // The caller gets the work's own error. If this is lost, the step is abandoned when its lease ends.
    await this.transport.send(call).catch(() => undefined);
  }

  #call(verb: string, members: object): Call {
    const path = `/v1/steps/${pathSegment(this.key)}/${verb}`;
    const body = { token: this.claim.value.token, ...members };
    return { method: 'POST', path, body, effect: 'write', expects: 'key' };
  }

  #extension(lease?: string): Call {
    return { ...this.#call('extend', { lease }), timeoutMs: this.lengthMs / 3, retryForMs: 0 };
  }

  async #renew(released: AbortSignal): Promise<void> {
    this.#countFrom(this.claim.askedAt);
    for (;;) {
      await rest(this.lengthMs / 6, released);
      if (released.aborted) return;
      try {
        this.#countFrom((await this.transport.send(this.#extension())).askedAt);
      } catch (error) {
        if ([Stale, TooLate, NotFound].some((kind) => error instanceof kind)) return this.#lose();
      }
    }
  }

  // The lease is counted from before the call, so that it ends here no later than in the database. Its last
  // tenth is the work's time to clean up.
  #countFrom(askedAt: number): void {
    clearTimeout(this.#expiry);
    const leftMs = askedAt + 0.9 * this.lengthMs - performance.now();
    if (leftMs > 0) this.#expiry = setTimeout(() => this.#lose(), leftMs);
    else this.#lose();
  }

  #lose(): void {
    this.#stop.abort(new LeaseLost(`the lease on the step ${JSON.stringify(this.key)} was lost`));
  }
}

export async function runStep(
  transport: Transport,
  key: string,
  work: (step: Step) => unknown,
  { run, leaseMs = 60_000, ttlMs, once, signal }: StepOptions & { run: string | undefined },
): Promise<Json> {
  if (typeof work !== 'function') throw new BadInput("a step's work must be a function");
  checkedMs('leaseMs', leaseMs, 1000, LONGEST_TIMER_MS);
  const claim: Claim = await transport.send({
    method: 'POST',
    path: `/v1/steps/${pathSegment(key)}/begin`,
    body: { run, lease: durationText('leaseMs', leaseMs), ttl: durationText('ttlMs', ttlMs), once },
    effect: 'write',
    expects: 'outcome',
    signal,
  });
  if (claim.value.outcome === 'done') return storedResult(key, claim.value.result);
  if (claim.value.outcome !== 'go') throw obstacle(key, claim);

  const lease = new Lease(transport, key, leaseMs, claim);
  const returned = await lease.hold(work, signal).catch(async (cause: unknown) => {
    await lease.giveUp(cause);
    throw cause;
  });
  // The work has happened, so it is recorded whatever the signal says. Even past the lease, the token is good
  // until another run takes over.
  let result: Json;
  try {
    ({ result } = parse(stringify({ result: returned ?? null })) as { result: Json });
    await lease.finish(result);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    result = { [REFUSED]: error.message.replace(/[^ -~]/g, '?').slice(0, 1000) };
    await lease.finish(result);
  }
  return storedResult(key, result);
}

function obstacle(key: string, { value: { outcome }, repeated }: Claim): OutboxError {
  const step = `the step ${JSON.stringify(key)}`;
  if (repeated) {
    return new OutcomeUnknown(
      `${step} is ${outcome}, perhaps through this call's own claim, whose reply was lost; ` +
        'this call has not run the work',
    );
  }
  if (outcome === 'busy') return new StepBusy(`another run is doing ${step}`);
  if (outcome === 'abandoned') {
    return new StepAbandoned(
      `${step} was cut off and may have done its work; \`outbox reset-step\` lets it run again`,
    );
  }
  return new OutboxError(`${step} can't begin: it is ${outcome}`);
}

function storedResult(key: string, result: Json): Json {
  if (typeof result !== 'object' || result === null || Object.keys(result).join() !== REFUSED) return result;
  throw new BadInput(
    `the step ${JSON.stringify(key)} is done and won't run again before \`outbox reset-step\`, ` +
      `but its result could not be stored: ${Object.values(result).join()}`,
  );
}
