// The reading pane. It follows the action's state by itself, but never swaps the content under the reviewer's
// eyes: a revision by someone else is announced, and until it has been asked for, verbs name the old one and
// are refused.

import { Refusal, actionPath, get, latestOnly } from './api.js';
import { content, withTwin } from './content.js';
import { button, empty, h, notice, update } from './dom.js';
import { loadDraft } from './drafts.js';
import { Editor } from './editor.js';
import { guarded } from './gesture.js';
import { icon } from './icons.js';
import { amendRoute } from './route.js';
import { VERB_STATES, allows, isCountingDown, stateBadge, timing } from './states.js';
import { alerts, story } from './story.js';
import { label } from './text.js';
import * as verbs from './verbs.js';

/** @import {Verb} from './states.js' */
/** @import {Action} from './types.js' */

// An action with large attachments is slow to load, so it is loaded less often.
const REST_PER_LOADING_TIME = 10;

export class Reader {
  node = h('section', { class: 'reader', 'aria-label': 'Action', tabindex: -1 });
  main = h('div', { class: 'stack' });
  aside = h('aside', { 'aria-label': 'About this action' });
  key = '';
  /** The latest that is known. @type {?Action} */
  action = null;
  /** The revision on screen. @type {?Action} */
  shown = null;
  /** @type {?Editor} */
  editor = null;
  problem = '';
  restUntil = 0;
  latest = latestOnly();

  /** @param {string} key Empty for none. */
  open(key) {
    if (key !== this.key) {
      this.editor?.stop();
      Object.assign(this, { key, action: null, shown: null, editor: null, problem: '', restUntil: 0 });
      update(this.main, []);
      update(this.aside, []);
      this.node.scrollTop = 0;
    }
    this.render();
  }

  async refresh() {
    const { key } = this;
    const began = Date.now();
    if (!key || began < this.restUntil) return;
    try {
      /** @type {?Action} */
      const action = await this.latest(get(actionPath(key)));
      if (!action || key !== this.key) return;
      const isLarge = action.revisions.some(({ payload }) => payload?.attachments?.length);
      this.restUntil = isLarge ? Date.now() + (Date.now() - began) * REST_PER_LOADING_TIME : 0;
      this.action = action;
      if (!this.shown && loadDraft(key)) this.edit();
      if (!this.shown || this.shown.revision === action.revision || action.payload === null)
        this.shown = action;
      this.editor?.follow(action);
    } catch (error) {
      if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
      if (key === this.key) this.problem = error.message;
    }
    this.render();
  }

  edit() {
    if (!this.action) return;
    this.editor = new Editor(this.action, (saved) => {
      this.editor = null;
      this.restUntil = 0;
      this.shown = this.action && { ...this.action, ...saved };
      if (saved) this.action = this.shown;
      this.render();
      this.node.focus();
    });
    this.render();
    this.editor.focus();
  }

  /** The action's present state, with the revision that is on screen. */
  get target() {
    return (
      this.action &&
      this.shown && { ...this.action, revision: this.shown.revision, summary: this.shown.summary }
    );
  }

  /** @param {Verb} verb */
  run(verb) {
    this.restUntil = 0;
    if (verb === 'edit') this.edit();
    else if (this.target) verbs[verb](this.target);
  }

  /** @param {Verb} verb */
  shortcut(verb) {
    if (this.editor || !this.target || !allows(this.target, verb)) return;
    if (verb === 'approve') verbs.confirmApproval(this.target);
    else this.run(verb);
  }

  /** @param {Action} action @param {Verb[]} offered */
  toolbar(action, offered) {
    /** @param {Verb} verb */
    const name = (verb) =>
      verb === 'approve' && action.state !== 'needs_approval' ? 'Send now' : label(verb);
    return h(
      'header',
      { class: 'toolbar' },
      button([icon('back'), 'Outbox'], () => amendRoute({ key: '' }), {
        class: 'back quiet',
        'aria-label': 'Back to the list',
      }),
      h(
        'div',
        { class: 'standing' },
        stateBadge(action),
        isCountingDown(action) && h('span', {}, 'Leaves ', timing(action)),
      ),
      h(
        'div',
        { class: 'verbs', role: 'group', 'aria-label': 'Verbs' },
        offered.map((verb) => {
          const control = button([icon(verb), name(verb)], () => this.run(verb), {
            class: ['approve', 'resolve'].includes(verb) ? 'primary' : '',
            'data-focus': verb,
          });
          return ['approve', 'erase'].includes(verb) ? guarded(control) : control;
        }),
      ),
    );
  }

  /** @param {Action} action */
  newer(action) {
    const show = () => {
      this.shown = this.action;
      this.render();
    };
    return h(
      'div',
      { role: 'alert' },
      notice(
        'warn',
        h('strong', {}, 'Changed meanwhile. '),
        `${action.revisions.at(-1)?.actor} wrote revision ${action.revision}. You are looking at an older one. `,
        button(`Show revision ${action.revision}`, show),
      ),
    );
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
    const { action, shown, editor } = this;
    if (!action || !shown)
      return update(this.node, [['none', [this.key, this.problem], () => this.placeholder()]]);
    const offered = /** @type {Verb[]} */ (Object.keys(VERB_STATES)).filter(
      (verb) => !editor && allows(action, verb),
    );
    const twin = action.flags.find((flag) => flag.twin)?.twin;
    update(this.node, [
      [
        'toolbar',
        [action.state, action.release_at, isCountingDown(action), offered],
        () => this.toolbar(action, offered),
      ],
      [
        'body',
        Boolean(twin),
        () => h('div', { class: twin ? 'reading-body has-twin' : 'reading-body' }, this.main, this.aside),
      ],
    ]);
    update(this.main, [
      !editor && shown.revision < action.revision && ['newer', action.revision, () => this.newer(action)],
      alerts(action),
      editor
        ? ['editor', 0, () => editor.node]
        : [
            'content',
            [shown.revision, shown.payload === null, twin],
            () => (twin ? withTwin(shown, twin) : content(shown)),
          ],
    ]);
    update(this.aside, story(action));
  }
}
