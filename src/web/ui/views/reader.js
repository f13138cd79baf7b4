// The reading pane. It follows the action's state by itself, but never swaps the content under the reviewer's eyes.
// change-tracker.js decides which content is on screen, and what a verb names.

import { alerts, refusedCorrection } from '../components/alerts.js';
import { content, withTwin } from '../components/content.js';
import { Editor } from '../components/editor.js';
import { story } from '../components/sidebar.js';
import { leaveMessagesAbout, withdrawFailure, withdrawSuccess } from '../components/toasts.js';
import { announcement, backButton, standing, verbButtons } from '../components/toolbar.js';
import * as verbs from '../components/verbs.js';
import { Refusal, actionPath, get, latestOnly, news } from '../lib/api.js';
import { Seen } from '../lib/change-tracker.js';
import { empty, h, update } from '../lib/dom.js';
import { draftKeys } from '../lib/drafts.js';
import { VERB_STATES, allows } from '../lib/states.js';
import { known } from '../lib/store.js';

/** @import {Verb} from '../lib/states.js' */
/** @import {Action, Json} from '../lib/types.js' */

// An action with attachments is slow to load, so it is loaded less often while nothing happens to it.
const REST_PER_LOADING_TIME = 10;

/** @param {Action} action */
const isLarge = (action) => action.revisions.some(({ payload }) => payload?.attachments?.length);

export class Reader {
  node = h('section', { class: 'reader', 'aria-label': 'Action', tabindex: -1 });
  toolbar = h('header', { class: 'toolbar' });
  main = h('div', { class: 'stack' });
  aside = h('aside', { 'aria-label': 'About this action' });
  key = '';
  /** Null until the action has been loaded. @type {?Seen} */
  seen = null;
  /** @type {?Editor} */
  editor = null;
  problem = '';
  /** Until when a large action isn't loaded again, and what must stay the same for that. */
  rest = { until: 0, pauses: '', events: new Set() };
  latest = latestOnly();

  /** @param {string} key Empty for none. */
  open(key) {
    if (key !== this.key) {
      if (this.key) leaveMessagesAbout(this.key);
      this.editor?.stop();
      this.seen?.stop();
      Object.assign(this, { key, seen: null, editor: null, problem: '' });
      for (const part of [this.toolbar, this.main, this.aside]) update(part, []);
      this.node.scrollTop = 0;
      if (key) news.addEventListener('receipt', this.onReceipt);
      else news.removeEventListener('receipt', this.onReceipt);
    }
    this.render();
  }

  /** Shows what the reviewer's own verb did, without waiting for the action to load. @param {Event} event */
  onReceipt = (event) => {
    const { receipt, payload } = /** @type {CustomEvent} */ (event).detail;
    if (receipt.key !== this.seen?.latest.key) return;
    this.latest(Promise.resolve()); // a load that is under way may have read the older state
    this.rest.until = 0;
    this.seen?.learnOwn(receipt, payload);
    this.render();
  };

  /** Whether loading the action again can wait. Its latest event is quick to ask for. */
  async canRest() {
    const { until, pauses, events } = this.rest;
    if (!this.seen || Date.now() >= until || pauses !== JSON.stringify(known.status?.paused)) return false;
    const log = await get('/v1/events', { key: this.seen.latest.key, limit: 1 });
    return events.has(log.events[0]?.id);
  }

  async refresh() {
    const { key } = this;
    if (!key || (await this.canRest()) || key !== this.key) return;
    const began = Date.now();
    const pauses = JSON.stringify(known.status?.paused);
    try {
      /** @type {?Action} */
      const action = await this.latest(get(actionPath(key)));
      if (!action || key !== this.key) return;
      const until = isLarge(action) ? Date.now() + (Date.now() - began) * REST_PER_LOADING_TIME : 0;
      this.rest = { until, pauses, events: new Set(action.events.map(({ id }) => id)) };
      this.learn(action);
    } catch (error) {
      if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
      if (key === this.key) this.problem = error.message;
    }
    this.render();
  }

  /** @param {Action} action */
  learn(action) {
    this.problem = '';
    if (!this.seen) {
      this.seen = new Seen(action);
      if (draftKeys().includes(action.key)) this.edit();
    }
    this.seen.learn(action);
    this.editor?.follow();
    if (this.seen.changes.length) withdrawSuccess(action.key);
    else verbs.updateReport(action);
  }

  catchUp() {
    if (!this.seen) return;
    if (this.seen.isBehind) this.node.scrollTop = 0;
    withdrawFailure(this.seen.latest.key);
    this.seen.catchUp();
    this.render();
  }

  /** @param {Json} [payload] What to start with, if not the revision on screen. */
  edit(payload) {
    if (!this.seen) return;
    withdrawSuccess(this.seen.latest.key);
    withdrawFailure(this.seen.latest.key);
    const onClose = () => {
      this.editor = null;
      this.render();
      this.node.scrollTop = 0;
      this.node.focus();
    };
    this.editor = new Editor(this.seen, { onClose, onRebase: () => this.catchUp(), payload });
    this.render();
    this.editor.focus();
  }

  /** Choosing a correction shows that it was seen. @param {Json} payload */
  takeOver(payload) {
    if (!this.seen?.isBehind) this.catchUp();
    this.edit(payload);
  }

  /** @param {Verb} verb */
  run(verb) {
    if (verb === 'edit') this.edit();
    else if (this.seen) verbs[verb](this.seen.targetOf(verb));
  }

  /** @param {Verb} verb */
  shortcut(verb) {
    if (!this.seen || !this.offered.includes(verb)) return;
    if (verb === 'approve') verbs.confirmApproval(this.seen.targetOf(verb));
    else this.run(verb);
  }

  get offered() {
    const { seen, editor, problem } = this;
    if (!seen || editor || problem) return [];
    return /** @type {Verb[]} */ (Object.keys(VERB_STATES)).filter((verb) => allows(seen.latest, verb));
  }

  placeholder() {
    if (this.problem)
      return empty(
        'Can’t show this action',
        this.problem,
        ' ',
        h('a', { href: '#/outbox' }, 'Back to the list'),
      );
    if (this.key) return h('p', { class: 'empty' }, 'Loading…');
    return empty(
      'Choose an action to review it',
      h('kbd', {}, 'j'),
      ' and ',
      h('kbd', {}, 'k'),
      ' move through the list. ',
      h('kbd', {}, '?'),
      ' shows every shortcut.',
    );
  }

  render() {
    const { seen, editor, offered } = this;
    if (!seen || (this.problem && !editor))
      return update(this.node, [['none', [this.key, this.problem], () => this.placeholder()]]);
    const { latest, shown } = seen;
    const { twin } = latest;
    update(this.node, [
      ['toolbar', 0, () => this.toolbar],
      [
        'body',
        Boolean(twin),
        () => h('div', { class: twin ? 'reading-body has-twin' : 'reading-body' }, this.main, this.aside),
      ],
    ]);
    update(this.toolbar, [
      backButton,
      standing(latest),
      verbButtons(latest, offered, (verb) => this.run(verb)),
      // The editor tells of a newer revision, and of a state that ends the editing, beside its own buttons.
      !(editor && (seen.isBehind || !allows(latest, 'edit'))) && announcement(seen, () => this.catchUp()),
    ]);
    update(this.main, [
      alerts(latest),
      refusedCorrection(shown, offered.includes('edit') && ((payload) => this.takeOver(payload))),
      editor
        ? ['editor', 0, () => editor.node]
        : [
            'content',
            [shown.revision, shown.revisions.at(-1)?.revision, shown.payload === null, twin?.key, twin?.etag],
            () => (twin ? withTwin(shown, twin) : content(shown)),
          ],
    ]);
    update(this.aside, story(latest));
  }
}
