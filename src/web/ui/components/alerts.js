// The notices above an action's content: why it waits or failed, and any correction by its agent that was refused.

import { fullTime } from '../lib/clock.js';
import { button, h, notice } from '../lib/dom.js';
import { linkWith } from '../lib/route.js';
import { isUnfinished } from '../lib/states.js';
import { sentence } from '../lib/text.js';
import { diff } from './diff.js';

/** @import {Part} from '../lib/dom.js' */
/** @import {Action, Json} from '../lib/types.js' */

const unfinished = () =>
  notice(
    'warn',
    h('strong', {}, 'It arrived, but its work is not done. '),
    'Outbox will not repeat it, and whatever waits for it goes on waiting. Finish it or void it at the provider, and then choose Resolve.',
  );

/** @param {Action} action @returns {Part} */
export function alerts(action) {
  const { flags, doubt, error, state, blocked_by: parents, warnings } = action;
  return [
    'alerts',
    [flags, doubt, error, state, parents, warnings],
    () =>
      h(
        'div',
        { class: 'stack' },
        isUnfinished(action) && unfinished(),
        doubt && notice('warn', doubt.summary),
        flags.map(({ message }) => notice('warn', message)),
        error && notice(state === 'failed' ? 'bad' : 'info', sentence(error)),
        parents.length > 0 &&
          notice(
            'info',
            'It waits for ',
            parents.map((key, index) => [index > 0 && ', ', h('a', { href: linkWith({ key }) }, key)]),
            '.',
          ),
        warnings.map((warning) => notice('info', warning)),
      ),
  ];
}

/**
 * @param {Action} action
 * @param {false | ((payload: Json) => void)} takeOver Opens the editor with a payload; false if it can't be opened.
 * @returns {Part | false}
 */
export function refusedCorrection({ correction, payload, etag }, takeOver) {
  if (!correction || payload === null) return false;
  return [
    'correction',
    [correction.at, etag, Boolean(takeOver)],
    () =>
      h(
        'section',
        { 'aria-label': 'Refused correction' },
        notice(
          'warn',
          h('strong', {}, 'A correction was refused. '),
          `At ${fullTime(correction.at)}, ${correction.by} wanted these changes, which have not been made:`,
          diff(payload, correction.payload),
          takeOver && button('Take over the correction', () => takeOver(correction.payload)),
        ),
      ),
  ];
}
