// Protects irreversible buttons from accidental presses. The second tap of a double tap, or a tap aimed at what was
// there a moment ago, lands on whatever has taken that place. So a guarded control ignores presses until it has been
// still and uncovered for longer than a slow double tap lasts. A key that is held down presses only once.

const SETTLE_MS = 700;

/** @type {WeakMap<Element, {place: string, readyAt: number, timer: number}>} */
const positions = new WeakMap();

const controls = () => document.querySelectorAll('[data-guarded]');

/** Where it is on the screen, and whether something lies over it. @param {Element} control */
function placeOf(control) {
  const { x, y, width, height } = control.getBoundingClientRect();
  const top = document.elementFromPoint(x + width / 2, y + height / 2);
  const isCovered = top !== null && !top.contains(control) && !control.contains(top);
  return [...[x, y, width, height].map(Math.round), isCovered].join();
}

function trackMoves() {
  for (const control of controls()) {
    const place = placeOf(control);
    const before = positions.get(control);
    if (before?.place === place) continue;
    clearTimeout(before?.timer);
    control.setAttribute('aria-disabled', 'true');
    const timer = setTimeout(() => control.removeAttribute('aria-disabled'), SETTLE_MS);
    positions.set(control, { place, readyAt: performance.now() + SETTLE_MS, timer });
  }
}

/** Scrolling is the reviewer's own doing, so it doesn't count as a move. */
function followScroll() {
  for (const control of controls()) {
    const before = positions.get(control);
    if (before) before.place = placeOf(control);
  }
}

/**
 * Guards a control whose effect can't be undone, or may let an action leave. If its meaning changes, rebuild it
 * to restart the delay.
 * @template {Element} T @param {T} control
 */
export function guarded(control) {
  control.setAttribute('data-guarded', '');
  return control;
}

/** @type {?MouseEvent} */
let lastPress = null;

/** The button or link whose press is being handled at this moment, if any. */
export function pressedControl() {
  const target = lastPress?.eventPhase !== Event.NONE && lastPress?.target;
  return target instanceof Element ? target.closest('button, a') : null;
}

/** Uses the event's own timestamp, since a busy page handles it late. @param {MouseEvent} event */
function refuseEarlyPress(event) {
  const control = event.target instanceof Element && event.target.closest('[data-guarded]');
  if (!control) return;
  const isSettled = event.timeStamp >= (positions.get(control)?.readyAt ?? Infinity);
  if (isSettled && event.detail <= 1) return;
  event.preventDefault();
  event.stopPropagation();
}

/** @param {KeyboardEvent} event */
function refuseHeldKey(event) {
  const isNewLine = event.target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
  if (!event.repeat || !(event.key === 'Escape' || (event.key === 'Enter' && !isNewLine))) return;
  event.preventDefault();
  event.stopPropagation();
}

new MutationObserver(trackMoves).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ['class', 'hidden', 'open'],
});
window.addEventListener('resize', trackMoves);
window.addEventListener('scroll', followScroll, true);
window.addEventListener('click', (event) => (lastPress = event), true);
window.addEventListener('click', refuseEarlyPress, true);
window.addEventListener('keydown', refuseHeldKey, true);
