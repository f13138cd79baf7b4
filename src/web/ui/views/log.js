// The log, under a chart of outcomes. It follows new events until older ones are asked for.

import { chart } from '../components/chart.js';
import { Filters } from '../components/filters.js';
import { eventDetail } from '../components/sidebar.js';
import { get, withQuery } from '../lib/api.js';
import { fullTime } from '../lib/clock.js';
import { button, empty, h, notice, switcher, update } from '../lib/dom.js';
import { Listing, stillLooking } from '../lib/listing.js';
import { amendRoute, linkTo } from '../lib/route.js';
import { label } from '../lib/text.js';

/** @import {LogEvent, Params} from '../lib/types.js' */

const PAGE = 100;
const CHART_MAX_AGE_MS = 15_000;
const TYPES = [
  'queued',
  'skipped',
  'replaced',
  'correction_refused',
  'filled',
  'flagged',
  'edited',
  'approved',
  'held',
  'cancelled',
  'requeued',
  'sent',
  'unfinished',
  'retrying',
  'failed',
  'in_doubt',
  'resolved',
  'expired',
  'erased',
  'restored',
  'paused',
  'resumed',
  'clock_stepped',
  'destination_down',
  'destination_up',
  'lookup_wrong',
  'lookup_trusted',
  'published',
  'unpublished',
  'took_over',
  'token_created',
  'token_revoked',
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
    { name: 'type', label: 'Event', options: () => this.types().map((type) => [type, label(type)]) },
    { name: 'actor', label: 'By' },
    { name: 'run', label: 'Run' },
  ]);
  spans = h('div');
  figure = h('div');
  state = h('div');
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
      this.state,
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
  listing = this.newListing();
  following = true;
  span = 'Day';
  chartReadAt = 0;

  /** The known event types, and any others in the loaded rows. @returns {string[]} */
  types() {
    return [...new Set([...TYPES, ...this.listing.rows.map(({ type }) => type)])];
  }

  /** @returns {Listing<LogEvent>} */
  newListing() {
    return new Listing('events', this.filters.values, PAGE, () => this.render());
  }

  /** @param {Params} params */
  show(params) {
    if (this.filters.show(params)) this.follow();
    this.span = Object.hasOwn(SPANS, params.span) ? params.span : 'Day';
    this.chartReadAt = 0;
    this.exportLink.href = withQuery('/v1/events.csv', this.filters.values);
    update(this.spans, [
      ['spans', this.span, () => switcher(Object.keys(SPANS), this.span, (span) => amendRoute({ span }))],
    ]);
    this.render();
  }

  leave() {
    this.listing.stop();
  }

  /** Starts again from the latest event. */
  follow() {
    this.listing.stop();
    this.listing = this.newListing();
    this.following = true;
  }

  async refresh() {
    await Promise.all([this.following ? this.listing.refresh() : this.listing.resume(), this.loadChart()]);
    this.filters.render();
    this.render();
  }

  async loadChart() {
    const { span } = this;
    if (Date.now() - this.chartReadAt < CHART_MAX_AGE_MS) return;
    const { buckets, exact } = await get('/v1/activity', SPANS[span]);
    if (span !== this.span) return;
    this.chartReadAt = Date.now();
    update(this.figure, [
      !exact && [
        'behind',
        0,
        () => notice('warn', 'These numbers are too low until a dispatcher has read the log.'),
      ],
      ['chart', buckets, () => chart(buckets)],
    ]);
  }

  async showOlder() {
    this.following = false;
    // The next refresh repeats a request that failed, and the banner tells if it fails again.
    const reading = this.listing.extend(PAGE).catch(() => {});
    this.render();
    await reading;
    this.render();
  }

  showLatest() {
    this.follow();
    amendRoute({});
  }

  nothing() {
    const { problem } = this.listing;
    if (problem) return notice('bad', problem);
    const where =
      'Search looks in each event’s key, type, actor, run and detail. Recipients and payloads are not in the log.';
    return empty('No events', this.filters.values.q ? where : 'Nothing in the log matches.');
  }

  render() {
    const { rows, next, complete, searchedTo, problem } = this.listing;
    update(
      this.rows,
      rows.map((event) => [String(event.id), event, () => eventRow(event)]),
    );
    update(this.state, [
      !this.following && [
        'still',
        0,
        () =>
          notice(
            'info',
            'New events are not shown while you read older ones. ',
            button('Show the latest', () => this.showLatest(), { class: 'link' }),
          ),
      ],
    ]);
    update(this.foot, [
      !complete && ['looking', searchedTo, () => stillLooking(searchedTo)],
      complete && !rows.length && ['none', [problem, this.filters.values.q], () => this.nothing()],
      complete && next !== null && ['older', 0, () => button('Show older', () => this.showOlder())],
    ]);
  }
}
