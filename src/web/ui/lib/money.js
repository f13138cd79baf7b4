// Finds the amount in a payload, writes it in its currency, and reads it as a person types it. The digits are moved as
// text, never multiplied or divided.

import { Digits, isObject } from './json.js';
import { store } from './store.js';

/** @import {AmountSpec, Destination, Json} from './types.js' */
/**
 * @typedef {object} Money An amount in a known currency, and how its payload stores it.
 * @property {string} major The amount in whole units and decimals, such as "1250.00".
 * @property {string} code The currency, in capitals.
 * @property {AmountSpec} spec
 * @property {boolean} keepsPoint Whether only its point says that it counts major units.
 * @property {boolean} isText Whether it is stored as a string.
 */

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));
const TYPED_AMOUNT = /^(-?)(\d{0,30}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:\.(\d*))?$/;

/** The currency in capitals; null if it isn't known. @param {Json} currency @param {AmountSpec} spec */
export function currencyCode(currency, spec) {
  if (typeof currency !== 'string') return null;
  const code = currency.toUpperCase();
  return CURRENCIES.has(code) || Object.hasOwn(spec.exponents ?? {}, code.toLowerCase()) ? code : null;
}

/**
 * The digits after the point. Not Intl's: it has what shops print, which differs from ISO 4217 for HUF, IDR and others.
 * @param {string} code @param {AmountSpec} spec
 */
const exponentOf = (code, spec) => spec.exponents?.[code.toLowerCase()] ?? store.exponents[code] ?? 2;

/**
 * @param {string} written Digits: a whole number of minor units, or any number of major ones.
 * @param {string} code @param {AmountSpec} spec
 */
function inMajorUnits(written, code, spec) {
  const exponent = exponentOf(code, spec);
  const digits = written.replace('-', '').padStart(spec.unit === 'major' ? 0 : exponent + 1, '0');
  const point = digits.length - exponent;
  const [whole, decimals = ''] =
    spec.unit === 'major' ? digits.split('.') : [digits.slice(0, point), digits.slice(point)];
  const fraction = decimals.replace(/0+$/, '').padEnd(exponent, '0');
  return (written.startsWith('-') ? '-' : '') + whole + (fraction && `.${fraction}`);
}

/** @param {Money} money */
function formatted({ major, code }) {
  const [whole, fraction = ''] = major.replace('-', '').split('.');
  const format = new Intl.NumberFormat('en', {
    style: 'currency',
    currency: code,
    minimumFractionDigits: 0,
    maximumFractionDigits: 0,
  });
  return (major.startsWith('-') ? '−' : '') + format.format(BigInt(whole)) + (fraction && `.${fraction}`);
}

/** A number in `path` picks an item of a list. @param {Json} payload @param {string[]} path */
const valueAt = (payload, path) =>
  path.reduce(
    (inner, step) =>
      isObject(inner) || (Array.isArray(inner) && /^\d+$/.test(step)) ? inner[step] : undefined,
    payload,
  );

/** Whether `path` picks one item of a list that has more. @param {Json} payload @param {string[]} path */
function hasOtherAmounts(payload, path) {
  return path.some((step, index) => {
    const list = /^\d+$/.test(step) && valueAt(payload, path.slice(0, index));
    return list && Object.keys(list).length > 1;
  });
}

/**
 * A whole number counts minor units, unless the destination says that they are major. What fits neither, or is in
 * an unknown currency, is shown as it was written.
 * @param {Json} payload @param {Destination} [destination]
 * @returns {?{text: string, own: string, fields: string[], money: ?Money}} Null if the payload has no amount. `text`
 *   also says if a list has further amounts, and `own` doesn't. `fields` names the amount's member and the currency's.
 */
export function amountOf(payload, destination) {
  const spec = destination?.amount ?? destination?.shape?.amount_format ?? {};
  const fields = [spec.field ?? 'amount', spec.currency_field ?? 'currency'];
  const [amount, named] = fields.map((field) => valueAt(payload, field.split('.')));
  const currency = spec.currency ?? named;
  const written = amount instanceof Digits ? amount.text : amount;
  if (typeof written !== 'string' || !/^-?\d{1,40}(\.\d{1,40})?$/.test(written)) return null;
  if (typeof currency !== 'string' || !/^[a-z]{3}$/i.test(currency)) return null;
  const code = currencyCode(currency, spec);
  const keepsPoint = spec.unit !== 'major' && written.includes('.');
  const major = code && (keepsPoint ? written : inMajorUnits(written, code, spec));
  const money = code && major ? { major, code, spec, keepsPoint, isText: amount === written } : null;
  const own = money && !keepsPoint ? formatted(money) : `${written} ${currency.toUpperCase()}`;
  const more = hasOtherAmounts(payload, fields[0].split('.')) ? ' and more' : '';
  return { text: own + more, own, fields, money };
}

/**
 * What a payload stores for an amount that was typed in its currency, as in "1,250.50". Nothing is ever rounded.
 * Throws a RangeError whose message follows the field's name.
 * @param {string} typed @param {Omit<Money, 'major'>} money
 * @returns {Digits | string}
 */
export function storedAmount(typed, { code, spec, keepsPoint, isText }) {
  const exponent = exponentOf(code, spec);
  const [, sign, grouped = '', decimals = ''] = TYPED_AMOUNT.exec(typed.trim()) ?? [];
  // Where a currency has three decimals, the comma in "1,500" may well be meant as the point.
  const isUnclear = exponent === 3 && grouped.includes(',') && !decimals;
  if (!(grouped + decimals) || isUnclear)
    throw new RangeError(`must be written like ${inMajorUnits('1250', code, { ...spec, unit: 'major' })}.`);
  if (decimals.length > exponent)
    throw new RangeError(`can have ${exponent ? `at most ${exponent}` : 'no'} decimals in ${code}.`);
  const whole = grouped.replaceAll(',', '');
  const padded = decimals.padEnd(exponent, '0');
  const fraction = keepsPoint ? padded : decimals;
  const digits =
    keepsPoint || spec.unit === 'major'
      ? BigInt(whole) + (fraction && `.${fraction}`)
      : String(BigInt(whole + padded));
  return isText ? sign + digits : new Digits(sign + digits);
}
