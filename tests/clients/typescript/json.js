// The TypeScript client's exact JSON.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { dev, rig } from '../rig.js';
import { direct, is } from './support.js';

const codec = () => import(join(dev.folder, 'node_modules/outbox-client/dist/json.js'));

test('numbers keep their digits', async () => {
  const { ExactNumber } = rig.client;
  const [big, fine] = [2n ** 64n + 1n, new ExactNumber('0.12345678901234567891')];
  await direct().remember('js-numbers', [new ExactNumber('19.90'), big, fine, 1e-7, -0.1, `"${big}`]);
  const stored = await dev.sql("SELECT outbox.recall('js-numbers')");
  assert.equal(stored, `[19.90, ${big}, ${fine}, 0.0000001, -0.1, "\\"${big}"]`);
  assert.deepEqual(await direct().recall('js-numbers'), [19.9, big, fine, 1e-7, -0.1, `"${big}`]);
  assert.throws(() => new ExactNumber('1, "to": 2'), is('BadInput'));
});

test('what JSON would alter is refused with its place', async () => {
  const numbers = [NaN, Infinity, 2 ** 53];
  const others = [
    undefined,
    new Date(NaN),
    new Map(),
    Buffer.from('x'),
    Promise.resolve(),
    () => 1,
    '\ud800',
  ];
  for (const bad of [...numbers, ...others]) {
    await assert.rejects(direct().remember('k', { a: [0, bad] }), is('BadInput', /^value\.a\[1\]/));
  }
  const loop = [];
  loop.push(loop);
  await assert.rejects(direct().remember('k', loop), is('BadInput', /itself/));
});

test("what is written is read back, and is the language's own JSON where that is exact", async () => {
  const { parse, stringify } = await codec();
  let state = 1;
  const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
  const some = (make) => Array.from({ length: below(4) }, make);
  const pieces = ['"', '\\', '\n', '😀', '9007199254740993', '-1e5', '__proto__'];
  const text = () => some(() => pieces[below(pieces.length)]).join('');
  const number = () => (below(2e9) - 1e9) / 7 / 10 ** below(30);
  const big = () => (below(2) ? 1n : -1n) * (2n ** 53n + BigInt(below(99)));
  const fine = () => new rig.client.ExactNumber(`${big()}.5`);
  const value = (leaves, depth) => {
    const list = () => some(() => value(leaves, depth - 1));
    const object = () => Object.fromEntries(list().map((item) => [text(), item]));
    const kinds = depth > 0 ? [...leaves, list, object, list, object] : leaves;
    return kinds[below(kinds.length)]();
  };
  for (let round = 0; round < 2000; round += 1) {
    const plain = [value([text, number, () => null, () => true], 3)];
    assert.equal(stringify(plain), JSON.stringify(plain));
    const exact = [plain, value([text, big, fine], 3)];
    assert.deepEqual(parse(stringify(exact)), exact);
  }
});
