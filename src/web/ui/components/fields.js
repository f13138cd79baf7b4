// A JSON value as readable fields. A payload's files are shown by name and size, and can be downloaded. Pictures are shown too.

import { actionPath, withQuery } from '../lib/api.js';
import { facts, h } from '../lib/dom.js';
import { fileName, isBase64, isFile, isPicture } from '../lib/files.js';
import { leaves, plain, stringify } from '../lib/json.js';
import { fieldName } from '../lib/text.js';
import { icon } from './icons.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {amountOf} from '../lib/money.js' */
/** @import {Content, Json} from '../lib/types.js' */

const MOST_FIELDS = 300;
/** More than a multipart payload can hold. */
const MOST_FILES = 4000;
/** Each is a request that reads the whole action. */
const MOST_PICTURES = 20;
const BASE64_MEMBER = / "content_base64": ("[^"]*(?<!\\)")/g;

/** What can't be downloaded is shown as text. @param {Json} value */
const canOpen = (value) => isFile(value) && isBase64(value.content_base64);

/** @param {string} member @param {string} content As JSON. */
const withoutBase64 = (member, content) =>
  isBase64(JSON.parse(content)) ? ' "content_base64": "…"' : member;

/** @param {Json} value */
const leaf = (value) =>
  h('bdi', { class: typeof value === 'string' && value ? '' : 'mono' }, value === '' ? '""' : plain(value));

/** @param {Content} action @param {string[]} path Of the file in the payload. */
function fileUrl({ key, revision }, path) {
  const pointer = path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
  return withQuery(`${actionPath(key)}/file`, { pointer, revision });
}

/** @param {Content} action @param {string[]} path @param {string} name */
export const fileLink = (action, path, name) =>
  h('a', { class: 'button', download: true, href: fileUrl(action, path) }, icon('file'), h('bdi', {}, name));

/**
 * A file is served with no type of its own, so a browser draws it only if it is a raster image, and never as SVG.
 * @param {Content} action
 */
export function pictures(action) {
  const all = leaves(action.payload, canOpen).filter(
    ({ value }) => canOpen(value) && isPicture(value.content_base64),
  );
  return [
    ...all
      .slice(0, MOST_PICTURES)
      .map(({ path, value }) =>
        h(
          'figure',
          { class: 'picture' },
          h('img', { src: fileUrl(action, path), alt: `The picture ${fileName(value)}` }),
          h('figcaption', { class: 'muted small' }, h('bdi', {}, fileName(value))),
        ),
      ),
    all.length > MOST_PICTURES &&
      h('p', { class: 'muted' }, `Only the first ${MOST_PICTURES} pictures are shown. Download the others.`),
  ];
}

/**
 * A file's other members leave too, so each gets a row.
 * @param {string[]} path @param {Json} file @param {(path: string[]) => string} nameOf @param {Content} [action]
 * @returns {[string, Child][]}
 */
function fileRows(path, file, nameOf, action) {
  const name = fileName(file);
  const isShown = (/** @type {string[]} */ [member]) =>
    member === 'content_base64' || (member === 'filename' && typeof file.filename === 'string');
  return [
    [nameOf(path), action ? fileLink(action, path, name) : h('bdi', {}, name)],
    ...leaves(file)
      .filter((member) => !isShown(member.path))
      .map(
        (member) => /** @type {[string, Child]} */ ([nameOf([...path, ...member.path]), leaf(member.value)]),
      ),
  ];
}

/**
 * @param {Json} value
 * @param {ReturnType<typeof amountOf>} [amount] The one that it holds.
 * @param {Content} [action] The one whose payload it is.
 * @param {(path: string[]) => string} [nameOf] Gives a member's label.
 */
export function fieldList(value, amount, action, nameOf = fieldName) {
  const all = leaves(value, canOpen);
  /** @param {{path: string[], value: Json}} member @returns {[string, Child][]} */
  const rows = ({ path, value: member }) => {
    if (canOpen(member)) return fileRows(path, member, nameOf, action);
    if (amount?.fields[0] !== path.join('.')) return [[nameOf(path), leaf(member)]];
    const written = h('span', { class: 'muted small' }, ` (written as ${stringify(member)})`);
    return [[nameOf(path), [amount.own, written]]];
  };
  if (all.length <= MOST_FIELDS) return facts(all.flatMap(rows), 'fields');
  const files = all.filter((member) => canOpen(member.value)).slice(0, MOST_FILES);
  const json = h('pre', {}, stringify(value, '  ').replace(BASE64_MEMBER, withoutBase64));
  return files.length ? h('div', {}, facts(files.flatMap(rows), 'fields'), json) : json;
}
