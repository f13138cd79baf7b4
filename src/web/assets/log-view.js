// The log, under a chart of outcomes. It follows new events until older ones are asked for.

import { Refusal, get, latestOnly, withQuery } from './api.js';
import { chart } from './chart.js';
import { fullTime } from './clock.js';
import { attempt } from './dialog.js';
import { button, empty, h, notice, switcher, update } from './dom.js';
import { Filters } from './filters.js';
import { amendRoute, linkTo } from './route.js';
import { eventDetail } from './story.js';
import { label } from './text.js';

/** @import {LogEvent, Params} from './types.js' */

const PAGE = 100;
const CHART_MAX_AGE_MS = 15_000;
const TYPES = [
  'queued',
  'skipped',
  'replaced',
  'filled',
  'flagged',
  'edited',
  'approved',
  'held',
  'cancelled',
  'requeued',
  'sent',
  'retrying',
  'failed',
  'in_doubt',
  'resolved',
  'expired',
  'erased',
  'paused',
  'resumed',
  'clock_stepped',
  'step_begun',
  'step_done',
  'step_failed',
  'step_skipped',
  'step_reset',
];
/** @type {Record<string, {since: string, buckets: number}>} */
const SPANS = {
  Hour: { since: '1h', buckets: 30 },
  Day: { since: '24h', buckets: 24 },
  Week: { since: '168h', buckets: 28 },
};

/** A step's key names no action. @param {LogEvent} event */
const subjectLink = ({ type, key, run }) =>
  type.startsWith('step_') ? linkTo('runs', { run: run ?? '' }) : linkTo('outbox', { key: key ?? '' });

/** @param {LogEvent} event */
const eventRow = (event) =>
  h(
    'tr',
    {},
    h('td', { class: 'muted' }, fullTime(event.at)),
    h('td', {}, h('span', { class: `badge ${event.type}` }, label(event.type))),
    h('td', {}, event.key && h('a', { href: subjectLink(event) }, event.key)),
    h('td', {}, event.actor),
    h('td', { class: 'muted' }, eventDetail(event)),
  );

export class LogView {
  filters = new Filters('Search the log', [
    { name: 'type', label: 'Event', options: () => TYPES.map((type) => [type, label(type)]) },
    { name: 'actor', label: 'By' },
    { name: 'run', label: 'Run' },
  ]);
  spans = h('div');
  figure = h('div');
  rows = h('tbody');
  foot = h('div', { class: 'log-foot' });
  exportLink = h('a', { class: 'button', download: 'outbox-log.csv' }, 'Export CSV');
  node = h(
    'main',
    { class: 'page', tabindex: -1 },
    h('section', { class: 'card' }, h('header', {}, h('h2', {}, 'Activity'), this.spans), this.figure),
    h(
      'section',
      { class: 'card' },
      h('header', {}, h('h2', {}, 'Log'), this.exportLink),
      this.filters.node,
      h(
        'table',
        { class: 'log' },
        h(
          'thead',
          {},
          h(
            'tr',
            {},
            ['When', 'Event', 'Action', 'By', 'Detail'].map((name) => h('th', { scope: 'col' }, name)),
          ),
        ),
        this.rows,
      ),
      this.foot,
    ),
  );
  keys = { '/': () => this.filters.search.focus() };
  /** @type {LogEvent[]} */
  events = [];
  /** @type {?string} */
  next = null;
  following = true;
  span = 'Day';
  chartReadAt = 0;
  latest = latestOnly();

  /** @param {Params} params */
  show(params) {
    this.filters.show(params);
    this.following = true;
    this.span = Object.hasOwn(SPANS, params.span) ? params.span : 'Day';
    this.chartReadAt = 0;
    this.exportLink.href = withQuery('/v1/events.csv', this.filters.values);
    update(this.spans, [
      ['spans', this.span, () => switcher(Object.keys(SPANS), this.span, (span) => amendRoute({ span }))],
    ]);
  }

  async refresh() {
    await Promise.all([this.following && this.load(null), this.loadChart()]);
  }

  async loadChart() {
    const { span } = this;
    if (Date.now() - this.chartReadAt < CHART_MAX_AGE_MS) return;
    const { buckets } = await get('/v1/activity', SPANS[span]);
    if (span !== this.span) return;
    this.chartReadAt = Date.now();
    update(this.figure, [['chart', buckets, () => chart(buckets)]]);
  }

  /** @param {?string} cursor */
  async load(cursor) {
    this.following = !cursor;
    let problem = '';
    try {
      const page = await this.latest(get('/v1/events', { ...this.filters.values, limit: PAGE, cursor }));
      if (!page) return;
      this.events = cursor ? this.events.concat(page.events) : page.events;
      this.next = page.next;
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 400) throw error;
      Object.assign(this, { events: [], next: null });
      problem = error.message;
    }
    update(
      this.rows,
      this.events.map((event) => [String(event.id), event, () => eventRow(event)]),
    );
    update(this.foot, [
      !this.events.length && [
        'none',
        problem,
        () => (problem ? notice('bad', problem) : empty('No events', 'Nothing in the log matches.')),
      ],
      Boolean(this.next) && [
        'older',
        0,
        () => button('Show older', () => attempt(() => this.load(this.next))),
      ],
    ]);
  }
}
