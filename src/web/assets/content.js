// An action's payload as what it is: a mail, a charge, or readable fields.

import { actionPath, explain, get } from './api.js';
import { diff } from './diff.js';
import { empty, facts, fill, h, notice } from './dom.js';
import { leaves, plain, stringify } from './json.js';
import { destinationOf } from './known.js';
import { mail } from './mail.js';
import { amountOf } from './money.js';
import { linkWith } from './route.js';
import { stateBadge } from './states.js';

/** @import {Action, Json} from './types.js' */

const MOST_FIELDS = 300;

/** @param {Json} value */
export function fieldList(value) {
  const all = leaves(value);
  if (all.length > MOST_FIELDS) return h('pre', {}, stringify(value, '  '));
  return facts(
    all.map(({ path, value: leaf }) => [
      path.join(' › '),
      h('bdi', { class: typeof leaf === 'string' && leaf ? '' : 'mono' }, leaf === '' ? '""' : plain(leaf)),
    ]),
    'fields',
  );
}

/** @param {Action} action */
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
    fieldList(action.payload),
  );
}

/**
 * An action beside the one that it resembles.
 * @param {Action} action @param {string} twinKey
 */
export function withTwin(action, twinKey) {
  const other = h('section', { 'aria-label': 'Its twin' }, h('h3', {}, 'Its twin'));
  const differences = h('section', { class: 'wide', 'aria-label': 'Differences' });
  get(actionPath(twinKey)).then(
    (/** @type {Action} */ twin) => {
      fill(
        other,
        h(
          'h3',
          {},
          'Its twin ',
          h('a', { href: linkWith({ key: twin.key }) }, twin.key),
          ' ',
          stateBadge(twin),
        ),
        content(twin),
      );
      fill(differences, h('h3', {}, 'From the twin to this one'), diff(twin.payload, action.payload));
    },
    (error) => other.append(notice('bad', explain(error))),
  );
  return h(
    'div',
    { class: 'twins' },
    h('section', {}, h('h3', {}, 'This action'), content(action)),
    other,
    differences,
  );
}
