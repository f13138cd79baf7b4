// A payload as a form: the destination's fields, then its other members. A field that nobody typed in keeps
// its value exactly, and one that was typed in keeps its type.

import { ApiError, errorMessage } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { Digits, isObject, parse, stringify, valueAt } from '../lib/json.js';
import { label } from '../lib/text.js';
import { attachmentName } from './mail.js';

/** @import {FieldSpec, Json} from '../lib/types.js' */
/**
 * @typedef {'text' | 'long' | 'number' | 'json' | 'attachments'} Kind
 * @typedef {{id: string, path: string[], name: string, kind: Kind, value: Json, spec?: FieldSpec}} Field
 */

export const ATTACHMENTS = JSON.stringify(['attachments']);

const MOST_FIELDS = 200;
const LISTS = ['addresses', 'address', 'message_ids'];
const ALWAYS_SHOWN = ['to', 'subject', 'text'];

/** What was typed in a field can't be its value. */
class FieldError extends Error {
  /** @param {string} id @param {string} message */
  constructor(id, message) {
    super(message);
    this.id = id;
  }
}

/** @param {string[]} path */
export const fieldName = (path) =>
  path
    .map(label)
    .join(' › ')
    .replace(/^Html$/, 'HTML');

/** @param {Json} value @param {FieldSpec} [spec] @returns {Kind} */
function kindOf(value, spec) {
  const type = spec?.type ?? '';
  if (type === 'attachments') return type;
  if (LISTS.includes(type)) return 'text';
  if (value instanceof Digits || ['number', 'integer'].includes(type)) return 'number';
  if (typeof value === 'string')
    return type === 'string' || value.length > 80 || /[\r\n]/.test(value) ? 'long' : 'text';
  if (value == null && ['line', 'url_part', 'string'].includes(type))
    return type === 'string' ? 'long' : 'text';
  return 'json';
}

/** @param {Json} payload @param {FieldSpec[]} specs @returns {Field[]} Empty if only JSON will do. */
export function fieldsOf(payload, specs) {
  if (!isObject(payload)) return [];
  /** @param {string[]} path @param {FieldSpec} [spec] @returns {Field} */
  const field = (path, spec) => {
    const value = valueAt(payload, path);
    return { id: JSON.stringify(path), path, name: fieldName(path), kind: kindOf(value, spec), value, spec };
  };
  const fields = specs.map((spec) => field(spec.name.split('.'), spec));
  const declared = new Set(fields.map(({ id }) => id));
  /** @param {Json} value @param {string[]} path */
  const walk = (value, path) => {
    if (declared.has(JSON.stringify(path))) return;
    if (!isObject(value) || (path.length && !Object.keys(value).length)) fields.push(field(path));
    else for (const name of Object.keys(value)) walk(value[name], [...path, name]);
  };
  walk(payload, []);
  return fields.length > MOST_FIELDS ? [] : fields;
}

/** @param {Field} field */
function textOf({ kind, value }) {
  if (value === undefined || kind === 'attachments') return '';
  return kind === 'json' ? stringify(value, '  ') : [value ?? ''].flat().join(', ');
}

/** @param {Field} field @param {string} text @returns {Json} Undefined takes the member out. */
function valueOf({ id, name, kind, value, spec }, text) {
  // For attachments, the text lists the places of those to remove.
  if (kind === 'attachments')
    return value?.filter(
      (/** @type {Json} */ _, /** @type {number} */ index) => !text.split(' ').includes(String(index)),
    );
  if (text === '' && spec && !spec.required) return undefined;
  if (kind === 'text' || kind === 'long') return text;
  let parsed;
  try {
    parsed = parse(text);
  } catch (error) {
    if (kind === 'json') throw new FieldError(id, `${name} must be JSON. ${errorMessage(error)}`);
  }
  if (kind === 'number' && !(parsed instanceof Digits))
    throw new FieldError(id, `${name} must be a number, such as 1250 or 0.10.`);
  return parsed;
}

/** Copies only the objects on the way. @param {Json} object @param {string[]} path @param {Json} value @returns {Json} */
function withMember(object, [name, ...deeper], value) {
  const copy = Object.assign(Object.create(null), isObject(object) && object);
  copy[name] = deeper.length ? withMember(copy[name], deeper, value) : value;
  return copy;
}

/**
 * The payload with what was typed. The one that is given stays as it is.
 * @param {Json} payload
 * @param {FieldSpec[]} specs
 * @param {Record<string, string>} typed
 */
export const withTyped = (payload, specs, typed) =>
  fieldsOf(payload, specs)
    .filter(({ id }) => id in typed)
    .reduce((changed, field) => withMember(changed, field.path, valueOf(field, typed[field.id])), payload);

/** @param {Field} field @param {string} text @param {(text: string) => void} onType */
function attachmentsControl({ id, value }, text, onType) {
  /** @type {Json[]} */
  const files = Array.isArray(value) ? value : [];
  const boxes = files.map((_, index) =>
    h('input', { type: 'checkbox', checked: !text.split(' ').includes(String(index)) }),
  );
  const oninput = () => onType(boxes.flatMap((box, index) => (box.checked ? [] : [index])).join(' '));
  return (
    files.length > 0 &&
    h(
      'fieldset',
      { class: 'choices', 'data-field': id, oninput },
      h('legend', {}, 'Attachments to keep'),
      boxes.map((box, index) => h('label', {}, box, attachmentName(files[index] ?? {}))),
    )
  );
}

/** @param {Field} field @param {string} text @param {(text: string) => void} onType */
function control(field, text, onType) {
  const { kind, name, spec } = field;
  if (kind === 'attachments') return attachmentsControl(field, text, onType);
  const rows = Math.min(16, text.split('\n').length + (kind === 'long' ? 3 : 0));
  const input = kind === 'long' || kind === 'json' ? h('textarea', { rows }) : h('input');
  input.value = text;
  input.placeholder = spec?.description ?? '';
  input.classList.toggle('mono', kind === 'json' || kind === 'number' || name === 'HTML');
  input.addEventListener('input', () => onType(input.value));
  return h('label', { class: 'field', 'data-field': field.id }, h('span', {}, name), input);
}

/**
 * @param {Field[]} fields
 * @param {Record<string, string>} typed
 * @param {(id: string, text: string) => void} onType
 */
export function form(fields, typed, onType) {
  /** @param {Field} field */
  const isMain = ({ id, value, spec }) =>
    value !== undefined || id in typed || spec?.required || ALWAYS_SHOWN.includes(spec?.name ?? '');
  /** @param {Field[]} some */
  const controls = (some) =>
    some.map((field) => control(field, typed[field.id] ?? textOf(field), (text) => onType(field.id, text)));
  const rest = fields.filter((field) => !isMain(field));
  return h(
    'div',
    {},
    controls(fields.filter(isMain)),
    rest.length > 0 && h('details', {}, h('summary', {}, 'More fields'), controls(rest)),
  );
}

/** The database's refusal begins with the member's path, as in "payload.to holds". @param {unknown} error @param {string} id */
function concerns(error, id) {
  if (error instanceof FieldError) return error.id === id;
  const name = `payload.${JSON.parse(id).join('.')}`;
  return error instanceof ApiError && [' ', '.', '['].some((next) => error.message.startsWith(name + next));
}

/**
 * Shows an error under the field that it concerns, and goes there. An earlier one is removed.
 * @param {HTMLElement} container @param {unknown} error Null for none.
 */
export function markField(container, error) {
  container.querySelector('#field-error')?.remove();
  for (const name of ['aria-invalid', 'aria-errormessage'])
    container.querySelector(`[${name}]`)?.removeAttribute(name);
  const field = [...container.querySelectorAll('[data-field]')].find((node) =>
    concerns(error, node.getAttribute('data-field') ?? ''),
  );
  const input = field?.querySelector('input, textarea');
  if (!field || !(input instanceof HTMLElement)) return;
  const message = h('p', { id: 'field-error' }, errorMessage(error));
  field.after(message);
  field.closest('details')?.setAttribute('open', '');
  input.setAttribute('aria-invalid', 'true');
  input.setAttribute('aria-errormessage', message.id);
  input.focus({ preventScroll: true });
  message.scrollIntoView({ block: 'center' });
}
