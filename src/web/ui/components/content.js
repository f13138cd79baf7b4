// Shows an action's payload as a mail, a charge, or readable fields.

import { empty, facts, h } from '../lib/dom.js';
import { fileName, isFile } from '../lib/files.js';
import { isObject, leaves, plain, stringify } from '../lib/json.js';
import { amountOf } from '../lib/money.js';
import { linkWith } from '../lib/route.js';
import { stateBadge } from '../lib/states.js';
import { destinationOf } from '../lib/store.js';
import { fieldName } from '../lib/text.js';
import { diff } from './diff.js';
import { mail } from './mail.js';

/** @import {Action, Content, Json, Twin} from '../lib/types.js' */

const MOST_FIELDS = 300;

/** @param {Json} value */
function leaf(value) {
  if (isFile(value)) return h('bdi', {}, fileName(value));
  return h(
    'bdi',
    { class: typeof value === 'string' && value ? '' : 'mono' },
    value === '' ? '""' : plain(value),
  );
}

/** @param {Json} value @param {ReturnType<typeof amountOf>} [amount] The one that it holds. */
function fieldList(value, amount) {
  const all = leaves(value, isFile);
  if (all.length > MOST_FIELDS) return h('pre', {}, stringify(value, '  '));
  return facts(
    all.map(({ path, value: member }) => [
      fieldName(path),
      amount?.fields[0] === path.join('.')
        ? [amount.own, h('span', { class: 'muted small' }, ` (written as ${stringify(member)})`)]
        : leaf(member),
    ]),
    'fields',
  );
}

/** What the receiver answered. An HTTP reply's headers are folded away. @param {Json} result */
export function reply(result) {
  if (!isObject(result) || !isObject(result.headers)) return [fieldList(result)];
  const { headers, body, ...rest } = result;
  return [
    fieldList(isObject(body) ? rest : { ...rest, body }),
    isObject(body) && Object.keys(body).length > 0 && h('div', { class: 'reply-body' }, fieldList(body)),
    h('details', {}, h('summary', {}, 'Headers'), fieldList(headers)),
  ];
}

/** @param {Content} action */
export function content(action) {
  if (action.payload === null)
    return h('article', { class: 'card' }, empty('Erased', 'Its content is gone. Its key stays spent.'));
  if (action.kind === 'smtp') return mail(action);
  const amount = amountOf(action.payload, destinationOf(action.destination));
  return h(
    'article',
    { class: 'card' },
    h('p', { class: 'muted' }, `To ${action.destination}`),
    h('h2', { class: amount ? 'amount' : '' }, amount?.text ?? action.key),
    fieldList(action.payload, amount),
  );
}

/**
 * An action beside the one that it resembles.
 * @param {Action} action @param {Twin} twin As it was loaded with the action, so that the action's etag covers it.
 */
export function withTwin(action, twin) {
  const kind = destinationOf(twin.destination)?.kind ?? action.kind;
  const link = h('a', { href: linkWith({ key: twin.key }) }, twin.key);
  return h(
    'div',
    { class: 'twins' },
    h('section', {}, h('h3', {}, 'This action'), content(action)),
    h(
      'section',
      { 'aria-label': 'Its twin' },
      h('h3', {}, 'Its twin ', link, ' ', stateBadge(twin)),
      content({ ...twin, kind }),
    ),
    h(
      'section',
      { class: 'wide', 'aria-label': 'Differences' },
      h('h3', {}, 'From the twin to this one'),
      diff(twin.payload, action.payload, action.destination),
    ),
  );
}
