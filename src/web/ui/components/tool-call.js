// A call of a tool: its name, what its server says of it, and its arguments.

import { h } from '../lib/dom.js';
import { isObject } from '../lib/json.js';
import { amountOf } from '../lib/money.js';
import { destinationOf } from '../lib/store.js';
import { revealAll } from '../lib/text.js';
import { fieldList, pictures } from './fields.js';

/** @import {Content} from '../lib/types.js' */

/** Whether it has nothing but a name and arguments. core/tool_call.h must decide alike. @param {Content} action */
export const isToolCall = ({ format, payload }) =>
  format === 'tool' &&
  typeof payload.tool === 'string' &&
  Object.entries(payload).every(
    ([name, value]) => name === 'tool' || (name === 'arguments' && (isObject(value) || value === null)),
  );

/**
 * Names keep their spelling, since a server that knows `dry_run` may silently ignore `Dry run`.
 * @param {string[]} path In the payload.
 */
const argumentName = (path) =>
  path
    .slice(1)
    .map((name) => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)))
    .join(' › ');

/** @param {Content} action */
function description({ listed_tool: listed, payload }) {
  if (listed === null) return h('p', { class: 'caution' }, 'The server hasn’t listed a tool of this name.');
  // A twin, or an edit that is only just saved, may name another tool.
  if (listed?.name !== payload.tool || !(listed?.title || listed?.description)) return null;
  return h(
    'figure',
    { class: 'tool-description' },
    h('figcaption', { class: 'muted small' }, 'In the server’s words'),
    h(
      'blockquote',
      { dir: 'auto', tabindex: 0 },
      [listed.title, listed.description].filter(Boolean).join('\n'),
    ),
  );
}

/** @param {Content} action One that isToolCall(). */
export function toolCall(action) {
  const { tool, arguments: given } = action.payload;
  const amount = amountOf(action.payload, destinationOf(action.destination));
  return h(
    'article',
    { class: 'card' },
    h('p', { class: 'muted' }, `A tool of ${action.destination}`),
    h('h2', {}, h('bdi', { class: 'tool-name' }, revealAll(tool))),
    description(action),
    amount && h('p', { class: 'amount' }, amount.text),
    Object.keys(given ?? {}).length
      ? fieldList({ arguments: given }, amount, action, argumentName)
      : h('p', { class: 'fields muted' }, 'It has no arguments.'),
    pictures(action),
  );
}
