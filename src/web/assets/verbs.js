// The verbs on one action. Each names the revision that the reviewer was looking at.

import { actionPath, change } from './api.js';
import { fullTime } from './clock.js';
import { ask, attempt, choices, toast } from './dialog.js';
import { facts, h, labelled } from './dom.js';
import { destinationOf } from './known.js';

/** @import {Action, Json} from './types.js' */

/** @param {Action} action @param {string} verb @param {Json} [more] */
const post = ({ key, revision }, verb, more) =>
  change('POST', `${actionPath(key)}/${verb}`, { revision, ...more });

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

export const verdictFields = () => [
  choices('verdict', [
    ['sent', 'It arrived: mark it as sent'],
    ['not_sent', 'I am sure that it did not arrive: mark it as failed'],
  ]),
  labelled('Note for the log (optional)', h('input', { name: 'note' })),
];

/** A form's values as a verb's arguments. @param {Record<string, string>} values */
export const filledIn = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value));

/** @param {Action} action */
const uncancel = (action) =>
  attempt(async () => {
    const receipt = await post(action, 'uncancel');
    toast(['Restored.', ...receipt.warnings].join(' '));
  });

/** @param {Action} action */
export const cancel = (action) =>
  attempt(async () => {
    await change('DELETE', actionPath(action.key), { revision: action.revision });
    toast('Cancelled. It will not be sent.', { undo: () => uncancel(action) });
  });

/** @param {Action} action */
async function approveNow(action) {
  const receipt = await post(action, 'approve');
  toast(['Approved.', ...receipt.warnings].join(' '));
}

/** @param {Action} action */
export const approve = (action) => attempt(() => approveNow(action));

/** For the shortcut: one stray key must not send anything. @param {Action} action */
export const confirmApproval = (action) =>
  ask('Send this now?', h('p', {}, action.summary), 'Send now', () => approveNow(action), {
    takesEnter: true,
  });

/** @param {Action} action */
export const hold = (action) =>
  ask('Hold this action', holdChoices(), 'Hold', async (values) => {
    const receipt = await post(action, 'hold', filledIn(values));
    toast(values.for ? `Held until ${fullTime(receipt.release_at)}.` : 'Held until a person approves it.');
  });

/** @param {Action} action */
export function requeue(action) {
  const seconds = destinationOf(action.destination)?.hold_seconds;
  const text =
    seconds === 0
      ? 'Its destination has no review window, so it may leave at once.'
      : 'It gets a fresh review window, and then leaves.';
  ask('Queue this again?', h('p', {}, text), 'Requeue', async () => {
    await post(action, 'requeue');
    toast('Requeued.');
  });
}

/** @param {Action} action */
export function resolve(action) {
  const { doubt } = action;
  if (!doubt) return;
  ask(
    'Did it arrive?',
    [
      h('h3', {}, '1. What is known'),
      facts([
        ['What', action.summary],
        ['Left', doubt.left_at && fullTime(doubt.left_at)],
        ['Problem', doubt.why],
        [doubt.reference_name, doubt.reference && h('code', {}, doubt.reference)],
      ]),
      h('h3', {}, '2. Where to look'),
      h('p', {}, doubt.where),
      h('h3', {}, '3. What you found'),
      verdictFields(),
      h('p', { class: 'muted' }, 'Neither answer sends anything. If you can’t tell, go back: it waits.'),
    ],
    'Resolve',
    async (values) => {
      await post(action, 'resolve', filledIn(values));
      toast(values.verdict === 'sent' ? 'Marked as sent.' : 'Marked as failed. Requeue it to send it again.');
    },
  );
}

/** @param {Action} action */
export const erase = (action) =>
  ask(
    'Erase its content?',
    h('p', {}, 'Its payloads, replies and notes are blanked for good. The key stays spent.'),
    'Erase',
    async () => {
      await post(action, 'erase');
      toast('Erased.');
    },
  );
