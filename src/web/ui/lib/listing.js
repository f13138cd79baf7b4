// The rows of a list or of the log, kept fresh. The server scans a bounded number of rows for each request, so a
// short or empty page doesn't mean the end. A listing follows the cursor until it has enough rows or none is left.

import { ApiError, bus, get } from './api.js';
import { fullTime } from './clock.js';
import { h } from './dom.js';

/** @import {Json} from './types.js' */
/**
 * One walk through the pages.
 * @template Row
 * @typedef {{rows: Row[], cursor: ?string, requests: number, beganAt: number, busy: boolean}} Pass
 */

export const LARGEST_PAGE = 1000;
/** A pass of several requests is followed by a pause, this many times as long as the pass took. */
const THROTTLE_FACTOR = 2;

/** How many verbs this page has sent. What was read before the latest is out of date. */
let verbCount = 0;
bus.addEventListener('changed', () => verbCount++);

/** @template {{id?: number, key: ?string}} Row */
export class Listing {
  /** @type {Row[]} */
  rows = [];
  /** Where the rows beyond the limit begin, if there may be any. @type {?string} */
  next = null;
  /** Whether it has enough rows, or has looked everywhere. Until then, having no rows means nothing. */
  complete = false;
  /** The time of the last row looked at, while it isn't complete. @type {?string} */
  searchedTo = null;
  /** Why the server refused the filter. */
  problem = '';
  /** @type {?Pass<Row>} */
  pass = null;
  throttledUntil = 0;
  verbCountAtStart = verbCount;

  /**
   * @param {'actions' | 'events'} name Of both the route and the member that holds the rows.
   * @param {Record<string, unknown>} query
   * @param {number} limit
   * @param {() => void} onProgress Called after each request that nobody awaits.
   */
  constructor(name, query, limit, onProgress) {
    this.name = name;
    this.query = query;
    this.limit = limit;
    this.onProgress = onProgress;
  }

  /** Starts a pass if one is due, or resumes one that failed. Only its next request is awaited. */
  async refresh() {
    if (this.verbCountAtStart !== verbCount) this.restart();
    if (!this.pass && performance.now() >= this.throttledUntil) this.begin([], null);
    await this.resume();
  }

  /** Resumes a pass that failed, if there is one. */
  async resume() {
    const { pass } = this;
    if (!pass || pass.busy) return;
    await this.readPage(pass);
    // A failure ends only this loop. The next refresh repeats the request, and reports it if it fails again.
    this.readRest(pass).catch(() => {});
  }

  /** Makes the next refresh read everything anew. The rows stay until then. */
  restart() {
    this.stop();
    this.verbCountAtStart = verbCount;
    this.throttledUntil = 0;
    this.complete = false;
  }

  /** Adds rows at the end. @param {number} more */
  extend(more) {
    this.limit += more;
    this.complete = false;
    this.begin(this.rows, this.next);
    return this.resume();
  }

  stop() {
    this.pass = null;
  }

  /** @param {Row[]} rows @param {?string} cursor */
  begin(rows, cursor) {
    this.pass = { rows, cursor, requests: 0, beganAt: performance.now(), busy: false };
  }

  /** @param {Pass<Row>} pass */
  async readRest(pass) {
    while (pass === this.pass) {
      await this.readPage(pass);
      this.onProgress();
    }
  }

  /** @param {Pass<Row>} pass */
  async readPage(pass) {
    pass.busy = true;
    try {
      const limit = Math.min(LARGEST_PAGE, this.limit - pass.rows.length);
      const page = await get(`/v1/${this.name}`, { ...this.query, limit, cursor: pass.cursor });
      if (pass === this.pass) this.take(pass, page);
    } catch (error) {
      if (pass !== this.pass) return;
      if (!(error instanceof ApiError) || error.status !== 400) throw error;
      Object.assign(this, { rows: [], next: null, searchedTo: null, complete: true, pass: null });
      this.problem = error.message;
    } finally {
      pass.busy = false;
    }
  }

  /** @param {Pass<Row>} pass @param {Json} page */
  take(pass, page) {
    pass.rows = distinct([...pass.rows, ...page[this.name]]);
    pass.cursor = page.next;
    pass.requests++;
    this.problem = '';
    if (page.next && pass.rows.length < this.limit) {
      this.rows = distinct([...pass.rows, ...this.rows]); // those that this pass hasn't reached yet stay
      this.searchedTo = this.complete ? null : page.searched_to;
      return;
    }
    Object.assign(this, { rows: pass.rows, next: page.next, searchedTo: null, complete: true, pass: null });
    const now = performance.now();
    this.throttledUntil = pass.requests > 1 ? now + THROTTLE_FACTOR * (now - pass.beganAt) : 0;
  }
}

/** Removes later duplicates. @template {{id?: number, key: ?string}} Row @param {Row[]} rows */
function distinct(rows) {
  const seen = new Set();
  return rows.filter(({ id, key }) => !seen.has(id ?? key) && seen.add(id ?? key));
}

/** @param {?string} searchedTo */
export const stillLooking = (searchedTo) =>
  h(
    'p',
    { class: 'looking' },
    'Still looking… ',
    searchedTo && h('span', { class: 'muted' }, `Searched as far as ${fullTime(searchedTo)}.`),
  );
