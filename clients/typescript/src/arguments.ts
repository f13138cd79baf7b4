// Turns JavaScript's values into the API's arguments. What they may be is for the server to say.

import { BadInput } from './errors.js';
import { checkedText } from './json.js';

/** Node runs a timer that is longer than about 24.8 days at once. */
export const LONGEST_TIMER_MS = 24 * 24 * 3600 * 1000;

export function checkedMs(name: string, value: number, least = 0, most = Infinity): number {
  if (typeof value === 'number' && value >= least && value <= most) return Math.ceil(value);
  throw new BadInput(`${name} must be a number of milliseconds from ${least} to ${most}`);
}

export function durationText(name: string, ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : `${checkedMs(name, ms, 0, Number.MAX_SAFE_INTEGER)}ms`;
}

export function pathSegment(key: string): string {
  // Proxies drop the segments "", "." and "..". A space in front saves them, and the server trims it.
  return encodeURIComponent(/^\.*$/.test(checkedText(key, 'key')) ? ` ${key}` : key);
}

/** Without a compiler, a misspelt `notBefore` or `once` would otherwise be dropped in silence. */
export function checkOptions<Options extends object>(options: Options, ...known: (keyof Options)[]): void {
  if (typeof options !== 'object') throw new BadInput('the options must be an object');
  const unknown = Object.keys(options).find((name) => !known.includes(name as keyof Options));
  if (unknown !== undefined) throw new BadInput(`unknown option ${unknown}; there are ${known.join(', ')}`);
}
