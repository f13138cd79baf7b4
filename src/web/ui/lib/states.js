// How each state is shown, and which verbs are offered in it. The database has the last word on what is
// allowed.

import { ago, countdown } from './clock.js';
import { h } from './dom.js';
import { destinationStatus } from './store.js';
import { label } from './text.js';

/** @import {Outline} from './types.js' */
/** @typedef {keyof typeof VERB_STATES} Verb */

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

export const VERB_STATES = {
  approve: ['held', 'needs_approval', 'retrying'],
  resolve: ['in_doubt', 'retrying'],
  requeue: ['failed', 'cancelled', 'expired'],
  edit: ['held', 'needs_approval', 'retrying', 'failed', 'cancelled', 'expired'],
  hold: ['held', 'retrying'],
  cancel: ['held', 'needs_approval', 'retrying', 'failed'],
  erase: ['sent', 'failed', 'cancelled', 'expired'],
};

/** Its call arrived, but the work isn't done, and a person has to see to that. @param {Outline} action */
export const isUnfinished = ({ state, flags }) =>
  state === 'sent' && flags.some(({ code }) => code === 'unfinished');

/** @param {Outline} action @param {Verb} verb */
export function allows(action, verb) {
  if (isUnfinished(action)) return verb === 'resolve';
  if (!VERB_STATES[verb].includes(action.state)) return false;
  if (action.doubt_since) return verb === 'approve' || verb === 'resolve';
  return verb !== 'resolve' && (verb === 'cancel' || action.summary !== '(erased)');
}

/** @param {Outline} action */
function shownState(action) {
  if (isUnfinished(action)) return 'unfinished';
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
