// Each run's stages, actions and skips, under the totals. A page of runs stays fresh while it is shown.

import { get, latestOnly } from '../lib/api.js';
import { fullTime } from '../lib/clock.js';
import { empty, h, notice, update } from '../lib/dom.js';
import { linkTo } from '../lib/route.js';
import { counted, label, number, revealAll } from '../lib/text.js';

/** @import {Params} from '../lib/types.js' */
/** @typedef {{key: string, state: string, began_at: string, seconds: ?number, error: ?string}} Stage */
/** @typedef {{key: string, state: string, at: string, destination: string, stage: ?string,
 *   unfinished: boolean}} Queued */
/** @typedef {{key: string, kind: string, at: string, because: string}} Skip */
/**
 * @typedef {{run: string, agents: string[], duplicate: boolean, stages: Stage[], actions: Queued[],
 *   skips: Skip[], counts: {stages: number, actions: number, skips: number}}} Run
 */

/** A stage takes the colour of the action's state that is most like it. @type {Record<string, string>} */
const TONES = { done: 'sent', running: 'sending', abandoned: 'in_doubt' };
/** @type {Record<string, string>} */
const REASONS = {
  duplicate: 'Already queued',
  done: 'Already done',
  busy: 'Another run was doing it',
  abandoned: 'Cut off earlier, and not to run twice',
};

/** @param {string} key */
const actionLink = (key) => h('a', { href: linkTo('outbox', { key }) }, revealAll(key));

/** @param {string} at @param {string} kind @param {Node | string} name @param {string} state @param {string} detail */
const line = (at, kind, name, state, detail) => ({
  at,
  node: h(
    'tr',
    {},
    h('td', { class: 'muted' }, fullTime(at)),
    h('td', {}, kind),
    h('td', {}, name),
    h('td', {}, h('span', { class: `badge ${TONES[state] ?? state}` }, label(state))),
    h('td', { class: 'muted' }, revealAll(detail)),
  ),
});

/** @param {Stage} stage */
function stageLine({ began_at, key, state, seconds, error }) {
  const took = seconds === null ? '' : `${number(seconds)} s`;
  return line(began_at, 'Stage', revealAll(key), state, error ? `${took}: ${error}` : took);
}

/** @param {Run} run */
function runCard({ run, agents, duplicate, stages, actions, skips, counts }) {
  const lines = [
    ...skips.map(({ at, key, kind, because }) =>
      kind === 'action'
        ? line(at, 'Action', actionLink(key), 'skipped', REASONS[because])
        : line(at, 'Stage', revealAll(key), 'skipped', REASONS[because]),
    ),
    ...stages.map(stageLine),
    ...actions.map(({ at, key, state, unfinished, destination, stage }) =>
      line(
        at,
        'Action',
        actionLink(key),
        unfinished ? 'unfinished' : state,
        `To ${destination}${stage ? `, from ${stage}` : ''}`,
      ),
    ),
  ].sort((a, b) => a.at.localeCompare(b.at));
  const unshown = counts.stages + counts.actions + counts.skips - lines.length;
  const sums = [
    counted(counts.stages, 'stage'),
    counted(counts.actions, 'action'),
    counted(counts.skips, 'skip'),
  ];
  return h(
    'section',
    { class: 'card', 'aria-label': `Run ${run}` },
    h(
      'header',
      {},
      h('h2', {}, h('a', { href: linkTo('runs', { run }), 'data-focus': 'run' }, revealAll(run))),
      duplicate && h('span', { class: 'badge flagged' }, 'Duplicate'),
    ),
    h('p', { class: 'muted' }, `By ${agents.join(', ')}: ${sums.join(', ')}`),
    h(
      'table',
      { class: 'log' },
      h(
        'tbody',
        {},
        lines.map(({ node }) => node),
      ),
    ),
    unshown > 0 &&
      h('p', {}, h('a', { href: linkTo('log', { run }) }, `${counted(unshown, 'earlier line')} in the log`)),
  );
}

/** @param {Record<string, number>} totals */
const totalsCard = (totals) =>
  h(
    'section',
    { class: 'card', 'aria-label': 'Totals' },
    h(
      'h2',
      {},
      `${counted(totals.duplicate_runs, 'duplicate run')}, ${counted(totals.effects_prevented, 'duplicate effect')} prevented`,
    ),
    h(
      'p',
      { class: 'muted' },
      `${counted(totals.runs, 'run')} in all, and ${counted(totals.steps_skipped, 'step')} skipped.`,
    ),
  );

/** @param {Params} query */
function nothing({ run, cursor }) {
  if (cursor) return empty('No older runs');
  return empty(
    run ? 'No run has that name' : 'No runs',
    'A run appears once an agent names it in a step or an action.',
  );
}

export class RunsView {
  node = h('main', { class: 'page', tabindex: -1 });
  /** @type {Record<string, () => void>} */
  keys = {};
  /** @type {Params} */
  query = {};
  latest = latestOnly();

  /** @param {Params} params */
  show({ run, cursor }) {
    this.query = { run, cursor };
    this.node.scrollTop = 0;
  }

  async refresh() {
    const page = await this.latest(get('/v1/runs', this.query));
    if (!page) return;
    update(this.node, [
      ['totals', page.totals, () => totalsCard(page.totals)],
      !page.exact && [
        'behind',
        0,
        () => notice('warn', 'The latest runs and events are missing until a dispatcher has read the log.'),
      ],
      ...page.runs.map((/** @type {Run} */ run) => [`run ${run.run}`, run, () => runCard(run)]),
      page.exact && !page.runs.length && ['none', this.query, () => nothing(this.query)],
      Boolean(page.next) && [
        'older',
        page.next,
        () =>
          h(
            'div',
            { class: 'log-foot' },
            h('a', { class: 'button', href: linkTo('runs', { cursor: page.next }) }, 'Older runs'),
          ),
      ],
    ]);
  }
}
