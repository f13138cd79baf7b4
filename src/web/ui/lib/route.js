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

/** Changes some parameters without a new entry in the browser's history. @param {Params} changes */
export function amendRoute(changes) {
  history.replaceState(null, '', linkWith(changes));
  window.dispatchEvent(new Event('hashchange'));
}
