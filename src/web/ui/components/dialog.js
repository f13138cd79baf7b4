// Modal dialogs.

import { errorMessage } from '../lib/api.js';
import { button, fill, h, notice } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { showFailure } from './toasts.js';

/** @import {Child} from '../lib/dom.js' */

/** Where the focus goes if what had it is gone: the first of these that is on the screen. */
const FALLBACKS = ['.row a[aria-current="true"]', '.reading .reader', '.row a', 'nav [aria-current="page"]'];

/** What had the focus before the first of a series of dialogs, then its ancestors. @type {HTMLElement[]} */
let origin = [];

/** The browser gives the focus back only to an element that is still there, and a poll may have rebuilt it. */
function restoreFocus() {
  if (document.querySelector('dialog')) return;
  const [opener, ...ancestors] = origin;
  origin = [];
  const focused = document.activeElement;
  if (focused !== document.body && focused?.getClientRects().length) return;
  // Only nearby: the selection's verbs and the open action's have the same names.
  const name = opener?.dataset.focus;
  const place = ancestors.find((node) => node.isConnected);
  const rebuilt = name ? place?.querySelector(`[data-focus="${CSS.escape(name)}"]`) : null;
  const target = [opener, rebuilt, ...FALLBACKS.map((selector) => document.querySelector(selector))].find(
    (node) => node?.getClientRects().length,
  );
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/**
 * Opens a dialog, which Escape closes.
 * @param {string} title
 * @param {Child} content
 */
export function openDialog(title, content) {
  const focused = document.activeElement;
  if (!document.querySelector('dialog') && focused instanceof HTMLElement && focused !== document.body) {
    origin = [focused];
    for (let node = focused.parentElement; node; node = node.parentElement) origin.push(node);
  }
  const onclose = () => {
    dialog.remove();
    restoreFocus();
  };
  const dialog = h('dialog', { 'aria-label': title, onclose }, h('h2', {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {Child} content */
export function inform(title, content) {
  const close = button('Close', () => dialog.close(), { autofocus: true });
  const dialog = openDialog(title, [h('div', {}, content), h('footer', {}, close)]);
  dialog.scrollTop = 0; // the browser scrolls to Close
}

/**
 * A dialog with a form. It stays open, with what was typed, until `submit` has succeeded. Its confirmation is guarded.
 * The focus starts on what has to be filled in or chosen, and otherwise on Back, so that a stray Enter confirms nothing.
 * @param {string} title @param {Child} content @param {string} confirmation
 * @param {(values: Record<string, string>, closed: AbortSignal) => unknown} submit
 * @param {{takesEnter?: boolean, about?: string, progress?: Element}} [options] `takesEnter` starts the focus on the
 *   confirmation. `about` is the key of the action, for a failure that comes after the dialog was closed. With
 *   `progress`, `submit` shows its progress there, and stops when the dialog is closed.
 */
export function ask(title, content, confirmation, submit, { takesEnter, about, progress } = {}) {
  const closing = new AbortController();
  const problem = h('div', { role: 'alert' });
  const back = button('Back', () => dialog.close());
  const confirm = guarded(h('button', { class: 'primary' }, confirmation));
  const form = h('form', {}, content, h('footer', {}, progress, problem, back, confirm));
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (confirm.hasAttribute('aria-busy')) return;
    confirm.setAttribute('aria-busy', 'true');
    fill(back, progress ? 'Stop' : 'Close'); // a request that has been sent can't be taken back
    fill(problem, !progress && h('p', { class: 'muted if-slow' }, 'Waiting for Outbox to answer…'));
    try {
      const values = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
      await submit(Object.fromEntries(values), closing.signal);
      dialog.close();
    } catch (error) {
      if (!dialog.open) return showFailure(error, about);
      fill(problem, notice('bad', errorMessage(error)));
      fill(back, 'Back');
      confirm.removeAttribute('aria-busy');
      back.focus();
    } finally {
      progress?.replaceChildren();
    }
  });
  form.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.target === back) return;
    event.preventDefault();
    confirm.click();
  });
  // Text typed outside a field can open this dialog by a shortcut. Move the focus, so that a space doesn't confirm it.
  confirm.addEventListener('keydown', ({ key }) => /^\S$/u.test(key) && back.focus());
  const dialog = openDialog(title, form);
  dialog.addEventListener('close', () => closing.abort());
  // Enter submits the radio button that is checked, so no other may look chosen by having the focus.
  const field = form.querySelector('[type=radio]:checked') ?? form.querySelector('[required], [autofocus]');
  (field instanceof HTMLElement ? field : takesEnter ? confirm : back).focus();
  dialog.scrollTop = 0; // the browser scrolls to the first control, which may be a long list
  if (field?.matches(':not([type=radio])')) field.scrollIntoView({ block: 'nearest' });
  return dialog;
}

/**
 * Radio buttons.
 * @param {string} name
 * @param {[value: string, text: string][]} options
 * @param {string} [chosen]
 */
export const choices = (name, options, chosen) =>
  h(
    'div',
    { class: 'choices', role: 'radiogroup' },
    options.map(([value, text]) =>
      h(
        'label',
        {},
        h('input', { type: 'radio', name, value, required: true, checked: value === chosen }),
        text,
      ),
    ),
  );
