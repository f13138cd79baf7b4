// Which actions are ticked, and the bar of verbs for them. A tick remembers the action's etag at that moment, and a
// verb sends that etag, so an action that has changed since is refused.

import { errorMessage, get } from '../lib/api.js';
import { button, fill, h, notice, update } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { LARGEST_PAGE } from '../lib/listing.js';
import { counted, label, number } from '../lib/text.js';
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
  /** How many match the filter, if that is known exactly. @type {?number} */
  matches = null;
  /** Whether a change of the filter has just cut "all that match" down to the rows that were shown. */
  wasNarrowed = false;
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
    for (const key of this.unshown) this.ticked.delete(key);
    this.excluded = new Set();
    this.changed();
  }

  clear() {
    this.excluded = null;
    this.ticked.clear();
    this.changed();
  }

  /** Ticks outlast a change of the filter. "All that match" can't, since it would come to mean other actions. */
  leaveFilter() {
    this.stopCounting();
    this.wasNarrowed ||= this.excluded !== null;
    this.excluded = null;
  }

  /** Puts the focus on the first verb, each of which asks before it acts. */
  focus() {
    /** @type {?HTMLElement} */ (this.bar.querySelector('.bulk-verbs button'))?.focus();
  }

  changed() {
    this.wasNarrowed = false;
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

  /** The keys of the ticked actions that the list doesn't show. */
  get unshown() {
    const shown = new Set(this.shown.map(({ key }) => key));
    return [...this.ticked.keys()].filter((key) => !shown.has(key));
  }

  get remark() {
    if (this.excluded)
      return this.matches === null ? '' : `That is ${counted(this.matches - this.excluded.size, 'action')}.`;
    const { length } = this.unshown;
    return [
      this.wasNarrowed && 'The filter changed, so only the rows that were shown stay selected.',
      length > 0 && `${number(length)} of them ${length === 1 ? 'is' : 'are'} not in this list.`,
    ]
      .filter(Boolean)
      .join(' ');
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
      { class: 'bulk-verbs' },
      verbs.map((verb) => button(label(verb), () => this.run(verb), { 'data-focus': verb })),
    );
  }

  /** @param {Outline[]} shown @param {Params} filter @param {?number} matches */
  render(shown, filter, matches) {
    Object.assign(this, { shown, filter, matches });
    if (this.excluded) for (const action of shown) if (this.has(action.key)) this.remember(action);
    const states = this.excluded ? [filter.state] : [...this.ticked.values()].map(({ state }) => state);
    const verbs = BULK_VERBS.filter((verb) =>
      states.some((state) => !state || statesFor(verb).includes(state)),
    );
    const { remark } = this;
    this.node.hidden = !states.length;
    update(
      this.bar,
      states.length
        ? [
            ['extent', this.extent, () => this.extentLine()],
            remark !== '' && ['remark', remark, () => h('p', { class: 'muted small' }, remark)],
            ['note', 0, () => this.note],
            ['verbs', verbs, () => this.verbLine(verbs)],
          ]
        : [],
    );
  }
}
