// How many actions match a filter. Counting may read far more than a page of rows does, so it goes on in the
// background, and rests for longer the longer it took.

import { bus, get } from './api.js';
import { number } from './text.js';

/** @typedef {{count: number, exact: boolean}} Total The server stops counting at some point. */

const REST_FACTOR = 20;

let verbCount = 0;
bus.addEventListener('changed', () => verbCount++);

/** "2,000", or "10,000+". @param {Total} total */
export const totalText = ({ count, exact }) => number(count) + (exact ? '' : '+');

export class Count {
  /** Null until it is known, and while it can't be read. @type {?Total} */
  total = null;
  isBusy = false;
  restsUntil = 0;
  verbCountAtStart = verbCount;

  /** @param {Record<string, unknown>} filter @param {() => void} onChange */
  constructor(filter, onChange) {
    this.filter = filter;
    this.onChange = onChange;
  }

  async refresh() {
    const began = performance.now();
    if (this.isBusy || (began < this.restsUntil && this.verbCountAtStart === verbCount)) return;
    this.isBusy = true;
    this.verbCountAtStart = verbCount;
    // The list's own request reports an outage.
    this.total = await get('/v1/count', this.filter).catch(() => null);
    this.restsUntil = began + REST_FACTOR * (performance.now() - began);
    this.isBusy = false;
    this.onChange();
  }
}
