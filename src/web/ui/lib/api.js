// The HTTP API. A call returns parsed JSON, or throws an ApiError.

import { setClock, withLocalTimes } from './clock.js';
import { parse, stringify } from './json.js';
import { sentence } from './text.js';

/** @import {Json} from './types.js' */

const TIMEOUT_MS = 60_000;
/** These answers are small. Giving up on them early lets the next try find a server that is back. */
const QUICK_PATHS = ['/v1/status', '/v1/session'];
const QUICK_TIMEOUT_MS = 15_000;
const DOWNLOAD_TIMEOUT_MS = 600_000;
const UNSURE = ' That may or may not have taken effect: look before you try again.';

/**
 * The page's event bus. "expired": the session has ended, or is now someone else's. "changed": a verb was sent.
 * "receipt": a verb on one action has succeeded.
 */
export const bus = new EventTarget();

let reviewer = '';

/** From now on, the server refuses this tab's requests if the browser is signed in as another. @param {string} name */
export function actAs(name) {
  reviewer = name;
}

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came.
   * @param {string} code The SQLSTATE.
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** Whether the trouble lies with the server or the way to it, so that the same request may succeed later. */
  get isOutage() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A refusal in plain words. @param {?string} code @param {string} detail */
export function refusalText(code, detail) {
  // OB003 also covers what is too early, or needs an edit first. Only a message that names the state means too late.
  const standing = code === 'OB003' && /^can't \w+ "(?:[^"\\]|\\.)*" in state \w+: (.*)$/s.exec(detail)?.[1];
  if (standing) return `Too late. ${sentence(withLocalTimes(standing))}`;
  // OB001 starts with the name of the field, and may show how a time must be written.
  if (code === 'OB001') return detail;
  return (code === 'OB004' ? 'Changed meanwhile. ' : '') + sentence(withLocalTimes(detail));
}

/** @param {unknown} error */
export const errorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} path @param {Record<string, unknown>} query Empty values are left out. */
export function withQuery(path, query) {
  const pairs = Object.entries(query).filter(([, value]) => value != null && value !== '');
  return pairs.length
    ? `${path}?${pairs.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join('&')}`
    : path;
}

/**
 * A browser drops "." and ".." from a path, even encoded. A trailing space prevents that, and the database trims it.
 * @param {string} key
 */
export const actionPath = (key) => `/v1/actions/${encodeURIComponent(key.replace(/^\.\.?$/, '$& '))}`;

/** @param {number} status @param {Json} problem The answer's body. @param {boolean} isChange */
function failureText(status, { code, detail }, isChange) {
  if (code === '08006') return `Outbox can’t reach its database.${isChange ? UNSURE : ''}`;
  if (status === 503 && !isChange && /^the database /.test(detail)) return 'Outbox can’t reach its database.';
  if (detail) return refusalText(code, detail);
  // Outbox gives a detail, so this is a proxy's answer.
  return `The server answered with status ${status}.${isChange && status >= 500 ? UNSURE : ''}`;
}

/** @param {Response} response */
async function jsonOf(response) {
  const isJson = response.headers.get('Content-Type')?.includes('json');
  return parse((isJson && (await response.text())) || '{}', ['payload', 'result']);
}

/**
 * @param {string} method @param {string} path
 * @param {{body?: Json, token?: string, isFile?: boolean}} options A `token` is used in place of the session.
 * @returns {Promise<Json>}
 */
async function exchange(method, path, { body, token, isFile }) {
  const timeoutMs = QUICK_PATHS.includes(path) ? QUICK_TIMEOUT_MS : TIMEOUT_MS;
  const isSigningIn = path === '/v1/session';
  const isChange = method !== 'GET' && !isSigningIn;
  const sender = reviewer;
  let response, answer;
  try {
    response = await fetch(path, {
      method,
      headers: {
        'X-Outbox-Page': '1',
        ...(!isSigningIn && { 'X-Outbox-Reviewer': encodeURIComponent(sender) }),
        ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }),
        ...(body && { 'Content-Type': 'application/json' }),
      },
      body: body && stringify(body),
      signal: AbortSignal.timeout(isFile ? DOWNLOAD_TIMEOUT_MS : timeoutMs),
    });
    answer = await (isFile && response.ok ? response.blob() : jsonOf(response));
  } catch {
    throw new ApiError(0, '', `Outbox did not answer.${isChange ? UNSURE : ''}`);
  }
  if (response.status === 401 && !isSigningIn && sender === reviewer) bus.dispatchEvent(new Event('expired'));
  if (response.ok) return answer;
  throw new ApiError(response.status, answer.code ?? '', failureText(response.status, answer, isChange));
}

/** @param {string} method @param {string} path @param {Json} [body] @returns {Promise<Json>} */
export async function request(method, path, body) {
  const answer = await exchange(method, path, { body });
  if (answer.now) setClock(answer.now);
  return answer;
}

/** The `name` and `role` of a token's owner, or without one, of the session's. @param {string} token */
export const ownerOf = (token) => exchange('GET', '/v1/session', { token });

/** Saves the answer as a file, once all of it has come. @param {string} path @param {string} filename */
export async function download(path, filename) {
  const blob = await exchange('GET', path, { isFile: true });
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(blob),
    download: filename,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), TIMEOUT_MS);
}

/** @param {string} path @param {Record<string, unknown>} [query] */
export const get = (path, query = {}) => request('GET', withQuery(path, query));

/** A request that makes the page refresh afterwards, even if it fails. @type {typeof request} */
export const change = (method, path, body) =>
  request(method, path, body).finally(() => bus.dispatchEvent(new Event('changed')));

/** Returns a wrapper for promises. Only the latest one passed to it counts: earlier ones resolve to null. */
export function latestOnly() {
  let latest = 0;
  /** @template T @param {Promise<T>} loading @returns {Promise<?T>} */
  return async (loading) => {
    const mine = ++latest;
    await loading.catch(() => {});
    return mine === latest ? loading : null;
  };
}
