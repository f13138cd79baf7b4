// The log's events, and an action's attempts, in words.

import { duration, fullTime, withLocalTimes } from './clock.js';
import { isObject, leaves, plain } from './json.js';
import { counted, label, sentence } from './text.js';
import { flagName } from './wait-reasons.js';

/** @import {Json, LogEvent} from './types.js' */

/** The names of the types that their own spelling doesn't explain. @type {Record<string, string>} */
const TYPE_NAMES = {
  filled: 'Filled in',
  restored: 'Found after a restore',
  published: 'Destination set up',
  unpublished: 'Destination removed',
  suppressed: 'Address suppressed',
  unsuppressed: 'Address no longer suppressed',
  took_over: 'Dispatcher took over',
  head_adopted: 'Chain taken on trust',
  head_lost: 'Chain lost a head',
  head_accepted: 'Lost head accepted',
};

/** Why a run's action or step was skipped. @type {Record<string, string>} */
export const SKIP_REASONS = {
  duplicate: 'Already queued',
  done: 'Already done',
  busy: 'Another run was doing it',
  abandoned: 'Cut off earlier, and not to run twice',
};

/** @type {Record<string, string>} */
const OUTCOMES = {
  delivered: 'Arrived',
  try_later: 'Turned away for now',
  rejected: 'Rejected',
  destination_down: 'Destination down',
  unknown: 'May have arrived',
};

/** How Outbox knows that an action was sent. @type {Record<string, string>} */
export const SETTLED_BY = {
  reply: 'The receiver confirmed it',
  lookup: 'A lookup found it',
  preexisting: 'It was there already, so no call was made',
  person: 'A person confirmed it',
};

/** @type {Record<string, string>} */
export const CHANNELS = {
  link: 'by a link',
  digest: 'in a digest',
  telegram: 'in Telegram',
  slack: 'in Slack',
};

/** @type {Record<string, string>} */
const ERASURE_CAUSES = {
  quoted: 'It quoted an action that was erased',
  retain: 'It had been kept for as long as its destination says',
};

/** Names in brackets are Outbox's own. @type {Record<string, string>} */
const OWN_NAMES = { '(outbox)': 'Outbox', '(hook)': 'Outbox', '(link)': 'someone with a link' };

/** @param {?string} outcome Null while the attempt is under way. */
export const outcomeName = (outcome) => OUTCOMES[outcome ?? ''] ?? label(outcome ?? 'under way');

/** Who did it, and by what means if not as usual. @param {LogEvent} event */
export function actorName({ type, actor, detail }) {
  if (Object.hasOwn(OWN_NAMES, actor)) return OWN_NAMES[actor];
  return detail.via && type !== 'notified' ? `${actor}, ${CHANNELS[detail.via] ?? detail.via}` : actor;
}

/** @param {string} type */
export const typeName = (type) => TYPE_NAMES[type] ?? label(type);

/** @param {LogEvent} event */
export function eventName({ type, detail }) {
  if (type === 'requeued' && detail.undo) return 'Cancel undone';
  if (type === 'held' && detail.editing) return 'Postponed';
  return typeName(type);
}

/** @param {Json} detail */
const scope = ({ agent, destination }) =>
  `Everything${agent ? ` from ${agent}` : ''}${destination ? ` to ${destination}` : ''}`;

/** @param {Json} detail */
const revision = (detail) => detail.revision && `Revision ${detail.revision}`;

/** @param {Json} detail */
const attempt = ({ attempt: number, outcome, settled_by: settledBy, doubt }) => [
  number && `Attempt ${number}${outcome ? `: ${outcomeName(outcome).toLowerCase()}` : ''}`,
  SETTLED_BY[settledBy],
  doubt && 'An earlier attempt may have arrived',
];

/** @param {Json} detail */
const token = ({ name, role }) => [`For ${name}, with the role ${role}`];

/** @param {Json} detail */
const chainHead = ({ head }) => [`Head ${head}`];

/** @param {Json} detail */
const approval = (detail) => [
  revision(detail),
  detail.by?.length > 1 && `Approved by ${detail.by.join(' and ')}`,
  detail.unfilled && 'It does not cover text that is yet to be filled in',
  detail.flags?.length &&
    `In spite of: ${detail.flags.map((/** @type {string} */ code) => flagName({ code }).toLowerCase()).join(', ')}`,
];

/** Each gives the sentences for its type's detail. @type {Record<string, (detail: Json) => Json[]>} */
const DETAILS = {
  queued: ({ destination }) => [destination && `To ${destination}`],
  skipped: ({ differs }) => [`Already queued${differs ? ', with other content' : ''}`],
  replaced: (detail) => [revision(detail)],
  correction_refused: (detail) => [detail.revision && `Revision ${detail.revision} stays`],
  filled: (detail) => [revision(detail)],
  flagged: ({ flags = [] }) => flags.map((/** @type {Json} */ flag) => flag.message ?? flagName(flag)),
  notified: ({ via }) => [`People were told ${CHANNELS[via] ?? ''}`.trim()],
  edited: (detail) => [revision(detail)],
  approval_given: (detail) => [...approval(detail), 'It needed a further approval'],
  approved: approval,
  held: ({ until, editing }) => [
    until
      ? `Until ${fullTime(until)}${editing ? ', while it is being edited' : ''}`
      : 'Until a person approves it',
  ],
  sent_back: () => [],
  cancelled: () => [],
  requeued: ({ undo, from }) => [!undo && from && `It had ${from === 'cancelled' ? 'been cancelled' : from}`],
  sent: attempt,
  unfinished: attempt,
  retrying: attempt,
  failed: attempt,
  in_doubt: attempt,
  restored: attempt,
  resolved: ({ verdict }) => [`Marked as ${verdict === 'sent' ? 'sent' : 'failed'}`],
  hook_refused: ({ destination }) => [`The destination ${destination} did not accept a hook’s call about it`],
  bounced: ({ recipients, statuses = [], suppressed }) => [
    recipients && `For ${counted(recipients, 'recipient')}: ${statuses.join(', ')}`,
    suppressed > 0 && `${counted(suppressed, 'recipient')} now suppressed`,
  ],
  suppressed: ({ address }) => [`For ${address}`],
  unsuppressed: ({ address }) => [`For ${address}`],
  mailbox_down: ({ destination, error }) => [`The bounces of ${destination} can’t be read`, error],
  mailbox_up: ({ destination }) => [`The bounces of ${destination} are read again`],
  erased: ({ cause }) => [ERASURE_CAUSES[cause]],
  paused: (detail) => [scope(detail), detail.reason],
  resumed: (detail) => [scope(detail)],
  clock_stepped: ({ seconds }) => [
    `The database’s clock went ${duration(Math.abs(seconds))} ${seconds < 0 ? 'back' : 'forwards'}`,
  ],
  destination_down: ({ destination, error, until }) => [
    `For ${destination}`,
    error,
    until && `Next try: ${fullTime(until)}`,
  ],
  destination_up: ({ destination }) => [`For ${destination}`],
  lookup_wrong: ({ destination, denied }) => [
    `The lookup of ${destination} denied ${denied}, which had arrived`,
  ],
  lookup_trusted: ({ destination }) => [`For ${destination}`],
  published: ({ destination, approval_required: needsApproval }) => [
    `For ${destination}`,
    needsApproval && 'Every action needs approval',
  ],
  unpublished: ({ destination }) => [`For ${destination}`],
  took_over: ({ dispatcher }) => [`Now active: ${dispatcher}`],
  head_adopted: chainHead,
  head_lost: chainHead,
  head_accepted: chainHead,
  token_created: token,
  token_revoked: token,
  step_begun: ({ attempt: number, previous }) => [
    number > 1 && `Attempt ${number}`,
    previous && `The one before ${previous === 'failed' ? 'failed' : 'was cut off'}`,
  ],
  step_done: () => [],
  step_failed: ({ error }) => [error],
  step_skipped: ({ because, by_run: run }) => [SKIP_REASONS[because], run && `See the run ${run}`],
  step_reset: ({ was }) => [was && `It was ${was}`],
};

/** For a type that has no words here. @param {Json} detail */
const members = (detail) =>
  leaves({ ...detail, note: null, via: null })
    .filter(({ value }) => value !== null && value !== false && !isObject(value))
    .map(({ path, value }) => `${label(path[0])}: ${plain(value)}`);

/** @param {LogEvent} event */
export function eventDetail({ type, detail }) {
  const sentences = (DETAILS[type] ?? members)(detail)
    .filter(Boolean)
    .map((text) => withLocalTimes(sentence(text)));
  return [...sentences, detail.note && `“${detail.note}”`].filter(Boolean).join(' ');
}
