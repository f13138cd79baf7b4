// Files inside a payload, such as a mail's attachments. They are shown by name and size, never as their base64.

import { isObject } from './json.js';
import { fileSize, revealAll } from './text.js';

/** @import {Json} from './types.js' */

/** @param {Json} value */
export const isFile = (value) => isObject(value) && typeof value.content_base64 === 'string';

/** Whether the server can decode it, and so offer it as a file. @param {string} text */
export function isBase64(text) {
  const packed = text.replace(/[ \t-\r]/g, '');
  return /^[A-Za-z0-9+/]*=*$/.test(packed) && packed.replaceAll('=', '').length % 4 !== 1;
}

/** Whether its bytes begin as PNG, JPEG, GIF, WebP or AVIF, whatever type it claims. @param {string} base64 Valid. */
export function isPicture(base64) {
  const start = base64.slice(0, 200).replace(/[\s=]/g, '').slice(0, 16);
  return start.length === 16 && /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP|.{4}ftypavif)/s.test(atob(start));
}

/** Its bytes, read as UTF-8; empty if they can't be decoded. @param {Json} file */
export function textIn(file) {
  if (!isFile(file) || !isBase64(file.content_base64)) return '';
  const bytes = atob(file.content_base64.replace(/[\s=]/g, ''));
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

/** "a.pdf (12 kB)", or only the name if its content is elsewhere. @param {Json} file */
export function fileName(file) {
  const name = revealAll(String(file?.filename ?? 'a file'));
  if (!isFile(file)) return name;
  const bytes = Math.floor(file.content_base64.replace(/[\s=]/g, '').length * 0.75);
  const inPlace = file.disposition === 'inline' ? ', inline' : '';
  return `${name} (${fileSize(bytes)}${file.content_id ? `, inline as cid:${revealAll(String(file.content_id))}` : inPlace})`;
}
