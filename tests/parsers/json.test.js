// The page's exact JSON, against the language's own.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse, stringify } from '../../src/web/ui/lib/json.js';

const SAMPLES = [
  '{"a": [0.10, -1e30, true, null], "__proto__": {"b": "\\u00e9\\n\\"😀"}}',
  '[[], {}, 0, ""]',
];

let state = 1;
const below = (limit) => (state = (state * 48271) % 2147483647) % limit;

function mutation() {
  let text = SAMPLES[below(SAMPLES.length)];
  for (let edits = below(4); edits > 0; edits -= 1) {
    const at = below(text.length + 1);
    const added = below(3) ? SAMPLES[0].slice(below(SAMPLES[0].length)) : String.fromCharCode(below(256));
    text = text.slice(0, at) + added.slice(0, below(4)) + text.slice(at + below(3));
  }
  return text;
}

test('it reads what JSON.parse reads, and names the place of anything else', () => {
  for (let round = 0; round < 5000; round += 1) {
    const text = mutation();
    let expected;
    try {
      expected = JSON.parse(text);
    } catch {
      assert.throws(() => parse(text), /^SyntaxError: Line \d+, column \d+: expected/, text);
      continue;
    }
    assert.deepEqual(JSON.parse(stringify(parse(text), '  ')), expected, text);
  }
});

test('numbers keep their digits', () => {
  const text = '[0.10,9223372036854775809,1e999999,-0]';
  assert.equal(stringify(parse(text)), text);
});

test('a repeated member and runaway nesting are refused', () => {
  assert.throws(() => parse('{"to": 1,\n"to": 2}'), /Line 2, column 5: expected "to" only once/);
  assert.throws(() => parse('['.repeat(100000)), /less nesting/);
});
