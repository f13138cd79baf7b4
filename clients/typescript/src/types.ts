// What the client takes and gives. Receipts keep the API's own names, which the manual's page on SQL explains.

import type { Json } from './json.js';

/** These names, or one that a later server adds. */
type Open<Known extends string> = Known | (string & Record<never, never>);

export type State = Open<
  | 'held'
  | 'needs_approval'
  | 'sending'
  | 'retrying'
  | 'in_doubt'
  | 'sent'
  | 'failed'
  | 'cancelled'
  | 'expired'
>;

export interface Receipt {
  key: string;
  destination: string;
  state: State;
  /** Null unless the call was an enqueue. */
  outcome: Open<'queued' | 'duplicate' | 'replaced'> | null;
  /** From `wait` and `status`: the action has ended, or was sent back. */
  news?: boolean;
  revision: number;
  etag: string;
  release_at: string | null;
  differs: boolean;
  edited: boolean;
  blocked_by: string[];
  flags: { code: string; message: string }[];
  warnings: string[];
  result: Json;
  error: string | null;
  settled_by: string | null;
  bounces: { address: string | null; status: string; permanent: boolean; diagnostic: string }[];
  review: { verb: string; by: string; at: string; note: string | null; payload?: Json } | null;
  message: string;
}

export interface ClientOptions {
  /** Default: OUTBOX_URL. With neither a URL nor a token, the `outbox dev` that runs in the current folder. */
  url?: string | undefined;
  /** Default: OUTBOX_TOKEN. */
  token?: string | undefined;
  /** Names this start of the job, for its actions and steps. Default: OUTBOX_RUN. */
  run?: string | undefined;
  /** The limit for one attempt. Default: 30 seconds. */
  timeoutMs?: number;
  /** No attempt starts later than this after the first. Default: 60 seconds. */
  retryForMs?: number;
}

export interface CallOptions {
  /** Rejects the call with the signal's reason, or with OutcomeUnknown if a change may have been made. */
  signal?: AbortSignal | undefined;
}

export interface EnqueueOptions extends CallOptions {
  /** As a string, it needs a zone. */
  notBefore?: Date | string;
  expiresAt?: Date | string;
  afterKeys?: readonly string[];
  bind?: Record<string, { key: string; pointer: string; equals?: Json }>;
  run?: string;
  reason?: string;
  ifDifferent?: 'ignore' | 'error' | 'replace';
}

export interface WaitOptions extends CallOptions {
  /** Default: none. */
  timeoutMs?: number;
}

export interface CancelOptions extends CallOptions {
  note?: string;
  etag?: string;
}

export interface RememberOptions extends CallOptions {
  /** Default: for good. */
  ttlMs?: number;
}

export interface StepOptions extends CallOptions {
  /** How long after a crash the step stays busy. Default: 60 seconds. */
  leaseMs?: number;
  /** Forget the step this long after it ends. Default: never. */
  ttlMs?: number;
  /** After a run that was cut off, reject with StepAbandoned instead of running the work again. */
  once?: boolean;
}

export interface Step {
  /** Rises with each attempt. */
  token: number;
  attempt: number;
  /** How the attempt before ended. If it was abandoned, its work may have happened. */
  previous: Open<'failed' | 'abandoned'> | null;
  /** Aborts with the caller's signal, or when the lease is lost. Then throw: to return says that it is done. */
  signal: AbortSignal;
}
