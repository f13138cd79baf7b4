// The list pane: what needs a person, then what is about to leave, then what has finished.

import { Refusal, get, latestOnly } from './api.js';
import { button, empty, h, notice, update } from './dom.js';
import { draftKeys } from './drafts.js';
import { Filters } from './filters.js';
import { known } from './known.js';
import { row } from './row.js';
import { Selection } from './selection.js';
import { STATES } from './states.js';
import { label } from './text.js';

/** @import {Outline, Params} from './types.js' */

const PAGE = 50;
const MOST_ROWS = 1000;

class Group {
  /** @type {Outline[]} */
  actions = [];
  more = false;
  rows = h('ul');
  count = h('span', { class: 'count' });

  /** @param {List} list @param {string} title @param {Params} query @param {number} [limit] */
  constructor(list, title, query, limit = PAGE) {
    this.query = query;
    this.limit = limit;
    this.box = h('input', { type: 'checkbox', 'aria-label': `Select all shown: ${title}` });
    this.box.addEventListener('change', () => list.selection.set(this.actions, this.box.checked));
    this.showMore = button(
      'Show more',
      () => {
        this.limit = Math.min(MOST_ROWS, this.limit + PAGE);
        list.reload();
      },
      { class: 'link more' },
    );
    this.node = h(
      'section',
      { 'aria-label': title },
      h('header', {}, h('label', { class: 'tick' }, this.box), h('h2', {}, title), this.count),
      this.rows,
      this.showMore,
    );
  }

  /** @param {Selection} selection @param {string} openKey */
  render(selection, openKey) {
    const drafts = new Set(draftKeys());
    update(
      this.rows,
      this.actions.map((action) => {
        const hasDraft = drafts.has(action.key);
        return [
          action.key,
          [action, hasDraft],
          () => row(action, hasDraft, (on) => selection.set([action], on)),
        ];
      }),
    );
    this.actions.forEach(({ key }, index) => {
      const node = this.rows.children[index];
      /** @type {HTMLInputElement} */ (node.querySelector('input')).checked = selection.has(key);
      node.querySelector('a')?.setAttribute('aria-current', String(key === openKey));
    });
    this.box.checked = this.actions.every(({ key }) => selection.has(key));
    this.box.indeterminate = !this.box.checked && this.actions.some(({ key }) => selection.has(key));
    this.count.textContent = `${this.actions.length}${this.more ? '+' : ''}`;
    this.showMore.hidden = !this.more;
    this.showMore.disabled = this.limit >= MOST_ROWS;
    this.showMore.textContent = this.showMore.disabled ? 'Search or filter to see the rest' : 'Show more';
  }
}

export class List {
  filters = new Filters('Search', [
    { name: 'state', label: 'State', options: () => STATES.map((state) => [state, label(state)]) },
    {
      name: 'destination',
      label: 'Destination',
      options: () => known.destinations.map(({ name }) => [name, name]),
    },
    { name: 'agent', label: 'Agent', options: () => known.status?.agents.map((name) => [name, name]) ?? [] },
    { name: 'run', label: 'Run' },
  ]);
  selection = new Selection(() => this.render());
  body = h('div', { class: 'groups', tabindex: -1 });
  node = h(
    'section',
    { class: 'list', 'aria-label': 'Actions' },
    this.filters.node,
    this.body,
    this.selection.node,
  );
  /** @type {Group[]} */
  groups = [];
  openKey = '';
  loaded = false;
  problem = '';
  latest = latestOnly();

  /** @param {() => void} reload Asks for a refresh. */
  constructor(reload) {
    this.reload = reload;
  }

  get actions() {
    return this.groups.flatMap((group) => group.actions);
  }

  /** @param {Params} params */
  show(params) {
    this.openKey = params.key ?? '';
    if (this.filters.show(params) || !this.groups.length) {
      this.groups = params.state
        ? [new Group(this, label(params.state), { order: params.state === 'held' ? 'release' : 'newest' })]
        : [
            new Group(this, 'Needs a person', { attention: 'true' }),
            new Group(this, 'About to leave', {
              attention: 'false',
              state: 'held,retrying,sending',
              order: 'release',
            }),
            new Group(this, 'Finished', { state: 'sent,cancelled,expired' }, 10),
          ];
      this.loaded = false;
      this.selection.clear();
    }
    this.render();
  }

  async refresh() {
    const { groups } = this;
    try {
      const pages = await this.latest(
        Promise.all(
          groups.map(({ query, limit }) => get('/v1/actions', { ...this.filters.values, ...query, limit })),
        ),
      );
      if (!pages || groups !== this.groups) return;
      groups.forEach((group, index) =>
        Object.assign(group, { actions: pages[index].actions, more: Boolean(pages[index].next) }),
      );
      this.problem = '';
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 400) throw error;
      this.problem = error.message;
    }
    this.loaded = true;
    this.filters.render();
    this.render();
  }

  /** @param {boolean} filtered */
  nothing(filtered) {
    if (this.problem) return notice('bad', this.problem);
    if (!this.loaded) return h('p', { class: 'empty' }, 'Loading…');
    return filtered
      ? empty('Nothing matches', 'Try other words, or clear the filters.')
      : empty('All clear', 'Nothing is waiting. What agents queue shows up here by itself.');
  }

  render() {
    const filter = this.filters.values;
    const filtered = Object.keys(filter).length > 0;
    const filled = this.groups.filter((group) => group.actions.length);
    const isEmpty = filtered ? !filled.length : !filled.some((group) => group !== this.groups.at(-1));
    update(this.body, [
      isEmpty && ['nothing', [this.loaded, this.problem, filtered], () => this.nothing(filtered)],
      ...filled.map(
        (group) =>
          /** @type {import('./dom.js').Part} */ ([
            String(this.groups.indexOf(group)),
            filter,
            () => group.node,
          ]),
      ),
    ]);
    for (const group of filled) group.render(this.selection, this.openKey);
    this.selection.render(this.actions, filter);
  }

  /** @param {string} key */
  focusRow(key) {
    /** @type {?HTMLElement} */ (this.body.querySelector(`[data-key="${CSS.escape(key)}"] a`))?.focus();
  }
}
