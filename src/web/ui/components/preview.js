// A mail's HTML in a sandboxed frame. The page can neither measure the frame's content nor hear the keys that are
// pressed in it.

import { h } from '../lib/dom.js';

/** As in width="600" or min-width: 600px, but not in max-width or a media query. */
const FIXED_WIDTH = /(?<!max-|\( ?(?:min-)?)width ?[=:] ?["']?(\d{3,4})(?:px|["'\s>])/gi;
const MOST_WIDTH_PX = 900;
/** The body's margins and a scroll bar. */
const MARGIN_PX = 40;

/** The width that the mail's layout needs; 0 if it takes any. @param {string} html */
function neededWidth(html) {
  let widest = 0;
  for (const [, width] of html.matchAll(FIXED_WIDTH)) widest = Math.max(widest, Number(width));
  return widest && Math.min(widest, MOST_WIDTH_PX) + MARGIN_PX;
}

/** A layout that is wider than its place is scaled down, as by a phone's mail program. @param {string} url @param {string} html */
export function preview(url, html) {
  const needed = neededWidth(html);
  const frame = h('iframe', { sandbox: '', tabindex: -1, title: 'The mail’s HTML', src: url });
  const node = h('div', { class: 'preview', tabindex: 0, role: 'group', 'aria-label': 'Preview' }, frame);
  node.addEventListener('keydown', ({ key }) => {
    if (key !== 'Enter') return;
    node.classList.add('entered');
    frame.focus();
  });
  new ResizeObserver(() => {
    if (node.clientWidth) node.style.setProperty('--scale', String(Math.min(1, node.clientWidth / needed)));
  }).observe(node);
  const caption = h(
    'p',
    { class: 'muted small' },
    'Scripts, links and remote images are off in this preview.',
    h('span', { class: 'if-focused' }, ' Press Enter to scroll it.'),
    h('span', { class: 'if-entered' }, ' The arrow keys scroll it, and Tab leaves it.'),
  );
  return h('div', {}, node, caption);
}

// The frame keeps the focus only after Enter. After a click the page takes it back, so that its shortcuts go on working.
window.addEventListener('blur', () =>
  setTimeout(() => {
    const frame = document.activeElement;
    if (frame?.matches('.preview:not(.entered) iframe')) frame.parentElement?.focus({ preventScroll: true });
  }),
);
window.addEventListener('focusin', ({ target }) => {
  if (!(target instanceof HTMLIFrameElement))
    document.querySelector('.preview.entered')?.classList.remove('entered');
});
