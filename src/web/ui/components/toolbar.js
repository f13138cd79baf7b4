// The reading pane's bar, which stays in view: the action's state, its verbs, and what has changed meanwhile.

import { button, h, notice } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { amendRoute } from '../lib/route.js';
import { isCountingDown, obstacle, stateBadge, timing } from '../lib/states.js';
import { approvalName } from '../lib/status-text.js';
import { label } from '../lib/text.js';
import { diff } from './diff.js';
import { icon } from './icons.js';

/** @import {ChangeTracker} from '../lib/change-tracker.js' */
/** @import {Part} from '../lib/dom.js' */
/** @import {Verb} from '../lib/states.js' */
/** @import {Action} from '../lib/types.js' */

/** @type {Part} */
export const backButton = [
  'back',
  0,
  () =>
    button([icon('back'), 'Outbox'], () => amendRoute({ key: '' }), {
      class: 'back quiet',
      'aria-label': 'Back to the list',
    }),
];

/** @param {Action} action @returns {Part} */
export const statusLine = (action) => [
  'standing',
  [stateBadge(action).textContent, action.release_at, action.doubt_since, obstacle(action)],
  () =>
    h(
      'div',
      { class: 'standing' },
      stateBadge(action),
      isCountingDown(action)
        ? h('span', {}, action.doubt_since ? 'Next try ' : 'Leaves ', timing(action))
        : h('span', { class: 'muted' }, label(obstacle(action))),
    ),
];

/**
 * All are guarded, since on a phone they appear where a row or Save has just been tapped. A new etag or label
 * rebuilds them, which restarts the guard's delay.
 * @param {Action} action @param {Verb[]} offered @param {(verb: Verb) => void} run @returns {Part}
 */
export function verbButtons(action, offered, run) {
  const approval = action.state === 'needs_approval' ? 'Approve' : approvalName(action);
  /** @param {Verb} verb */
  const control = (verb) => {
    const name = verb === 'approve' ? approval : label(verb);
    const node = button([icon(verb), name], () => run(verb), {
      class: ['approve', 'resolve'].includes(verb) ? 'primary' : '',
      'data-focus': verb,
    });
    return guarded(node);
  };
  return [
    'verbs',
    [action.state, action.etag, offered, approval],
    () => h('div', { class: 'verbs', role: 'group', 'aria-label': 'Verbs' }, offered.map(control)),
  ];
}

/** @param {ChangeTracker} tracker @param {() => void} acknowledge @returns {Part | false} */
export function announcement({ changes, isBehind, shown, latest }, acknowledge) {
  return (
    changes.length > 0 && [
      'changes',
      [changes, latest.etag],
      () =>
        h(
          'div',
          { class: 'announcement', role: 'alert' },
          notice(
            'warn',
            h(
              'div',
              {},
              h('strong', {}, 'Changed meanwhile. '),
              changes.join(' '),
              isBehind && [' You are looking at an older one.', diff(shown.payload, latest.payload)],
            ),
            guarded(button(isBehind ? `Show revision ${latest.revision}` : 'OK', acknowledge)),
          ),
        ),
    ]
  );
}
