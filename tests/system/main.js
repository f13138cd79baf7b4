// Runs the manual on each machine of machines/. scripts/test-system starts it.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

import { CHOSEN } from './machine.js';
import { drill, install, runbooks } from './manual.js';

const ALL = readdirSync('tests/system/machines').map((file) => file.replace(/\.js$/, ''));

await Promise.all((CHOSEN.length > 0 ? CHOSEN : ALL).map((name) => import(`./machines/${name}.js`)));

test('each block of the pages was run, or has a reason', { skip: CHOSEN.length > 0 }, () => {
  install.skip('From source', '', 'It compiles, and scripts/test-install runs it.');
  const drillSuite = 'It needs no installed system, and the suites `e2e` and `drill` try the same.';
  drill.skip('The drill', '', drillSuite);
  drill.skip('What leads the job to the copy', '', drillSuite);
  for (const heading of ['Work that is repeated', 'Work that is lost', 'Proposed templates']) {
    drill.skip(heading, '', 'It is output.');
  }
  assert.deepEqual(
    [install, runbooks, drill].flatMap((page) => page.blocksLeft()),
    [],
  );
});
