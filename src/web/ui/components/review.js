// What people have done about an action, above its content: the latest decision and its note, the approvals so far,
// who else is editing it, and whether anyone was told of it.

import { approvalsSoFar } from '../lib/approvals.js';
import { ago } from '../lib/clock.js';
import { h, notice } from '../lib/dom.js';
import { CHANNELS } from '../lib/events.js';
import { isSentBack, isWaiting } from '../lib/states.js';
import { destinationStatus, store } from '../lib/store.js';
import { label, listed, number } from '../lib/text.js';
import { diff } from './diff.js';
import { icon } from './icons.js';

/** @import {Child, Part} from '../lib/dom.js' */
/** @import {Action, Decision, LogEvent} from '../lib/types.js' */

/** @type {Record<string, string>} */
const DECIDED = {
  approve: 'approved it',
  hold: 'held it',
  edit: 'edited it',
  cancel: 'cancelled it',
  uncancel: 'undid a cancel',
  requeue: 'requeued it',
  resolve: 'resolved it',
  send_back: 'sent it back',
};

/** @param {string} name */
function who(name) {
  if (name === store.reviewer) return 'You';
  return name === '(link)' ? 'Someone with a link' : name;
}

/** @param {?string} note */
const quoted = (note) => note && h('blockquote', { dir: 'auto' }, note);

/** @param {LogEvent} event @returns {Decision} */
const asSendBack = ({ actor, at, detail }) => ({ verb: 'send_back', by: actor, at, note: detail.note });

/** The latest time that it was sent back. The reviewer's own is known before the history has it. @param {Action} action */
export function lastSendBack({ review, events }) {
  const event = events.findLast(({ type }) => type === 'sent_back');
  return review?.verb === 'send_back' ? review : event && asSendBack(event);
}

/** @param {Action} action @returns {Part | false} */
export function sentBack(action) {
  const decision = isSentBack(action) && lastSendBack(action);
  if (!decision) return false;
  return [
    'sent back',
    decision,
    () =>
      notice(
        'info',
        h('strong', {}, `${who(decision.by)} sent it back to ${action.agent}, `, ago(decision.at)),
        quoted(decision.note),
        h(
          'span',
          { class: 'muted' },
          'It waits for a replacement. Until then, it leaves only if it is approved.',
        ),
      ),
  ];
}

/**
 * For a waiting action whose agent has answered a note: that note, and what has changed since it was written.
 * @param {Action} action The version on screen. @returns {Part | false}
 */
export function answeredNote(action) {
  const { events, revisions, payload, revision, destination, agent } = action;
  const event = events.findLast(({ type }) => type === 'sent_back');
  if (!event || isSentBack(action) || !isWaiting(action)) return false;
  if (!events.some(({ id, type }) => type === 'replaced' && id > event.id)) return false;
  const before = revisions.find((each) => each.revision === event.detail.revision)?.payload ?? null;
  return [
    'answer',
    [event.id, revision],
    () =>
      h(
        'section',
        { class: 'notice info', 'aria-label': 'The agent’s answer' },
        h('strong', {}, `${who(event.actor)} sent it back, and ${agent} has replaced it.`),
        quoted(event.detail.note),
        h('span', { class: 'muted' }, 'Changed since that note:'),
        h('div', { class: 'scrolling', tabindex: 0 }, diff(before, payload, destination)),
      ),
  ];
}

/** @param {Parameters<typeof icon>[0]} name @param {Child[]} children */
const line = (name, ...children) => h('li', {}, icon(name), h('div', {}, ...children));

/** @param {Action} action */
function decisionLine({ review }) {
  // A note that sends it back has a notice of its own, for as long as it matters.
  if (!review || review.verb === 'send_back') return false;
  const done = DECIDED[review.verb] ?? label(review.verb);
  return line('person', `${who(review.by)} ${done}, `, ago(review.at), quoted(review.note));
}

/** @param {Action} action */
function approvalsLine(action) {
  const { approvals, review, state, events } = action;
  if (approvals.needed === 1 || !isWaiting(action)) return false;
  if (approvals.by.length) {
    const given = events.filter(({ type }) => type === 'approval_given').slice(-approvals.by.length);
    const notes = given.map(({ actor, detail }) => approvals.by.includes(actor) && quoted(detail.note));
    return line('approve', h('strong', {}, approvalsSoFar(action)), notes);
  }
  const people = `${number(approvals.needed)} people`;
  if (state === 'needs_approval')
    return line('approve', `It needs the approval of ${people}, and has none yet.`);
  return review?.verb !== 'approve' && line('approve', `It takes ${people} to send it before its time.`);
}

/** @param {Action} action */
function toldLine(action) {
  const { notified, awaits_notice: isAwaited } = action;
  if (notified) {
    const how = CHANNELS[notified.via] ?? `by ${notified.via}`;
    return line('told', `People were told ${how}, `, ago(notified.at));
  }
  if (!isAwaited) return isWaiting(action) && line('told', 'Nobody has been told of it.');
  return line(
    'told',
    h('strong', {}, 'Nobody has been told yet. '),
    'Its review window begins once someone is. ',
    store.status?.notice_problem,
  );
}

/** @param {Action} action @returns {Part} */
export function reviewSoFar(action) {
  const { review, approvals, notified, awaits_notice: isAwaited, state, events } = action;
  const description = destinationStatus(action.destination)?.description;
  return [
    'review',
    [
      review,
      approvals,
      notified,
      isAwaited,
      state,
      events.at(-1)?.id,
      description,
      store.status?.notice_problem,
    ],
    () =>
      h(
        'ul',
        { class: 'review', 'aria-label': 'Review so far' },
        decisionLine(action),
        approvalsLine(action),
        toldLine(action),
        description && line('call', h('span', { class: 'muted' }, `${action.destination}: `), description),
      ),
  ];
}

/** @param {Action} action @returns {Part | false} */
export function otherEditors({ editors }) {
  const names = editors.map(({ by }) => by);
  const text = `${listed(names)} ${names.length > 1 ? 'are editing it, or were' : 'is editing it, or was'} a moment ago.`;
  return names.length > 0 && ['editors', names, () => notice('info', text)];
}
