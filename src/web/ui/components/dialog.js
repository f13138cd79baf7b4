// Modal dialogs.

import { errorMessage } from '../lib/api.js';
import { button, fill, h, notice } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { showFailure } from './toasts.js';

/** @import {Child} from '../lib/dom.js' */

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
 * A dialog with a form. It stays open, with what was typed, until `submit` has succeeded. Its confirmation is guarded,
 * and without a field to type in the focus starts on Back, so that a stray Enter confirms nothing.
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
    confirm.disabled = true;
    fill(back, progress ? 'Stop' : 'Close'); // a request that has been sent can't be taken back
    fill(problem);
    try {
      const values = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
      await submit(Object.fromEntries(values), closing.signal);
      dialog.close();
    } catch (error) {
      if (!dialog.open) return showFailure(error, about);
      fill(problem, notice('bad', errorMessage(error)));
      fill(back, 'Back');
      confirm.disabled = false;
      back.focus();
    } finally {
      progress?.replaceChildren();
    }
  });
  // Text typed outside a field can open this dialog by a shortcut. Move the focus, so that a space doesn't confirm it.
  confirm.addEventListener('keydown', ({ key }) => /^\S$/u.test(key) && back.focus());
  const dialog = openDialog(title, form);
  dialog.addEventListener('close', () => closing.abort());
  if (!form.querySelector('input, textarea')) (takesEnter ? confirm : back).focus();
  dialog.scrollTop = 0; // the browser scrolls to the first control, which may be a long list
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
