// Repeats the page's refresh, and knows whether the page is up to date. A server that hangs is reported after a few
// seconds, long before its request times out.

import { errorMessage } from './api.js';
import { databaseNow } from './clock.js';

export const POLL_MS = 2000;
export const OVERDUE_MS = 6000;
export const OVERDUE_TEXT = 'Outbox is slow to answer.';
const HIDDEN_POLL_MS = 20_000;

export class Poller {
  /** Why the page is out of date; empty if it isn't. */
  problem = '';
  /** When a refresh last succeeded. @type {?string} */
  succeededAt = null;
  isRunning = false;
  timer = 0;
  watchdog = 0;
  /** Refreshes may overlap. They are numbered, so that an old one that fails late doesn't outweigh a newer one. */
  begun = 0;
  ended = 0;

  /** @param {() => Promise<void>} refresh @param {() => void} onChange */
  constructor(refresh, onChange) {
    this.refresh = refresh;
    this.onChange = onChange;
  }

  /** Refreshes now, and from then on. */
  async start() {
    const number = ++this.begun;
    this.isRunning = true;
    clearTimeout(this.timer);
    this.watchdog ||= setTimeout(() => {
      this.problem ||= OVERDUE_TEXT;
      this.onChange();
    }, OVERDUE_MS);
    const problem = await this.refresh().then(() => '', errorMessage);
    if (!this.isRunning || number <= this.ended) return;
    this.clearTimers();
    this.ended = number;
    this.problem = problem;
    if (!problem) this.succeededAt = databaseNow();
    this.timer = setTimeout(() => this.start(), document.hidden ? HIDDEN_POLL_MS : POLL_MS);
    this.onChange();
  }

  stop() {
    this.clearTimers();
    this.isRunning = false;
    this.ended = this.begun;
    this.problem = '';
  }

  clearTimers() {
    clearTimeout(this.timer);
    clearTimeout(this.watchdog);
    this.watchdog = 0;
  }
}
