// Outcomes over time, as stacked bars with their totals, and as a table.

import { fullTime } from '../lib/clock.js';
import { h, svg } from '../lib/dom.js';
import { number } from '../lib/text.js';

/** @typedef {{at: string, sent: number, skipped: number, cancelled: number, failed: number}} Bucket */

/** @type {['sent' | 'skipped' | 'cancelled' | 'failed', string][]} */
const SERIES = [
  ['sent', 'Sent'],
  ['skipped', 'Skipped as duplicate'],
  ['cancelled', 'Cancelled'],
  ['failed', 'Failed'],
];
/** A lone failure stays visible beside thousands that were sent. */
const LEAST_SHARE = 0.03;

/** @param {Bucket} bucket */
export const totalOf = (bucket) => SERIES.reduce((sum, [name]) => sum + bucket[name], 0);

/** @param {string} time */
const shortTime = (time) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

/** @param {Bucket} bucket @param {number} most */
function bar(bucket, most) {
  const total = totalOf(bucket);
  if (total === 0) return h('div');
  const parts = SERIES.filter(([name]) => bucket[name] > 0);
  const heights = parts.map(([name]) => Math.max(LEAST_SHARE, bucket[name] / most) * 100);
  const height = heights.reduce((sum, part) => sum + part);
  let top = height;
  return h(
    'div',
    {
      title: [fullTime(bucket.at), ...parts.map(([name, text]) => `${text}: ${number(bucket[name])}`)].join(
        '\n',
      ),
    },
    h('span', {}, total.toLocaleString('en', { notation: 'compact' })),
    svg(
      'svg',
      { height },
      parts.map(([name], index) =>
        svg('rect', { class: name, width: '100%', y: (top -= heights[index]), height: heights[index] }),
      ),
    ),
  );
}

/** @param {Bucket[]} buckets */
export function chart(buckets) {
  const most = Math.max(0, ...buckets.map(totalOf));
  return h(
    'figure',
    { class: 'chart' },
    h(
      'figcaption',
      {},
      SERIES.map(([name, text]) =>
        h(
          'div',
          { class: name },
          h('strong', {}, number(buckets.reduce((sum, bucket) => sum + bucket[name], 0))),
          h('span', {}, text),
        ),
      ),
    ),
    most > 0 && [
      h(
        'div',
        { class: 'bars', role: 'img', 'aria-label': 'Outcomes over time' },
        buckets.map((bucket) => bar(bucket, most)),
      ),
      h('div', { class: 'axis muted small' }, h('span', {}, shortTime(buckets[0].at)), h('span', {}, 'Now')),
    ],
  );
}

/** The chart's numbers, latest first, for the periods in which something happened. @param {Bucket[]} buckets */
export const chartTable = (buckets) =>
  h(
    'table',
    { class: 'numbers' },
    h(
      'tr',
      {},
      ['Starting', ...SERIES.map(([, text]) => text)].map((text) => h('th', { scope: 'col' }, text)),
    ),
    buckets
      .filter(totalOf)
      .reverse()
      .map((bucket) =>
        h(
          'tr',
          {},
          h('th', { scope: 'row' }, shortTime(bucket.at)),
          SERIES.map(([name]) => h('td', {}, number(bucket[name]))),
        ),
      ),
  );
