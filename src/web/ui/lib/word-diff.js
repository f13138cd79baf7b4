// Compares two texts word by word, and groups the result as a person would read it.

/** @typedef {{kept: string, removed: string, added: string}} Stretch Text that both have, then a change. */

const MOST_CELLS = 1_000_000;
/** If less than this share of the changed part survives, it counts as rewritten. */
const LEAST_KEPT = 0.4;

/**
 * The longest common subsequence, or a plain replacement if finding it would take long.
 * @param {string[]} a @param {string[]} b @returns {Stretch[]}
 */
function align(a, b) {
  if (a.length * b.length > MOST_CELLS || !a.length || !b.length)
    return [{ kept: '', removed: a.join(''), added: b.join('') }];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  let last = { kept: '', removed: '', added: '' };
  const stretches = [last];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      if (last.removed || last.added) stretches.push((last = { kept: '', removed: '', added: '' }));
      last.kept += a[i++];
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1]))
      last.removed += a[i++];
    else last.added += b[j++];
  }
  return stretches;
}

/** @param {Stretch} stretch */
const changeLength = ({ removed, added }) => Math.max(removed.length, added.length);

/** Joins two changes wherever less lies between them than either changes, such as " the ". @param {Stretch[]} stretches */
function joined(stretches) {
  /** @type {Stretch[]} */
  const result = [];
  for (let next of stretches) {
    for (let last; (last = result.at(-1)); result.pop()) {
      if (next.kept.trim().length >= Math.min(changeLength(last), changeLength(next))) break;
      const [removed, added] = [last.removed + next.kept + next.removed, last.added + next.kept + next.added];
      next = { kept: last.kept, removed, added };
    }
    result.push(next);
  }
  return result;
}

/** @param {string} before @param {string} after @returns {Stretch[]} */
export function compareWords(before, after) {
  const [a, b] = [before, after].map((text) => text.match(/\s+|\S+/g) ?? /** @type {string[]} */ ([]));
  let head = 0;
  let tail = 0;
  while (head < a.length && a[head] === b[head]) head++;
  while (head + tail < Math.min(a.length, b.length) && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [old, now] = [a, b].map((words) => words.slice(head, words.length - tail));
  const whole = { kept: '', removed: old.join(''), added: now.join('') };
  const middle = joined(align(old, now));
  const kept = middle.reduce((sum, stretch) => sum + stretch.kept.length, 0);
  const isRewritten = kept < LEAST_KEPT * Math.min(whole.removed.length, whole.added.length);
  const [first, ...rest] = isRewritten ? [whole] : middle;
  return [
    { ...first, kept: a.slice(0, head).join('') + first.kept },
    ...rest,
    { kept: a.slice(a.length - tail).join(''), removed: '', added: '' },
  ];
}
