// What an action is, in the two lines that a row has for it.

import { label, revealAll } from './text.js';

/** @import {Outline} from './types.js' */

/** The agents under which Outbox queues its own actions, and what those are. */
const OWN_ACTIONS = new Map([
  ['(outbox)', { agent: 'Outbox’s digests', title: 'Digest', keys: /^outbox:digest:[\da-f-]{36}$/ }],
  ['(hook)', { agent: 'Outbox’s hooks', title: 'Hook’s call', keys: /^outbox:hook:[\da-f]{32}$/ }],
]);

/** @param {string} agent */
export const isOwnAgent = (agent) => OWN_ACTIONS.has(agent);

/** @param {string} agent */
export const agentName = (agent) => OWN_ACTIONS.get(agent)?.agent ?? agent;

/** Stands in for the random key of one of Outbox's own actions; undefined for any other. @param {string} key */
export const ownActionName = (key) => [...OWN_ACTIONS.values()].find(({ keys }) => keys.test(key))?.title;

/** A payload without a title is summed up by the start of its JSON. @param {string} summary */
export const isJson = (summary) => /^(?:\{["}]|\[)/.test(summary);

/** What a hook's call reports, as in "Sent back: invoice-7"; null for other content. @param {string} summary */
function hookSubject(summary) {
  const [, type, key] =
    /^\{"at": "[^"]*", "type": "(\w+)", "receipt": \{"key": "((?:[^"\\]|\\.)*)/.exec(summary) ?? [];
  return type ? `${label(type)}: ${key.replace(/\\(.)/g, '$1')}` : null;
}

/** @param {Outline} action @returns {{kind: 'mail' | 'charge' | 'call', title: string, line: string}} */
export function headline({ key, agent, summary, title, recipients, amount, tool }) {
  const kind = recipients ? 'mail' : amount ? 'charge' : 'call';
  const own = OWN_ACTIONS.get(agent);
  if (own) return { kind, title: own.title, line: hookSubject(summary) ?? title ?? summary };
  if (recipients) {
    const more = recipients.count > 1 ? ` +${recipients.count - 1}` : '';
    return { kind, title: revealAll(recipients.first) + more, line: title ?? '(no subject)' };
  }
  if (tool) {
    const values = title?.startsWith(`${tool}: `) ? title.slice(tool.length + 2) : key;
    return { kind, title: [revealAll(tool), amount].filter(Boolean).join(' · '), line: values };
  }
  return { kind, title: amount ?? key, line: title ?? (amount ? key : summary) };
}
