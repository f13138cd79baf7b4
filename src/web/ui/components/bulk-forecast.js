// Predicts what a bulk verb will do, in a sentence for each kind of outcome.

import { approvalsLeft, needsMore } from '../lib/approvals.js';
import { secondsUntil } from '../lib/clock.js';
import { h } from '../lib/dom.js';
import { draftKeys } from '../lib/drafts.js';
import { destinationOf, destinationStatus, isPaused, store } from '../lib/store.js';
import { number } from '../lib/text.js';
import { HOLD_LENGTHS } from './verb-fields.js';

/** @import {BulkVerb, Json, Outline} from '../lib/types.js' */

/** @type {Record<string, number>} */
const UNIT_SECONDS = { m: 60, h: 3600 };

/** @param {?string} time */
const wait = (time) => (time ? Math.max(0, secondsUntil(time)) : 0);

/** @param {Outline} action @param {number} seconds */
const expiresWithin = ({ expires_at: end, doubt_since: doubt }, seconds) =>
  end !== null && !doubt && secondsUntil(end) <= seconds;

/** What keeps it from leaving once its time has come, if anything does. @param {Outline} action */
function obstacle(action) {
  const destination = destinationStatus(action.destination);
  if (action.blocked_by.length) return 'will wait for another action to be sent first.';
  if (isPaused(action)) return 'will wait while sending is paused, and leave when it is resumed.';
  if (!destination || destination.removed) return 'will wait for a destination that is no longer configured.';
  if (destination.down_since) return 'will wait for a destination that is down.';
  return store.status?.dispatcher.alive ? null : 'will wait until a dispatcher runs.';
}

/** @param {Outline} action */
function afterApproval(action) {
  const others = approvalsLeft(action) - 1;
  if (others > 0) return `will not be released by your approval alone: each then ${needsMore(others)}.`;
  if (expiresWithin(action, wait(action.not_before))) return 'will expire first, and not be sent.';
  if (wait(action.not_before) > 0) return 'will wait for the earliest time that the agent set.';
  if (action.doubt_since) return 'may have arrived already, and will be looked into now.';
  return obstacle(action) ?? 'will leave now, as fast as the destination allows. That can’t be undone.';
}

/** Each returns the words that follow "3 of them". @type {Record<BulkVerb, (action: Outline, args: Json) => string>} */
const OUTCOMES = {
  // The list doesn't show whether a placeholder is left. Without one, an approval overrides the failed condition.
  approve: (action) =>
    action.flags.some(({ code }) => code === 'bind_failed')
      ? `will be refused if a placeholder is still unfilled, and otherwise ${afterApproval(action)}`
      : afterApproval(action),
  hold(action, { for: length }) {
    if (!length)
      return action.expires_at
        ? 'will expire unsent, unless someone approves in time.'
        : 'will wait until someone approves.';
    const seconds = parseInt(length) * UNIT_SECONDS[length.at(-1)];
    if (expiresWithin(action, Math.max(seconds, wait(action.release_at))))
      return 'will expire during the hold, and not be sent.';
    return wait(action.release_at) >= seconds
      ? 'will not be delayed, being due later than that already.'
      : `will wait ${HOLD_LENGTHS[length]}, and can then leave without approval.`;
  },
  send_back: () => 'will wait for a replacement from the agent, or for a person’s approval.',
  cancel: () => 'will not be sent, unless someone requeues.',
  requeue(action) {
    const destination = destinationOf(action.destination);
    if (destination?.approval_required) return 'will wait for approval.';
    if (wait(action.not_before) > 0) return 'will wait for the earliest time that the agent set.';
    return (
      obstacle(action) ??
      (destination?.hold_seconds
        ? 'will get a fresh review window, and can then leave without approval.'
        : 'may leave at once, as the destination has no review window.')
    );
  },
  replace({ state, approvals, review }) {
    if (approvals.needed > 1 && (approvals.by.length || (state === 'held' && review?.verb === 'approve')))
      return 'will get a new revision, which the approvals given so far don’t cover.';
    if (state === 'needs_approval') return 'will get a new revision, and go on waiting for approval.';
    return state === 'held' || state === 'retrying'
      ? 'will get a new revision, and stay on the way out.'
      : `will get a new revision, and stay ${state}.`;
  },
  resolve: (_, { verdict }) =>
    verdict === 'sent'
      ? 'will be marked as sent. No call is repeated, but any action that waits for one of these can then leave.'
      : 'will be marked as failed. Nothing is sent.',
};

/** @param {BulkVerb} verb @param {Json} args @param {Outline[]} actions */
export function forecast(verb, args, actions) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const action of actions) {
    const outcome = OUTCOMES[verb](action, args);
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  }
  /** @param {number} count */
  const subject = (count) => {
    if (count < actions.length) return `${number(count)} of them`;
    return count === 1 ? 'It' : 'They';
  };
  const lines = [...counts].map(([outcome, count]) => h('p', {}, `${subject(count)} ${outcome}`));
  if (verb !== 'approve') return lines;
  const flagged = actions.filter(({ flags }) =>
    flags.some(({ code }) => code !== 'approval_required'),
  ).length;
  const corrected = actions.filter((action) => action.correction_refused).length;
  const drafts = draftKeys();
  const drafted = actions.filter(({ key }) => drafts.includes(key)).length;
  return [
    ...lines,
    drafted > 0 && h('p', { class: 'caution' }, `${subject(drafted)} will go without your unsaved draft.`),
    flagged > 0 && h('p', { class: 'caution' }, `${subject(flagged)} will be approved despite a flag.`),
    corrected > 0 &&
      h(
        'p',
        { class: 'caution' },
        `${subject(corrected)} will not have a correction that the agent tried to make.`,
      ),
  ];
}
