// How each state is shown, and which verbs are offered in it. The database has the last word on what is
// allowed.

import { ago, countdown } from './clock.js';
import { h } from './dom.js';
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

/** @param {Outline} action @param {Verb} verb */
export function allows(action, verb) {
  if (!VERB_STATES[verb].includes(action.state)) return false;
  if (action.doubt_since) return verb === 'approve' || verb === 'resolve';
  return verb !== 'resolve' && (verb === 'cancel' || action.summary !== '(erased)');
}

/** @param {Outline} action */
export function stateBadge(action) {
  const state = action.state === 'held' && action.blocked_by.length ? 'blocked' : action.state;
  return h('span', { class: `badge ${state}` }, label(state));
}

/** @param {Outline} action */
export const isCountingDown = (action) =>
  ['held', 'retrying'].includes(action.state) &&
  !action.blocked_by.length &&
  !action.paused &&
  !action.stranded;

/** When it leaves, or else how old it is. @param {Outline} action */
export function timing(action) {
  if (isCountingDown(action)) return countdown(action.release_at);
  if (action.stranded) return h('span', {}, 'no destination');
  return action.paused ? h('span', {}, 'paused') : ago(action.sent_at ?? action.created_at);
}
