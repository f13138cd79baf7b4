// A mail's HTML in a sandboxed frame. The page can neither measure the frame's content nor hear the keys that are
// pressed in it.

import { h } from '../lib/dom.js';

/** As in width="600" or min-width: 600px, but not in max-width or a media query. */
const FIXED_WIDTH = /(?<!max-|\(\s*(?:min-)?)width\s*[=:]\s*["']?(\d{3,4})(?:px|["'\s>])/gi;
const MOST_WIDTH_PX = 900;
/** The body's margins and a scroll bar. */
const MARGIN_PX = 40;

let isTabbing = false;

/** The width that the mail's layout needs; 0 if it takes any. @param {string} html */
function neededWidth(html) {
  let widest = 0;
  for (const [, width] of html.matchAll(FIXED_WIDTH)) widest = Math.max(widest, Number(width));
  return widest && Math.min(widest, MOST_WIDTH_PX) + MARGIN_PX;
}

/** A layout that is wider than its place is scaled down, as by a phone's mail program. @param {string} url @param {string} html */
export function preview(url, html) {
  const needed = neededWidth(html);
  const node = h(
    'div',
    { class: 'preview', tabindex: -1 },
    h('iframe', { sandbox: '', title: 'The mail’s HTML', src: url }),
  );
  new ResizeObserver(() => {
    if (node.clientWidth) node.style.setProperty('--scale', String(Math.min(1, node.clientWidth / needed)));
  }).observe(node);
  const caption = h(
    'p',
    { class: 'muted small' },
    'Scripts, links and remote images are off in this preview.',
    h('span', { class: 'preview-keys' }, ' The arrow keys scroll it, and Tab leaves it.'),
  );
  return h('div', {}, node, caption);
}

// Whoever tabs into the frame means to scroll it, and is shown that it has the focus. After a click, the page takes
// the focus back, so that its shortcuts go on working.
function onBlur() {
  const byKey = isTabbing;
  isTabbing = false;
  setTimeout(() => {
    const node = document.activeElement?.matches('.preview iframe') && document.activeElement.parentElement;
    if (!node) return;
    if (byKey) node.classList.add('entered');
    else node.focus({ preventScroll: true });
  });
}

window.addEventListener('blur', onBlur);
window.addEventListener('focus', () =>
  document.querySelector('.preview.entered')?.classList.remove('entered'),
);
window.addEventListener('keydown', ({ key }) => (isTabbing = key === 'Tab'), true);
window.addEventListener('pointermove', () => (isTabbing = false));
window.addEventListener('focusin', () => (isTabbing = false));
