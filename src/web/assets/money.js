// Finds the amount in a payload and writes it in its currency. The digits are moved as text, never divided.

import { Digits, valueAt } from './json.js';
import { known } from './known.js';

/** @import {Destination, Json} from './types.js' */

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

/** @param {string} minorUnits A whole number. @param {string} currency */
function formatted(minorUnits, currency) {
  // Not Intl's: it has what shops print, which differs from ISO 4217 for HUF, IDR and others.
  const exponent = known.exponents[currency] ?? 2;
  const digits = minorUnits.replace('-', '').padStart(exponent + 1, '0');
  const point = digits.length - exponent;
  const format = new Intl.NumberFormat('en', {
    style: 'currency',
    currency,
    minimumFractionDigits: 0,
    maximumFractionDigits: 0,
  });
  const sign = minorUnits.startsWith('-') ? '−' : '';
  return sign + format.format(BigInt(digits.slice(0, point))) + (exponent ? `.${digits.slice(point)}` : '');
}

/**
 * A whole number counts minor units. Anything with a point, or in an unknown currency, is shown as it was written.
 * @param {Json} payload @param {Destination} [destination]
 * @returns {?{text: string, fields: string[]}} Null if the payload has no amount.
 */
export function amountOf(payload, destination) {
  const spec = destination?.amount;
  const fields = [spec?.field ?? 'amount', spec?.currency_field ?? 'currency'];
  const [amount, named] = fields.map((field) => valueAt(payload, field.split('.')));
  const currency = spec?.currency ?? named;
  const written = amount instanceof Digits ? amount.text : amount;
  if (typeof written !== 'string' || !/^-?\d{1,40}(\.\d{1,40})?$/.test(written)) return null;
  if (typeof currency !== 'string' || !/^[a-z]{3}$/i.test(currency)) return null;
  const code = currency.toUpperCase();
  return {
    text: CURRENCIES.has(code) && !written.includes('.') ? formatted(written, code) : `${written} ${code}`,
    fields,
  };
}
