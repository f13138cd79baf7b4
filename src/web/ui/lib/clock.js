// Times and countdowns by the database's clock. The device's clock only measures the time since the last answer.

import { h } from './dom.js';

let offsetMs = 0;

/** @param {string} databaseTime */
export function setClock(databaseTime) {
  offsetMs = Date.parse(databaseTime) - Date.now();
}

export const databaseNow = () => new Date(Date.now() + offsetMs).toISOString();

/** @param {string} time */
export const secondsUntil = (time) => (Date.parse(time) - Date.now() - offsetMs) / 1000;

/** @param {string} time */
export const fullTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'medium' });

/** Text in double quotes is someone's own, such as a key, and is matched only to be passed over. */
const QUOTED_OR_TIME = /"(?:[^"\\]|\\.)*"|(?<=^|[\s(])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?![\w-])/g;

/** A message of the server's, with its UTC times written as the page writes all others. @param {string} message */
export const withLocalTimes = (message) =>
  message.replace(QUOTED_OR_TIME, (found) =>
    found.startsWith('"') || Number.isNaN(Date.parse(found)) ? found : fullTime(found),
  );

/** A length of time in its two largest units, as in "1 h 59 min". @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 0))} s`;
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes} min`;
  if (hours < 48) return `${hours} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
  return `${Math.floor(hours / 24)} days${hours % 24 ? ` ${hours % 24} h` : ''}`;
}

/** @param {HTMLTimeElement} node */
function tick(node) {
  const left = Math.ceil(secondsUntil(node.dateTime));
  let text = left > -60 ? 'just now' : `${duration(-left)} ago`;
  if (node.classList.contains('countdown')) {
    if (left <= 0) text = 'now';
    else if (left < 3600) text = `in ${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
    else text = `in ${duration(left)}`;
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
