// What keeps actions from leaving, and the brake.

import { change } from './api.js';
import { ago } from './clock.js';
import { ask, attempt, toast } from './dialog.js';
import { button, h } from './dom.js';
import { icon } from './icons.js';
import { known } from './known.js';

/** @import {Child, Part} from './dom.js' */
/** @import {Pause} from './types.js' */

/** @param {Pause} pause */
const scopeOf = ({ agent, destination }) =>
  `${agent ? ` from ${agent}` : ''}${destination ? ` to ${destination}` : ''}`;

const fullPause = () => known.status?.paused.find((pause) => !scopeOf(pause));

/** @param {Pause} pause */
function resume(pause) {
  const text = `Whatever is due leaves at once.${scopeOf(pause) ? '' : ' This lifts every pause, also those on one agent or destination.'}`;
  ask(`Resume sending${scopeOf(pause)}?`, h('p', {}, text), 'Resume', async () => {
    toast(
      (
        await change('POST', '/v1/resume', {
          destination: pause.destination ?? undefined,
          agent: pause.agent ?? undefined,
        })
      ).message,
    );
  });
}

/** Pausing asks nothing: it is harmless, and may be urgent. */
export function togglePause() {
  const pause = fullPause();
  if (pause) resume(pause);
  else attempt(async () => toast((await change('POST', '/v1/pause', {})).message));
}

/** @returns {Part} */
export function pauseButton() {
  const paused = Boolean(fullPause());
  return [
    'pause',
    paused,
    () =>
      button(paused ? [icon('resume'), 'Resume'] : [icon('pause'), 'Pause all'], togglePause, {
        'data-focus': 'pause',
      }),
  ];
}

/**
 * @param {string} tone
 * @param {string} title
 * @param {Child} [detail]
 * @param {Child} [control]
 * @returns {Part}
 */
const banner = (tone, title, detail, control) => [
  title,
  typeof detail === 'string' ? detail : '',
  () => h('div', { class: `banner ${tone}` }, h('span', {}, h('strong', {}, title), ' ', detail), control),
];

/** @param {string} problem Why the last refresh failed, if it did. @returns {(Part | false)[]} */
export function banners(problem) {
  const { status } = known;
  return [
    problem !== '' &&
      banner('bad', 'This page is out of date.', `${problem} Actions may still be leaving. Trying again…`),
    status?.dispatcher.alive === false &&
      banner('bad', 'No dispatcher is running.', 'Nothing leaves until one starts.'),
    ...(status?.paused ?? []).map((pause) =>
      banner(
        'warn',
        `Sending${scopeOf(pause)} is paused.`,
        `By ${pause.actor}${pause.reason ? `: ${pause.reason}` : '.'}`,
        scopeOf(pause) && button('Resume', () => resume(pause)),
      ),
    ),
    ...(status?.destinations ?? []).map(
      ({ name, down_since: since, down_error: error }) =>
        since !== null && banner('bad', `${name} is down, and its actions wait.`, error ?? '', ago(since)),
    ),
    ...(status?.destinations ?? []).map(
      ({ name, stranded }) =>
        stranded &&
        banner(
          'bad',
          `${name} is no longer configured, and its actions wait.`,
          'Put it back, or cancel them.',
        ),
    ),
  ];
}
