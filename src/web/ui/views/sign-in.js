// Signing in and out. The token is traded for a cookie that scripts can't read, and is kept nowhere.

import { ask } from '../components/dialog.js';
import { withFailureToast } from '../components/toasts.js';
import { ApiError, errorMessage, ownerOf, request } from '../lib/api.js';
import { button, empty, fill, h, labelled, notice } from '../lib/dom.js';
import { draftKeys, dropAllDrafts } from '../lib/drafts.js';
import { guarded } from '../lib/gesture.js';
import { OVERDUE_MS, OVERDUE_TEXT, POLL_MS } from '../lib/poller.js';
import { store } from '../lib/store.js';
import { counted } from '../lib/text.js';

/** @typedef {{reviewer: ?string, problem: string}} Session Who is signed in, and what was wrong with a link. */

/** Takes the token of a sign-in link out of the address, and so out of the browser's history. */
export function takeLinkToken() {
  if (!location.hash.startsWith('#token=')) return '';
  const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? '';
  history.replaceState(null, '', location.pathname);
  return token;
}

/**
 * @param {string} token Empty to go by the cookie.
 * @returns {Promise<?string>} The reviewer; null if there is no session.
 */
async function signIn(token) {
  try {
    // Asked first, since signing in ends the session that the browser has.
    const { name, role } = await ownerOf(token);
    if (role !== 'reviewer') throw new Error('That is an agent’s token. This page needs a reviewer’s.');
    if (token) await request('POST', '/v1/session', { token });
    return name;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    if (token) throw new Error('That token is unknown, or has been revoked.');
    return null;
  }
}

/**
 * A token that is refused leaves the browser's session, if it has one.
 * @param {string} token @returns {Promise<Session>}
 */
async function signInOrStay(token) {
  try {
    return { reviewer: await signIn(token), problem: '' };
  } catch (error) {
    if (error instanceof ApiError && error.isOutage) throw error;
    if (!token) return { reviewer: null, problem: errorMessage(error) };
    const { reviewer } = await signInOrStay('');
    return { reviewer, problem: `The sign-in link did not work. ${errorMessage(error)}` };
  }
}

/**
 * Finds out who is signed in, and tries again for as long as the server can't say.
 * @param {string} token Of a sign-in link, or empty.
 * @param {Element} screen Shows meanwhile what the trouble is. @param {AbortSignal} signal
 * @returns {Promise<?Session>} Null if it was aborted.
 */
export async function findSession(token, screen, signal) {
  /** @param {string} problem */
  const report = (problem) => {
    const text = `${problem} This page keeps trying, and opens by itself.`;
    if (signal.aborted || screen.textContent?.endsWith(text)) return;
    fill(screen, h('main', { class: 'sign-in', role: 'status' }, empty('Waiting for Outbox', text)));
  };
  const watchdog = setTimeout(report, OVERDUE_MS, OVERDUE_TEXT);
  while (!signal.aborted) {
    try {
      const session = await signInOrStay(token).finally(() => clearTimeout(watchdog));
      return signal.aborted ? null : session;
    } catch (error) {
      report(errorMessage(error));
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }
  return null;
}

/**
 * Why this tab's sign-in no longer works. Another tab may have signed the browser in as someone else.
 * @returns {Promise<{message: string, successor: ?string}>}
 */
export async function whySignedOut() {
  const successor = await signIn('').catch(() => null);
  const cause =
    successor && successor !== store.reviewer
      ? `Another tab has signed this browser in as ${successor}, so this one no longer acts as ${store.reviewer}.`
      : 'Your sign-in has ended.';
  return { message: cause + (draftKeys().length ? ' Unsaved edits are kept.' : ''), successor };
}

/**
 * @param {string} message @param {(reviewer: string) => void} onSignedIn
 * @param {?string} [successor] Whom the browser is signed in as.
 */
export function signInForm(message, onSignedIn, successor) {
  const token = h('input', { type: 'password', required: true, autocomplete: 'current-password' });
  const problem = h('div', { role: 'alert' }, message && notice('warn', message));
  const submit = h('button', { class: 'primary' }, 'Sign in');
  const form = h(
    'form',
    { class: 'card' },
    h('img', { src: '/assets/icon.svg', alt: '', width: 40, height: 40 }),
    h('h1', {}, 'Sign in to Outbox'),
    problem,
    labelled('Reviewer’s token', token),
    submit,
    successor && guarded(button(`Go on as ${successor}`, () => onSignedIn(successor))),
    h(
      'p',
      { class: 'muted small' },
      'An operator makes one with',
      h('br'),
      h('code', {}, 'outbox token create NAME ', h('span', {}, '--role reviewer')),
    ),
  );
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (submit.hasAttribute('aria-busy')) return;
    submit.setAttribute('aria-busy', 'true');
    try {
      const reviewer = await signIn(token.value.trim());
      if (reviewer) onSignedIn(reviewer);
    } catch (error) {
      fill(problem, notice('bad', errorMessage(error)));
    }
    submit.removeAttribute('aria-busy');
  });
  return h('main', { class: 'sign-in' }, form);
}

export function signOut() {
  const drafts = draftKeys();
  const leave = async () => {
    await request('DELETE', '/v1/session');
    dropAllDrafts();
    location.replace(location.pathname);
  };
  if (drafts.length)
    ask(
      'Sign out?',
      h('p', {}, `That discards ${counted(drafts.length, 'unsaved draft')}.`),
      'Sign out',
      leave,
    );
  else withFailureToast(leave, '', 'Signing out…');
}
