// A verb on many actions: its arguments, then a count, then a result for each. Only what was counted is
// touched.

import { change, explain, refusalText, request } from './api.js';
import { ask, inform } from './dialog.js';
import { h, labelled, notice } from './dom.js';
import { VERB_STATES } from './states.js';
import { counted, label } from './text.js';
import { filledIn, holdChoices, verdictFields } from './verbs.js';

/** @import {Child} from './dom.js' */
/** @import {Params} from './types.js' */
/**
 * @typedef {{key: string, revision: number}} Target
 * @typedef {{key: string, ok: boolean, state?: string, code?: string, detail?: string}} Result
 * @typedef {{actions: Target[]} | {filter: Params}} Scope
 */

const BATCH = 200;
const MOST_LISTED = 8;

const replaceFields = () => [
  labelled('Find', h('input', { name: 'old', required: true })),
  labelled('Replace with', h('input', { name: 'new' })),
];

/** @type {Record<string, {states: string[], effect: string, fields?: () => Child}>} */
export const BULK_VERBS = {
  approve: { states: VERB_STATES.approve, effect: 'They leave now. That can’t be undone.' },
  hold: { states: VERB_STATES.hold, effect: 'They wait.', fields: holdChoices },
  cancel: { states: VERB_STATES.cancel, effect: 'They will not be sent, unless someone requeues them.' },
  requeue: { states: VERB_STATES.requeue, effect: 'Each gets a fresh review window, and then leaves.' },
  replace: {
    states: VERB_STATES.edit,
    effect: 'Each that holds the text gets a new revision.',
    fields: replaceFields,
  },
  resolve: {
    states: ['in_doubt'],
    effect: 'All get the same verdict. Nothing is sent.',
    fields: verdictFields,
  },
};

/** @param {Result[]} results */
function report(results) {
  const refused = results.filter(({ ok }) => !ok);
  const rows = [...refused, ...results.filter(({ ok }) => ok)].map(({ key, ok, state, code, detail }) =>
    h(
      'li',
      {},
      h('code', {}, key),
      h(
        'span',
        { class: ok ? 'muted' : 'refused' },
        ok ? label(state ?? 'done') : refusalText(code ?? null, detail ?? 'refused'),
      ),
    ),
  );
  inform(
    `${results.length - refused.length} done, ${refused.length} refused`,
    h('ul', { class: 'results', tabindex: 0 }, rows),
  );
}

/** @param {string} verb @param {Params} args @param {Target[]} targets */
async function apply(verb, args, targets) {
  /** @type {Result[]} */
  const results = [];
  for (let at = 0; at < targets.length; at += BATCH) {
    const actions = targets.slice(at, at + BATCH);
    try {
      results.push(...(await change('POST', '/v1/bulk', { verb, arguments: args, actions })).results);
    } catch (error) {
      if (at === 0) throw error;
      return results.concat(
        targets.slice(at).map(({ key }, index) => ({
          key,
          ok: false,
          detail: index < BATCH ? explain(error) : 'not tried',
        })),
      );
    }
  }
  return results;
}

/**
 * @param {string} verb
 * @param {Params} args
 * @param {Scope} scope
 * @returns {Promise<{actions: Target[], more?: boolean}>}
 */
async function count(verb, args, scope) {
  if ('actions' in scope) return scope;
  const state = scope.filter.state ? [scope.filter.state] : BULK_VERBS[verb].states;
  return request('POST', '/v1/bulk', {
    verb,
    arguments: args,
    filter: { ...scope.filter, state },
    dry_run: true,
  });
}

/** @param {string} verb @param {Params} args @param {Scope} scope @param {() => void} done */
async function confirm(verb, args, scope, done) {
  const { actions, more } = await count(verb, args, scope);
  if (!actions.length)
    return inform('Nothing to do', h('p', {}, `No action in this filter allows “${verb}”.`));
  const what = `${verb === 'replace' ? 'Edit' : label(verb)} ${counted(actions.length, 'action')}`;
  ask(
    `${what}?`,
    [
      h('p', {}, BULK_VERBS[verb].effect),
      more && notice('warn', 'More match than one round can take. Do it again for the rest.'),
      h(
        'ul',
        { class: 'results' },
        actions.slice(0, MOST_LISTED).map(({ key }) => h('li', {}, h('code', {}, key))),
        actions.length > MOST_LISTED &&
          h('li', { class: 'muted' }, `and ${actions.length - MOST_LISTED} more`),
      ),
    ],
    what,
    async () => {
      const results = await apply(verb, args, actions);
      done();
      report(results);
    },
  );
}

/**
 * @param {string} verb
 * @param {Scope} scope
 * @param {() => void} done Called once the verb has been applied.
 */
export async function runBulk(verb, scope, done) {
  const { fields } = BULK_VERBS[verb];
  if (!fields) return confirm(verb, {}, scope, done);
  ask(label(verb), fields(), 'Continue', (values) =>
    confirm(verb, verb === 'replace' ? values : filledIn(values), scope, done),
  );
}
