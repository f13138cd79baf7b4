// The lists in a bulk verb's dialogs: what was chosen, what a replacement changes, and what became of each action.

import { withLocalTimes } from '../lib/clock.js';
import { button, h, notice } from '../lib/dom.js';
import { headline } from '../lib/headline.js';
import { statusText } from '../lib/status-text.js';
import { counted, fieldName, label, number, revealAll } from '../lib/text.js';

/** @import {Outcome, Result} from '../lib/batches.js' */
/** @import {Child} from '../lib/dom.js' */
/** @import {BulkVerb, Outline} from '../lib/types.js' */
/** @import {Chosen} from './bulk.js' */
/** @typedef {{field: string, address: boolean, before: string, after: string}} Change */

const FIRST_SHOWN = 100;
/** Those that need the reviewer's attention come first. @type {Outcome[]} */
const OUTCOME_ORDER = ['unknown', 'refused', 'not tried', 'not released', 'done'];

/** @type {Record<BulkVerb, string>} */
const DONE = {
  approve: 'Approved.',
  hold: 'Held.',
  send_back: 'Sent back.',
  cancel: 'Cancelled.',
  requeue: 'Requeued.',
  replace: 'Edited.',
  resolve: 'Resolved.',
};

/** A list of any length, whose first items show at once. @template T @param {T[]} items @param {(item: T) => Child} content */
function longList(items, content) {
  const lines = (/** @type {T[]} */ some) => some.map((item) => h('li', {}, content(item)));
  const showRest = () => {
    list.focus();
    last.remove();
    for (const line of lines(items.slice(FIRST_SHOWN))) list.append(line);
  };
  /** @type {HTMLElement} */
  const last = h(
    'li',
    {},
    button(`Show the other ${number(items.length - FIRST_SHOWN)}`, showRest, { class: 'link' }),
  );
  const list = h(
    'ul',
    { class: 'results', tabindex: 0, 'aria-label': 'Actions' },
    lines(items.slice(0, FIRST_SHOWN)),
    items.length > FIRST_SHOWN && last,
  );
  return list;
}

/** @param {string} key */
const keyOf = (key) => h('code', {}, revealAll(key));

/** An action in the words of its row. @param {Outline} action */
function named(action) {
  const { title, line } = headline(action);
  return h(
    'div',
    { class: 'named' },
    h('strong', { class: 'clip' }, title),
    title !== action.key && keyOf(action.key),
    line && h('bdi', { class: 'clip' }, line),
  );
}

/** Those with a flag come first. @param {Chosen[]} chosen */
export const chosenList = (chosen) =>
  longList(
    chosen.map(({ seen }) => seen).sort((a, b) => b.flags.length - a.flags.length),
    (action) => [
      named(action),
      action.flags.map(({ message }) => h('p', { class: 'caution' }, withLocalTimes(message))),
    ],
  );

/**
 * Each change once, with the actions that it is made in. Those in addresses come first.
 * @param {Chosen[]} chosen @param {boolean} addresses Whether addresses are to change.
 */
export function changeList(chosen, addresses) {
  /** @type {Map<string, Change & {keys: string[]}>} */
  const alike = new Map();
  for (const { seen, changes = [] } of chosen) {
    for (const change of changes) {
      const id = JSON.stringify(change);
      if (!alike.has(id)) alike.set(id, { ...change, keys: [] });
      alike.get(id)?.keys.push(seen.key);
    }
  }
  const changes = [...alike.values()].sort((a, b) => Number(b.address) - Number(a.address));
  const inAddresses = new Set(changes.flatMap(({ address, keys }) => (address ? keys : []))).size;
  const unlisted = chosen.reduce((sum, one) => sum + (one.unlisted ?? 0), 0);
  const effect = addresses ? 'Addresses change' : 'Addresses that hold the text stay as they are';
  return h(
    'div',
    {},
    inAddresses > 0 && notice(addresses ? 'warn' : 'info', `${effect} in ${counted(inAddresses, 'action')}.`),
    unlisted > 0 &&
      notice(
        'warn',
        `Some actions hold the text too often to list: ${counted(unlisted, 'more place')} in all.`,
      ),
    longList(changes, ({ field, address, before, after, keys }) => [
      h(
        'p',
        { class: 'muted' },
        `${fieldName(field.split('.'))} in `,
        keyOf(keys[0]),
        keys.length > 1 && ` and ${number(keys.length - 1)} more`,
      ),
      address && !addresses
        ? h('p', { class: 'change' }, h('bdi', {}, revealAll(before)), ' stays')
        : h(
            'p',
            { class: 'change' },
            h('del', { dir: 'auto' }, address ? revealAll(before) : before),
            h('ins', { dir: 'auto' }, address ? revealAll(after) : after),
          ),
    ]),
  );
}

/** "3 done, 0 refused", and the others if there are any. @param {Result[]} results */
export function resultSummary(results) {
  return ['done', 'not released', 'refused', 'unknown', 'not tried']
    .map((outcome) => ({ outcome, count: results.filter((result) => result.outcome === outcome).length }))
    .filter(({ outcome, count }) => count > 0 || outcome === 'done' || outcome === 'refused')
    .map(({ outcome, count }) => `${number(count)} ${outcome}`)
    .join(', ');
}

/** @param {BulkVerb} verb @param {Result} result */
function fate(verb, { action, outcome, detail }) {
  if (detail) return detail;
  if (outcome === 'not released') return `Not released yet. ${statusText(action)}`;
  return outcome === 'done' ? `${DONE[verb]} ${statusText(action)}` : label(outcome);
}

/** @param {BulkVerb} verb @param {Result[]} results */
export const resultList = (verb, results) =>
  longList(
    OUTCOME_ORDER.flatMap((outcome) => results.filter((result) => result.outcome === outcome)),
    (result) => [
      named(result.action),
      h(
        'p',
        { class: ['refused', 'unknown'].includes(result.outcome) ? 'refused' : 'muted' },
        fate(verb, result),
      ),
    ],
  );
