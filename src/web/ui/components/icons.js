// Line icons on a grid of 24.

import { svg } from '../lib/dom.js';

const PATHS = {
  mail: 'M4 6h16v12H4zM4 7l8 6 8-6',
  charge: 'M3 6h18v12H3zM3 10h18M7 15h3',
  call: 'M9 7l-5 5 5 5M15 7l5 5-5 5',
  approve: 'M5 12.5l4.5 4.5L19 7.5',
  edit: 'M5 19l1-4L16 5l3 3L9 18zM14 7l3 3',
  hold: 'M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 8v4l3 2',
  send_back: 'M9 6L4 11l5 5M4 11h10a6 6 0 0 1 6 6v1',
  uncancel: 'M9 4L5 8l4 4M5 8h9a5.5 5.5 0 0 1 0 11H8',
  note: 'M4 5h16v11h-9l-4 4v-4H4zM8.5 10.5l2.5 2.5 4.5-4.5',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20a7 5 0 0 1 14 0',
  told: 'M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4',
  cancel: 'M6 6l12 12M18 6L6 18',
  requeue: 'M5 5v5h5M5.5 10A7 7 0 1 1 5.5 15',
  resolve: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4 4',
  erase: 'M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13',
  pause: 'M9 6v12M15 6v12',
  resume: 'M8 5l11 7-11 7z',
  back: 'M14 6l-6 6 6 6',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  leave: 'M10 5H5v14h5M10 12h10M16 8l4 4-4 4',
};

/** @param {keyof PATHS} name */
export const icon = (name) =>
  svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': true }, svg('path', { d: PATHS[name] }));
