// Times and countdowns by the database's clock. The device's clock only measures the time since the last answer.

import { h } from './dom.js';

let offsetMs = 0;

/** @param {string} databaseTime */
export function setClock(databaseTime) {
  offsetMs = Date.parse(databaseTime) - Date.now();
}

/** @param {string} time */
export const secondsUntil = (time) => (Date.parse(time) - Date.now() - offsetMs) / 1000;

/** @param {string} time */
export const fullTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {number} seconds */
function roughly(seconds) {
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

/** @param {HTMLTimeElement} node */
function tick(node) {
  const left = Math.ceil(secondsUntil(node.dateTime));
  let text = left > -60 ? 'just now' : `${roughly(-left)} ago`;
  if (node.classList.contains('countdown')) {
    if (left <= 0) text = 'now';
    else if (left < 3600) text = `in ${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
    else text = `in ${roughly(left)}`;
    node.classList.toggle('soon', left <= 60);
  }
  if (node.textContent !== text) node.textContent = text;
  return node;
}

/** "in 4:05", kept current. @param {string} time */
export const countdown = (time) =>
  tick(h('time', { class: 'live countdown', datetime: time, title: fullTime(time) }));

/** "3 min ago", kept current. @param {string} time */
export const ago = (time) => tick(h('time', { class: 'live', datetime: time, title: fullTime(time) }));

export function tickAll() {
  for (const node of document.querySelectorAll('time')) if (node.classList.contains('live')) tick(node);
}
