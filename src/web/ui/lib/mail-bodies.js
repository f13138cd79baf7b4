// Compares a mail's two bodies. Most recipients see only the HTML, so a change to the text alone reaches few of them.

/** @import {Json} from './types.js' */

const UNSEEN = /<!--[^]*?(?:-->|$)|<(style|script|title)\b[^]*?(?:<\/\1\s*>|$)/gi;
const INLINE_TAG = /<\/?(?:a|b|i|u|em|strong|span)\b[^<>]*>/gi;
const TAG = /<[a-z/!][^<>]*>/gi;
const LINK = /https?:\/\/[^\s"'<>()[\]]*[^\s"'<>()[\].,;:!?]/gi;
const WORD = /-?\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}\p{Sc}%]+/gu;

/** No tag reaches the parser, which is only there to decode entities. @param {string} html */
function textOf(html) {
  const text = html.replace(UNSEEN, ' ').replace(INLINE_TAG, '').replace(TAG, ' ');
  return new DOMParser().parseFromString(text.replaceAll('<', '&lt;'), 'text/html').body.textContent ?? '';
}

/**
 * Layout, punctuation, case, and a link that both have make no difference.
 * @param {Json} payload
 * @returns {?{text: string, html: string}} What each says, if the mail has both and their words differ.
 */
export function differingBodies(payload) {
  const { text, html } = payload ?? {};
  if (!text || !html || typeof text !== 'string' || typeof html !== 'string') return null;
  const inText = new Set(text.match(LINK));
  const shared = new Set(
    html
      .replaceAll('&amp;', '&')
      .match(LINK)
      ?.filter((link) => inText.has(link)),
  );
  const [plain, rich] = [text, textOf(html)].map((body) =>
    body
      .replace(LINK, (link) => (shared.has(link) ? '' : link))
      .replace(/\s+/g, ' ')
      .trim(),
  );
  const words = (/** @type {string} */ body) => body.toLowerCase().match(WORD)?.join('');
  return words(plain) === words(rich) ? null : { text: plain, html: rich };
}
