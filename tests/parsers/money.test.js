// How the review page writes an amount, for each way in which a destination may describe it.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { parse } from '../../src/web/ui/lib/json.js';
import { store } from '../../src/web/ui/lib/store.js';
import { amountOf } from '../../src/web/ui/lib/money.js';

store.exponents = { ISK: 0, JPY: 0 };
const shown = (payload, destination) => amountOf(parse(payload), destination)?.text.replace('\u00a0', ' ');

test('a provider’s exponents count with the guard and without it', () => {
  const format = { exponents: { isk: 2, mga: 0 } };
  for (const destination of [{ amount: format }, { amount: null, shape: { amount_format: format } }]) {
    assert.equal(shown('{"amount": 5000000, "currency": "mga"}', destination), 'MGA 5,000,000');
    assert.equal(shown('{"amount": 5000000, "currency": "ISK"}', destination), 'ISK 50,000.00');
  }
  assert.equal(shown('{"amount": 5000000, "currency": "isk"}', {}), 'ISK 5,000,000');
});

test('major units keep every digit, and a longer list is mentioned', () => {
  const destination = { amount: { field: 'units.0.value', currency_field: 'units.0.code', unit: 'major' } };
  const order = (value, code = 'USD', more = '') =>
    shown(`{"units": [{"value": ${value}, "code": "${code}"}${more}]}`, destination);
  assert.equal(order('"5"'), '$5.00');
  assert.equal(order('0.5'), '$0.50');
  assert.equal(order('"5.001"'), '$5.001');
  assert.equal(order('"9999999999999999.99"'), '$9,999,999,999,999,999.99');
  assert.equal(order('"700.00"', 'JPY'), '¥700');
  assert.equal(order('"1.00"', 'USD', ', {"value": "9000.00"}'), '$1.00 and more');
  assert.equal(order('"five"'), undefined);
});
