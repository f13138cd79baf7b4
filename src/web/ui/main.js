// Starts the page: signs in, draws the header, shows the view that the URL names, and polls for changes.

import { banners, pauseButton, togglePause } from './components/banners.js';
import { icon } from './components/icons.js';
import { listenForKeys, showShortcuts } from './components/shortcuts.js';
import { clearToasts, prepareRecheck, undoLast } from './components/toasts.js';
import { actAs, bus, errorMessage } from './lib/api.js';
import { tickAll } from './lib/clock.js';
import { button, fill, h, update } from './lib/dom.js';
import { dropOldDrafts } from './lib/drafts.js';
import { currentRoute, linkTo } from './lib/route.js';
import { refreshStore, store } from './lib/store.js';
import { number } from './lib/text.js';
import { LogView } from './views/log.js';
import { outboxView } from './views/outbox.js';
import { RunsView } from './views/runs.js';
import { signIn, signInForm, signOut, takeLinkToken, whySignedOut } from './views/sign-in.js';

/** @import {View} from './lib/types.js' */

/** The tabs, in order. @type {{name: string, title: string, create: () => View}[]} */
const VIEWS = [
  { name: 'outbox', title: 'Outbox', create: outboxView },
  { name: 'log', title: 'Log', create: () => new LogView() },
  { name: 'runs', title: 'Runs', create: () => new RunsView() },
];

/** The server counts no further than this. */
const MOST_COUNTED = 10_000;
const POLL_MS = 2000;
const HIDDEN_POLL_MS = 20_000;

const app = /** @type {HTMLElement} */ (document.getElementById('app'));
const tabs = h('nav', { 'aria-label': 'Views' });
const pauseControl = h('div');
const alerts = h('div', { class: 'banners', role: 'status' });
const viewContainer = h('div', { class: 'stage' });

/** Null while nobody is signed in. @type {?{name: string, view: View}} */
let current = null;
let timer = 0;
let problem = '';

function renderFrame() {
  const attention = store.status?.attention ?? 0;
  const count = number(attention) + (attention >= MOST_COUNTED && !store.status?.exact ? '+' : '');
  document.title = attention ? `(${count}) Outbox` : 'Outbox';
  update(
    tabs,
    VIEWS.map(({ name, title }) => [
      name,
      [name === current?.name, count],
      () =>
        h(
          'a',
          { href: linkTo(name), 'aria-current': name === current?.name && 'page', 'data-focus': name },
          title,
          name === 'outbox' && attention > 0 && h('span', { class: 'count', title: 'Need a person' }, count),
        ),
    ]),
  );
  update(pauseControl, [pauseButton()]);
  update(alerts, banners(problem));
}

async function refresh() {
  clearTimeout(timer);
  try {
    const recheck = prepareRecheck();
    if (current) await refreshStore();
    await Promise.all([recheck(), current?.view.refresh()]);
    problem = '';
  } catch (error) {
    problem = errorMessage(error);
  }
  if (!current) return;
  renderFrame();
  clearTimeout(timer);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

function showRoute() {
  const route = currentRoute();
  const { name, create } = VIEWS.find((entry) => entry.name === route.view) ?? VIEWS[0];
  if (current?.name !== name) {
    current?.view.leave?.();
    current = { name, view: create() };
    fill(viewContainer, current.view.node);
  }
  current.view.show(route.params);
  renderFrame();
  refresh();
}

function leave() {
  current?.view.leave?.();
  current = null;
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

/** @param {string} reviewer */
function enter(reviewer) {
  leave();
  clearToasts();
  store.reviewer = reviewer;
  actAs(reviewer);
  fill(
    app,
    h(
      'header',
      { class: 'top' },
      h('img', { src: '/assets/icon.svg', alt: '', width: 28, height: 28 }),
      h('h1', { class: 'unseen' }, 'Outbox'),
      tabs,
      pauseControl,
      button('?', showShortcuts, { class: 'quiet roomy', 'aria-label': 'Keyboard shortcuts' }),
      h('span', { class: 'muted roomy clip' }, reviewer),
      button(icon('leave'), signOut, { class: 'quiet', 'aria-label': 'Sign out', title: 'Sign out' }),
    ),
    alerts,
    viewContainer,
  );
  showRoute();
}

/** @param {string} message @param {?string} [successor] */
function askForToken(message, successor) {
  leave();
  fill(app, signInForm(message, enter, successor));
  app.querySelector('input')?.focus();
}

/** @param {string} token */
async function start(token) {
  try {
    const reviewer = await signIn(token);
    if (reviewer) enter(reviewer);
    else askForToken('');
  } catch (error) {
    askForToken(errorMessage(error));
  }
}

/** @type {Record<string, () => unknown>} */
const KEYS = { '?': showShortcuts, z: undoLast, P: togglePause };
VIEWS.forEach(({ name }, index) => (KEYS[index + 1] = () => location.assign(linkTo(name))));

listenForKeys((key) => (current ? (current.view.keys[key] ?? KEYS[key]) : undefined));
window.addEventListener('hashchange', () => {
  const token = takeLinkToken();
  if (token) start(token);
  else if (current) showRoute();
});
document.addEventListener('visibilitychange', refresh);
bus.addEventListener('changed', refresh);
bus.addEventListener('expired', async () => {
  if (!current) return;
  leave();
  clearToasts();
  fill(app);
  const { message, successor } = await whySignedOut();
  if (!current) askForToken(message, successor);
});
setInterval(tickAll, 500);
dropOldDrafts();
start(takeLinkToken());
