// What changed between two payloads: field by field, and within a field word by word.

import { facts, h } from '../lib/dom.js';
import { leaves, plain, stringify } from '../lib/json.js';
import { counted } from '../lib/text.js';

/** @import {Json} from '../lib/types.js' */
/** @typedef {{tag: 'span' | 'del' | 'ins', text: string}} Run */

const MOST_CELLS = 1_000_000;
const MOST_FIELDS = 200;
const CONTEXT = 60;
const MOST_CHANGED = 5000;

/**
 * The longest common subsequence, or a plain replacement if finding it would take long.
 * @param {string[]} a
 * @param {string[]} b
 * @returns {Run[]}
 */
function align(a, b) {
  if (a.length * b.length > MOST_CELLS || !a.length || !b.length)
    return [
      { tag: 'del', text: a.join('') },
      { tag: 'ins', text: b.join('') },
    ];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Run[]} */
  const runs = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const tag =
      a[i] === b[j]
        ? 'span'
        : j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])
          ? 'del'
          : 'ins';
    if (runs.at(-1)?.tag !== tag) runs.push({ tag, text: '' });
    runs[runs.length - 1].text += tag === 'ins' ? b[j] : a[i];
    if (tag !== 'ins') i++;
    if (tag !== 'del') j++;
  }
  return runs;
}

/** @param {string} before @param {string} after */
export function wordDiff(before, after) {
  const [a, b] = [before, after].map((text) => text.match(/\s+|\S+/g) ?? /** @type {string[]} */ ([]));
  let head = 0;
  let tail = 0;
  while (head < a.length && a[head] === b[head]) head++;
  while (head + tail < Math.min(a.length, b.length) && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  /** @type {Run[]} */
  const runs = [
    { tag: 'span', text: a.slice(0, head).join('') },
    ...align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    { tag: 'span', text: a.slice(a.length - tail).join('') },
  ];
  return runs
    .filter(({ text }) => text)
    .map(({ tag, text }) => {
      const keep = tag === 'span' ? CONTEXT : MOST_CHANGED;
      return h(tag, {}, text.length > 3 * keep ? `${text.slice(0, keep)} […] ${text.slice(-keep)}` : text);
    });
}

/** @param {Json} before @param {Json} after */
export function diff(before, after) {
  if (before === null || after === null)
    return h('p', { class: 'muted' }, 'The content is no longer available.');
  const [old, now] = [before, after].map(
    (payload) => new Map(leaves(payload).map(({ path, value }) => [JSON.stringify(path), value])),
  );
  const written = (/** @type {Json} */ value) => (value === undefined ? '' : stringify(value));
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter(
    (id) => written(old.get(id)) !== written(now.get(id)),
  );
  if (!changed.length) return h('p', { class: 'muted' }, 'No difference.');
  return h(
    'div',
    {},
    facts(
      changed.slice(0, MOST_FIELDS).map((id) => {
        const values = [old.get(id), now.get(id)];
        const [a, b] = values.map((value) => (value === undefined ? '' : plain(value)));
        return [
          JSON.parse(id).join(' › '),
          a === b ? wordDiff(written(values[0]), written(values[1])) : wordDiff(a, b),
        ];
      }),
      'diff',
    ),
    changed.length > MOST_FIELDS &&
      h('p', { class: 'muted' }, `and ${counted(changed.length - MOST_FIELDS, 'more field')}`),
  );
}
