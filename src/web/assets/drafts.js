// Unsaved edits. They are kept in the browser, for each reviewer, until saved, discarded, a week old, or
// signed out of.

import { known } from './known.js';

/**
 * @typedef {object} Draft
 * @property {number} revision The one that it started from.
 * @property {?string} json The whole payload, once it has been typed as JSON.
 * @property {Record<string, string>} typed What has been typed in the form since, by field.
 * @property {string} mode "Form" or "JSON".
 */

const MAX_AGE_MS = 7 * 24 * 3600 * 1000;

/** Those that the browser's storage had no room for. @type {Map<string, Draft>} */
const unstored = new Map();
window.addEventListener('beforeunload', (event) => unstored.size && event.preventDefault());

/** @param {string} key */
const slot = (key) => `draft\n${known.reviewer}\n${key}`;

/** Storage may be full, or forbidden. @template T @param {(storage: Storage) => T} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {string} key @returns {?Draft} */
export const loadDraft = (key) =>
  unstored.get(slot(key)) ?? withStorage((storage) => JSON.parse(storage.getItem(slot(key)) ?? 'null'));

/** @param {string} key */
export function dropDraft(key) {
  unstored.delete(slot(key));
  withStorage((storage) => storage.removeItem(slot(key)));
}

/** @param {string} key @param {Draft} draft */
export function saveDraft(key, draft) {
  dropDraft(key);
  const stored = withStorage((storage) =>
    storage.setItem(slot(key), JSON.stringify({ ...draft, at: Date.now() })),
  );
  if (stored === null) unstored.set(slot(key), draft);
}

/** The keys of the actions for which this reviewer has a draft. */
export const draftKeys = () =>
  [...unstored.keys(), ...(withStorage(Object.keys) ?? [])]
    .filter((name) => name.startsWith(slot('')))
    .map((name) => name.slice(slot('').length));

export function dropOldDrafts() {
  withStorage((storage) => {
    for (const [name, text] of Object.entries(storage)) {
      if (name.startsWith('draft\n') && Date.now() - JSON.parse(text).at > MAX_AGE_MS)
        storage.removeItem(name);
    }
  });
}
