// Where an action stands with its approvals, for a destination that takes more than one. The database counts them.

import { store } from './store.js';
import { counted, listed } from './text.js';

/** @import {Outline} from './types.js' */

/** How many people have yet to approve it before that takes effect. @param {Outline} action */
export const approvalsLeft = ({ approvals }) => approvals.needed - approvals.by.length;

/** Whether the reviewer's approval has been given, and waits for others'. @param {Outline} action */
export const hasApproved = ({ approvals }) => approvals.by.includes(store.reviewer);

/** "needs 1 more approval". @param {number} count */
export const needsMore = (count) => `needs ${counted(count, 'more approval')}`;

/** Who has approved so far, and what is missing; empty if nobody has. @param {Outline} action */
export function approvalsSoFar(action) {
  const names = action.approvals.by.map((name) => (name === store.reviewer ? 'you' : name));
  if (!names.length) return '';
  const whose = hasApproved(action) ? ', from someone else' : '';
  const it = action.state === 'needs_approval' ? 'It' : 'To leave before its time, it';
  return `Approved so far by ${listed(names, 10)}. ${it} ${needsMore(approvalsLeft(action))}${whose}.`;
}
