// The URL's fragment, #/VIEW?name=value. It holds the filter and the open action, so links, Back and reload work.

import { withQuery } from './api.js';

/** @import {Params} from './types.js' */

export function currentRoute() {
  // A digest links to #/actions/KEY, where the key is percent-encoded as in a query.
  const linked = /^#\/actions\/(.*)$/s.exec(location.hash);
  if (linked) return { view: 'outbox', params: Object.fromEntries(new URLSearchParams(`key=${linked[1]}`)) };
  const [, view, query] = /^#\/(\w*)\??(.*)$/s.exec(location.hash) ?? [];
  return { view: view || 'outbox', params: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} view @param {Params} [params] */
export const linkTo = (view, params = {}) => withQuery(`#/${view}`, params);

/** A link to this view with some parameters changed; an empty one is dropped. @param {Params} changes */
export function linkWith(changes) {
  const { view, params } = currentRoute();
  return linkTo(view, { ...params, ...changes });
}

/**
 * Changes some parameters.
 * @param {Params} changes @param {{isStep?: boolean}} [options] A step is one that the browser's Back undoes.
 */
export function amendRoute(changes, { isStep = false } = {}) {
  const link = linkWith(changes);
  if (isStep && link !== linkWith({})) history.pushState(null, '', link);
  else history.replaceState(null, '', link);
  window.dispatchEvent(new Event('hashchange'));
}
