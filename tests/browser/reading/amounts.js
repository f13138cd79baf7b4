// Amounts are typed and shown in their currency, and stored exactly.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { stringify } from '../../../src/web/ui/lib/json.js';
import { storedAmount } from '../../../src/web/ui/lib/money.js';
import { field, press, reader, see } from '../rig.js';
import { poll } from '../sight.js';

export function amountTests(rig) {
  it('turns a typed amount into what the payload stores, and rounds nothing', () => {
    const exponents = { usd: 2, jpy: 0, kwd: 3 };
    const major = { spec: { exponents, unit: 'major' } };
    for (const [typed, code, expected, how] of [
      ['50', 'USD', '5000'],
      ['0.10', 'USD', '10'],
      ['.5', 'USD', '50'],
      [' 1,250.5 ', 'USD', '125050'],
      ['92233720368547758.09', 'USD', '9223372036854775809'],
      ['700', 'JPY', '700'],
      ['1.5', 'KWD', '1500'],
      ['1,500.50', 'USD', '1500.50', major],
      ['5.00', 'USD', '"5.00"', { ...major, isText: true }],
      ['50', 'USD', '50.00', { keepsPoint: true }],
      ['0.105', 'USD', 'can have at most 2 decimals in USD.'],
      ['7.5', 'JPY', 'can have no decimals in JPY.'],
      ['12,50', 'USD', 'must be written like 1250.00.'],
      ['1,500', 'KWD', 'must be written like 1250.000.'],
      ['1e3', 'JPY', 'must be written like 1250.'],
      ['', 'USD', 'must be written like 1250.00.'],
    ]) {
      const read = () => stringify(storedAmount(typed, { code, spec: { exponents }, ...how }));
      if (expected.includes(' ')) assert.throws(read, { message: expected });
      else assert.equal(read(), expected);
    }
  });

  it('gives a row no amount for a member that holds none', async () => {
    await rig.enqueue('no-amount', 'charges', { amount: null, currency: 'usd' });
    assert.equal((await rig.action('no-amount')).amount, null);
  });

  it('edits an amount in its currency, and shows the change so', async () => {
    await rig.enqueue('fifty', 'charges', { amount: 1999, currency: 'usd' });
    const page = await rig.open({ key: 'fifty' });
    await press(page, 'Edit');
    assert.equal(await field(page, 'Amount').inputValue(), '19.99');
    await field(page, 'Currency').fill('jpy');
    await press(page, 'Save');
    await see(page.locator('#field-error'), 'Amount can have no decimals in JPY.');
    await field(page, 'Currency').fill('usd');
    await field(page, 'Amount').fill('50');
    await press(page, 'Save');
    await see(page.locator('aside ins'), '$50.00');
    assert.deepEqual(await page.locator('aside del').allTextContents(), ['$19.99']);
    assert.deepEqual((await rig.action('fifty')).payload, { amount: 5000, currency: 'usd' });
    await press(page, 'Edit');
    await field(page, 'Currency').fill('jpy');
    await press(page, 'Save');
    await see(page.locator('.amount'), /^¥50$/);
  });

  it('asks in the currency about an amount that two reviewers changed', async () => {
    await rig.enqueue('disputed', 'charges', { amount: 9000, currency: 'eur' });
    const page = await rig.open({ key: 'disputed' });
    await press(page, 'Edit');
    await field(page, 'Amount').fill('80');
    await rig.other('PATCH', 'disputed', '', { payload: { amount: 7000, currency: 'eur' } });
    await poll(page);
    await see(reader(page), 'Theirs: €70.00');
    await see(reader(page), 'Mine: €80.00');
  });
}
