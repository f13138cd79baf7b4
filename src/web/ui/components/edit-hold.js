// Keeps an action from leaving while its editor is open, and lets others see that it is. This isn't a reviewer's hold:
// the agent may still correct the action, and the database never postpones it past its expiry.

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
// Others see for 90 seconds that someone is editing.
const STILL_HERE_MS = 40_000;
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
    const sinceMs = Date.now() - this.askedAt;
    if (allows(action, 'hold') && isDue && !isUseless) {
      if (sinceMs >= RETRY_MS) await this.postpone(action);
    } else if (allows(action, 'edit') && sinceMs >= STILL_HERE_MS) {
      await this.ask(action, 1).catch(() => {}); // nothing depends on it, and it is asked again
    }
  }

  /** @param {Action} action @param {number} seconds */
  ask({ key }, seconds) {
    this.askedAt = Date.now();
    return change('POST', `${actionPath(key)}/hold`, { editing: true, for: `${seconds}s` });
  }

  /** @param {Action} action */
  async postpone(action) {
    try {
      const receipt = await this.ask(action, HOLD_SECONDS);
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
