// Which actions are ticked, and the bar of verbs for them.

import { BULK_VERBS, runBulk } from './bulk.js';
import { attempt } from './dialog.js';
import { button, h, update } from './dom.js';
import { label } from './text.js';

/** @import {Outline, Params} from './types.js' */

export class Selection {
  node = h('div', { class: 'selection' });
  /** Each as it was when it was ticked. @type {Map<string, Outline>} */
  ticked = new Map();
  wholeFilter = false;
  /** @type {Outline[]} */
  shown = [];
  /** @type {Params} */
  filter = {};

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @param {string} key */
  has(key) {
    return this.wholeFilter || this.ticked.has(key);
  }

  /** @param {Outline[]} actions @param {boolean} on */
  set(actions, on) {
    if (this.wholeFilter) this.ticked = new Map(this.shown.map((action) => [action.key, action]));
    this.wholeFilter = false;
    for (const action of actions) {
      if (on) this.ticked.set(action.key, action);
      else this.ticked.delete(action.key);
    }
    this.onChange();
  }

  clear() {
    this.wholeFilter = false;
    this.ticked.clear();
    this.onChange();
  }

  /** @param {string} verb */
  run(verb) {
    const actions = [...this.ticked.values()].map(({ key, revision }) => ({ key, revision }));
    return attempt(() =>
      runBulk(verb, this.wholeFilter ? { filter: this.filter } : { actions }, () => this.clear()),
    );
  }

  /** @param {string[]} verbs */
  bar(verbs) {
    const widen = () => {
      this.wholeFilter = true;
      this.onChange();
    };
    return h(
      'div',
      { role: 'group', 'aria-label': 'Selection' },
      h(
        'p',
        {},
        h('strong', {}, this.wholeFilter ? 'All that match' : `${this.ticked.size} selected`),
        !this.wholeFilter &&
          button('Select all that match', widen, { class: 'link', 'data-focus': 'extent' }),
        button('Clear', () => this.clear(), { class: 'link', 'data-focus': 'extent' }),
      ),
      h(
        'p',
        {},
        verbs.map((verb) => button(label(verb), () => this.run(verb), { 'data-focus': verb })),
      ),
    );
  }

  /** @param {Outline[]} shown @param {Params} filter */
  render(shown, filter) {
    this.shown = shown;
    this.filter = filter;
    const states = this.wholeFilter ? [filter.state] : [...this.ticked.values()].map(({ state }) => state);
    const verbs = Object.keys(BULK_VERBS).filter((verb) =>
      states.some((state) => !state || BULK_VERBS[verb].states.includes(state)),
    );
    update(this.node, [
      states.length > 0 && ['bar', [this.wholeFilter, this.ticked.size, verbs], () => this.bar(verbs)],
    ]);
  }
}
