// Finds the amount in a payload and writes it in its currency. The digits are moved as text, never divided.

import { Digits, isObject } from './json.js';
import { store } from './store.js';

/** @import {AmountSpec, Destination, Json} from './types.js' */

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

/**
 * @param {string} written Digits: a whole number of minor units, or any number of major ones.
 * @param {string} currency @param {AmountSpec} spec
 */
function formatted(written, currency, spec) {
  // Not Intl's: it has what shops print, which differs from ISO 4217 for HUF, IDR and others.
  const exponent = spec.exponents?.[currency.toLowerCase()] ?? store.exponents[currency] ?? 2;
  const digits = written.replace('-', '').padStart(spec.unit === 'major' ? 0 : exponent + 1, '0');
  const point = digits.length - exponent;
  const [whole, decimals = ''] =
    spec.unit === 'major' ? digits.split('.') : [digits.slice(0, point), digits.slice(point)];
  const fraction = decimals.replace(/0+$/, '').padEnd(exponent, '0');
  const format = new Intl.NumberFormat('en', {
    style: 'currency',
    currency,
    minimumFractionDigits: 0,
    maximumFractionDigits: 0,
  });
  const sign = written.startsWith('-') ? '−' : '';
  return sign + format.format(BigInt(whole)) + (fraction && `.${fraction}`);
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
 * @returns {?{text: string, fields: string[]}} Null if the payload has no amount.
 */
export function amountOf(payload, destination) {
  const spec = destination?.amount ?? destination?.shape?.amount_format ?? {};
  const fields = [spec.field ?? 'amount', spec.currency_field ?? 'currency'];
  const [amount, named] = fields.map((field) => valueAt(payload, field.split('.')));
  const currency = spec.currency ?? named;
  const written = amount instanceof Digits ? amount.text : amount;
  if (typeof written !== 'string' || !/^-?\d{1,40}(\.\d{1,40})?$/.test(written)) return null;
  if (typeof currency !== 'string' || !/^[a-z]{3}$/i.test(currency)) return null;
  const code = currency.toUpperCase();
  const isKnown = CURRENCIES.has(code) || currency.toLowerCase() in (spec.exponents ?? {});
  const fits = spec.unit === 'major' || !written.includes('.');
  const text = isKnown && fits ? formatted(written, code, spec) : `${written} ${code}`;
  return { text: text + (hasOtherAmounts(payload, fields[0].split('.')) ? ' and more' : ''), fields };
}
