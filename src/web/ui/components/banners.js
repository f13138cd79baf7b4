// The banners that say why actions aren't leaving, and the pause button.

import { change } from '../lib/api.js';
import { ago, fullTime } from '../lib/clock.js';
import { button, h } from '../lib/dom.js';
import { store } from '../lib/store.js';
import { ask } from './dialog.js';
import { icon } from './icons.js';
import { toast, withFailureToast } from './toasts.js';

/** @import {Child, Part} from '../lib/dom.js' */
/** @import {Destination, Pause} from '../lib/types.js' */

/** @param {Pause} pause */
const scopeOf = ({ agent, destination }) =>
  `${agent ? ` from ${agent}` : ''}${destination ? ` to ${destination}` : ''}`;

/** @param {Pause} pause */
const reasonOf = ({ reason }) => (reason ? `: ${reason}` : '.');

const fullPause = () => store.status?.paused.find((pause) => !scopeOf(pause));

/** Whether `wide` holds back all that `narrow` does. @param {Pause} wide @param {Pause} narrow */
const covers = (wide, narrow) =>
  (wide.agent ?? narrow.agent) === narrow.agent &&
  (wide.destination ?? narrow.destination) === narrow.destination;

/** @param {Pause[]} pauses */
const scopesOf = (pauses) => JSON.stringify(pauses.map(scopeOf).sort());

/** Shows a toast that goes away once the set of pauses changes. @param {string} text @param {Pause[]} pauses */
const reportPauses = (text, pauses) =>
  toast(text, { isTrue: () => scopesOf(store.status?.paused ?? []) === scopesOf(pauses) });

/** Lifts the pause by its id, so a later pause of the same scope stays. @param {Pause} pause */
function resume(pause) {
  const others = store.status?.paused.filter(({ id }) => id !== pause.id) ?? [];
  let effect = `Whatever is due${others.length ? ', and under no other pause,' : ''} leaves at once.`;
  if (others.some((other) => covers(other, pause)))
    effect = 'Nothing leaves yet: a wider pause covers the same actions.';
  else if (!store.status?.dispatcher.alive) effect = 'Whatever is due leaves as soon as a dispatcher runs.';
  ask(
    `Resume sending${scopeOf(pause)}?`,
    [
      h('p', {}, `Paused by ${pause.actor} on ${fullTime(pause.at)}${reasonOf(pause)}`),
      h('p', {}, effect),
      others.map((other) => h('p', { class: 'muted' }, `Sending${scopeOf(other)} stays paused.`)),
    ],
    'Resume',
    async () => {
      const answer = await change('POST', '/v1/resume', { pause: pause.id });
      reportPauses(answer.message, answer.paused);
    },
  );
}

/** Pausing needs no confirmation: it is harmless, and may be urgent. */
const pauseAll = () =>
  withFailureToast(async () => {
    const answer = await change('POST', '/v1/pause', {});
    reportPauses(answer.pause === null ? 'Everything was paused already.' : answer.message, answer.paused);
  });

export function togglePause() {
  const pause = fullPause();
  if (pause) resume(pause);
  else pauseAll();
}

/** The button keeps the action that its label names, even if the status has changed since. @returns {Part} */
export function pauseButton() {
  const pause = fullPause();
  const attributes = { 'data-focus': 'pause' };
  return [
    'pause',
    pause?.id ?? null,
    () =>
      pause
        ? button([icon('resume'), 'Resume'], () => resume(pause), attributes)
        : button([icon('pause'), 'Pause all'], pauseAll, attributes),
  ];
}

/** @param {string} tone @param {string} title @param {string} detail @param {Child} [control] */
const bannerNode = (tone, title, detail, control) =>
  h('div', { class: `banner ${tone}` }, h('span', {}, h('strong', {}, title), ' ', detail), control);

/** @param {string} title @param {string} detail @param {string} [since] @returns {Part} */
const alarm = (title, detail, since) => [
  title,
  [detail, since],
  () => bannerNode('bad', title, detail, since && ago(since)),
];

/** @param {Pause} pause @returns {Part} */
const pauseBanner = (pause) => [
  `pause ${pause.id}`,
  pause,
  () =>
    bannerNode(
      'warn',
      `Sending${scopeOf(pause)} is paused.`,
      `By ${pause.actor}${reasonOf(pause)}`,
      scopeOf(pause) && button('Resume', () => resume(pause)),
    ),
];

/** @param {Destination} destination @returns {(Part | false)[]} */
const destinationAlarms = ({
  name,
  down_since: since,
  down_error: error,
  stranded,
  lookup_wrong: disproof,
}) => [
  since !== null && alarm(`${name} is down, and its actions wait.`, error ?? '', since),
  stranded && alarm(`${name} is no longer configured, and its actions wait.`, 'Put it back, or cancel them.'),
  disproof ? alarm(`The lookup of ${name} can’t be trusted.`, disproof) : false,
];

/** @param {string} problem Why the last refresh failed, if it did. @returns {(Part | false)[]} */
export function banners(problem) {
  const { status } = store;
  const all = [
    problem !== '' &&
      alarm('This page is out of date.', `${problem} Actions may still be leaving. Trying again…`),
    status?.dispatcher.alive === false &&
      alarm('No dispatcher is running.', 'Nothing leaves until one starts.'),
    ...(status?.paused ?? []).map(pauseBanner),
    ...(status?.destinations ?? []).flatMap(destinationAlarms),
  ].filter(Boolean);
  // Show a count, since the banners scroll in a box and a phone shows no scroll bar.
  const count = `${all.length} notices`;
  return [all.length > 1 && ['count', count, () => h('p', { class: 'banner-count' }, count)], ...all];
}
