// The bar at the top: the tabs, the pause buttons, and who is signed in.

import { button, h, update } from '../lib/dom.js';
import { store } from '../lib/store.js';
import { number } from '../lib/text.js';
import { icon } from './icons.js';
import { askWhatToPause, pauseButton } from './pauses.js';
import { showShortcuts } from './shortcuts.js';

/** The server counts no further than this. */
const MOST_COUNTED = 10_000;

export class TopBar {
  tabs = h('nav', { 'aria-label': 'Views' });
  pauses = h('div', { class: 'pauses' });
  account = h('div', { class: 'account muted' });

  /** @param {() => void} signOut */
  constructor(signOut) {
    this.node = h(
      'header',
      { class: 'top' },
      h('img', { src: '/assets/icon.svg', alt: '', width: 28, height: 28 }),
      h('h1', { class: 'unseen' }, 'Outbox'),
      this.tabs,
      this.pauses,
      button('?', showShortcuts, { class: 'quiet roomy', 'aria-label': 'Keyboard shortcuts' }),
      this.account,
      button(icon('leave'), signOut, { class: 'quiet', 'aria-label': 'Sign out', title: 'Sign out' }),
    );
  }

  /** @param {{name: string, title: string, href: string}[]} tabs @param {string} shown The name of one. */
  render(tabs, shown) {
    const { reviewer, status } = store;
    const attention = status?.attention ?? 0;
    const count = number(attention) + (attention >= MOST_COUNTED && !status?.exact ? '+' : '');
    document.title = attention ? `(${count}) Outbox` : 'Outbox';
    update(
      this.tabs,
      tabs.map(({ name, title }) => [
        name,
        [name === shown, count],
        () =>
          h(
            'a',
            { 'aria-current': name === shown && 'page', 'data-focus': name, href: '#' },
            title,
            name === 'outbox' &&
              attention > 0 &&
              h('span', { class: 'count', title: 'Need a person' }, count),
          ),
      ]),
    );
    // In place: the address can change as a field loses the focus, in the middle of a click on the link.
    tabs.forEach(({ href }, index) => this.tabs.children[index].setAttribute('href', href));
    update(this.pauses, [
      pauseButton(),
      ['one', 0, () => button('Pause one…', () => askWhatToPause(), { class: 'quiet' })],
    ]);
    update(this.account, [
      ['prefix', 0, () => h('span', { class: 'unseen' }, 'Signed in as ')],
      ['name', reviewer, () => h('bdi', { class: 'clip', title: `Signed in as ${reviewer}` }, reviewer)],
    ]);
  }
}
