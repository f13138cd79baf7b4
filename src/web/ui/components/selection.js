// Which actions are ticked, and the bar of verbs for them. A tick remembers the action's etag at that moment, and a
// verb sends that etag, so an action that has changed since is refused.

import { errorMessage, get } from '../lib/api.js';
import { button, fill, h, notice, update } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { LARGEST_PAGE } from '../lib/listing.js';
import { label, number } from '../lib/text.js';
import { BULK_VERBS, runBulk, statesFor } from './bulk.js';

/** @import {BulkVerb, Outline, Params} from '../lib/types.js' */
/** @import {Chosen, Task} from './bulk.js' */

export class Selection {
  bar = h('div', { role: 'group', 'aria-label': 'Selection' });
  /** The progress of counting the selection, or why it failed. */
  note = h('div', { role: 'alert' });
  node = h('div', { class: 'selection' }, this.bar);
  /** Each as it was when it was first shown with a tick. @type {Map<string, Outline>} */
  ticked = new Map();
  /** Null unless all that match the filter are selected: then, the keys of those unticked since. @type {?Set<string>} */
  excluded = null;
  /** @type {Outline[]} */
  shown = [];
  /** @type {Params} */
  filter = {};
  counting = new AbortController();

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @param {string} key */
  has(key) {
    return this.excluded ? !this.excluded.has(key) : this.ticked.has(key);
  }

  /** Whether it has changed since it was ticked. @param {Outline} action */
  hasChanged({ key, etag }) {
    return (this.ticked.get(key)?.etag ?? etag) !== etag;
  }

  /** @param {Outline[]} actions @param {boolean} on */
  set(actions, on) {
    for (const action of actions) {
      if (on) {
        this.excluded?.delete(action.key);
        this.remember(action);
      } else {
        this.excluded?.add(action.key);
        this.ticked.delete(action.key);
      }
    }
    this.changed();
  }

  /** @param {Outline} action */
  remember(action) {
    if (!this.ticked.has(action.key)) this.ticked.set(action.key, action);
  }

  selectAll() {
    this.excluded = new Set();
    this.changed();
  }

  clear() {
    this.excluded = null;
    this.ticked.clear();
    this.changed();
  }

  changed() {
    this.stopCounting();
    this.onChange();
  }

  stopCounting() {
    this.counting.abort();
    fill(this.note);
  }

  /**
   * Every selected action, however many pages that takes. Of a whole filter, only those in `states` are read.
   * @param {string[]} states @param {Task} task
   * @returns {Promise<Chosen[]>}
   */
  async collect(states, { signal, onProgress }) {
    const { excluded, ticked, filter } = this;
    if (!excluded) {
      const current = new Map(this.shown.map((action) => [action.key, action]));
      return [...ticked.values()].map((seen) => ({ seen, latest: current.get(seen.key) ?? seen }));
    }
    const query = { state: states.join(), ...filter, limit: LARGEST_PAGE };
    /** @type {Chosen[]} */
    const chosen = [];
    let cursor = null;
    do {
      onProgress(`Counting… ${number(chosen.length)} so far`);
      /** @type {{actions: Outline[], next: ?string}} */
      const page = await get('/v1/actions', { ...query, cursor });
      signal.throwIfAborted();
      for (const latest of page.actions) {
        if (!excluded.has(latest.key)) chosen.push({ seen: ticked.get(latest.key) ?? latest, latest });
      }
      cursor = page.next;
    } while (cursor);
    return chosen;
  }

  /** @param {BulkVerb} verb */
  async run(verb) {
    this.stopCounting();
    this.counting = new AbortController();
    const { signal } = this.counting;
    try {
      const task = { signal, onProgress: (/** @type {string} */ text) => fill(this.note, text) };
      await runBulk(verb, this, task);
      if (!signal.aborted) fill(this.note);
    } catch (error) {
      if (!signal.aborted) fill(this.note, notice('bad', errorMessage(error)));
    }
  }

  get extent() {
    if (!this.excluded) return `${number(this.ticked.size)} selected`;
    return `All that match${this.excluded.size ? `, but for ${number(this.excluded.size)}` : ''}`;
  }

  extentLine() {
    const attributes = { class: 'link', 'data-focus': 'extent' };
    return h(
      'p',
      {},
      h('strong', {}, this.extent),
      !this.excluded && guarded(button('Select all that match', () => this.selectAll(), attributes)),
      button('Clear', () => this.clear(), attributes),
    );
  }

  /** @param {BulkVerb[]} verbs */
  verbLine(verbs) {
    return h(
      'p',
      {},
      verbs.map((verb) => button(label(verb), () => this.run(verb), { 'data-focus': verb })),
    );
  }

  /** @param {Outline[]} shown @param {Params} filter */
  render(shown, filter) {
    this.shown = shown;
    this.filter = filter;
    if (this.excluded) for (const action of shown) if (this.has(action.key)) this.remember(action);
    const states = this.excluded ? [filter.state] : [...this.ticked.values()].map(({ state }) => state);
    const verbs = BULK_VERBS.filter((verb) =>
      states.some((state) => !state || statesFor(verb).includes(state)),
    );
    this.node.hidden = !states.length;
    update(
      this.bar,
      states.length
        ? [
            ['extent', this.extent, () => this.extentLine()],
            ['note', 0, () => this.note],
            ['verbs', verbs, () => this.verbLine(verbs)],
          ]
        : [],
    );
  }
}
