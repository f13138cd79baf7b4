// The sidebar beside an action's content: where it came from, and its history.

import { ago, fullTime } from '../lib/clock.js';
import { facts, h } from '../lib/dom.js';
import { isObject, leaves, plain } from '../lib/json.js';
import { linkTo } from '../lib/route.js';
import { isUnfinished } from '../lib/states.js';
import { label } from '../lib/text.js';
import { fieldList } from './content.js';
import { diff } from './diff.js';

/** @import {Child, Part} from '../lib/dom.js' */
/** @import {Action, Json, LogEvent} from '../lib/types.js' */

const OPEN_REVISIONS = 3;

/** @param {string} title @param {Child[]} children */
const block = (title, ...children) => h('section', { 'aria-label': title }, h('h3', {}, title), ...children);

/** @param {Json} value */
const readable = (value) =>
  /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(plain(value)) ? fullTime(value) : plain(value);

/** @param {LogEvent} event */
function eventTitle({ type, actor, detail }) {
  if (type === 'unfinished') return 'Arrived, but its work was not done';
  if (type === 'correction_refused') return `A correction by ${actor} was refused`;
  if (type === 'held' && detail.editing) return `Postponed while ${actor} was editing`;
  if (type === 'requeued' && detail.undo) return `Cancel undone by ${actor}`;
  return `${label(type)} by ${actor}`;
}

/** @param {LogEvent} event */
export const eventDetail = ({ detail }) =>
  leaves(detail)
    .filter(({ value }) => value !== null && value !== false && !isObject(value))
    .map(
      ({ path, value }) =>
        `${path.findLast((name) => !/^\d+$/.test(name))?.replaceAll('_', ' ')}: ${readable(value)}`,
    )
    .join(' · ');

/** @param {Action} action */
const origin = (action) =>
  block(
    'Details',
    facts([
      ['Key', h('code', {}, action.key)],
      ['Agent', h('a', { href: linkTo('outbox', { agent: action.agent }) }, action.agent)],
      ['Run', action.run && h('a', { href: linkTo('outbox', { run: action.run }) }, action.run)],
      ['Through', action.destination],
      ['Queued', fullTime(action.created_at)],
      ['Expires', action.expires_at && fullTime(action.expires_at)],
      [
        isUnfinished(action) ? 'Arrived' : 'Sent',
        action.sent_at && `${fullTime(action.sent_at)} (${action.settled_by})`,
      ],
    ]),
  );

/** @param {Action} action */
function revisions({ revisions: all }) {
  return block(
    'Revisions',
    all
      .slice(1)
      .map(({ revision, actor, at, payload }, index) => {
        const node = h(
          'details',
          { open: index >= all.length - 1 - OPEN_REVISIONS },
          h('summary', {}, `Revision ${revision} by ${actor}, `, ago(at)),
        );
        node.addEventListener('toggle', () => node.append(diff(all[index].payload, payload)), { once: true });
        return node;
      })
      .reverse(),
  );
}

/** @param {[title: string, time: ?string, detail: Child][]} entries Oldest first. */
const timeline = (entries) =>
  h(
    'ol',
    { class: 'timeline' },
    entries
      .map(([title, time, detail]) =>
        h(
          'li',
          {},
          h('div', {}, h('span', {}, title), time && ago(time)),
          h('div', { class: 'muted' }, detail),
        ),
      )
      .reverse(),
  );

/** @param {Action} action @returns {(Part | false)[]} */
export function sidebar(action) {
  const { reason, result, attempts, events, summary } = action;
  return [
    Boolean(reason) && [
      'reason',
      reason,
      () => block('The agent’s reason', h('blockquote', { dir: 'auto' }, reason)),
    ],
    [
      'origin',
      [action.sent_at, action.expires_at, action.settled_by, isUnfinished(action)],
      () => origin(action),
    ],
    action.revisions.length > 1 && [
      'revisions',
      [action.revisions.at(-1)?.revision, summary],
      () => revisions(action),
    ],
    result !== null && ['result', result, () => block('Reply', fieldList(result))],
    attempts.length > 0 && [
      'attempts',
      attempts,
      () =>
        block(
          'Attempts',
          timeline(
            attempts.map((attempt) => [
              `${attempt.number}. ${label(attempt.outcome ?? 'under way')}`,
              attempt.finished_at ?? attempt.passed_at,
              attempt.error ?? attempt.reference,
            ]),
          ),
        ),
    ],
    [
      'events',
      events,
      () =>
        block('History', timeline(events.map((event) => [eventTitle(event), event.at, eventDetail(event)]))),
    ],
  ];
}
