// Sends one verb for many actions, a batch at a time, so that it can be stopped and its progress shown. It keeps each
// action's fate, and can go on after a stop or a failure.

import { Refusal, explain, get, news, refusalText, request } from './api.js';
import { known } from './store.js';

/** @import {BulkVerb} from '../components/bulk.js' */
/** @import {Json, Outline} from './types.js' */
/**
 * @typedef {{key: string, revision: number, etag: string}} Target
 * @typedef {{target: Target, fate: 'done' | 'refused' | 'unknown' | 'not tried', detail: string}} Result
 */

const MOST_IN_A_CALL = 10_000;
/** The server postpones for two minutes. */
const RENEW_MS = 45_000;

/**
 * A batch that has left can't be called back, so those that let actions leave are small. `event` is what the verb
 * leaves in the log. `postpones` says that the verb races with the release.
 * @type {Record<BulkVerb, {batch: number, event: string, postpones?: boolean}>}
 */
const VERBS = {
  approve: { batch: 20, event: 'approved' },
  requeue: { batch: 20, event: 'requeued' },
  resolve: { batch: 20, event: 'resolved' },
  cancel: { batch: 200, event: 'cancelled', postpones: true },
  hold: { batch: 200, event: 'held', postpones: true },
  replace: { batch: 200, event: 'edited', postpones: true },
};

/** @template T @param {T[]} items @param {number} size */
export const inChunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

/** @param {Target} action @returns {Target} */
export const targetOf = ({ key, revision, etag }) => ({ key, revision, etag });

/** Only a 4xx proves that a request did nothing. @param {unknown} error */
const didNothing = (error) => error instanceof Refusal && error.status >= 400 && error.status < 500;

/** A bulk request that decides nothing, so that a lost answer leaves no doubt. @param {Json} body */
export const prepare = (body) =>
  request('POST', '/v1/bulk', body).catch((error) => {
    throw error instanceof Refusal && error.status === 0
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
      .map((action) => ({ target: targetOf(action), fate: 'not tried', detail: '' }));
  }

  /** Those that going on would deal with. */
  get open() {
    return this.results.filter(({ fate }) => fate === 'unknown' || fate === 'not tried');
  }

  get settled() {
    return this.results.length - this.open.length;
  }

  /**
   * Deals with all that are open. It throws only if no action at all has been tried.
   * @param {AbortSignal} stop @param {() => void} onProgress
   */
  async run(stop, onProgress) {
    this.since ??= known.status?.now;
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
      if (this.results.every(({ fate }) => fate === 'not tried')) throw error;
      this.problem = explain(error);
    } finally {
      news.dispatchEvent(new Event('changed'));
    }
  }

  /** @param {Result[]} results */
  bodyFor(results) {
    return { verb: this.verb, arguments: this.args, actions: results.map(({ target }) => target) };
  }

  /**
   * Has the server postpone what would leave meanwhile, and takes its order and etags.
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
      if (!didNothing(error)) for (const result of batch) result.fate = 'unknown';
      throw error;
    }
    for (const { key, ok, code, detail, warnings } of answer.results) {
      const result = /** @type {Result} */ (byKey.get(key));
      if (ok === null) Object.assign(result, { fate: 'unknown', detail: '' });
      else if (ok) Object.assign(result, { fate: 'done', detail: [detail, ...warnings].join(' ') });
      else if (result.fate === 'unknown' && (await this.isInLog(key)))
        Object.assign(result, { fate: 'done', detail: 'The first try had taken effect.' });
      else Object.assign(result, { fate: 'refused', detail: refusalText(code, detail) });
    }
  }

  /** A second try may be refused just because the first took effect. The log tells. @param {string} key */
  async isInLog(key) {
    const query = { key, type: VERBS[this.verb].event, actor: known.reviewer, since: this.since, limit: 1 };
    return (await get('/v1/events', query)).events.length > 0;
  }
}
