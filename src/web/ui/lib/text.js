// Text formatting. Characters that hide or reorder text are spelled out, so that nothing poses as
// something else.

const HIDDEN = /(?![\t\n]|\r\n)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;
// Emoji and several scripts need joiners, direction marks and variation selectors. ASCII never does.
const SHAPING = /^(?:[\u200c-\u200f]|[\ufe0e\ufe0f])$/u;

/** @param {string} character */
const spelled = (character) =>
  `‹U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}›`;

/** Spells out hidden characters, except those that emoji and some scripts need. @param {string} text */
export const reveal = (text) =>
  text.replace(HIDDEN, (found, at) =>
    SHAPING.test(found) && text.charCodeAt(at - 1) > 127 ? found : spelled(found),
  );

/** Spells out every hidden character: for addresses and file names. @param {string} text */
export const revealAll = (text) => text.replace(HIDDEN, spelled);

/** "needs_approval" gives "Needs approval". @param {string} name */
export const label = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/** A member of a payload, as the form labels it. @param {string[]} path */
export const fieldName = (path) =>
  path.map((name) => (name === 'html' ? 'HTML' : name.startsWith('_') ? name : label(name))).join(' › ') ||
  'Payload';

/** "kim, lee and 3 more". @param {string[]} names @param {number} [most] @param {number} [count] Of all, listed or not. */
export function listed(names, most = 3, count = names.length) {
  const named = names.slice(0, most);
  const all = count > named.length ? [...named, `${number(count - named.length)} more`] : named;
  return all.length > 1 ? `${all.slice(0, -1).join(', ')} and ${all.at(-1)}` : all.join('');
}

/** @param {number} count */
export const number = (count) => count.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {string} text */
export const sentence = (text) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1000) return counted(bytes, 'byte');
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
