// A mail as its recipient will see it. Its HTML is only ever shown in a sandboxed frame.

import { actionPath, errorMessage, get, withQuery } from '../lib/api.js';
import { facts, fill, h, notice, switcher, update } from '../lib/dom.js';
import { fileName, textIn } from '../lib/files.js';
import { plain } from '../lib/json.js';
import { differingBodies } from '../lib/mail-bodies.js';
import { destinationOf } from '../lib/store.js';
import { listed } from '../lib/text.js';
import { addresses } from './addresses.js';
import { calendar } from './calendar.js';
import { wordDiff } from './diff.js';
import { icon } from './icons.js';
import { preview } from './preview.js';

/** @import {Content, Json} from '../lib/types.js' */

/** @param {Content} action @param {number} [attachment] The place of the attached mail that `payload` is, if it is one. */
function body({ key, revision, mail, payload }, attachment) {
  const text = (/** @type {string} */ content, kind = '') =>
    h('div', { class: `mail-text ${kind}` }, content);
  if (!payload.html) return text(payload.text ?? '');
  /** @type {Record<string, () => HTMLElement>} */
  const forms = {
    HTML: () => preview(withQuery(`${actionPath(key)}/html`, { revision, mail, attachment }), payload.html),
    ...(payload.text && { 'Plain text': () => text(payload.text) }),
    Source: () => text(payload.html, 'mono'),
  };
  const node = h('div', { class: 'mail-forms' });
  /** @param {string} name */
  const choose = (name) =>
    update(node, [
      ['switch', name, () => switcher(Object.keys(forms), name, choose)],
      ['body', name, forms[name]],
    ]);
  choose('HTML');
  return node;
}

/** @param {Json} payload */
function bodiesNotice(payload) {
  const bodies = differingBodies(payload);
  return (
    bodies &&
    notice(
      'warn bodies',
      h('strong', {}, 'The text and the HTML differ. '),
      'Most recipients see only the HTML.',
      h(
        'details',
        {},
        h('summary', {}, 'From the text to the HTML'),
        h('div', { class: 'diff' }, wordDiff(bodies.text, bodies.html)),
      ),
    )
  );
}

/** @param {Content} action */
function attachments({ key, revision, mail, payload }) {
  /** @type {Json[]} */
  const files = payload.attachments ?? [];
  /** @param {Json} file @param {number} index */
  const link = (file, index) => {
    const href = withQuery(`${actionPath(key)}/attachments/${index}`, { revision, mail });
    // The reader's program goes by the type, whatever the name suggests.
    const type = file.content_type && [' ', h('bdi', { class: 'muted small' }, plain(file.content_type))];
    return h('li', {}, h('a', { class: 'button', download: true, href }, icon('file'), fileName(file)), type);
  };
  return files.length > 0 && h('ul', { class: 'attachments', 'aria-label': 'Attachments' }, files.map(link));
}

/** The attachments that the reader sees below the body. @param {Json} payload */
function inlineTexts(payload) {
  /** @type {Json[]} */
  const files = payload.attachments ?? [];
  return files
    .filter((file) => file?.disposition === 'inline' && /^text\//i.test(file.content_type ?? ''))
    .map((file) => h('div', {}, h('hr'), h('div', { class: 'mail-text mono' }, textIn(file))));
}

/** An attached mail, which is loaded when it is first opened. @param {Content} action @param {number} index */
function attachedMail(action, index) {
  const { key, revision, mail } = action;
  const inside = h('div', {}, h('p', { class: 'muted' }, 'Loading…'));
  const load = async () => {
    try {
      const payload = await get(`${actionPath(key)}/attachments/${index}/mail`, { revision, mail });
      fill(
        inside,
        h('h3', { dir: 'auto' }, payload.subject || '(no subject)'),
        facts(
          [
            ['From', addresses(payload.from)],
            ['To', addresses(payload.to)],
            ['Cc', addresses(payload.cc)],
            ['Bcc', addresses(payload.bcc)],
            ['Date', payload.date],
            ['With', listed(payload.attachments.map(fileName), Infinity)],
          ],
          'envelope',
        ),
        body({ ...action, payload }, index),
        payload.calendar && h('div', { class: 'mail-text mono' }, payload.calendar),
      );
    } catch (error) {
      fill(inside, notice('warn', `It can’t be shown here, so download it: ${errorMessage(error)}`));
    }
  };
  const name = fileName(action.payload.attachments[index]);
  const node = h('details', { class: 'enclosure' }, h('summary', {}, `Attached mail: ${name}`), inside);
  node.addEventListener('toggle', load, { once: true });
  return node;
}

/** Each loads the whole action, so only the first is open from the start. @param {Content} action */
function attachedMails(action) {
  /** @type {Json[]} */
  const files = action.payload.attachments ?? [];
  const isMail = (/** @type {Json} */ file) => /^message\/rfc822 *(;|$)/i.test(file?.content_type ?? '');
  const nodes = files.flatMap((file, index) => (isMail(file) ? [attachedMail(action, index)] : []));
  nodes[0]?.setAttribute('open', '');
  return nodes;
}

/** @param {Content} action */
export function mail(action) {
  const { payload } = action;
  const sender = destinationOf(action.destination)?.shape?.fields?.find(({ name }) => name === 'from')
    ?.allowed?.[0];
  return h(
    'article',
    { class: 'card' },
    bodiesNotice(payload),
    h('h2', { dir: 'auto' }, payload.subject || '(no subject)'),
    facts(
      [
        ['From', addresses(payload.from ?? sender)],
        ['To', addresses(payload.to)],
        ['Cc', addresses(payload.cc)],
        ['Bcc', addresses(payload.bcc)],
        ['To header', addresses(payload.to_header)],
        ['Cc header', addresses(payload.cc_header)],
        ['Sender', addresses(payload.sender_header)],
        ['Reply to', addresses(payload.reply_to)],
        ...Object.entries({
          'In reply to': payload.in_reply_to,
          References: payload.references,
          'Invitation’s file': payload.calendar_filename,
        })
          .concat(Object.entries(payload.headers ?? {}))
          .map(([name, value]) => /** @type {[string, string]} */ ([name, value && plain(value)])),
      ],
      'envelope',
    ),
    attachments(action),
    calendar(action),
    h('hr'),
    body(action),
    inlineTexts(payload),
    attachedMails(action),
  );
}
