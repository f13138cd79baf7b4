// Toasts that say what a verb did, or why it failed. At most one success and one failure are shown, so a success on
// one action never replaces a failure on another.

import { errorMessage } from '../lib/api.js';
import { button, h } from '../lib/dom.js';
import { guarded, pressedControl } from '../lib/gesture.js';
import { icon } from './icons.js';

/** @import {Child} from '../lib/dom.js' */
/**
 * @typedef {object} ToastOptions
 * @property {string} [about] The key of the action that it concerns.
 * @property {() => unknown} [undo]
 * @property {() => boolean | Promise<boolean>} [isTrue] Asked at each poll; the message goes once it says no.
 */
/** @typedef {ToastOptions & {node: HTMLElement, about: string, shownAt: number}} Message */

const TOAST_MS = 12_000;
// A failure that has only just appeared may not have been read yet.
const READING_MS = 3000;
/** Work that ends sooner than this needs no message. */
const SLOW_MS = 500;
const GAP_PX = 8;
/** The bars of buttons that a message must not cover. */
const BARS = '.editor footer, .verbs, .selection';

const toasts = /** @type {HTMLElement} */ (document.getElementById('toasts'));
/** @type {?Message} */
let success = null;
/** @type {?Message} */
let failure = null;
/** Keeps the failure beside its button. @type {?ResizeObserver} */
let follower = null;

/** Where the focus was before it went to a message. @type {?EventTarget} */
let cameFrom = null;
toasts.addEventListener('focusin', ({ relatedTarget }) => {
  if (relatedTarget instanceof Node && !toasts.contains(relatedTarget)) cameFrom = relatedTarget;
});

/** @param {?{node: HTMLElement}} message */
function dismiss(message) {
  if (message?.node.contains(document.activeElement) && cameFrom instanceof HTMLElement)
    cameFrom.focus({ preventScroll: true });
  message?.node.remove();
}

/** Lifts the messages above any bar that they would cover. */
function keepBarsClear() {
  const stacked = [...toasts.querySelectorAll('.toast:not(.beside)')];
  toasts.style.marginBottom = '';
  if (!stacked.length) return;
  const floor = toasts.getBoundingClientRect().bottom;
  const bars = [...document.querySelectorAll(BARS)].map((bar) => bar.getBoundingClientRect());
  for (const bar of bars.sort((a, b) => b.bottom - a.bottom)) {
    const isCovered = stacked.some((node) => {
      const { left, right, top, bottom } = node.getBoundingClientRect();
      return left < bar.right && right > bar.left && top < bar.bottom && bottom > bar.top;
    });
    if (isCovered) toasts.style.marginBottom = `${floor - bar.top + GAP_PX}px`;
  }
}

new MutationObserver(keepBarsClear).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ['class', 'hidden'],
});
window.addEventListener('resize', keepBarsClear);
window.addEventListener('scroll', keepBarsClear, true);

/** @param {string} kind @param {string} about @param {Child} text @param {Child} [control] @returns {Message} */
function show(kind, about, text, control) {
  /** @type {HTMLElement} */
  const node = h(
    'div',
    { class: `toast ${kind}` },
    h('span', {}, about && [h('bdi', { class: 'about clip' }, about), ' '], text),
    control,
    button(icon('cancel'), () => dismiss({ node }), { 'aria-label': 'Dismiss' }),
  );
  toasts.append(node);
  return { node, about, shownAt: performance.now() };
}

/**
 * Says what was done, for a few seconds.
 * @param {Child} text
 * @param {ToastOptions} [options]
 */
export function toast(text, { about = '', undo, isTrue } = {}) {
  dismiss(success);
  if (failure?.about === about) dismiss(failure);
  const control = undo && guarded(button('Undo', undoLast, { class: 'undo' }));
  success = { ...show('done', about, text, control), undo, isTrue };
  const { node } = success;
  setTimeout(() => node.matches(':hover, :focus-within') || node.remove(), TOAST_MS);
}

/**
 * Call this before a poll, and its result after it, to dismiss a message that is no longer true. One that
 * appears during the poll is newer than what the poll read, and is left alone.
 */
export function prepareRecheck() {
  const message = success;
  return async () => {
    if (message?.isTrue && message.node.isConnected && !(await message.isTrue())) dismiss(message);
  };
}

/** @returns {boolean} Whether a message offered it. */
export function undoLast() {
  if (!success?.undo || !success.node.isConnected) return false;
  success.undo();
  dismiss(success);
  return true;
}

/**
 * Puts a message above a button in the screen's lower half, and otherwise below it and the bar that it is in.
 * @param {HTMLElement} node @param {Element} control
 */
function placeBeside(node, control) {
  const spot = control.getBoundingClientRect();
  const bar = control.closest('header') ?? control;
  const place = () => {
    const left = Math.min(spot.left, innerWidth - node.offsetWidth - GAP_PX);
    node.style.left = `${Math.max(GAP_PX, left)}px`;
    if (spot.top > innerHeight / 2) node.style.bottom = `${innerHeight - spot.top + GAP_PX}px`;
    else node.style.top = `${Math.max(spot.bottom, bar.getBoundingClientRect().bottom) + GAP_PX}px`;
  };
  node.classList.add('beside');
  place();
  follower = new ResizeObserver(place);
  follower.observe(bar);
}

/**
 * Shows a failure until it is dismissed or no longer applies.
 * @param {unknown} error @param {string} [about] @param {?Element} [control] The button that caused it.
 */
export function showFailure(error, about = '', control = null) {
  dismiss(failure);
  follower?.disconnect();
  if (success?.about === about) dismiss(success);
  failure = show('failed', about, errorMessage(error));
  if (control?.getClientRects().length) placeBeside(failure.node, control);
}

/**
 * Runs `work`, and shows its failure as a toast. The button that started it ignores presses meanwhile.
 * @param {() => unknown} work @param {string} [about] The key of the action that it concerns.
 * @param {string} [doing] Shown while the work is slow. A key may have started it, and then no button says so.
 */
export async function withFailureToast(work, about = '', doing = 'Waiting for Outbox…') {
  const control = pressedControl();
  if (control?.hasAttribute('aria-busy')) return;
  control?.setAttribute('aria-busy', 'true');
  if (failure?.about === about) dismiss(failure);
  /** @type {?Message} */
  let pending = null;
  const timer = setTimeout(() => (pending = show('pending', about, doing)), SLOW_MS);
  try {
    await work();
  } catch (error) {
    showFailure(error, about, control);
  }
  clearTimeout(timer);
  dismiss(pending);
  control?.removeAttribute('aria-busy');
}

/** @param {string} key */
export function dismissSuccess(key) {
  if (success?.about === key) dismiss(success);
}

/** @param {string} key */
export function dismissFailure(key) {
  if (failure?.about === key) dismiss(failure);
}

/** Called when an action is closed. An offer to undo and an unread failure stay. @param {string} key */
export function dismissToastsAbout(key) {
  if (!success?.undo) dismissSuccess(key);
  if (failure?.about !== key) return;
  if (performance.now() - failure.shownAt > READING_MS) dismiss(failure);
  follower?.disconnect();
  failure.node.classList.remove('beside');
}

export const clearToasts = () => toasts.replaceChildren();
