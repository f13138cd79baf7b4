// A search box and a row of filters, kept in the address.

import { button, h, update } from '../lib/dom.js';
import { amendRoute } from '../lib/route.js';

/** @import {Params} from '../lib/types.js' */
/**
 * With options it is a menu, and without them a box to type in.
 * @typedef {{name: string, label: string, options?: () => [value: string, text: string][]}} FilterSpec
 */

const TYPING_PAUSE_MS = 250;

/** @param {string} name @param {string} text */
function typedFilter(name, text) {
  let timer = 0;
  const input = h('input', { type: 'search', placeholder: text, 'aria-label': text });
  const commit = () => {
    clearTimeout(timer);
    if (input.isConnected) amendRoute({ [name]: input.value.trim() });
  };
  input.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(commit, TYPING_PAUSE_MS);
  });
  input.addEventListener('change', commit);
  return input;
}

/** @param {FilterSpec} spec */
function menuFilter({ name, label }) {
  const select = h('select', { 'aria-label': label, onchange: () => amendRoute({ [name]: select.value }) });
  return select;
}

export class Filters {
  /** @type {Params} */
  values = {};

  /** @param {string} searchLabel @param {FilterSpec[]} specs */
  constructor(searchLabel, specs) {
    this.search = typedFilter('q', searchLabel);
    this.specs = [{ name: 'q', label: searchLabel }, ...specs];
    this.controls = [
      this.search,
      ...specs.map((spec) => (spec.options ? menuFilter(spec) : typedFilter(spec.name, spec.label))),
    ];
    this.reset = button(
      'Clear filters',
      () => {
        this.search.value = '';
        amendRoute(Object.fromEntries(this.specs.map(({ name }) => [name, ''])));
        this.search.focus();
      },
      { class: 'link' },
    );
    this.node = h(
      'div',
      { class: 'filters', role: 'search' },
      h('div', {}, this.search, this.reset),
      h('div', {}, this.controls.slice(1)),
    );
  }

  /** @param {Params} params @returns {boolean} Whether the filter is now another. */
  show(params) {
    const before = JSON.stringify(this.values);
    this.values = Object.fromEntries(
      this.specs.filter(({ name }) => params[name]).map(({ name }) => [name, params[name]]),
    );
    this.render();
    return JSON.stringify(this.values) !== before;
  }

  render() {
    this.reset.hidden = Object.keys(this.values).length === 0;
    this.specs.forEach((/** @type {FilterSpec} */ spec, index) => {
      const control = this.controls[index];
      const value = this.values[spec.name] ?? '';
      if (spec.options) {
        const options = new Map([['', spec.label], ...spec.options()]);
        if (!options.has(value)) options.set(value, value);
        update(
          control,
          [...options].map(([name, text]) => [name, text, () => h('option', { value: name }, text)]),
        );
      }
      if (control.value !== value && (spec.options || control !== document.activeElement))
        control.value = value;
      control.classList.toggle('active', value !== '');
    });
  }
}
