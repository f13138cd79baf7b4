// Takes commands out of the manual's pages, and keeps track of the examples that nothing has taken.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

// A fenced block, a heading, or code within a line.
const PART = /^ *```\w*\n([^]*?)^ *```$|^#+ (.*)$|`([^`\n]+)`/gm;

export class Page {
  /** @type {{heading: string, text: string, fenced: boolean, taken: boolean}[]} */
  #examples = [];

  constructor(path) {
    this.path = path;
    let heading = '';
    for (const [, block, title, span] of readFileSync(path, 'utf8').matchAll(PART)) {
      if (title) heading = title;
      else this.#examples.push({ heading, text: block ?? span, fenced: !span, taken: false });
    }
  }

  /** The one block under `heading` that holds `clue`, with the words in `blanks` filled in. */
  block(heading, clue = '', blanks = {}) {
    return this.#take(true, heading, clue, blanks);
  }

  /** The same for a command in a sentence or a table. */
  span(heading, clue, blanks = {}) {
    return this.#take(false, heading, clue, blanks);
  }

  /** Accounts for a block that isn't run. */
  skip(heading, clue, reason) {
    assert.ok(reason);
    this.block(heading, clue);
  }

  blocksLeft() {
    return this.#examples
      .filter(({ fenced, taken }) => fenced && !taken)
      .map(({ heading, text }) => `${this.path}, "${heading}": ${text}`);
  }

  #take(fenced, heading, clue, blanks) {
    const found = this.#examples.filter(
      (each) =>
        each.fenced === fenced &&
        each.heading === heading &&
        (clue instanceof RegExp ? clue.test(each.text) : each.text.includes(clue)),
    );
    assert.equal(
      new Set(found.map(({ text }) => text)).size,
      1,
      `${this.path} has ${found.length} examples with "${clue}" under "${heading}"`,
    );
    found[0].taken = true;
    let { text } = found[0];
    for (const [blank, value] of Object.entries(blanks)) {
      assert.ok(text.includes(blank), `${this.path}: no ${blank} in ${text}`);
      text = text.replaceAll(blank, () => value);
    }
    return text;
  }
}

export const install = new Page('docs/install.md');
export const runbooks = new Page('docs/runbooks.md');
export const drill = new Page('docs/drill.md');
