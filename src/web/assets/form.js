// A payload as a form: the destination's fields, then its other members. A field that nobody typed in keeps
// its value exactly, and one that was typed in keeps its type.

import { explain } from './api.js';
import { h } from './dom.js';
import { Digits, isObject, parse, stringify, valueAt } from './json.js';
import { attachmentName } from './mail.js';
import { label } from './text.js';

/** @import {FieldSpec, Json} from './types.js' */
/**
 * @typedef {'text' | 'long' | 'number' | 'json' | 'attachments'} Kind
 * @typedef {{id: string, path: string[], name: string, kind: Kind, value: Json, spec?: FieldSpec}} Field
 */

const MOST_FIELDS = 200;
const LISTS = ['addresses', 'address', 'message_ids'];
const ALWAYS_SHOWN = ['to', 'subject', 'text'];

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
    const name = path
      .map(label)
      .join(' › ')
      .replace(/^Html$/, 'HTML');
    return { id: JSON.stringify(path), path, name, kind: kindOf(value, spec), value, spec };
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
function valueOf({ name, kind, value, spec }, text) {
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
    if (kind === 'json') throw new Error(`${name} must be JSON. ${explain(error)}`);
  }
  if (kind === 'number' && !(parsed instanceof Digits))
    throw new Error(`${name} must be a number, such as 1250 or 0.10.`);
  return parsed;
}

/**
 * A copy of the payload with what was typed.
 * @param {Json} payload
 * @param {FieldSpec[]} specs
 * @param {Record<string, string>} typed
 */
export function withTyped(payload, specs, typed) {
  const copy = parse(stringify(payload));
  for (const field of fieldsOf(payload, specs).filter(({ id }) => id in typed)) {
    const parent = field.path
      .slice(0, -1)
      .reduce((inner, name) => (inner[name] ??= Object.create(null)), copy);
    parent[field.path[field.path.length - 1]] = valueOf(field, typed[field.id]);
  }
  return copy;
}

/** @param {Field} field @param {string} text @param {(text: string) => void} onType */
function attachmentsControl({ value }, text, onType) {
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
      { class: 'choices', oninput },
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
  return h('label', { class: 'field' }, h('span', {}, name), input);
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
