// One gesture never does a second thing that can't be undone. The second tap of a double tap, or a tap aimed at
// what was there a moment ago, lands on whatever has taken that place. So a guarded control takes no press until it
// has stood still, and uncovered, for longer than a slow double tap lasts. A key that is held down presses only once.

const SETTLE_MS = 700;

/** @type {WeakMap<Element, {place: string, readyAt: number, timer: number}>} */
const standing = new WeakMap();

const controls = () => document.querySelectorAll('[data-guarded]');

/** Where it is on the screen, and whether something lies over it. @param {Element} control */
function placeOf(control) {
  const { x, y, width, height } = control.getBoundingClientRect();
  const top = document.elementFromPoint(x + width / 2, y + height / 2);
  const isCovered = top !== null && !top.contains(control) && !control.contains(top);
  return [...[x, y, width, height].map(Math.round), isCovered].join();
}

function noticeMoves() {
  for (const control of controls()) {
    const place = placeOf(control);
    const before = standing.get(control);
    if (before?.place === place) continue;
    clearTimeout(before?.timer);
    control.setAttribute('aria-disabled', 'true');
    const timer = setTimeout(() => control.removeAttribute('aria-disabled'), SETTLE_MS);
    standing.set(control, { place, readyAt: performance.now() + SETTLE_MS, timer });
  }
}

/** What the reviewer scrolls doesn't move by surprise. */
function followScroll() {
  for (const control of controls()) {
    const before = standing.get(control);
    if (before) before.place = placeOf(control);
  }
}

/**
 * Guards a control whose effect can't be undone, or may let an action leave. To make it settle again because its
 * meaning has changed, build it anew.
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

/** The time is the press's own, since a busy page hears of it late. @param {MouseEvent} event */
function refuseEarlyPress(event) {
  const control = event.target instanceof Element && event.target.closest('[data-guarded]');
  if (!control) return;
  const isSettled = event.timeStamp >= (standing.get(control)?.readyAt ?? Infinity);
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

new MutationObserver(noticeMoves).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ['class', 'hidden', 'open'],
});
window.addEventListener('resize', noticeMoves);
window.addEventListener('scroll', followScroll, true);
window.addEventListener('click', (event) => (lastPress = event), true);
window.addEventListener('click', refuseEarlyPress, true);
window.addEventListener('keydown', refuseHeldKey, true);
