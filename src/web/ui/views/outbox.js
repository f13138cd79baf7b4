// The main view: the list beside the reading pane, or one of them on a phone.

import { undoLast } from '../components/toasts.js';
import { h } from '../lib/dom.js';
import { amendRoute } from '../lib/route.js';
import { List } from './list.js';
import { Reader } from './reader.js';

/** @import {View} from '../lib/types.js' */

/** @returns {View} */
export function outboxView() {
  const list = new List();
  const reader = new Reader();
  const node = h('main', { class: 'panes' }, list.node, reader.node);
  // The list's order when the open action was opened. After a verb has moved it, "next" is still its old neighbour.
  /** @type {string[]} */
  let order = [];

  /** @param {number} by */
  function step(by) {
    const keys = list.actions.map(({ key }) => key);
    const moved = order.includes(reader.key) && order.indexOf(reader.key) !== keys.indexOf(reader.key);
    const among = moved ? order.filter((key) => key === reader.key || keys.includes(key)) : keys;
    const key = among[Math.max(0, among.indexOf(reader.key) + by)];
    if (!key) return;
    amendRoute({ key });
    list.focusRow(key);
  }

  function toggleTick() {
    const key = document.activeElement?.closest('.row')?.getAttribute('data-key') ?? reader.key;
    list.selection.set(
      list.actions.filter((action) => action.key === key),
      !list.selection.has(key),
    );
  }

  return {
    node,
    focus: () => (reader.key ? reader.node : list.body).focus({ preventScroll: true }),
    show(params) {
      const before = reader.key;
      list.show(params);
      reader.open(params.key ?? '');
      node.classList.toggle('reading', reader.key !== '');
      if (reader.key === before) return;
      order = list.actions.map(({ key }) => key);
      if (!reader.key) list.focusRow(before);
      else if (!list.node.offsetParent) reader.node.focus();
    },
    async refresh() {
      await Promise.all([list.refresh(), reader.refresh()]);
    },
    leave() {
      list.stop();
      reader.open('');
    },
    keys: {
      j: () => step(1),
      k: () => step(-1),
      o: () => reader.node.focus(),
      x: toggleTick,
      b: () => list.selection.focus(),
      z: () => undoLast() || reader.shortcut('uncancel'),
      s: () => reader.shortcut('send_back'),
      '/': () => list.filters.search.focus(),
      Escape: () => reader.editor || amendRoute({ key: '' }),
      a: () => reader.shortcut('approve'),
      e: () => reader.shortcut('edit'),
      h: () => reader.shortcut('hold'),
      c: () => reader.shortcut('cancel'),
      r: () => reader.shortcut('requeue'),
      v: () => reader.shortcut('resolve'),
    },
  };
}
