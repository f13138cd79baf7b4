// The HTTP API. A call returns parsed JSON, or throws an ApiError.

import { setClock, withLocalTimes } from './clock.js';
import { parse, stringify } from './json.js';
import { sentence } from './text.js';

/** @import {Json} from './types.js' */

const TIMEOUT_MS = 60_000;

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

/** @param {string} method @param {string} path @param {Json} [body] @returns {Promise<Json>} */
export async function request(method, path, body) {
  const isSigningIn = path === '/v1/session';
  const sender = reviewer;
  let response, answer;
  try {
    response = await fetch(path, {
      method,
      headers: {
        'X-Outbox-Page': '1',
        ...(!isSigningIn && { 'X-Outbox-Reviewer': encodeURIComponent(sender) }),
        ...(body && { 'Content-Type': 'application/json' }),
      },
      body: body && stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const isJson = response.headers.get('Content-Type')?.includes('json');
    answer = parse((isJson && (await response.text())) || '{}', ['payload', 'result']);
  } catch {
    const doubt =
      method === 'GET' ? '' : ' That may or may not have taken effect: look before you try again.';
    throw new ApiError(0, '', `Outbox did not answer.${doubt}`);
  }
  if (response.status === 401 && !isSigningIn && sender === reviewer) bus.dispatchEvent(new Event('expired'));
  if (!response.ok) {
    const detail = answer.detail ?? `the server answered with status ${response.status}`;
    throw new ApiError(response.status, answer.code ?? '', refusalText(answer.code, detail));
  }
  if (answer.now) setClock(answer.now);
  return answer;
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
