// A payload as a form: the destination's fields, then its other members. A field that nobody typed in keeps
// its value exactly, and one that was typed in keeps its type. An amount is typed in its currency, whatever
// unit the payload counts in.

import { ApiError, errorMessage } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { fileName, isFile } from '../lib/files.js';
import { Digits, isObject, parse, stringify, valueAt } from '../lib/json.js';
import { amountOf, currencyCode, storedAmount } from '../lib/money.js';
import { asFile } from '../lib/resend.js';
import { fieldName, listed, sentence } from '../lib/text.js';

/** @import {Money} from '../lib/money.js' */
/** @import {Destination, FieldSpec, Json} from '../lib/types.js' */
/**
 * @typedef {'text' | 'long' | 'number' | 'money' | 'json' | 'attachments' | 'file'} Kind
 * @typedef {{id: string, path: string[], name: string, kind: Kind, value: Json, spec?: FieldSpec,
 *            money?: Money, currency?: Field}} Field `currency` is the field that names an amount's currency.
 */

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

/** @param {Json} value @param {FieldSpec} [spec] @returns {Kind} */
function kindOf(value, spec) {
  const type = spec?.type ?? '';
  if (type === 'attachments') return type;
  if (type === 'calendar') return 'long';
  if (LISTS.includes(type)) return 'text';
  if (value instanceof Digits || ['number', 'integer'].includes(type)) return 'number';
  if (typeof value === 'string')
    return type === 'string' || value.length > 80 || /[\r\n]/.test(value) ? 'long' : 'text';
  if (value == null && ['line', 'url_part', 'string'].includes(type))
    return type === 'string' ? 'long' : 'text';
  return 'json';
}

/** Null unless the member holds files. @param {string[]} path @param {Json} value @param {string} [format] @returns {?Kind} */
function fileKind(path, value, format) {
  if (format === 'raw') return path[0] === 'content_base64' && typeof value === 'string' ? 'file' : null;
  if (format === 'resend') return path[0] === 'attachments' && Array.isArray(value) ? 'attachments' : null;
  if (format !== 'multipart') return null;
  if (isFile(value)) return 'file';
  return Array.isArray(value) && value.length > 0 && value.every(isFile) ? 'attachments' : null;
}

/** Makes the field that holds the amount one for money. @param {Field[]} fields @param {Json} payload @param {Destination} [destination] */
function markAmount(fields, payload, destination) {
  const { money, fields: names = [] } = amountOf(payload, destination) ?? {};
  const [amount, currency] = names.map((name) =>
    fields.find(({ id }) => id === JSON.stringify(name.split('.'))),
  );
  if (!money || !amount) return;
  // Under an id of its own, since a draft's "50" must never be read in another unit than it was typed in.
  const id = `${amount.id} as money`;
  Object.assign(amount, { id, kind: 'money', money, currency: money.spec.currency ? undefined : currency });
}

/** @param {Json} payload @param {Destination} [destination] @returns {Field[]} Empty if only JSON will do. */
export function fieldsOf(payload, destination) {
  if (!isObject(payload)) return [];
  const format = destination?.shape?.format;
  /** @param {string[]} path @param {FieldSpec} [spec] @returns {Field} */
  const field = (path, spec) => {
    const value = valueAt(payload, path);
    const kind = fileKind(path, value, format) ?? kindOf(value, spec);
    return { id: JSON.stringify(path), path, name: fieldName(path), kind, value, spec };
  };
  // Each of a tool's arguments gets a field of its own.
  const isTakenApart = (/** @type {FieldSpec} */ { name }) =>
    format === 'tool' && name === 'arguments' && isObject(payload.arguments);
  const fields = (destination?.shape?.fields ?? [])
    .filter((spec) => !isTakenApart(spec))
    .map((spec) => field(spec.name.split('.'), spec));
  const declared = new Set(fields.map(({ id }) => id));
  /** @param {Json} value @param {string[]} path */
  const walk = (value, path) => {
    if (declared.has(JSON.stringify(path))) return;
    const isWhole = () => !Object.keys(value).length || fileKind(path, value, format);
    if (!isObject(value) || (path.length && isWhole())) fields.push(field(path));
    else for (const name of Object.keys(value)) walk(value[name], [...path, name]);
  };
  walk(payload, []);
  markAmount(fields, payload, destination);
  return fields.length > MOST_FIELDS ? [] : fields;
}

/** @param {Field} field */
function textOf({ kind, value, money }) {
  if (money) return money.major;
  if (value === undefined || kind === 'attachments' || kind === 'file') return '';
  return kind === 'json' ? stringify(value, '  ') : [value ?? ''].flat().join(', ');
}

/**
 * The amount as its field reads, in the currency as its field reads. So a new currency alone keeps 50.00 as fifty.
 * @param {Field} field @param {Money} money @param {Record<string, string>} typed
 */
function amountFrom({ id, name, currency }, money, typed) {
  const code = currencyCode((currency && typed[currency.id]) ?? money.code, money.spec);
  if (!code)
    throw new FieldError(currency?.id ?? id, `${currency?.name} must be a currency’s code, such as usd.`);
  try {
    return storedAmount(typed[id] ?? money.major.replace(/\.0*$|(\.\d*?)0+$/, '$1'), { ...money, code });
  } catch (error) {
    throw new FieldError(id, `${name} ${errorMessage(error)}`);
  }
}

/** @param {Field} field @param {Record<string, string>} typed @returns {Json} Undefined takes the member out. */
function valueOf(field, typed) {
  const { id, name, kind, value, spec, money } = field;
  const text = typed[id];
  if (money && (text !== '' || !spec || spec.required)) return amountFrom(field, money, typed);
  // For files and attachments, the text lists the places of those to remove.
  if (kind === 'file') return text ? undefined : value;
  if (kind === 'attachments')
    return value?.filter(
      (/** @type {Json} */ _, /** @type {number} */ index) => !text.split(' ').includes(String(index)),
    );
  if (text === '' && spec && !spec.required) return undefined;
  // A text area has only LF, and a diff would then mark every line.
  if (spec?.type === 'calendar' && value?.includes('\r\n')) return text.replaceAll('\n', '\r\n');
  if (kind === 'text' || kind === 'long') return text;
  let parsed;
  try {
    parsed = parse(text);
  } catch (error) {
    if (kind === 'json') throw new FieldError(id, `${name} must be JSON. ${errorMessage(error)}`);
  }
  if (kind === 'number' && !(parsed instanceof Digits))
    throw new FieldError(
      id,
      `${name} must be a ${spec?.type === 'integer' ? 'whole ' : ''}number, in digits.`,
    );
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
 * @param {Destination | undefined} destination
 * @param {Record<string, string>} typed
 */
export const withTyped = (payload, destination, typed) =>
  fieldsOf(payload, destination)
    .filter(({ id, currency }) => id in typed || (currency && currency.id in typed))
    .reduce((changed, field) => withMember(changed, field.path, valueOf(field, typed)), payload);

/** @param {Field} field @param {string} text @param {(text: string) => void} onType */
function attachmentsControl({ id, path, name, kind, value }, text, onType) {
  const one = isFile(value) ? value : { filename: 'The body', content_base64: value };
  /** @type {Json[]} */
  const files =
    kind === 'file' ? [one] : Array.isArray(value) ? value.map((file) => asFile(file) ?? file) : [];
  const boxes = files.map((_, index) =>
    h('input', { type: 'checkbox', checked: !text.split(' ').includes(String(index)) }),
  );
  const oninput = () => onType(boxes.flatMap((box, index) => (box.checked ? [] : [index])).join(' '));
  return (
    files.length > 0 &&
    h(
      'fieldset',
      { class: 'choices', 'data-field': id, 'data-member': path.join('.'), oninput },
      h('legend', {}, `${typeof value === 'string' ? 'File' : name} to keep`),
      boxes.map((box, index) => h('label', {}, box, fileName(files[index]))),
    )
  );
}

/** @param {Field} field @param {string} text @param {(text: string) => void} onType */
function control(field, text, onType) {
  const { id, path, kind, name, spec, money } = field;
  if (kind === 'attachments' || kind === 'file') return attachmentsControl(field, text, onType);
  const rows = Math.min(16, text.split('\n').length + (kind === 'long' ? 3 : 0));
  const input = kind === 'long' || kind === 'json' ? h('textarea', { rows }) : h('input');
  input.value = text;
  // An amount's description is about the unit that agents give it in.
  input.placeholder = money ? '' : (spec?.description ?? '');
  input.classList.toggle(
    'mono',
    kind === 'json' || kind === 'number' || name === 'HTML' || spec?.type === 'calendar',
  );
  input.addEventListener('input', () => onType(input.value));
  const attributes = { class: 'field', 'data-field': id, 'data-member': path.join('.') };
  if (!money) return h('label', attributes, h('span', {}, name), input);
  input.inputMode = 'decimal';
  input.setAttribute('aria-label', name);
  input.setAttribute('aria-describedby', 'currency');
  const unit = h('span', { id: 'currency' });
  return h('label', attributes, h('span', {}, name), h('div', { class: 'money' }, input, unit));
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
  const node = h(
    'div',
    {},
    controls(fields.filter(isMain)),
    rest.length > 0 && h('details', {}, h('summary', {}, 'More fields'), controls(rest)),
  );
  const { money, currency } = fields.find(({ kind }) => kind === 'money') ?? {};
  const showCurrency = () => {
    const code = money && currencyCode((currency && typed[currency.id]) ?? money.code, money.spec);
    node.querySelector('#currency')?.replaceChildren(code ?? '');
  };
  node.addEventListener('input', showCurrency);
  showCurrency();
  return node;
}

/** The database's refusal begins with the member's path, as in "payload.to holds". */
const REFUSAL = /^payload(?:\.([^ []+))?(?:\[(\d+)\](\S*))? (.*)$/s;

/** A list of members in a refusal, as in ["text", "html"]. */
const NAMES = /(?<=^needs at least one of )\[.*\]/;

/** @param {string} list */
const quotedNames = (list) =>
  listed(
    JSON.parse(list).map((/** @type {string} */ name) => `“${fieldName([name])}”`),
    Infinity,
  );

/** An error in the form's words. @param {unknown} error @param {Field[]} fields Those on the screen. */
export function explain(error, fields) {
  const [, member, index, inner, problem] = (error instanceof ApiError && REFUSAL.exec(error.message)) || [];
  if (!problem) return errorMessage(error);
  if (!member) return sentence(`it ${problem.replace(NAMES, quotedNames)}`);
  const path = member.split('.');
  const isMoney = fields.some(({ money, path }) => money && path.join('.') === member);
  if (isMoney && problem.startsWith('must be a positive'))
    return `${fieldName(path)} must be more than zero, and have at most 18 digits.`;
  if (index) path.push(String(Number(index) + 1), ...inner.split('.').filter(Boolean));
  const name = `“${fieldName(path)}”`;
  return sentence(`${name} ${problem}`);
}

/** @param {unknown} error @param {HTMLElement} field */
function concerns(error, { dataset }) {
  if (error instanceof FieldError) return error.id === dataset.field;
  const name = `payload.${dataset.member}`;
  return error instanceof ApiError && [' ', '.', '['].some((next) => error.message.startsWith(name + next));
}

/** @param {HTMLElement} container */
export function unmarkField(container) {
  container.querySelector('#field-error')?.remove();
  for (const name of ['aria-invalid', 'aria-errormessage'])
    container.querySelector(`[${name}]`)?.removeAttribute(name);
}

/**
 * Shows an error under the field that it concerns, and goes there. An earlier one is removed.
 * @param {HTMLElement} container @param {unknown} error @param {string} text
 */
export function markField(container, error, text) {
  unmarkField(container);
  const field = [...container.querySelectorAll('[data-field]')].find(
    (node) => node instanceof HTMLElement && concerns(error, node),
  );
  const input = field?.querySelector('input, textarea');
  if (!field || !(input instanceof HTMLElement)) return;
  const message = h('p', { id: 'field-error' }, text);
  field.after(message);
  field.closest('details')?.setAttribute('open', '');
  input.setAttribute('aria-invalid', 'true');
  input.setAttribute('aria-errormessage', message.id);
  input.focus({ preventScroll: true });
  message.scrollIntoView({ block: 'center' });
}
