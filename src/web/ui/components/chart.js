// Outcomes over time, as stacked bars.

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

/** @param {Bucket} bucket @param {number} index @param {number} most */
function bar(bucket, index, most) {
  let top = most;
  return svg(
    'g',
    {},
    svg(
      'title',
      {},
      `${fullTime(bucket.at)}\n${SERIES.map(([name, text]) => `${text}: ${bucket[name]}`).join('\n')}`,
    ),
    svg('rect', { class: 'track', x: index + 0.1, width: 0.8, y: 0, height: most }),
    SERIES.map(([name]) =>
      svg('rect', {
        class: name,
        x: index + 0.1,
        width: 0.8,
        y: (top -= bucket[name]),
        height: bucket[name],
      }),
    ),
  );
}

/** @param {Bucket[]} buckets */
export function chart(buckets) {
  const most = Math.max(1, ...buckets.map((bucket) => SERIES.reduce((sum, [name]) => sum + bucket[name], 0)));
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
    svg(
      'svg',
      {
        viewBox: `0 0 ${buckets.length} ${most}`,
        preserveAspectRatio: 'none',
        role: 'img',
        'aria-label': 'Outcomes over time',
      },
      buckets.map((bucket, index) => bar(bucket, index, most)),
    ),
    h(
      'div',
      { class: 'axis muted small' },
      h('span', {}, buckets[0] && fullTime(buckets[0].at)),
      h('span', {}, `A full bar is ${number(most)}`),
      h('span', {}, 'Now'),
    ),
  );
}
