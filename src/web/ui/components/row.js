// One action in the list.

import { h } from '../lib/dom.js';
import { leaves, parse, plain } from '../lib/json.js';
import { amountOf } from '../lib/money.js';
import { linkWith } from '../lib/route.js';
import { stateBadge, timing } from '../lib/states.js';
import { destinationOf } from '../lib/store.js';
import { reveal, revealAll } from '../lib/text.js';
import { icon } from './icons.js';

/** @import {Json, Outline} from '../lib/types.js' */

/**
 * The whole members of a payload whose text may have been cut short.
 * @param {string} summary
 * @returns {Json}
 */
function payloadIn(summary) {
  const cuts = [...summary.matchAll(/, "/g)].map(({ index }) => `${summary.slice(0, index)}}`).reverse();
  for (const text of [summary, ...cuts]) {
    try {
      return parse(text);
    } catch {
      continue;
    }
  }
  return undefined;
}

/** @param {Outline} action @returns {{kind: 'mail' | 'charge' | 'call', title: string, line: string}} */
function headline({ destination: name, summary, key, amount: guarded }) {
  const destination = destinationOf(name);
  if (destination?.kind === 'smtp') {
    const [, to, subject] = /^(.*?@.*?): (.*)$/s.exec(summary) ?? ['', key, summary];
    return { kind: 'mail', title: revealAll(to), line: subject };
  }
  const payload = payloadIn(summary);
  if (payload === undefined)
    return { kind: guarded ? 'charge' : 'call', title: guarded ?? key, line: summary };
  const amount = amountOf(payload, destination);
  const line = leaves(payload)
    .filter(({ path }) => !amount?.fields.includes(path.join('.')))
    .map(({ value }) => plain(value))
    .join(' · ');
  const title = guarded ?? amount?.text;
  return { kind: title ? 'charge' : 'call', title: title ?? key, line };
}

/**
 * @param {Outline} action
 * @param {{hasDraft: boolean, hasChanged: boolean}} marks `hasChanged` is since it was ticked.
 * @param {(on: boolean) => void} tick
 */
export function row(action, { hasDraft, hasChanged }, tick) {
  const { kind, title, line } = headline(action);
  const box = h('input', {
    type: 'checkbox',
    'aria-label': reveal(`Select ${action.key}`),
    'data-focus': `tick ${action.key}`,
    onchange: () => tick(box.checked),
  });
  return h(
    'li',
    { class: 'row', 'data-key': action.key },
    h('label', { class: 'tick' }, box),
    h(
      'a',
      { href: linkWith({ key: action.key }), 'data-focus': `row ${action.key}` },
      h('div', {}, h('strong', { class: 'clip' }, title), timing(action)),
      h('div', {}, h('bdi', { class: 'clip' }, line)),
      h(
        'div',
        { class: 'muted' },
        icon(kind),
        h(
          'span',
          { class: 'clip' },
          `${action.destination} · ${action.agent}${action.edited ? ' · edited' : ''}`,
        ),
        hasDraft && h('span', { class: 'badge' }, 'Draft'),
        (action.state !== 'held' || action.blocked_by.length > 0) && stateBadge(action),
      ),
      action.correction_refused && h('div', { class: 'caution' }, 'The agent’s correction was refused'),
      hasChanged && h('div', { class: 'caution' }, 'Changed since you ticked it'),
    ),
  );
}
