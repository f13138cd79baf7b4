// Edits one action, as a form or as JSON. While it is open it keeps postponing the release, and every
// keystroke goes into a draft, which only a successful save or the reviewer discards.

import { Refusal, actionPath, change, explain } from './api.js';
import { secondsUntil } from './clock.js';
import { ask, toast } from './dialog.js';
import { diff } from './diff.js';
import { button, h, notice, switcher, update } from './dom.js';
import { dropDraft, loadDraft, saveDraft } from './drafts.js';
import { fieldsOf, form, withTyped } from './form.js';
import { parse, stringify } from './json.js';
import { destinationOf } from './known.js';
import { amountOf } from './money.js';
import { allows } from './states.js';
import { label } from './text.js';

/** @import {Action, Json} from './types.js' */

const HOLD = '5m';
// A browser may run a hidden tab's timers only once a minute.
const RENEW_BELOW_SECONDS = 180;
const RETRY_HOLD_MS = 2000;

export class Editor {
  messages = h('div', { class: 'stack', role: 'alert' });
  fields = h('div');
  hint = h('span', { class: 'muted small' });
  saveButton = h('button', { class: 'primary' }, 'Save');
  problem = '';
  holdProblem = '';
  holdAskedAt = 0;
  saving = false;
  stopped = false;

  /** @param {Action} action @param {(saved?: {revision: number, payload: Json}) => void} onClose */
  constructor(action, onClose) {
    this.action = action;
    this.onClose = onClose;
    this.specs = destinationOf(action.destination)?.shape?.fields ?? [];
    this.draft = loadDraft(action.key) ?? { revision: action.revision, json: null, typed: {}, mode: 'Form' };
    this.node = h(
      'form',
      { class: 'card editor', 'aria-label': 'Editor' },
      this.fields,
      this.messages,
      h(
        'footer',
        {},
        this.saveButton,
        button('Discard', () => this.discard()),
        this.hint,
      ),
    );
    this.node.addEventListener('submit', (event) => {
      event.preventDefault();
      this.save();
    });
    this.node.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) this.save();
      else if (event.key === 'Escape') this.discard();
      else return;
      event.preventDefault();
    });
    this.renderFields();
    this.follow(action);
  }

  /** The revision that the draft started from. */
  get origin() {
    return (
      this.action.revisions.find(({ revision }) => revision === this.draft.revision)?.payload ??
      this.action.payload
    );
  }

  /** What the form's fields are laid over. */
  get base() {
    return this.draft.json === null ? this.origin : parse(this.draft.json);
  }

  get isDirty() {
    return this.draft.json !== null || Object.keys(this.draft.typed).length > 0;
  }

  /** Throws if what was typed can't be read. */
  payload() {
    return withTyped(this.base, this.specs, this.draft.typed);
  }

  focus() {
    /** @type {?HTMLElement} */ (this.fields.querySelector('input, textarea'))?.focus();
  }

  stop() {
    this.stopped = true;
    if (this.isDirty && loadDraft(this.action.key))
      toast('Your draft is kept, but the action is no longer postponed for it.');
  }

  /** Takes in the latest state, and leaves the fields alone. @param {Action} action */
  follow(action) {
    this.action = action;
    const isDue = !this.holdAskedAt || secondsUntil(action.release_at) < RENEW_BELOW_SECONDS;
    if (allows(action, 'hold') && isDue && Date.now() - this.holdAskedAt > RETRY_HOLD_MS) this.postpone();
    this.renderMessages();
  }

  async postpone() {
    this.holdAskedAt = Date.now();
    try {
      await change('POST', `${actionPath(this.action.key)}/hold`, { for: HOLD });
      this.holdProblem = '';
    } catch (error) {
      this.holdProblem = `Its release could not be postponed. ${explain(error)}`;
    }
    this.renderMessages();
  }

  changed() {
    this.problem = '';
    if (this.isDirty) saveDraft(this.action.key, this.draft);
    this.renderMessages();
  }

  /** @param {string} mode */
  switchTo(mode) {
    try {
      const payload = this.payload();
      if (mode === 'JSON' && this.isDirty)
        Object.assign(this.draft, { json: stringify(payload, '  '), typed: {} });
      this.draft.mode = mode;
      this.changed();
      this.renderFields();
    } catch (error) {
      this.problem = explain(error);
      this.renderMessages();
    }
  }

  jsonBox() {
    const box = h('textarea', {
      class: 'mono',
      rows: 18,
      spellcheck: 'false',
      'aria-label': 'Payload as JSON',
    });
    box.value = this.draft.json ?? stringify(this.origin, '  ');
    box.addEventListener('input', () => {
      this.draft.json = box.value;
      this.changed();
    });
    return box;
  }

  renderFields() {
    const { draft } = this;
    const fields = draft.mode === 'Form' ? fieldsOf(this.base, this.specs) : [];
    if (!fields.length) draft.mode = 'JSON';
    update(this.fields, [
      [
        'head',
        draft.mode,
        () =>
          h(
            'header',
            {},
            h('h2', {}, 'Edit'),
            switcher(['Form', 'JSON'], draft.mode, (mode) => this.switchTo(mode)),
          ),
      ],
      [
        'fields',
        [draft.mode, draft.revision],
        () =>
          !fields.length
            ? this.jsonBox()
            : form(fields, draft.typed, (id, text) => {
                draft.typed[id] = text;
                this.changed();
              }),
      ],
    ]);
  }

  /**
   * Moves the draft on to the latest revision. If that has lost a field that was typed in, the whole draft is
   * kept.
   */
  rebase() {
    const { draft, action } = this;
    const ids = fieldsOf(action.payload, this.specs).map(({ id }) => id);
    if (draft.json === null && !Object.keys(draft.typed).every((id) => ids.includes(id)))
      draft.json = stringify(this.origin, '  ');
    draft.revision = action.revision;
    this.changed();
    this.renderFields();
    this.focus();
  }

  conflict() {
    const { action, draft } = this;
    return notice(
      'warn',
      h('strong', {}, 'Changed meanwhile. '),
      `${action.revisions.at(-1)?.actor} wrote revision ${action.revision}:`,
      diff(this.origin, action.payload),
      h(
        'p',
        {},
        draft.json === null
          ? 'You can go on from there: the fields that you typed in keep your text.'
          : 'If you go on, your JSON replaces that revision.',
      ),
      button('Keep my changes', () => this.rebase()),
    );
  }

  amountHint() {
    try {
      const amount =
        this.action.kind !== 'smtp' && amountOf(this.payload(), destinationOf(this.action.destination));
      return amount ? `The amount is ${amount.text}. ` : '';
    } catch {
      return ''; // half typed; saving says what is wrong
    }
  }

  renderMessages() {
    const { action, problem, holdProblem } = this;
    const isLate = !allows(action, 'edit');
    const isStale = !isLate && !this.saving && action.revision > this.draft.revision;
    const hasTwoBodies = action.kind === 'smtp' && Boolean(action.payload?.text && action.payload.html);
    const isHeld = allows(action, 'hold');
    update(this.messages, [
      isLate && [
        'late',
        action.state,
        () =>
          notice(
            'bad',
            h('strong', {}, 'Too late. '),
            `This action can no longer be edited: its state is “${label(action.state)}”. Your text stays here until you discard it.`,
          ),
      ],
      hasTwoBodies && [
        'bodies',
        0,
        () =>
          notice('info', 'This mail has both text and HTML. Most recipients see the HTML, so change both.'),
      ],
      isStale && ['stale', action.revision, () => this.conflict()],
      isHeld && holdProblem !== '' && ['hold', holdProblem, () => notice('bad', holdProblem)],
      !isLate && !isStale && problem !== '' && ['problem', problem, () => notice('bad', problem)],
    ]);
    this.saveButton.disabled = isLate || isStale;
    this.hint.textContent =
      this.amountHint() + (isHeld && !holdProblem ? 'Its release is postponed while you edit.' : '');
  }

  /** @param {{revision: number, payload: Json}} [saved] */
  close(saved) {
    dropDraft(this.action.key);
    if (!this.stopped) this.onClose(saved);
  }

  discard() {
    if (this.isDirty)
      ask('Discard your changes?', h('p', {}, 'What you typed will be gone.'), 'Discard', () => this.close());
    else this.close();
  }

  async save() {
    if (this.saving || this.saveButton.disabled) return;
    if (!this.isDirty) return this.close();
    this.saving = true;
    try {
      const payload = parse(stringify(this.payload()));
      const { revision } = await change('PATCH', actionPath(this.action.key), {
        payload,
        revision: this.draft.revision,
      });
      toast(`Saved as revision ${revision}.`);
      this.close({ revision, payload });
    } catch (error) {
      this.problem =
        explain(error) + (error instanceof Refusal && error.status !== 400 ? ' Your text is kept.' : '');
    }
    this.saving = false;
    this.renderMessages();
  }
}
