// JSON that keeps every digit, and refuses what it would otherwise have to alter.

import { randomUUID } from 'node:crypto';

import { BadInput } from './errors.js';

// More than the server takes, and far less than the stack.
const MOST_LEVELS = 200;

/** A number that is sent as it is written, such as 19.90, or that came with more digits than a double has. */
export class ExactNumber {
  readonly digits: string;

  constructor(digits: string) {
    if (typeof digits !== 'string' || !/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(digits)) {
      throw new BadInput('an ExactNumber takes a number in a string, such as "19.90"');
    }
    this.digits = digits;
    Object.freeze(this);
  }

  toString(): string {
    return this.digits;
  }
}

/** A number is a bigint or an ExactNumber only if a `number` can't hold its value. */
export type Json =
  | null
  | boolean
  | string
  | number
  | bigint
  | ExactNumber
  | Json[]
  | { [name: string]: Json };

/** What a value has become when it is read back. A Date, for one, is a string. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- work that returns nothing has this type
export type Stored<T> = T extends void ? null : StoredMember<T>;

type StoredMember<T> = Json extends T
  ? Json
  : T extends bigint | ExactNumber
    ? number | bigint | ExactNumber
    : T extends string | number | boolean | null | undefined
      ? T
      : T extends { toJSON(): infer Written }
        ? Written
        : { [Name in keyof T]: StoredMember<T[Name]> };

/** Writes a call's arguments. An error names the place, such as payload.lines[2].price. */
export function stringify(members: object): string {
  return write(members, '', 0);
}

export function checkedText(value: unknown, place: string): string {
  if (typeof value !== 'string') throw new BadInput(`${place} must be a string, not ${typeof value}`);
  if (/\p{Surrogate}/u.test(value)) {
    throw new BadInput(`${place} holds half of a surrogate pair, which isn't Unicode text`);
  }
  return value;
}

function write(value: unknown, place: string, level: number): string {
  if (level > MOST_LEVELS) throw new BadInput('an argument contains itself, or is nested too deeply');
  if (typeof value === 'string') return JSON.stringify(checkedText(value, place));
  if (typeof value === 'number') return writeNumber(value, place);
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (value instanceof ExactNumber) return value.digits;
  if (Array.isArray(value)) {
    return `[${Array.from(value, (item, index) => write(item, `${place}[${index}]`, level + 1)).join()}]`;
  }
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  // Such a Date would become null, and a Buffer a list of numbers.
  if (type === 'Date' && Number.isNaN(Number(value))) throw new BadInput(`${place} is an invalid Date`);
  if (typeof value === 'object' && !ArrayBuffer.isView(value)) {
    if ('toJSON' in value && typeof value.toJSON === 'function')
      return write(value.toJSON(), place, level + 1);
    if (type === 'Object') return writeObject(value, place, level);
  }
  throw new BadInput(`${place} is of the type ${type}, which JSON can't hold`);
}

function writeNumber(value: number, place: string): string {
  if (!Number.isFinite(value)) throw new BadInput(`${place} is ${value}, which JSON can't hold`);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new BadInput(`${place} is past 2^53, and may have lost digits: pass a bigint or an ExactNumber`);
  }
  return String(value);
}

function writeObject(value: object, place: string, level: number): string {
  const members = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => {
      const written = JSON.stringify(checkedText(name, `a name in ${place}`));
      return `${written}:${write(item, place ? `${place}.${name}` : name, level + 1)}`;
    });
  return `{${members.join()}}`;
}

/** JSON.parse, except that the numbers which it would round pass through it as marked strings. */
export function parse(text: string): Json {
  const rounded = JSON.parse(text) as Json;
  const mark = randomUUID();
  let marked = '';
  let end = 0;
  for (const { 0: digits, index } of numbersIn(text)) {
    if (fitsDouble(digits)) continue;
    marked += `${text.slice(end, index)}"${mark}${digits}"`;
    end = index + digits.length;
  }
  if (marked === '') return rounded;
  return JSON.parse(marked + text.slice(end), (_name, value: unknown) => {
    if (typeof value !== 'string' || !value.startsWith(mark)) return value;
    const digits = value.slice(mark.length);
    return /^-?\d+$/.test(digits) ? BigInt(digits) : new ExactNumber(digits);
  }) as Json;
}

// One pattern for a whole string would overflow the stack on a long one.
function* numbersIn(validJson: string): Generator<RegExpExecArray> {
  const outside = /"|-?\d[\d.e+-]*/gi;
  const inside = /"|\\./g;
  for (let match; (match = outside.exec(validJson)); ) {
    if (match[0] !== '"') {
      yield match;
      continue;
    }
    inside.lastIndex = outside.lastIndex;
    while (inside.exec(validJson)?.[0].startsWith('\\'));
    outside.lastIndex = inside.lastIndex;
  }
}

function fitsDouble(digits: string): boolean {
  const significant = (text: string) => text.replace(/e.*|[-.]/gi, '').replace(/^0+|(?<!0)0+$/g, '');
  const value = Number(digits);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && significant(String(value)) === significant(digits);
}
