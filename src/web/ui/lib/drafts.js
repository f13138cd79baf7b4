// Unsaved edits. They are kept in the browser, for each reviewer, until they are saved, discarded or a week old, or
// the reviewer signs out. Tabs share the storage, so each editor writes to a slot of its own, and no tab can
// destroy what is being typed in another.

import { store } from './store.js';

/**
 * @typedef {object} Draft
 * @property {number} revision The one that it started from.
 * @property {?string} json The whole payload, once it has been typed as JSON or merged.
 * @property {Record<string, string>} typed What has been typed in the form since, by field.
 * @property {string} [note] For the agent.
 * @property {string} mode "Form" or "JSON".
 */

const MAX_AGE_MS = 7 * 24 * 3600 * 1000;
const SIGNED_OUT = 'signed out';

/** The slots that the browser's storage had no room for. @type {Map<string, string>} */
const unstored = new Map();
/** The slots of this tab's open editors. @type {Map<string, string>} */
const inUse = new Map();

/** Storage may be full, or forbidden. @template T @param {(storage: Storage) => T} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {string} slot */
const read = (slot) => unstored.get(slot) ?? withStorage((storage) => storage.getItem(slot));

/** @param {string} slot */
function remove(slot) {
  inUse.delete(slot);
  unstored.delete(slot);
  withStorage((storage) => storage.removeItem(slot));
}

/** @param {string} slot @param {string} text @returns {boolean} Whether it will survive a reload. */
function write(slot, text) {
  inUse.set(slot, text);
  unstored.delete(slot);
  if (withStorage((storage) => storage.setItem(slot, text)) === null) unstored.set(slot, text);
  return !unstored.has(slot);
}

/** This reviewer's slots. Each name has lines: "draft", the reviewer, the action's key, and the editor's id. */
const slots = () =>
  [...new Set([...unstored.keys(), ...(withStorage(Object.keys) ?? [])])].filter((slot) =>
    slot.startsWith(`draft\n${store.reviewer}\n`),
  );

/** @param {string} slot */
const keyIn = (slot) => slot.split('\n')[2];

/** The keys of the actions for which this reviewer has a draft. */
export const draftKeys = () => [...new Set(slots().map(keyIn))];

/** Where one editor keeps its draft. It starts with the action's newest draft, if there is one. */
export class DraftSlot {
  /** @param {string} key */
  constructor(key) {
    this.slot = `draft\n${store.reviewer}\n${key}\n${crypto.getRandomValues(new Uint32Array(2)).join('-')}`;
    this.inherited = slots()
      .filter((slot) => keyIn(slot) === key)
      .map((slot) => ({ slot, text: read(slot), draft: JSON.parse(read(slot) ?? '{}') }))
      .sort((one, other) => one.draft.at - other.draft.at)
      .at(-1);
  }

  /** @returns {Draft | undefined} */
  get found() {
    return this.inherited?.draft;
  }

  get isKept() {
    return [this.slot, this.inherited?.slot].some((slot) => slot && read(slot) !== null);
  }

  /** @param {Draft} draft */
  save(draft) {
    if (write(this.slot, JSON.stringify({ ...draft, at: Date.now() }))) this.dropInherited();
  }

  drop() {
    remove(this.slot);
    this.dropInherited();
  }

  /** Removes the draft that this editor started from, unless another tab has changed it since. */
  dropInherited() {
    if (this.inherited && read(this.inherited.slot) === this.inherited.text) remove(this.inherited.slot);
    this.inherited = undefined;
  }

  /** Called when the editor closes. The draft stays for the next editor. */
  release() {
    inUse.delete(this.slot);
  }
}

/** Called on sign-out. The other tabs are told first, so that they don't save their drafts again. */
export function dropAllDrafts() {
  withStorage((storage) => {
    storage.setItem(SIGNED_OUT, store.reviewer);
    storage.removeItem(SIGNED_OUT);
  });
  slots().forEach(remove);
}

export function dropOldDrafts() {
  withStorage((storage) => {
    for (const [name, text] of Object.entries(storage)) {
      if (name.startsWith('draft\n') && Date.now() - JSON.parse(text).at > MAX_AGE_MS)
        storage.removeItem(name);
    }
  });
}

window.addEventListener('beforeunload', (event) => unstored.size && event.preventDefault());
window.addEventListener('storage', ({ key: slot, newValue }) => {
  if (slot === SIGNED_OUT && newValue === store.reviewer) inUse.clear();
  const text = slot !== null && newValue === null && inUse.get(slot);
  if (text) write(slot, text);
});
