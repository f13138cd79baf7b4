// The manual's links resolve, and each page can be found.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { anchors, links, PAGES } from './pages.js';

const OTHERS = ['CONTRIBUTING.md', 'clients/python/README.md', 'clients/typescript/README.md'];

function targets(page) {
  return links(page)
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => link.split('#'))
    .map(([path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }));
}

test('each relative link leads to a file, and to a heading in it', () => {
  const broken = [...PAGES, ...OTHERS].flatMap((page) =>
    targets(page)
      .filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchors(file).includes(anchor)))
      .map(({ file, anchor }) => `${page}: ${file}#${anchor ?? ''}`),
  );
  assert.deepEqual(broken, []);
});

test('the README links to each page, and the architecture to each page of internals', () => {
  const index = (page) => (page.startsWith('docs/internals/') ? 'docs/architecture.md' : 'README.md');
  const unlisted = PAGES.slice(1).filter((page) => !targets(index(page)).some(({ file }) => file === page));
  assert.deepEqual(unlisted, []);
});
