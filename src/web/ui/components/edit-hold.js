// Keeps an action from leaving while its editor is open. This isn't a reviewer's hold: the agent may still correct
// the action, and the database never postpones it past its expiry.

import { actionPath, change, errorMessage } from '../lib/api.js';
import { countdown, secondsUntil } from '../lib/clock.js';
import { h, notice } from '../lib/dom.js';
import { allows } from '../lib/states.js';

/** @import {Part} from '../lib/dom.js' */
/** @import {Action} from '../lib/types.js' */

const HOLD_SECONDS = 300;
// A browser may run a hidden tab's timers only once a minute.
const RENEW_BELOW_SECONDS = 180;
const RETRY_MS = 2000;
const WARN_OF_EXPIRY_SECONDS = 600;

export class EditHold {
  askedAt = 0;
  /** The release that the database last granted. */
  granted = '';
  /** Whether it granted less than was asked for, so that renewing is pointless. */
  isAtLimit = false;
  problem = '';

  /** @param {() => void} onAnswer */
  constructor(onAnswer) {
    this.onAnswer = onAnswer;
  }

  /** @param {Action} action */
  async renew(action) {
    const isDue = !this.granted || secondsUntil(action.release_at) < RENEW_BELOW_SECONDS;
    const isUseless = this.isAtLimit && action.release_at === this.granted;
    if (!allows(action, 'hold') || !isDue || isUseless || Date.now() - this.askedAt < RETRY_MS) return;
    this.askedAt = Date.now();
    try {
      const receipt = await change('POST', `${actionPath(action.key)}/hold`, {
        editing: true,
        for: `${HOLD_SECONDS}s`,
      });
      this.granted = receipt.release_at;
      this.isAtLimit = action.expires_at !== null && secondsUntil(this.granted) < RENEW_BELOW_SECONDS;
      this.problem = '';
    } catch (error) {
      this.problem = `Its release could not be postponed. ${errorMessage(error)}`;
    }
    this.onAnswer();
  }

  /** Whether the action is being held for the editor. @param {Action} action */
  isActive(action) {
    return allows(action, 'hold') && this.granted !== '' && !this.problem && !this.warning(action);
  }

  /** @param {Action} action @returns {Part | false} */
  warning(action) {
    const { expires_at: expiry, state } = action;
    const isHeld = allows(action, 'hold');
    if (isHeld && this.problem) return ['hold', this.problem, () => notice('bad', this.problem)];
    if (!expiry || !(isHeld || state === 'needs_approval') || secondsUntil(expiry) > WARN_OF_EXPIRY_SECONDS)
      return false;
    return [
      'hold',
      [expiry, isHeld],
      () =>
        notice(
          'warn',
          h('strong', {}, 'It expires ', countdown(expiry), '. '),
          isHeld
            ? 'Editing can’t postpone it past that: shortly before, it leaves as it was last saved.'
            : 'Unless it is approved by then, it is not sent.',
        ),
    ];
  }
}
