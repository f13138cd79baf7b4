// JSON whose numbers keep their digits: 9223372036854775809 and 0.10 never pass through a double.

/** @import {Json} from './types.js' */

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /true|false|null/y;
const SPACE = /[ \t\r\n]*/y;
const MOST_DEPTH = 200;

/** A number, as it was written. */
export class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

/** @param {Json} value */
export const isObject = (value) =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Digits);

class Parser {
  at = 0;

  /** @param {string} text @param {string[]} exactMembers */
  constructor(text, exactMembers) {
    this.text = text;
    this.exactMembers = exactMembers;
  }

  /** @param {string} what */
  expected(what) {
    const lines = this.text.slice(0, this.at).split('\n');
    return new SyntaxError(
      `Line ${lines.length}, column ${lines[lines.length - 1].length + 1}: expected ${what}.`,
    );
  }

  /** @param {RegExp} pattern */
  match(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? '';
    this.at += found.length;
    return found;
  }

  /** @param {string} mark */
  take(mark) {
    this.match(SPACE);
    const found = this.text[this.at] === mark;
    if (found) this.at += 1;
    return found;
  }

  /** Reads the rest of a string, after its opening quote. @returns {string} */
  string() {
    let end = this.at;
    while (end < this.text.length && this.text[end] !== '"') end += this.text[end] === '\\' ? 2 : 1;
    try {
      const value = JSON.parse(this.text.slice(this.at - 1, end + 1));
      this.at = end + 1;
      return value;
    } catch {
      throw this.expected('a string that ends on its line, with valid escapes');
    }
  }

  /** @param {string} close @param {() => void} item */
  items(close, item) {
    if (this.take(close)) return;
    do item();
    while (this.take(','));
    if (!this.take(close)) throw this.expected(`a comma or ${close}`);
  }

  /** @param {boolean} exact @param {number} depth @returns {Json} */
  value(exact, depth) {
    if (depth > MOST_DEPTH) throw this.expected('less nesting');
    if (this.take('"')) return this.string();
    if (this.take('[')) {
      /** @type {Json[]} */
      const array = [];
      this.items(']', () => array.push(this.value(exact, depth + 1)));
      return array;
    }
    if (this.take('{')) {
      const object = Object.create(null); // so that "__proto__" is a member like any other
      this.items('}', () => {
        if (!this.take('"')) throw this.expected('a name in double quotes');
        const name = this.string();
        if (exact && name in object) throw this.expected(`${JSON.stringify(name)} only once in this object`);
        if (!this.take(':')) throw this.expected('a colon');
        object[name] = this.value(exact || this.exactMembers.includes(name), depth + 1);
      });
      return object;
    }
    const number = this.match(NUMBER);
    if (number) return exact ? new Digits(number) : Number(number);
    const word = this.match(WORD);
    if (!word) throw this.expected('a value');
    return JSON.parse(word);
  }
}

/**
 * Throws a SyntaxError that names line and column.
 * @param {string} text
 * @param {string[]} [exactMembers] If given, only numbers within members of these names become `Digits`.
 * @returns {Json}
 */
export function parse(text, exactMembers) {
  const parser = new Parser(text, exactMembers ?? []);
  const value = parser.value(!exactMembers, 0);
  parser.match(SPACE);
  if (parser.at < text.length) throw parser.expected('the end');
  return value;
}

/**
 * @param {Json} value
 * @param {string} [step] One level of indentation.
 * @param {string} [margin]
 * @returns {string}
 */
export function stringify(value, step = '', margin = step && '\n') {
  if (value instanceof Digits) return value.text;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const inner = margin + step;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const items = Array.isArray(value)
    ? value.map((item) => stringify(item, step, inner))
    : Object.entries(value)
        .filter(([, item]) => item !== undefined)
        .map(([name, item]) => `${JSON.stringify(name)}:${step && ' '}${stringify(item, step, inner)}`);
  return items.length ? open + inner + items.join(`,${inner}`) + margin + close : open + close;
}

/** @param {Json} value @param {string[]} path @returns {Json} Undefined if there is nothing there. */
export const valueAt = (value, path) =>
  path.reduce((inner, name) => (isObject(inner) ? inner[name] : undefined), value);

/** A string as it is, and anything else as JSON. @param {Json} value */
export const plain = (value) => (typeof value === 'string' ? value : stringify(value));

/**
 * Every value that has no members, with its path.
 * @param {Json} value @param {(value: Json) => boolean} [isWhole] Says which others not to take apart.
 * @param {string[]} [path] @returns {{path: string[], value: Json}[]}
 */
export function leaves(value, isWhole, path = []) {
  const hasMembers = (isObject(value) || Array.isArray(value)) && !isWhole?.(value);
  const members = hasMembers ? Object.entries(value) : [];
  return members.length
    ? members.flatMap(([name, item]) => leaves(item, isWhole, [...path, name]))
    : [{ path, value }];
}
