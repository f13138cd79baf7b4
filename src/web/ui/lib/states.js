// How each state is shown, and which verbs are offered. The database says which verbs are allowed.

import { ago, countdown } from './clock.js';
import { h } from './dom.js';
import { destinationStatus, store } from './store.js';
import { label } from './text.js';

/** @import {Outline} from './types.js' */
/** @typedef {typeof VERBS[number]} Verb */

export const STATES = [
  'needs_approval',
  'in_doubt',
  'failed',
  'held',
  'retrying',
  'sending',
  'sent',
  'cancelled',
  'expired',
];

/** The verbs that have a button, in the toolbar's order. */
export const VERBS = /** @type {const} */ ([
  'approve',
  'resolve',
  'uncancel',
  'requeue',
  'edit',
  'hold',
  'send_back',
  'cancel',
  'erase',
]);

/** Its call arrived, but the work isn't done, and a person has to see to that. @param {Outline} action */
export const isUnfinished = ({ state, flags }) =>
  state === 'sent' && flags.some(({ code }) => code === 'unfinished');

/** It waits for its agent to replace it. @param {Outline} action */
export const isSentBack = ({ flags }) => flags.some(({ code }) => code === 'changes_requested');

/** It has not left, and may yet. @param {Outline} action */
export const isWaiting = ({ state, doubt_since: doubt }) =>
  ['held', 'needs_approval', 'retrying'].includes(state) && !doubt;

/**
 * A second cancel or erase is allowed, but does nothing.
 * @param {Verb} verb @param {string} state @param {string} [summary]
 */
const isRepeat = (verb, state, summary) =>
  (verb === 'cancel' && state === 'cancelled') || (verb === 'erase' && summary === '(erased)');

/** Whether the page offers the verb. @param {Outline} action @param {Verb} verb */
export const allows = ({ allowed_verbs: allowed, state, summary }, verb) =>
  allowed.includes(verb) && !isRepeat(verb, state, summary);

/** The states in which a verb is offered, for choosing among actions that aren't loaded yet. @param {Verb} verb */
export const statesAllowing = (verb) =>
  (store.verbStates[verb] ?? []).filter((state) => !isRepeat(verb, state));

/** @param {Outline} action */
function shownState(action) {
  if (isUnfinished(action)) return 'unfinished';
  if (isSentBack(action) && isWaiting(action)) return 'sent_back';
  return action.state === 'held' && action.blocked_by.length ? 'blocked' : action.state;
}

/** @param {Outline} action */
export const stateName = (action) => label(shownState(action));

/** @param {Outline} action */
export const stateBadge = (action) => h('span', { class: `badge ${shownState(action)}` }, stateName(action));

/** @param {Outline} action */
const isScheduled = ({ state }) => ['held', 'retrying'].includes(state);

/** @param {Outline} action */
export const expiresFirst = (action) =>
  isScheduled(action) &&
  !action.doubt_since &&
  action.expires_at !== null &&
  Date.parse(action.expires_at) <= Date.parse(action.release_at);

/** What keeps a waiting action from leaving at its release, in a word or two; empty if nothing. @param {Outline} action */
export function obstacle(action) {
  if (expiresFirst(action)) return 'expires first';
  if (action.stranded) return 'no destination';
  if (action.paused) return 'paused';
  if (isScheduled(action) && action.awaits_notice) return 'nobody told yet';
  return isScheduled(action) && destinationStatus(action.destination)?.down_since ? 'destination down' : '';
}

/** @param {Outline} action */
export const isCountingDown = (action) =>
  isScheduled(action) && !action.blocked_by.length && !obstacle(action);

/** When it leaves, or why it doesn't, or else how old it is. @param {Outline} action */
export function timing(action) {
  if (isCountingDown(action)) return countdown(action.release_at);
  return obstacle(action) ? h('span', {}, obstacle(action)) : ago(action.sent_at ?? action.created_at);
}
