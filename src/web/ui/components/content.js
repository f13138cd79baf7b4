// Shows an action's payload as a mail, a tool's call, a charge, or readable fields.

import { empty, h } from '../lib/dom.js';
import { isObject } from '../lib/json.js';
import { amountOf } from '../lib/money.js';
import { resendMails } from '../lib/resend.js';
import { linkWith } from '../lib/route.js';
import { stateBadge } from '../lib/states.js';
import { destinationOf } from '../lib/store.js';
import { diff } from './diff.js';
import { fieldList, fileLink, pictures } from './fields.js';
import { mail } from './mail.js';
import { resend } from './resend.js';
import { isToolCall, toolCall } from './tool-call.js';

/** @import {Action, Content, Json, Twin} from '../lib/types.js' */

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
  if (action.format === 'mail') return mail(action);
  if (isToolCall(action)) return toolCall(action);
  const mails = action.format === 'resend' ? resendMails(action.payload) : [];
  if (mails.length) return resend(action, mails);
  const isRawText = action.format === 'raw' && typeof action.payload.text === 'string';
  const amount = amountOf(action.payload, destinationOf(action.destination));
  return h(
    'article',
    { class: 'card' },
    h('p', { class: 'muted' }, `To ${action.destination}`),
    h('h2', { class: amount ? 'amount' : '' }, amount?.text ?? action.key),
    fieldList(action.payload, amount, action),
    pictures(action),
    isRawText && h('p', {}, fileLink(action, [], 'Download the body')),
  );
}

/**
 * An action beside the one that it resembles.
 * @param {Action} action @param {Twin} twin As it was loaded with the action, so that the action's etag covers it.
 */
export function withTwin(action, twin) {
  const link = h('a', { href: linkWith({ key: twin.key }) }, twin.key);
  return h(
    'div',
    { class: 'twins' },
    h('section', {}, h('h3', {}, 'This action'), content(action)),
    h(
      'section',
      { 'aria-label': 'Its twin' },
      h('h3', {}, 'Its twin ', link, ' ', stateBadge(twin)),
      content({ ...twin, format: action.format }),
    ),
    h(
      'section',
      { class: 'wide', 'aria-label': 'Differences' },
      h('h3', {}, 'From the twin to this one'),
      diff(twin.payload, action.payload, action.destination),
    ),
  );
}
