// The reading pane's bar, which stays in view: the action's state, its verbs, and what has changed meanwhile.

import { hasApproved } from '../lib/approvals.js';
import { button, h, notice } from '../lib/dom.js';
import { guarded } from '../lib/gesture.js';
import { amendRoute } from '../lib/route.js';
import { isCountingDown, isSentBack, obstacle, stateBadge, timing } from '../lib/states.js';
import { approvalName } from '../lib/status-text.js';
import { label } from '../lib/text.js';
import { diff } from './diff.js';
import { icon } from './icons.js';
import { lastSendBack } from './review.js';

/** @import {ChangeTracker} from '../lib/change-tracker.js' */
/** @import {Part} from '../lib/dom.js' */
/** @import {Verb} from '../lib/states.js' */
/** @import {Action} from '../lib/types.js' */

/** @type {Part} */
export const backButton = [
  'back',
  0,
  () =>
    button([icon('back'), h('span', {}, 'Outbox')], () => amendRoute({ key: '' }), {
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

/** @param {Action} action @param {Verb} verb @param {boolean} isEditing */
function verbName(action, verb, isEditing) {
  if (verb === 'uncancel') return 'Undo cancel';
  // Beside an editor, a bare "Cancel" would seem to close that.
  if (verb === 'cancel' && isEditing) return 'Cancel action';
  if (verb !== 'approve') return label(verb);
  return hasApproved(action) ? 'Approved' : approvalName(action);
}

/**
 * All are guarded, since on a phone they appear where a row or Save has just been tapped. A new etag or label
 * rebuilds them, which restarts the guard's delay.
 * @param {Action} action @param {Verb[]} offered @param {boolean} isEditing @param {(verb: Verb) => void} run
 * @returns {Part}
 */
export function verbButtons(action, offered, isEditing, run) {
  const names = offered.map((verb) => verbName(action, verb, isEditing));
  /** @param {Verb} verb @param {number} index */
  const control = (verb, index) => {
    const isGiven = verb === 'approve' && hasApproved(action);
    const node = button([icon(verb), names[index]], () => run(verb), {
      class: ['approve', 'resolve'].includes(verb) && !isGiven && !isEditing && 'primary',
      disabled: isGiven,
      'data-focus': !isGiven && verb,
    });
    return guarded(node);
  };
  const attributes = {
    class: isEditing ? 'verbs beside-editor' : 'verbs',
    role: 'group',
    'aria-label': 'Verbs',
  };
  return [
    'verbs',
    [action.state, action.etag, names, isEditing],
    () => h('div', attributes, offered.map(control)),
  ];
}

/** Approve itself takes one press, so its note has a button of its own. @param {() => void} open @returns {Part} */
export function approveWithNote(open) {
  const name = 'Approve with a note';
  const attributes = { class: 'quiet', 'aria-label': name, title: name, 'data-focus': 'note' };
  return ['note', 0, () => button(icon('note'), open, attributes)];
}

/** The note to which the agent's new revision is the answer. @param {Action} shown @param {Action} latest */
function noteAnswered(shown, latest) {
  const note = isSentBack(shown) && !isSentBack(latest) && lastSendBack(latest)?.note;
  return note && h('p', {}, 'It answers the note: ', h('q', { dir: 'auto' }, note));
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
              isBehind && [
                ' You are looking at an older one.',
                noteAnswered(shown, latest),
                diff(shown.payload, latest.payload, latest.destination),
              ],
            ),
            guarded(button(isBehind ? `Show revision ${latest.revision}` : 'OK', acknowledge)),
          ),
        ),
    ]
  );
}
