// The verbs on one action. Each must be given the version that the reviewer saw, and sends its revision and etag.
// Afterwards a toast says what will happen to the action.

import { ApiError, actionPath, bus, change, get } from '../lib/api.js';
import { changesBetween } from '../lib/changes.js';
import { fullTime } from '../lib/clock.js';
import { facts, fill, h, labelled, notice } from '../lib/dom.js';
import { isUnfinished } from '../lib/states.js';
import { approvalName, blockers, statusText } from '../lib/status-text.js';
import { destinationOf, store } from '../lib/store.js';
import { ask, choices } from './dialog.js';
import { toast, withFailureToast } from './toasts.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {Action, Json, Outline} from '../lib/types.js' */
/** @import {ToastOptions} from './toasts.js' */

/** @type {Record<string, string>} These verbs use the action's own path; the others POST to a subpath. */
const METHODS = { cancel: 'DELETE', edit: 'PATCH' };

const APPROVAL_QUESTIONS = {
  Approve: 'Approve this?',
  'Send now': 'Send this now?',
  'Try now': 'Try now to settle whether it arrived?',
};

/** The part of the last message that says what will happen. @type {?{key: string, node: HTMLElement}} */
let lastStatusText = null;

/** Adds what has changed to a stale-etag error, if that can be loaded. @param {Action} seen @param {ApiError} refusal */
async function explained(seen, refusal) {
  const changes = await get(actionPath(seen.key)).then(
    (latest) => changesBetween(seen, latest),
    () => [],
  );
  if (!changes.length) return refusal;
  const text = `Changed meanwhile, so nothing was done. ${changes.join(' ')} Look at it again first.`;
  return new ApiError(refusal.status, refusal.code, text);
}

/**
 * Applies a verb, and announces its receipt on `bus`.
 * @param {Action} action @param {string} verb @param {Json} [more]
 * @returns {Promise<Action>} The action as the verb left it.
 */
export async function apply(action, verb, more) {
  const { key, revision, etag } = action;
  const path = verb in METHODS ? actionPath(key) : `${actionPath(key)}/${verb}`;
  try {
    const receipt = await change(METHODS[verb] ?? 'POST', path, { revision, etag, ...more });
    bus.dispatchEvent(new CustomEvent('receipt', { detail: { receipt, payload: more?.payload } }));
    return { ...action, ...receipt };
  } catch (error) {
    throw error instanceof ApiError && error.code === 'OB004' ? await explained(action, error) : error;
  }
}

/** Says what was done, and what will follow. @param {string} done @param {Outline} action @param {ToastOptions} [options] */
export function report(done, action, options) {
  lastStatusText = { key: action.key, node: h('span', {}, statusText(action)) };
  toast(h('span', {}, done, ' ', lastStatusText.node), { about: action.key, ...options });
}

/** Keeps the last message true while its action moves on. @param {Outline} action */
export function updateReport(action) {
  const text = statusText(action);
  if (lastStatusText?.key === action.key && lastStatusText.node.textContent !== text)
    fill(lastStatusText.node, text);
}

/**
 * A dialog that names its action.
 * @param {Action} action @param {string} title @param {Child} content @param {string} confirmation
 * @param {(values: Record<string, string>) => unknown} submit @param {{takesEnter?: boolean}} [options]
 */
const askAbout = ({ key }, title, content, confirmation, submit, options) =>
  ask(title, h('div', {}, h('p', {}, h('code', {}, key)), content), confirmation, submit, {
    about: key,
    ...options,
  });

/** @param {string[]} texts */
const paragraphs = (texts) => texts.map((text) => h('p', {}, text));

export const holdChoices = () =>
  choices(
    'for',
    [
      ['15m', 'For 15 minutes'],
      ['1h', 'For an hour'],
      ['24h', 'For a day'],
      ['', 'Until a person approves'],
    ],
    '',
  );

/** @param {string} sent @param {string} notSent */
const verdicts = (sent, notSent) => [
  choices('verdict', [
    ['sent', `${sent}: mark it as sent`],
    ['not_sent', `${notSent}: mark it as failed`],
  ]),
  labelled('Note for the log (optional)', h('input', { name: 'note' })),
];

export const verdictFields = () => verdicts('It arrived', 'I am sure that it did not arrive');

/** A form's values as a verb's arguments. @param {Record<string, string>} values */
export const filledIn = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value));

/** @param {Action} action */
const uncancel = (action) =>
  withFailureToast(async () => report('Restored.', await apply(action, 'uncancel')), action.key);

/** Whether the reviewer's cancel is the latest decision. The log is asked, since the action may be large. @param {string} key */
async function isStillCancelled(key) {
  const { events } = await get('/v1/events', { key, type: 'cancelled,requeued,edited,erased', limit: 1 });
  return events[0]?.type === 'cancelled' && events[0].actor === store.reviewer;
}

/** @param {Action} action */
export const cancel = (action) =>
  withFailureToast(async () => {
    const cancelled = await apply(action, 'cancel');
    report('Cancelled.', cancelled, {
      undo: () => uncancel(cancelled),
      isTrue: () => isStillCancelled(action.key),
    });
  }, action.key);

/** @param {Action} action */
const approveNow = async (action) => report('Approved.', await apply(action, 'approve'));

/** @param {Action} action */
export const approve = (action) => withFailureToast(() => approveNow(action), action.key);

/** For the shortcut: one stray key must not send anything. @param {Action} action */
export function confirmApproval(action) {
  const name = approvalName(action);
  askAbout(
    action,
    APPROVAL_QUESTIONS[name],
    paragraphs([action.summary, ...action.flags.map(({ message }) => message), ...blockers(action)]),
    name,
    () => approveNow(action),
    { takesEnter: true },
  );
}

/** @param {Action} action */
export const hold = (action) =>
  askAbout(
    action,
    'Hold this action',
    [
      holdChoices(),
      action.expires_at &&
        notice(
          'warn',
          `It expires at ${fullTime(action.expires_at)}. If it is still held then, it is not sent.`,
        ),
    ],
    'Hold',
    async (values) => report('Held.', await apply(action, 'hold', filledIn(values))),
  );

/** @param {Action} action */
function afterRequeue(action) {
  const destination = destinationOf(action.destination);
  if (destination?.approval_required) return 'It will wait for a person’s approval.';
  return destination?.hold_seconds === 0
    ? 'Its destination has no review window, so it may leave at once.'
    : 'It gets a fresh review window, after which it may leave without anyone’s approval.';
}

/** @param {Action} action */
export const requeue = (action) =>
  askAbout(
    action,
    'Queue this again?',
    paragraphs([afterRequeue(action), ...blockers(action)]),
    'Requeue',
    async () => report('Requeued.', await apply(action, 'requeue')),
  );

/** @param {Action} action @returns {Child} */
const doubtQuestion = ({ doubt, summary }) =>
  doubt && [
    h('h3', {}, '1. What is known'),
    facts([
      ['What', summary],
      ['Left', doubt.left_at && fullTime(doubt.left_at)],
      [
        'Left again',
        doubt.calls > 1 && `${doubt.calls} calls in all, the last at ${fullTime(doubt.last_left_at)}`,
      ],
      ['Problem', doubt.why],
      [doubt.reference_name, doubt.reference && h('code', {}, doubt.reference)],
    ]),
    h('h3', {}, '2. Where to look'),
    h('p', {}, doubt.where),
    h('h3', {}, '3. What you found'),
    verdictFields(),
  ];

/** @param {Action} action @returns {Child} */
const unfinishedQuestion = ({ flags }) => [
  paragraphs([
    ...flags.map(({ message }) => message),
    'The call arrived, so it can still take effect. Finish it or void it at the provider first: Outbox does neither.',
  ]),
  verdicts('It has been finished at the provider', 'I have voided it at the provider'),
];

/** @param {Action} action */
export const resolve = (action) =>
  askAbout(
    action,
    isUnfinished(action) ? 'Was it finished?' : 'Did it arrive?',
    h(
      'div',
      {},
      isUnfinished(action) ? unfinishedQuestion(action) : doubtQuestion(action),
      h(
        'p',
        { class: 'muted' },
        'Neither answer repeats the call, but “sent” releases any action that waits for this one. If you can’t tell, go back.',
      ),
    ),
    'Resolve',
    async (values) => {
      await apply(action, 'resolve', filledIn(values));
      const text =
        values.verdict === 'sent' ? 'Marked as sent.' : 'Marked as failed. Requeue it to send it again.';
      toast(text, { about: action.key });
    },
  );

/** @param {Action} action */
export const erase = (action) =>
  askAbout(
    action,
    'Erase its content?',
    h('p', {}, 'Its payloads, replies and notes are blanked for good. The key stays spent.'),
    'Erase',
    async () => {
      await apply(action, 'erase');
      toast('Erased.', { about: action.key });
    },
  );
