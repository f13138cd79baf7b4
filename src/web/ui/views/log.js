// The log, under a chart of outcomes. It follows new events until older ones are asked for.

import { chart, chartTable, totalOf } from '../components/chart.js';
import { Filters } from '../components/filters.js';
import { withFailureToast } from '../components/toasts.js';
import { download, get, withQuery } from '../lib/api.js';
import { fullTime } from '../lib/clock.js';
import { button, empty, h, headings, notice, switcher, update } from '../lib/dom.js';
import { actorName, eventDetail, eventName, typeName } from '../lib/events.js';
import { isJson, ownActionName } from '../lib/headline.js';
import { Listing, stillLooking } from '../lib/listing.js';
import { amendRoute, linkTo } from '../lib/route.js';
import { store } from '../lib/store.js';
import { revealAll } from '../lib/text.js';

/** @import {LogEvent, Params} from '../lib/types.js' */

const PAGE = 100;
const CHART_MAX_AGE_MS = 15_000;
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
const subject = (event) => [
  h('a', { href: subjectLink(event) }, ownActionName(event.key ?? '') ?? revealAll(event.key ?? '')),
  event.summary && !isJson(event.summary) && h('bdi', { class: 'summary muted' }, event.summary),
];

/** @param {LogEvent} event */
const eventRow = (event) =>
  h(
    'tr',
    {},
    h('td', { class: 'when' }, fullTime(event.at)),
    h('td', {}, h('span', { class: `badge ${event.type}` }, eventName(event))),
    h('td', { class: 'name' }, event.key && subject(event)),
    h('td', { class: 'by' }, actorName(event)),
    h(
      'td',
      { class: 'run' },
      event.run && h('a', { href: linkTo('runs', { run: event.run }) }, revealAll(event.run)),
    ),
    h('td', { class: 'detail' }, eventDetail(event)),
  );

/** When a local day begins. The server names what is wrong with any other text. @param {string} day */
function startOf(day, daysLater = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return Number.isNaN(time.getTime()) ? day : time.toISOString();
}

/** The server's form of the filter. Both days are included. @param {Params} values */
const queryOf = ({ from, to, ...others }) => ({
  ...others,
  since: from && startOf(from),
  until: to && startOf(to, 1),
});

export class LogView {
  filters = new Filters('Search the log', 'Search keys, recipients, subjects, amounts and notes', [
    { name: 'type', label: 'Event', options: () => this.types() },
    { name: 'actor', label: 'By', isName: true },
    { name: 'run', label: 'Run', isName: true },
    { name: 'from', label: 'From', isDate: true },
    { name: 'to', label: 'To', isDate: true },
  ]);
  spans = h('div');
  figure = h('div');
  numbers = h('div');
  rows = h('tbody');
  table = h('table', { class: 'log' }, headings(['When', 'Event', 'Key', 'By', 'Run', 'Detail']), this.rows);
  state = h('div', { class: 'log-state', role: 'status' });
  foot = h('div', { class: 'log-foot' });
  node = h(
    'main',
    { class: 'page', tabindex: -1 },
    h('section', { class: 'card' }, h('header', {}, h('h2', {}, 'Activity'), this.spans), this.figure),
    h(
      'section',
      { class: 'card', tabindex: -1 },
      h(
        'header',
        {},
        h('h2', {}, 'Log'),
        button('Export CSV', () => this.exportAll()),
      ),
      this.filters.node,
      this.state,
      this.table,
      this.foot,
    ),
  );
  keys = { '/': () => this.filters.search.focus() };
  listing = this.newListing();
  following = true;
  span = 'Day';
  chartReadAt = 0;

  /** Every type of event, in the order of their names. @returns {[string, string][]} */
  types() {
    /** @type {[string, string][]} */
    const named = store.eventTypes.map((type) => [type, typeName(type)]);
    return named.sort(([, one], [, other]) => one.localeCompare(other));
  }

  /** @returns {Listing<LogEvent>} */
  newListing() {
    return new Listing('events', queryOf(this.filters.query), PAGE, () => this.render());
  }

  focus() {
    this.node.focus();
  }

  exportAll() {
    const path = withQuery('/v1/events.csv', queryOf(this.filters.query));
    const save = () =>
      download(path, 'outbox-log.csv').catch((error) => {
        throw new Error(`Nothing was exported. ${error.message}`);
      });
    return withFailureToast(save, '', 'Exporting the log…');
  }

  /** @param {Params} params */
  show(params) {
    if (this.filters.show(params)) this.follow();
    this.span = Object.hasOwn(SPANS, params.span) ? params.span : 'Day';
    this.chartReadAt = 0;
    update(this.spans, [
      ['spans', this.span, () => switcher(Object.keys(SPANS), this.span, (span) => amendRoute({ span }))],
    ]);
    this.render();
  }

  leave() {
    this.follow();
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
      buckets.some(totalOf) && [
        'numbers',
        0,
        () => h('details', {}, h('summary', { class: 'small' }, 'The numbers of each bar'), this.numbers),
      ],
    ]);
    update(this.numbers, [['table', buckets, () => chartTable(buckets)]]);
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
    this.filters.node.scrollIntoView({ block: 'nearest' });
    amendRoute({});
  }

  nothing() {
    const { problem } = this.listing;
    if (problem) return notice('bad', problem);
    const where =
      'Search looks for every word in an event’s key, type, actor, run and detail, and in its action’s recipients, amount and title.';
    return empty('No events', this.filters.values.q ? where : 'Nothing in the log matches.');
  }

  render() {
    const { rows, next, complete, searchedTo, problem } = this.listing;
    update(
      this.rows,
      rows.map((event) => [String(event.id), event, () => eventRow(event)]),
    );
    this.table.hidden = !rows.length;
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
