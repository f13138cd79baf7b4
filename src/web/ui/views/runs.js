// Each run's steps, actions and skips, under the totals. A page of runs stays fresh while it is shown.

import { Filters } from '../components/filters.js';
import { ApiError, get, latestOnly } from '../lib/api.js';
import { duration, fullTime } from '../lib/clock.js';
import { empty, h, headings, notice, update } from '../lib/dom.js';
import { SKIP_REASONS } from '../lib/events.js';
import { linkTo, linkWith } from '../lib/route.js';
import { counted, label, number, revealAll } from '../lib/text.js';

/** @import {Part} from '../lib/dom.js' */
/** @import {Json, Params} from '../lib/types.js' */
/** @typedef {{key: string, state: string, began_at: string, seconds: ?number, error: ?string}} Step */
/** @typedef {{key: string, state: string, at: string, destination: string, stage: ?string,
 *   unfinished: boolean}} Queued */
/** @typedef {{key: string, kind: string, at: string, because: string}} Skip */
/**
 * The report calls a run's steps its stages.
 * @typedef {{run: string, agents: string[], duplicate: boolean, resumed: boolean, stages: Step[], actions: Queued[],
 *   skips: Skip[], counts: {stages: number, actions: number, skips: number}}} Run
 */

/** A step takes the colour of the action's state that is most like it. @type {Record<string, string>} */
const TONES = { done: 'sent', running: 'sending', abandoned: 'in_doubt' };

/** @param {string} key */
const actionLink = (key) => h('a', { href: linkTo('outbox', { key }), 'data-focus': key }, revealAll(key));

/** @param {string} at @param {string} kind @param {Node | string} name @param {string} state @param {string} detail */
const line = (at, kind, name, state, detail) => ({
  at,
  node: h(
    'tr',
    {},
    h('td', { class: 'when' }, fullTime(at)),
    h('td', { class: 'kind' }, kind),
    h('td', { class: 'state' }, h('span', { class: `badge ${TONES[state] ?? state}` }, label(state))),
    h('td', { class: 'name' }, name),
    h('td', { class: 'detail' }, revealAll(detail)),
  ),
});

/** @param {Step} step */
function stepLine({ began_at, key, state, seconds, error }) {
  const took = seconds === null ? '' : `Took ${duration(seconds)}`;
  return line(began_at, 'Step', revealAll(key), state, error ? `${took}: ${error}` : took);
}

/** @param {Run} run */
const linesOf = ({ stages, actions, skips }) =>
  [
    ...skips.map(({ at, key, kind, because }) =>
      kind === 'action'
        ? line(at, 'Action', actionLink(key), 'skipped', SKIP_REASONS[because])
        : line(at, 'Step', revealAll(key), 'skipped', SKIP_REASONS[because]),
    ),
    ...stages.map(stepLine),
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

/** @param {Run} run @returns {{badge: Node | false, remark: string}} */
function repetition({ duplicate, resumed }) {
  if (resumed)
    return {
      badge: h('span', { class: 'badge info' }, 'Resumed'),
      remark: ' It went on where an earlier run had stopped.',
    };
  return {
    badge: duplicate && h('span', { class: 'badge warn' }, 'Duplicate'),
    remark: duplicate ? ' It did nothing new.' : '',
  };
}

/** @param {Run} details */
function runCard(details) {
  const { run, agents, counts } = details;
  const lines = linesOf(details);
  const { badge, remark } = repetition(details);
  const unshown = counts.stages + counts.actions + counts.skips - lines.length;
  const sums = [
    counted(counts.stages, 'step'),
    counted(counts.actions, 'action'),
    counted(counts.skips, 'skip'),
  ];
  /** @param {string} view @param {string} text */
  const link = (view, text) =>
    h('a', { href: linkTo(view, { run }), 'data-focus': `${view} of ${run}` }, text);
  return h(
    'section',
    { class: 'card run-card', 'aria-label': `Run ${run}` },
    h('header', {}, h('h2', {}, link('runs', revealAll(run))), badge),
    h('p', { class: 'muted' }, `By ${agents.join(', ')}: ${sums.join(', ')}.${remark}`),
    h(
      'table',
      { class: 'log' },
      headings(['When', 'Kind', 'State', 'Key', 'Detail']),
      h(
        'tbody',
        {},
        lines.map(({ node }) => node),
      ),
    ),
    h(
      'footer',
      {},
      counts.actions > 0 && link('outbox', 'Show its actions'),
      link('log', unshown > 0 ? `${counted(unshown, 'earlier line')} in the log` : 'Show its log'),
    ),
  );
}

/** @param {Record<string, number>} totals */
const totalsText = (totals) =>
  h(
    'section',
    { 'aria-label': 'Totals' },
    h('strong', {}, `${counted(totals.effects_prevented, 'duplicate effect')} prevented`),
    h(
      'p',
      { class: 'muted' },
      `${counted(totals.runs, 'run')} in all, of which ${number(totals.duplicate_runs)} asked for something that was already queued or done. `,
      `${counted(totals.steps_skipped, 'step')} skipped.`,
    ),
  );

/** @param {Params} query */
function nothing({ run, q, cursor }) {
  if (cursor) return empty('No older runs');
  if (q) return empty('Nothing matches', 'Search looks in the names of runs.');
  return empty(
    run ? 'No run has that name' : 'No runs',
    'A run appears once an agent names it in a step or an action.',
  );
}

/** @param {Params} query @param {?string} next @returns {Part} */
const pageLinks = ({ run, cursor }, next) => [
  'pages',
  [run, cursor, next, location.hash],
  () =>
    h(
      'div',
      { class: 'log-foot' },
      run && h('a', { class: 'button', href: linkTo('runs') }, 'All runs'),
      cursor && h('a', { class: 'button', href: linkWith({ cursor: '' }) }, 'Latest runs'),
      next && h('a', { class: 'button', href: linkWith({ cursor: next }) }, 'Older runs'),
    ),
];

export class RunsView {
  filters = new Filters('Search the runs', 'Search the names of runs', [], { run: '', cursor: '' });
  totals = h('div');
  runs = h('div', { class: 'stack' });
  node = h(
    'main',
    { class: 'page', tabindex: -1 },
    h(
      'section',
      { class: 'card runs-head' },
      h('header', {}, h('h2', {}, 'Runs')),
      this.totals,
      this.filters.node,
    ),
    this.runs,
  );
  keys = { '/': () => this.filters.search.focus() };
  /** @type {Params} */
  query = {};
  latest = latestOnly();

  /** @param {Params} params */
  show(params) {
    const { run, q, cursor } = params;
    this.filters.show(params);
    this.query = { run, q, cursor };
    this.node.scrollTop = 0;
  }

  focus() {
    this.node.focus();
  }

  async refresh() {
    try {
      const page = await this.latest(get('/v1/runs', this.query));
      if (page) this.render(page);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 400) throw error;
      update(this.runs, [['problem', error.message, () => notice('bad', error.message)]]);
    }
  }

  /** @param {Json} page */
  render({ totals, exact, runs, next }) {
    update(this.totals, [['totals', totals, () => totalsText(totals)]]);
    update(this.runs, [
      !exact && [
        'behind',
        0,
        () => notice('warn', 'The latest runs and events are missing until a dispatcher has read the log.'),
      ],
      ...runs.map((/** @type {Run} */ run) => [`run ${run.run}`, run, () => runCard(run)]),
      exact && !runs.length && !next && ['none', this.query, () => nothing(this.query)],
      pageLinks(this.query, next),
    ]);
  }
}
