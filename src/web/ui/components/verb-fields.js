// The fields of the verbs' dialogs, for one action and for many.

import { h, labelled } from '../lib/dom.js';
import { label } from '../lib/text.js';
import { choices } from './dialog.js';

/** The database's limit. */
const LONGEST_NOTE = 10_000;

/** How long a hold lasts, by its argument `for`. @type {Record<string, string>} */
export const HOLD_LENGTHS = {
  '15m': 'for 15 minutes',
  '1h': 'for an hour',
  '24h': 'for a day',
  '': 'until a person approves',
};

/** @param {Record<string, unknown>} [attributes] */
export const noteInput = (attributes) =>
  h('input', { name: 'note', maxlength: LONGEST_NOTE, autocomplete: 'off', ...attributes });

/** @param {HTMLElement} [input] */
export const optionalNote = (input = noteInput()) => labelled('Note for the agent (optional)', input);

export function requiredNote() {
  const box = h('textarea', { name: 'note', rows: 4, required: true, maxlength: LONGEST_NOTE });
  box.addEventListener('input', () =>
    box.setCustomValidity(box.value.trim() ? '' : 'Tell the agent what to change.'),
  );
  return labelled('What should the agent change?', box);
}

export const holdFields = () => [
  choices(
    'for',
    Object.entries(HOLD_LENGTHS).map(([length, words]) => [length, label(words)]),
    '',
  ),
  optionalNote(),
];

/** @param {string} [sent] @param {string} [notSent] */
export const verdictFields = (sent = 'It arrived', notSent = 'I am sure that it did not arrive') => [
  choices('verdict', [
    ['sent', `${sent}: mark it as sent`],
    ['not_sent', `${notSent}: mark it as failed`],
  ]),
  labelled('Note for the log (optional)', noteInput()),
];

/** A form's values as a verb's arguments. @param {Record<string, string>} values */
export const filledIn = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim()));
