// Keeps apart what is known of an action and what its reviewer has seen of it. Verbs go by what was seen, so the
// database refuses them after a change that a poll brought in a moment before the tap, or behind a dialog.
//
// Another's revision counts as seen only when the reviewer asks for it. Any other change is announced, and counts
// once the announcement has stood in plain view for a few seconds. What the reviewer's own verb did counts at once.

import { changesBetween } from './changes.js';
import { allows, isUnfinished } from './states.js';

/** @import {Verb} from './states.js' */
/** @import {Action, Json, Receipt} from './types.js' */

const READING_MS = 3000;
const GLANCE_MS = 250;

/** What a receipt says of its action. */
const STANDING = /** @type {const} */ ([
  'state',
  'etag',
  'revision',
  'release_at',
  'blocked_by',
  'flags',
  'warnings',
  'error',
]);

export class Seen {
  /** The etag that the reviewer's last verb left. */
  ownEtag = '';
  timer = 0;

  /** @param {Action} action */
  constructor(action) {
    /** The latest that is known. */
    this.latest = action;
    /** The one whose content is on screen. */
    this.shown = action;
    /** The one that verbs go by. */
    this.judged = action;
    /** The one since which changes are announced. */
    this.noted = action;
  }

  get isBehind() {
    return this.shown.revision < this.latest.revision;
  }

  get changes() {
    return changesBetween(this.noted, this.latest);
  }

  /** The reviewer has taken in all that is known. */
  catchUp() {
    this.stop();
    this.shown = this.judged = this.noted = this.latest;
  }

  stop() {
    clearInterval(this.timer);
  }

  /** Takes in what a poll found. @param {Action} action */
  learn(action) {
    const isNews = action.etag !== this.latest.etag;
    this.latest = action;
    if (action.payload === null && !allows(action, 'resolve')) return this.catchUp();
    if (this.isBehind) return this.stop();
    this.shown = action;
    // Once it has left, no verb can send it, and there is nothing to warn of.
    const hasLeft =
      ['sending', 'sent'].includes(action.state) && !action.doubt_since && !isUnfinished(action);
    if (hasLeft || action.etag === this.ownEtag) {
      this.ownEtag = '';
      this.catchUp();
    } else if (isNews) this.startReading();
  }

  /** Takes in the answer to the reviewer's own verb. @param {Receipt} receipt @param {Json} [payload] What was saved. */
  learnOwn(receipt, payload) {
    if (receipt.revision < this.latest.revision) return;
    if (receipt.revision > this.latest.revision && payload === undefined) return;
    this.ownEtag = receipt.etag;
    this.latest = {
      ...this.latest,
      ...Object.fromEntries(STANDING.map((name) => [name, receipt[name]])),
      ...(payload !== undefined && { payload }),
      ...(['sent', 'failed'].includes(receipt.state) && { doubt: null, doubt_since: null }),
    };
    this.catchUp();
  }

  startReading() {
    this.stop();
    let inViewMs = 0;
    this.timer = setInterval(() => {
      inViewMs = document.hidden || document.querySelector('dialog[open]') ? 0 : inViewMs + GLANCE_MS;
      if (inViewMs < READING_MS) return;
      this.judged = this.latest;
      this.stop();
    }, GLANCE_MS);
  }

  /**
   * The action as a verb is to name it. A verb that the older state didn't offer can only have been chosen from the
   * newer one, and asks before it acts. An approval doesn't ask.
   * @param {Verb} verb
   */
  targetOf(verb) {
    const isNewlyOffered = verb !== 'approve' && !this.isBehind && !allows(this.judged, verb);
    return isNewlyOffered || this.judged.etag === this.latest.etag ? this.latest : this.judged;
  }
}
