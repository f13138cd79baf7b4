// Builds and updates elements. Strings only ever become text nodes, with hidden characters spelled out.

import { reveal } from './text.js';

/**
 * @typedef {Node | string | false | null | undefined} Leaf
 * @typedef {Leaf | (Leaf | Leaf[])[]} Child
 * @typedef {[id: string, signature: unknown, build: () => Element]} Part
 */

/** @template {Element} T @param {T} node @param {Record<string, any>} attributes @param {Child[]} children */
function populate(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name.replace(/^on/, ''), value);
    else if (name.startsWith('aria-') && value != null) node.setAttribute(name, String(value));
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : String(value));
  }
  for (const child of children.flat(2)) {
    if (child) node.append(typeof child === 'string' ? reveal(child) : child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Record<string, any>} [attributes] A function becomes an event listener. @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) =>
  populate(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) =>
  populate(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
  node.replaceChildren();
  populate(node, {}, children);
}

/**
 * The second click of a double click is ignored: by then another button may have taken this one's place.
 * @param {Child} content @param {() => unknown} onclick @param {Record<string, any>} [attributes]
 */
export const button = (content, onclick, attributes = {}) =>
  h(
    'button',
    {
      type: 'button',
      onclick: (/** @type {MouseEvent} */ event) => event.detail > 1 || onclick(),
      ...attributes,
    },
    content,
  );

/** @param {string} name @param {HTMLElement} control */
export const labelled = (name, control) => h('label', { class: 'field' }, h('span', {}, name), control);

/** @param {string} tone "info", "warn" or "bad". @param {Child[]} children */
export const notice = (tone, ...children) => h('div', { class: `notice ${tone}` }, ...children);

/** @param {string} title @param {Child[]} children */
export const empty = (title, ...children) =>
  h('div', { class: 'empty' }, h('strong', {}, title), h('p', {}, ...children));

/**
 * Names and values; a row without a value is left out.
 * @param {[string, Child][]} rows
 * @param {string} [kind]
 */
export const facts = (rows, kind = '') =>
  h(
    'dl',
    { class: `facts ${kind}` },
    rows
      .filter(([, value]) => value)
      .map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))),
  );

/** The head of a table. @param {string[]} names */
export const headings = (names) =>
  h(
    'thead',
    {},
    h(
      'tr',
      {},
      names.map((name) => h('th', { scope: 'col' }, name)),
    ),
  );

/** @type {WeakMap<Element, Map<string, {signature: string, node: Element}>>} */
const built = new WeakMap();

/**
 * Makes these parts the container's children. A part whose signature is unchanged keeps its element, and with it the
 * focus, the selection and a frame's content. In a rebuilt part, the focus goes to the same `data-focus`.
 * @param {Element} container @param {(Part | false | null)[]} parts
 */
export function update(container, parts) {
  const focused = document.activeElement;
  const hadFocus = container.contains(focused);
  const before = built.get(container);
  const after = new Map();
  for (const [id, value, build] of parts.filter((part) => !!part)) {
    const signature = JSON.stringify(value);
    const old = before?.get(id);
    after.set(id, old?.signature === signature ? old : { signature, node: build() });
  }
  built.set(container, after);
  const nodes = [...after.values()].map(({ node }) => node);
  const wanted = new Set(nodes);
  for (const child of [...container.children]) if (!wanted.has(child)) child.remove();
  let next = container.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = node.nextElementSibling;
    else container.insertBefore(node, next);
  }
  if (hadFocus && focused instanceof HTMLElement && document.activeElement !== focused) {
    const focusTarget = focused.isConnected
      ? focused
      : (container.querySelector(`[data-focus="${CSS.escape(focused.dataset.focus ?? '')}"]`) ??
        container.closest('[tabindex]'));
    if (focusTarget instanceof HTMLElement) focusTarget.focus({ preventScroll: true });
  }
}

/**
 * A group of toggle buttons, of which one is pressed.
 * @param {string[]} names
 * @param {string} chosen
 * @param {(name: string) => void} choose
 */
export const switcher = (names, chosen, choose) =>
  h(
    'div',
    { class: 'switcher', role: 'group' },
    names.map((name) =>
      button(name, () => choose(name), { 'aria-pressed': name === chosen, 'data-focus': name }),
    ),
  );
