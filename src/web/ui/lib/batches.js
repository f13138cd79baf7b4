// Sends one verb for many actions, a batch at a time, so that it can be stopped and its progress shown. It keeps each
// action's outcome, and can resume after a stop or a failure.

import { ApiError, bus, errorMessage, get, refusalText, request } from './api.js';
import { hasApproved } from './approvals.js';
import { store } from './store.js';

/** @import {BulkVerb, Json, Outline} from './types.js' */
/**
 * @typedef {{key: string, revision: number, etag: string}} Target
 * @typedef {'done' | 'not released' | 'refused' | 'unknown' | 'not tried'} Outcome An approval that waits for someone
 *   else's is "not released".
 * @typedef {{target: Target, action: Outline, outcome: Outcome, detail: string}} Result `action` is as the verb left it,
 *   unless `detail` says what happened instead.
 */

const MOST_IN_A_CALL = 10_000;
/** The server postpones the chosen actions for two minutes, so the page renews that well before. */
const RENEW_MS = 45_000;

/**
 * A batch can't be recalled, so verbs that release actions use small ones. `event` is the verb's event type in the
 * log. `postpones` marks verbs that race with the dispatcher, for which the server first postpones the actions.
 * @type {Record<BulkVerb, {batch: number, event: string, postpones?: boolean}>}
 */
const VERBS = {
  approve: { batch: 20, event: 'approved' },
  requeue: { batch: 20, event: 'requeued' },
  resolve: { batch: 20, event: 'resolved' },
  cancel: { batch: 200, event: 'cancelled', postpones: true },
  hold: { batch: 200, event: 'held', postpones: true },
  send_back: { batch: 200, event: 'sent_back', postpones: true },
  replace: { batch: 200, event: 'edited', postpones: true },
};

/** @template T @param {T[]} items @param {number} size */
export const inChunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

/** @param {Target} action @returns {Target} */
export const targetOf = ({ key, revision, etag }) => ({ key, revision, etag });

/** Only a 4xx proves that a request did nothing. @param {unknown} error */
const didNothing = (error) => error instanceof ApiError && error.status >= 400 && error.status < 500;

/** Sends a bulk request that applies no verb, and so is safe to repeat if its answer is lost. @param {Json} body */
export const prepare = (body) =>
  request('POST', '/v1/bulk', body).catch((error) => {
    throw error instanceof ApiError && error.status === 0
      ? new Error('Outbox did not answer. Try again.')
      : error;
  });

export class Batches {
  /** Why the latest run ended early, unless it was stopped. */
  problem = '';
  /** On the database's clock, a moment before the first batch. @type {string | undefined} */
  since;

  /** @param {BulkVerb} verb @param {Json} args @param {Outline[]} actions As the reviewer saw them. */
  constructor(verb, args, actions) {
    this.verb = verb;
    this.args = args;
    this.postpones = VERBS[verb].postpones;
    /** Soonest to leave first. @type {Result[]} */
    this.results = [...actions]
      .sort((a, b) => Date.parse(a.release_at) - Date.parse(b.release_at))
      .map((action) => ({ target: targetOf(action), action, outcome: 'not tried', detail: '' }));
  }

  /** The actions that the next run would send. */
  get open() {
    return this.results.filter(({ outcome }) => outcome === 'unknown' || outcome === 'not tried');
  }

  get settled() {
    return this.results.length - this.open.length;
  }

  /**
   * Sends the verb for all open actions. It throws only if no action at all has been tried.
   * @param {AbortSignal} stop @param {() => void} onProgress
   */
  async run(stop, onProgress) {
    this.since ??= store.status?.now;
    this.problem = '';
    try {
      let left = this.open;
      for (let begunAt = -Infinity; left.length && !stop.aborted; ) {
        onProgress();
        if (begunAt === -Infinity || (this.postpones && Date.now() - begunAt > RENEW_MS)) {
          left = await this.begin(left);
          begunAt = Date.now();
        } else {
          await this.send(left.splice(0, VERBS[this.verb].batch));
        }
      }
      if (!stop.aborted && this.open.length) this.problem = 'Outbox could not tell what became of some.';
    } catch (error) {
      if (this.results.every(({ outcome }) => outcome === 'not tried')) throw error;
      this.problem = errorMessage(error);
    } finally {
      bus.dispatchEvent(new Event('changed'));
    }
  }

  /** @param {Result[]} results */
  bodyFor(results) {
    return { verb: this.verb, arguments: this.args, actions: results.map(({ target }) => target) };
  }

  /**
   * Asks the server to postpone these actions. Returns them in the server's order, with their new etags.
   * @param {Result[]} results
   */
  async begin(results) {
    const byKey = new Map(results.map((result) => [result.target.key, result]));
    /** @type {Result[]} */
    const ordered = [];
    for (const chunk of inChunks(results, MOST_IN_A_CALL)) {
      for (const target of (await prepare({ ...this.bodyFor(chunk), begin: true })).actions) {
        ordered.push(
          Object.assign(/** @type {Result} */ (byKey.get(target.key)), { target: targetOf(target) }),
        );
      }
    }
    return ordered;
  }

  /** @param {Result[]} batch */
  async send(batch) {
    const byKey = new Map(batch.map((result) => [result.target.key, result]));
    let answer;
    try {
      answer = await request('POST', '/v1/bulk', this.bodyFor(batch));
    } catch (error) {
      if (!didNothing(error)) for (const result of batch) result.outcome = 'unknown';
      throw error;
    }
    for (const { key, ok, code, detail, ...receipt } of answer.results) {
      const result = /** @type {Result} */ (byKey.get(key));
      if (ok === null) Object.assign(result, { outcome: 'unknown', detail: '' });
      else if (ok) {
        const action = { ...result.action, ...receipt };
        const outcome = this.verb === 'approve' && hasApproved(action) ? 'not released' : 'done';
        Object.assign(result, { action, outcome, detail: '' });
      } else if (result.outcome === 'unknown' && (await this.isInLog(key)))
        Object.assign(result, { outcome: 'done', detail: 'The first try had taken effect.' });
      else Object.assign(result, { outcome: 'refused', detail: refusalText(code, detail) });
    }
  }

  /** A retry may be refused because the first try took effect, so this looks for it in the log. @param {string} key */
  async isInLog(key) {
    const query = { key, type: VERBS[this.verb].event, actor: store.reviewer, since: this.since, limit: 1 };
    return (await get('/v1/events', query)).events.length > 0;
  }
}
