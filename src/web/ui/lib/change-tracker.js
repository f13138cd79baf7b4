// Tracks which version of an action the reviewer has seen. Verbs send that version's etag, so the database refuses
// them if the action changed just before the tap, or while a dialog covered it.
//
// Someone else's revision counts as seen only when the reviewer opens it. Any other change is announced, and counts as
// seen once the announcement has been visible for a few seconds. The result of the reviewer's own verb counts at once.

import { changesBetween } from './changes.js';
import { allows, isUnfinished } from './states.js';

/** @import {Verb} from './states.js' */
/** @import {Action, Json, Receipt} from './types.js' */

const READING_MS = 3000;
const TICK_MS = 250;

/** The members of an action that a verb's receipt updates. */
const RECEIPT_MEMBERS = /** @type {const} */ ([
  'state',
  'etag',
  'revision',
  'release_at',
  'blocked_by',
  'flags',
  'warnings',
  'error',
  'allowed_verbs',
  'review',
  'approvals',
  'awaits_notice',
]);

export class ChangeTracker {
  /** The etag that the reviewer's last verb left. */
  ownEtag = '';
  timer = 0;

  /** @param {Action} action */
  constructor(action) {
    /** The latest version that was loaded. */
    this.latest = action;
    /** The version whose content is on screen. */
    this.shown = action;
    /** The version whose etag verbs send. */
    this.acknowledged = action;
    /** Announced changes are relative to this version. */
    this.baseline = action;
  }

  get isBehind() {
    return this.shown.revision < this.latest.revision;
  }

  get changes() {
    return changesBetween(this.baseline, this.latest);
  }

  /** Marks the latest version as seen. */
  acknowledge() {
    this.stop();
    this.shown = this.acknowledged = this.baseline = this.latest;
  }

  /** The latest revision is the reviewer's own, whose receipt was lost. Whatever else has changed is still announced. */
  acknowledgeOwnRevision() {
    const { revision, payload, etag } = this.latest;
    this.shown = this.latest;
    this.baseline = { ...this.baseline, revision, payload, etag };
    if (this.changes.length) this.startAcknowledgeTimer();
    else this.acknowledge();
  }

  stop() {
    clearInterval(this.timer);
  }

  /** @param {Action} action */
  applyPoll(action) {
    const hasChanged = action.etag !== this.latest.etag;
    this.latest = action;
    if (action.payload === null && !allows(action, 'resolve')) return this.acknowledge();
    if (this.isBehind) return this.stop();
    this.shown = action;
    // Once it has left, no verb can send it, and there is nothing to warn of.
    const hasLeft =
      ['sending', 'sent'].includes(action.state) && !action.doubt_since && !isUnfinished(action);
    if (hasLeft || action.etag === this.ownEtag) {
      this.ownEtag = '';
      this.acknowledge();
    } else if (hasChanged) this.startAcknowledgeTimer();
  }

  /** Applies the answer to the reviewer's own verb. @param {Receipt} receipt @param {Json} [payload] What was saved. */
  applyReceipt(receipt, payload) {
    if (receipt.revision < this.latest.revision) return;
    if (receipt.revision > this.latest.revision && payload === undefined) return;
    this.ownEtag = receipt.etag;
    this.latest = {
      ...this.latest,
      ...Object.fromEntries(RECEIPT_MEMBERS.map((name) => [name, receipt[name]])),
      ...(payload !== undefined && { payload }),
      ...(['sent', 'failed'].includes(receipt.state) && { doubt: null, doubt_since: null }),
    };
    this.acknowledge();
  }

  startAcknowledgeTimer() {
    this.stop();
    let inViewMs = 0;
    this.timer = setInterval(() => {
      inViewMs = document.hidden || document.querySelector('dialog[open]') ? 0 : inViewMs + TICK_MS;
      if (inViewMs < READING_MS) return;
      this.acknowledged = this.latest;
      this.stop();
    }, TICK_MS);
  }

  /**
   * The version that a verb applies to: normally the acknowledged one. If only the latest version offers the verb,
   * the reviewer has evidently seen that. Approval is the exception, since it has no confirmation dialog.
   * @param {Verb} verb
   */
  targetOf(verb) {
    const isNewlyOffered = verb !== 'approve' && !this.isBehind && !allows(this.acknowledged, verb);
    return isNewlyOffered || this.acknowledged.etag === this.latest.etag ? this.latest : this.acknowledged;
  }
}
