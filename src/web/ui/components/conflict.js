// Tells the editor's user of a revision that someone else wrote meanwhile, and asks about what both have changed.

import { newRevision } from '../lib/changes.js';
import { h, notice } from '../lib/dom.js';
import { fileName, isFile } from '../lib/files.js';
import { plain } from '../lib/json.js';
import { merge } from '../lib/merge.js';
import { amountOf } from '../lib/money.js';
import { destinationOf } from '../lib/store.js';
import { fieldName } from '../lib/text.js';
import { diff } from './diff.js';

/** @import {Conflict} from '../lib/merge.js' */
/** @import {Action, Json} from '../lib/types.js' */

/** @param {Json} value */
function described(value) {
  if (value === undefined) return '(removed)';
  const items = [value].flat();
  return (items.every(isFile) ? items.map(fileName).join(', ') : plain(value)) || '(empty)';
}

export class Rebase {
  /** The paths at which the reviewer chose the other's value. @type {Set<string>} */
  useTheirs = new Set();

  /** @param {Json} origin What the draft started from; undefined if that is gone. @param {Action} newer */
  constructor(origin, newer) {
    this.origin = origin;
    this.newer = newer;
  }

  /** What both have changed, with each value in words. @param {Json} draft */
  conflicts(draft) {
    const destination = destinationOf(this.newer.destination);
    /** @param {Json} payload @param {string[]} path @param {Json} value */
    const inWords = (payload, path, value) => {
      const amount = amountOf(payload, destination);
      return amount?.fields[0] === path.join('.') ? amount.own : described(value);
    };
    /** @type {Conflict[]} */
    const found = [];
    merge(this.origin, draft, this.newer.payload, ({ path, mine, theirs }) =>
      found.push({
        path,
        mine: inWords(draft, path, mine),
        theirs: inWords(this.newer.payload, path, theirs),
      }),
    );
    return found;
  }

  /** The newer revision with the draft's changes. @param {Json} draft */
  merged(draft) {
    return merge(this.origin, draft, this.newer.payload, ({ path, mine, theirs }) =>
      this.useTheirs.has(JSON.stringify(path)) ? theirs : mine,
    );
  }

  /** @param {Conflict} conflict */
  question({ path, mine, theirs }) {
    const id = JSON.stringify(path);
    /** @param {boolean} isTheirs @param {string} whose @param {string} value */
    const option = (isTheirs, whose, value) =>
      h(
        'label',
        {},
        h('input', {
          type: 'radio',
          name: id,
          checked: this.useTheirs.has(id) === isTheirs,
          onchange: () => (isTheirs ? this.useTheirs.add(id) : this.useTheirs.delete(id)),
        }),
        h('span', {}, h('strong', {}, whose), ' ', h('bdi', {}, value)),
      );
    return h(
      'fieldset',
      { class: 'choices' },
      h('legend', {}, `You both changed ${path.length ? fieldName(path) : 'the payload'}`),
      option(false, 'Mine:', mine),
      option(true, 'Theirs:', theirs),
    );
  }

  /** @param {Conflict[]} conflicts */
  notice(conflicts) {
    return notice(
      'warn',
      h('strong', {}, 'Changed meanwhile. '),
      newRevision(this.origin, this.newer),
      conflicts.map((conflict) => this.question(conflict)),
      h(
        'p',
        {},
        conflicts.length
          ? 'Their other changes stay. All that they changed:'
          : 'If you go on, these changes stay:',
      ),
      diff(this.origin ?? null, this.newer.payload, this.newer.destination),
    );
  }
}
