// Modal dialogs, and the short messages that say what a verb did.

import { explain } from './api.js';
import { button, fill, h, notice } from './dom.js';
import { icon } from './icons.js';

/** @import {Child} from './dom.js' */

const TOAST_MS = 12_000;

/**
 * Opens a dialog, which Escape closes. The browser gives the focus back.
 * @param {string} title
 * @param {Child} content
 */
export function openDialog(title, content) {
  const dialog = h(
    'dialog',
    { 'aria-label': title, onclose: () => dialog.remove() },
    h('h2', {}, title),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {Child} content */
export function inform(title, content) {
  const close = button('Close', () => dialog.close(), { autofocus: true });
  const dialog = openDialog(title, [h('div', {}, content), h('footer', {}, close)]);
}

/**
 * A dialog with a form. It stays open, with what was typed, until `submit` has succeeded.
 * @param {string} title @param {Child} content @param {string} confirmation
 * @param {(values: Record<string, string>) => unknown} submit
 */
export function ask(title, content, confirmation, submit) {
  const problem = h('div', { role: 'alert' });
  const confirm = h('button', { class: 'primary' }, confirmation);
  const form = h(
    'form',
    {},
    content,
    problem,
    h(
      'footer',
      {},
      button('Back', () => dialog.close()),
      confirm,
    ),
  );
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
      dialog.close();
    } catch (error) {
      fill(problem, notice('bad', explain(error)));
      confirm.disabled = false;
      confirm.focus();
    }
  });
  const dialog = openDialog(title, form);
  if (!form.querySelector('input, textarea')) confirm.focus();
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

const toasts = /** @type {HTMLElement} */ (document.getElementById('toasts'));

/**
 * Replaces the last message. A failure stays until dismissed.
 * @param {string} text
 * @param {{undo?: () => unknown, failed?: boolean}} [options]
 */
export function toast(text, { undo, failed } = {}) {
  /** @type {HTMLElement} */
  const node = h(
    'div',
    { class: failed ? 'toast failed' : 'toast' },
    h('span', {}, text),
    undo &&
      button(
        'Undo',
        () => {
          node.remove();
          undo();
        },
        { class: 'undo' },
      ),
    button(icon('cancel'), () => node.remove(), { 'aria-label': 'Dismiss' }),
  );
  fill(toasts, node);
  if (!failed) setTimeout(() => node.matches(':hover, :focus-within') || node.remove(), TOAST_MS);
}

export function undoLast() {
  /** @type {?HTMLElement} */ (toasts.querySelector('.undo'))?.click();
}

/** Runs something that has no dialog to show its failure in. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toast(explain(error), { failed: true });
  }
}
