// A search box and a row of filters, kept in the address. Each change is a step that the browser's Back undoes.

import { get } from '../lib/api.js';
import { button, h, update } from '../lib/dom.js';
import { amendRoute } from '../lib/route.js';

/** @import {Params} from '../lib/types.js' */
/**
 * A menu if it has `options`, a day if `isDate`, and otherwise a box to type in.
 * @typedef {object} FilterSpec
 * @property {string} name
 * @property {string} label
 * @property {() => [value: string, text: string][]} [options]
 * @property {boolean} [isDate]
 * @property {boolean} [isName] The server suggests names. A text that is none of them is looked for within names.
 */
/** @typedef {(changes: Params, isStep: boolean) => void} Choose */
/** @typedef {{node: HTMLElement, input: HTMLElement, show: (value: string) => void}} Control */

const TYPING_PAUSE_MS = 250;

/** The filter that matches any part of a name. @param {string} name */
const partOf = (name) => `${name}_contains`;

/** What is typed in one go is one step in the history. @implements {Control} */
class TextFilter {
  timer = 0;
  /** Counts edits, so that what was suggested for an earlier text is dropped. */
  edits = 0;
  isTyping = false;
  hasTakenStep = false;
  applied = '';

  /** @param {FilterSpec} spec @param {Choose} choose */
  constructor(spec, choose) {
    this.spec = spec;
    this.choose = choose;
    this.suggestions = spec.isName ? h('datalist', { id: `suggested-${spec.name}` }) : null;
    this.input = h('input', {
      type: 'search',
      placeholder: spec.label,
      'aria-label': spec.label,
      list: this.suggestions?.id,
      autocomplete: 'off',
      onfocus: () => this.suggest(this.input.value.trim()),
      oninput: () => this.onInput(),
      onchange: () => this.isTyping && this.commit(),
      onblur: () => (this.hasTakenStep = false),
    });
    this.node = h('div', {}, this.input, this.suggestions);
  }

  onInput() {
    this.edits++;
    this.isTyping = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.commit(), TYPING_PAUSE_MS);
  }

  /** Suggestions are a convenience, so a failure only leaves them out. @param {string} typed */
  async suggest(typed) {
    const { edits, suggestions, spec } = this;
    if (!suggestions) return [];
    /** @type {{names: string[]}} */
    const { names } = await get('/v1/names', { of: spec.name, q: typed }).catch(() => ({ names: [] }));
    if (edits === this.edits)
      update(
        suggestions,
        names.map((name) => [name, 0, () => h('option', { value: name })]),
      );
    return names;
  }

  async commit() {
    clearTimeout(this.timer);
    const { edits, input, spec } = this;
    const value = input.value.trim();
    const isPart = spec.isName && !(await this.suggest(value)).includes(value);
    if (edits !== this.edits) return;
    this.isTyping = false;
    if (!input.isConnected || value === this.applied) return;
    const isStep = !this.hasTakenStep;
    this.hasTakenStep = input === document.activeElement;
    this.applied = value;
    this.choose({ [spec.name]: isPart ? '' : value, [partOf(spec.name)]: isPart ? value : '' }, isStep);
  }

  /** @param {string} value */
  show(value) {
    const isNews = value !== this.applied;
    if (isNews) Object.assign(this, { applied: value, hasTakenStep: false });
    if (isNews || !(this.isTyping || this.input === document.activeElement)) this.input.value = value;
  }

  /** Drops what is being typed. */
  clear() {
    this.edits++;
    this.isTyping = false;
    this.input.value = '';
  }
}

/** @param {FilterSpec} spec @param {Choose} choose @returns {Control} */
function menuFilter({ name, label, options }, choose) {
  const input = h('select', {
    'aria-label': label,
    name,
    onchange: () => choose({ [name]: input.value }, true),
  });
  /** @param {string} value */
  function show(value) {
    const all = new Map([['', label], ...(options?.() ?? [])]);
    if (!all.has(value)) all.set(value, value);
    update(
      input,
      [...all].map(([choice, text]) => [choice, text, () => h('option', { value: choice }, text)]),
    );
    if (input.value !== value) input.value = value;
  }
  return { node: h('div', { class: `menu ${name}` }, input), input, show };
}

/** @param {FilterSpec} spec @param {Choose} choose @returns {Control} */
function dateFilter({ name, label }, choose) {
  const input = h('input', { type: 'date', min: '1970-01-01', max: '9999-12-30' });
  // While a year is being typed, the field holds dates like 0002-01-01.
  input.addEventListener('change', () => input.validity.valid && choose({ [name]: input.value }, true));
  let shown = '';
  /** @param {string} value */
  function show(value) {
    if (value !== shown && value !== input.value) input.value = value;
    shown = value;
  }
  return { node: h('label', { class: 'date' }, label, input), input, show };
}

/** @param {FilterSpec} spec @param {Choose} choose @returns {Control} */
function controlFor(spec, choose) {
  if (spec.options) return menuFilter(spec, choose);
  return spec.isDate ? dateFilter(spec, choose) : new TextFilter(spec, choose);
}

export class Filters {
  /** @type {Params} */
  values = {};

  /**
   * @param {string} searchLabel @param {string} scope Where the search looks. @param {FilterSpec[]} specs
   * @param {Params} [resets] Other parameters that each change of the filter sets.
   */
  constructor(searchLabel, scope, specs, resets = {}) {
    /** @type {Choose} */
    this.choose = (changes, isStep) => amendRoute({ ...resets, ...changes }, { isStep });
    const search = new TextFilter({ name: 'q', label: searchLabel }, this.choose);
    const others = specs.map((spec) => controlFor(spec, this.choose));
    this.search = search.input;
    this.search.placeholder = scope;
    this.names = ['q', ...specs.map(({ name }) => name)];
    this.parameters = [
      ...this.names,
      ...specs.filter(({ isName }) => isName).map(({ name }) => partOf(name)),
    ];
    this.controls = [search, ...others];
    this.reset = button('Clear filters', () => this.clear(), { class: 'link' });
    this.node = h(
      'div',
      { class: 'filters', role: 'search' },
      h('div', { class: 'search' }, search.node, this.reset),
      h(
        'div',
        { class: 'choosers' },
        others.map(({ node }) => node),
      ),
    );
  }

  /** The values under the server's names. @returns {Params} */
  get query() {
    const { q, ...others } = this.values;
    return q ? { words: q, ...others } : others;
  }

  clear() {
    for (const control of this.controls) if (control instanceof TextFilter) control.clear();
    this.choose(Object.fromEntries(this.parameters.map((name) => [name, ''])), true);
    this.search.focus();
  }

  /** @param {Params} params @returns {boolean} Whether the filter is now another. */
  show(params) {
    const before = JSON.stringify(this.values);
    this.values = Object.fromEntries(
      this.parameters.filter((name) => params[name]).map((name) => [name, params[name]]),
    );
    this.render();
    return JSON.stringify(this.values) !== before;
  }

  render() {
    this.reset.hidden = Object.keys(this.values).length === 0;
    this.controls.forEach((control, index) => {
      const name = this.names[index];
      const value = this.values[name] ?? this.values[partOf(name)] ?? '';
      control.show(value);
      control.input.classList.toggle('active', value !== '');
    });
  }
}
