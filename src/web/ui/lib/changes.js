// Describes what has changed between two versions of an action.

import { withLocalTimes } from './clock.js';
import { isObject } from './json.js';
import { isSame } from './merge.js';
import { stateName } from './states.js';
import { store } from './store.js';
import { counted, fieldName, listed, sentence } from './text.js';

/** @import {Action, Json} from './types.js' */

const MOST_NAMED = 8;
/** The events by which a person decides something, besides a hold. */
const DECISIONS = ['approved', 'cancelled', 'requeued', 'resolved', 'erased'];

/**
 * Names the members that changed, since a long diff may not be in view whole.
 * @param {Json} before An earlier payload, if it is known. @param {Action} after
 */
export function newRevision(before, { revision, revisions, payload }) {
  const names =
    isObject(before) && isObject(payload)
      ? Object.keys({ ...before, ...payload }).filter((name) => !isSame(before[name], payload[name]))
      : [];
  const what = listed(
    names.map((name) => fieldName([name])),
    MOST_NAMED,
  );
  const author = revisions.at(-1)?.actor;
  return `${author === store.reviewer ? 'You' : author} wrote revision ${revision}${what && `, with changes to ${what}`}.`;
}

/** @param {Action} before @param {Action} after */
function decisions(before, after) {
  const earlier = new Set(before.events.map(({ id }) => id));
  // A send-back and an indefinite hold are already reported by their flags, and the editor's automatic hold is not a decision.
  const made = after.events.filter(
    ({ id, type, detail }) =>
      !earlier.has(id) && (type === 'held' ? detail.until && !detail.editing : DECISIONS.includes(type)),
  );
  return [
    ...new Set(
      made.map(({ actor, type, detail }) => `${actor} ${detail.undo ? 'undid the cancel' : `${type} it`}.`),
    ),
  ];
}

/** @param {Action} before @param {Action} after */
function attempts(before, after) {
  const [old, latest] = [before, after].map((action) => action.attempts.at(-1));
  if (!latest || (latest.number === old?.number && latest.outcome === old.outcome)) return [];
  const more = latest.number - (old?.number ?? 0);
  return [
    more ? `Outbox made ${counted(more, 'more attempt')}.` : 'Its attempt has ended.',
    latest.error && withLocalTimes(sentence(latest.error)),
  ];
}

/** @param {Action} before @param {Action} after */
function twin({ twin: old }, { twin: now }) {
  if (!old || !now) return [];
  if (old.key !== now.key) return [`Another copy of it, ${now.key}, has the state “${stateName(now)}”.`];
  return [
    old.state !== now.state && `Its twin’s state is now “${stateName(now)}”.`,
    old.revision !== now.revision && 'Its twin was edited.',
  ];
}

/** @param {Action} before @param {Action} after @returns {string[]} Empty if nothing that matters has changed. */
export function changesBetween(before, after) {
  const flagged = new Set(before.flags.map(({ message }) => message));
  const changes = [
    after.revision !== before.revision && newRevision(before.payload, after),
    ...decisions(before, after),
    ...attempts(before, after),
    stateName(after) !== stateName(before) && `Its state is now “${stateName(after)}”.`,
    ...after.flags.map(({ message }) => !flagged.has(message) && withLocalTimes(message)),
    ...twin(before, after),
    after.correction?.at !== before.correction?.at &&
      after.correction &&
      `${after.correction.by} tried to correct it, and was refused.`,
  ].filter((text) => typeof text === 'string');
  return changes.length || after.etag === before.etag ? changes : ['Its flags or its history have changed.'];
}
