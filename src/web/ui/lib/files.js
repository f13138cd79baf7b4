// Files inside a payload, such as a mail's attachments. They are shown by name and size, never as their base64.

import { isObject } from './json.js';
import { fileSize, revealAll } from './text.js';

/** @import {Json} from './types.js' */

/** @param {Json} value */
export const isFile = (value) => isObject(value) && typeof value.content_base64 === 'string';

/** "a.pdf (12 kB)". @param {Json} file */
export function fileName(file) {
  const bytes = Math.floor(String(file?.content_base64 ?? '').replace(/[\s=]/g, '').length * 0.75);
  return `${revealAll(String(file?.filename ?? 'a file'))} (${fileSize(bytes)})`;
}
