// Pausing everything, one agent or one destination, and lifting one pause.

import { change, get } from '../lib/api.js';
import { fullTime, withLocalTimes } from '../lib/clock.js';
import { totalText } from '../lib/count.js';
import { button, fill, h, labelled } from '../lib/dom.js';
import { isOwnAgent } from '../lib/headline.js';
import { POLL_MS } from '../lib/poller.js';
import { currentRoute } from '../lib/route.js';
import { store } from '../lib/store.js';
import { label } from '../lib/text.js';
import { ask, inform } from './dialog.js';
import { icon } from './icons.js';
import { toast, withFailureToast } from './toasts.js';

/** @import {Total} from '../lib/count.js' */
/** @import {Part} from '../lib/dom.js' */
/** @import {Params, Pause} from '../lib/types.js' */

/** Words that follow "Sending"; none for the pause of everything. @param {Pause} pause */
export const scopeOf = ({ agent, destination }) =>
  `${agent ? ` from ${agent}` : ''}${destination ? ` to ${destination}` : ''}`;

/** The end of a sentence about who paused. @param {Pause} pause */
export const reasonOf = ({ reason }) => (reason ? `: ${withLocalTimes(reason)}` : '.');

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

/** @param {Total} total */
const actions = (total) => `${totalText(total)} action${total.count === 1 && total.exact ? '' : 's'}`;

/** @param {Total} due What would leave at once. @param {Total} held All that only this pause keeps back. */
function effectText(due, held) {
  if (held.count === 0 && held.exact) return 'It holds nothing back at the moment.';
  const when = store.status?.dispatcher.alive ? 'at once' : 'as soon as a dispatcher runs';
  const first = due.count === 0 && due.exact ? 'Nothing is due yet.' : `${actions(due)} will leave ${when}.`;
  const later = { count: held.count - due.count, exact: held.exact };
  return due.exact && later.count > 0 ? `${first} ${actions(later)} will leave later, when due.` : first;
}

/** Says what lifting the pause would let go, and keeps that true while it is on the screen. @param {Pause} pause */
function forecast({ id }) {
  const node = h('p', { class: 'forecast', role: 'status' }, 'Counting what will leave…');
  async function count() {
    const text = await Promise.all([
      get('/v1/count', { pause: id, due: true }),
      get('/v1/count', { pause: id }),
    ]).then(
      ([due, held]) => effectText(due, held),
      () => 'Whatever is due leaves at once. It could not be counted.',
    );
    // A pause that was lifted or set anew meanwhile counts nothing, and Resume will be refused.
    if (text !== node.textContent && store.status?.paused.some((pause) => pause.id === id)) fill(node, text);
    setTimeout(() => node.isConnected && count(), POLL_MS);
  }
  count();
  return node;
}

/** Lifts the pause by its id, so a later pause of the same scope stays. @param {Pause} pause */
export function resume(pause) {
  const others = store.status?.paused.filter(({ id }) => id !== pause.id) ?? [];
  const isCovered = others.some((other) => covers(other, pause));
  const origin = h('p', {}, `Paused by ${pause.actor} on ${fullTime(pause.at)}${reasonOf(pause)}`);
  if (!pause.may_resume)
    return inform('You can’t lift this pause', [
      origin,
      h('p', {}, 'It covers a destination that only certain reviewers may review. Ask one of them.'),
    ]);
  ask(
    `Resume sending${scopeOf(pause)}?`,
    [
      origin,
      isCovered ? h('p', {}, 'Nothing leaves yet: a wider pause covers the same actions.') : forecast(pause),
      others.map((other) => h('p', { class: 'muted' }, `Sending${scopeOf(other)} stays paused.`)),
    ],
    'Resume',
    async () => {
      const answer = await change('POST', '/v1/resume', { pause: pause.id });
      reportPauses(answer.message, answer.paused);
    },
  );
}

/** @param {{agent?: string, destination?: string, reason?: string}} wanted */
async function setPause(wanted) {
  const answer = await change('POST', '/v1/pause', wanted);
  const already =
    wanted.agent || wanted.destination ? 'That was paused already.' : 'Everything was paused already.';
  reportPauses(answer.pause === null ? already : answer.message, answer.paused);
}

/** Pausing everything needs no confirmation: it is harmless, and may be urgent. */
const pauseAll = () => withFailureToast(() => setPause({}), '', 'Pausing everything…');

/** @param {string} name @param {string[]} known @param {string} [chosen] */
const scopeMenu = (name, known, chosen = '') =>
  labelled(
    label(name),
    h(
      'select',
      { name, autofocus: name === 'agent' },
      [...new Set(['', ...known, chosen])].map((value) =>
        h('option', { value, selected: value === chosen }, value || `Any ${name}`),
      ),
    ),
  );

/** @param {Params} [chosen] The `agent` and `destination` to start with: by default, those of the list's filter. */
export function askWhatToPause(chosen = currentRoute().params) {
  const destinations = store.status?.destinations.filter(({ removed }) => !removed) ?? [];
  ask(
    'Pause one agent or destination',
    [
      h('p', {}, 'Its actions wait until someone resumes. All others go on leaving.'),
      scopeMenu('agent', store.status?.agents.filter((name) => !isOwnAgent(name)) ?? [], chosen.agent),
      scopeMenu(
        'destination',
        destinations.map(({ name }) => name),
        chosen.destination,
      ),
      labelled('Reason, for other reviewers (optional)', h('input', { name: 'reason', autocomplete: 'off' })),
    ],
    'Pause',
    async (values) => {
      if (!values.agent && !values.destination) throw new Error('Choose an agent or a destination.');
      await setPause(Object.fromEntries(Object.entries(values).filter(([, value]) => value)));
    },
  );
}

export function togglePause() {
  const full = fullPause();
  if (full) resume(full);
  else pauseAll();
}

/** The button keeps the action that its label names, even if the status has changed since. @returns {Part} */
export function pauseButton() {
  const full = fullPause();
  const attributes = { 'data-focus': 'pause' };
  return [
    'pause',
    full?.id ?? null,
    () =>
      full
        ? button([icon('resume'), 'Resume'], () => resume(full), attributes)
        : button([icon('pause'), 'Pause all'], pauseAll, attributes),
  ];
}
