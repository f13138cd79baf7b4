// Merges two people's edits of one payload. A change that only one of them made holds. Where both changed the same
// thing in different ways, nothing is guessed: the caller chooses.

import { isObject, stringify } from './json.js';

/** @import {Json} from './types.js' */
/** @typedef {{path: string[], mine: Json, theirs: Json}} Conflict An absent member is undefined. */

/** Text that is equal for equal values, whatever the order of their members. @param {Json} value @returns {string} */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return value === undefined ? '' : stringify(value);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

/** @param {Json} one @param {Json} other */
export const isSame = (one, other) => one === other || canonical(one) === canonical(other);

/**
 * The items that an edit took out of a list, if that is all it did and no item could be mistaken for another.
 * @param {string[]} base @param {string[]} edited
 */
function removals(base, edited) {
  const kept = new Set(edited);
  const isPlain =
    new Set(base).size === base.length &&
    isSame(
      base.filter((item) => kept.has(item)),
      edited,
    );
  return isPlain ? new Set(base.filter((item) => !kept.has(item))) : null;
}

/**
 * Items are told apart by their content, never by their place. One edit's removals carry over to the other's list,
 * unless the other may have changed an item that was removed.
 * @param {Json[]} base @param {Json[]} remover @param {Json[]} other @returns {?Json[]}
 */
function withRemovals(base, remover, other) {
  const [before, left, items] = [base, remover, other].map((list) => list.map(canonical));
  const removed = removals(before, left);
  if (!removed) return null;
  const present = new Set(items);
  const isClear = removals(before, items) !== null || [...removed].every((item) => present.has(item));
  return isClear ? other.filter((_, index) => !removed.has(items[index])) : null;
}

/**
 * @param {Json} base What both started from. @param {Json} mine @param {Json} theirs
 * @param {(conflict: Conflict) => Json} choose Gives the value to use.
 * @param {string[]} [path]
 * @returns {Json}
 */
export function merge(base, mine, theirs, choose, path = []) {
  if (isSame(mine, base) || isSame(mine, theirs)) return theirs;
  if (isSame(theirs, base)) return mine;
  if (isObject(mine) && isObject(theirs) && (base === undefined || isObject(base))) {
    const merged = Object.create(null);
    for (const name of new Set([...Object.keys(theirs), ...Object.keys(mine)]))
      merged[name] = merge(base?.[name], mine[name], theirs[name], choose, [...path, name]);
    return merged;
  }
  const list =
    [base, mine, theirs].every(Array.isArray) &&
    (withRemovals(base, mine, theirs) ?? withRemovals(base, theirs, mine));
  return list || choose({ path, mine, theirs });
}
