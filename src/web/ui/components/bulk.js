// The dialogs of a bulk verb: its arguments, a preview, and a result for each action. The verb applies only to the
// actions that the preview counted.

import { hasApproved } from '../lib/approvals.js';
import { Batches, inChunks, prepare, targetOf } from '../lib/batches.js';
import { facts, fill, h, labelled, notice } from '../lib/dom.js';
import { allows, statesAllowing } from '../lib/states.js';
import { counted, label, number } from '../lib/text.js';
import { forecast } from './bulk-forecast.js';
import { changeList, chosenList, resultList, resultSummary } from './bulk-lists.js';
import { ask, inform, openDialog } from './dialog.js';
import {
  HOLD_LENGTHS,
  filledIn,
  holdFields,
  optionalNote,
  requiredNote,
  verdictFields,
} from './verb-fields.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {BulkVerb, Json, Outline} from '../lib/types.js' */
/** @import {Change} from './bulk-lists.js' */
/** @import {Selection} from './selection.js' */
/**
 * @typedef {{seen: Outline, latest: Outline, changes?: Change[], unlisted?: number}} Chosen An action as it was ticked,
 *   and as it was last read. For a replacement, its changes, and how many more there are.
 * @typedef {{signal: AbortSignal, onProgress: (text: string) => void}} Task A long task that can be aborted.
 */

const PREVIEW_BATCH = 500;

const replaceFields = () => [
  labelled('Find', h('input', { name: 'old', required: true })),
  labelled('Replace with', h('input', { name: 'new' })),
  h(
    'div',
    { class: 'choices' },
    h('label', {}, h('input', { type: 'checkbox', name: 'addresses' }), 'Also change addresses'),
  ),
  optionalNote(),
];

/** @type {BulkVerb[]} */
export const BULK_VERBS = ['approve', 'hold', 'send_back', 'cancel', 'requeue', 'replace', 'resolve'];

/** The verbs that take arguments. @type {Partial<Record<BulkVerb, () => Child>>} */
const FIELDS = { hold: holdFields, send_back: requiredNote, replace: replaceFields, resolve: verdictFields };

/** What was chosen in those fields, for the confirmation. @param {BulkVerb} verb @param {Json} args */
function terms(verb, args) {
  const quoted = (/** @type {string | undefined} */ text) => text && h('q', { dir: 'auto' }, text);
  return facts(
    [
      ['Hold', verb === 'hold' && label(HOLD_LENGTHS[args.for ?? ''])],
      ['Verdict', args.verdict && (args.verdict === 'sent' ? 'It arrived' : 'It did not arrive')],
      ['Find', quoted(args.old)],
      ['Replace with', verb === 'replace' && (quoted(args.new) || 'Nothing')],
      ['Note', quoted(args.note)],
    ],
    'gist',
  );
}

/** The verb that a bulk verb applies to each action. @param {BulkVerb} verb */
const single = (verb) => (verb === 'replace' ? 'edit' : verb);

/** In bulk, the page resolves only actions that are in doubt. @param {BulkVerb} verb */
export const statesFor = (verb) =>
  statesAllowing(single(verb)).filter((state) => verb !== 'resolve' || state === 'in_doubt');

/**
 * The actions that contain the text to replace, each with its changes.
 * @param {Chosen[]} chosen @param {Json} args @param {Task} task
 */
async function withChanges(chosen, args, { signal, onProgress }) {
  /** @type {Map<string, {changes: Change[], unlisted: number}>} */
  const previews = new Map();
  for (const [index, chunk] of inChunks(chosen, PREVIEW_BATCH).entries()) {
    onProgress(`Looking for the text… ${number(index * PREVIEW_BATCH)} of ${number(chosen.length)}`);
    const actions = chunk.map(({ seen }) => targetOf(seen));
    const answer = await prepare({
      verb: 'replace',
      arguments: args,
      actions,
      dry_run: true,
    });
    signal.throwIfAborted();
    for (const { key, changes, more_changes: unlisted } of answer.actions)
      previews.set(key, { changes, unlisted });
  }
  return chosen
    .filter(({ seen }) => previews.has(seen.key))
    .map((one) => ({ ...one, ...previews.get(one.seen.key) }));
}

/**
 * A dialog that runs the batches once it is confirmed, and shows how far they have come. Closing it stops them, and
 * so does the browser's Back.
 * @param {string} title @param {Child} content @param {string} confirmation @param {Batches} batches
 * @param {() => void} done
 */
function askToRun(title, content, confirmation, batches, done) {
  const progress = h('div', { class: 'progress', 'aria-live': 'polite' });
  const show = () =>
    fill(
      progress,
      h('progress', { max: batches.results.length, value: batches.settled, 'aria-label': 'Progress' }),
      `${number(batches.settled)} of ${number(batches.results.length)}`,
    );
  const dialog = ask(
    title,
    content,
    confirmation,
    async (values, closed) => {
      if ('note' in values) batches.args.note = filledIn(values).note;
      /** @type {HTMLDialogElement | undefined} */
      let stopping;
      const sayStopping = () => {
        stopping = openDialog('Stopping…', h('p', {}, 'The batch that is under way can’t be called back.'));
      };
      closed.addEventListener('abort', sayStopping);
      window.addEventListener('popstate', () => dialog.close(), { signal: closed });
      try {
        await batches.run(closed, show);
      } finally {
        closed.removeEventListener('abort', sayStopping);
        stopping?.close();
      }
      dialog.close();
      done();
      report(batches);
    },
    { progress },
  );
}

/** @param {Batches} batches */
function report(batches) {
  const { verb, results, open, problem } = batches;
  if (!open.length) return inform(resultSummary(results), resultList(verb, results));
  const unknown = open.filter(({ outcome }) => outcome === 'unknown').length;
  const content = [
    problem ? notice('bad', problem) : h('p', {}, 'You stopped it.'),
    unknown > 0 &&
      h(
        'p',
        {},
        `Whether it took effect on ${number(unknown)} is unknown. Going on finds out, and does nothing twice.`,
      ),
    batches.postpones &&
      h('p', {}, 'Those not reached are kept back for two minutes at most, and can then leave.'),
    resultList(verb, results),
  ];
  askToRun(
    resultSummary(results),
    content,
    `Go on with ${counted(open.length, 'action')}`,
    batches,
    () => {},
  );
}

/** @param {number} count @param {string} why */
const leftOut = (count, why) => count > 0 && h('p', {}, `Left out: ${counted(count, 'action')} ${why}.`);

/** @param {BulkVerb} verb @param {Json} args @param {Selection} selection @param {Task} task */
async function confirm(verb, args, selection, task) {
  const states = statesFor(verb);
  const all = await selection.collect(states, task);
  const applicable = all.filter(({ seen }) => states.includes(seen.state) && allows(seen, single(verb)));
  // Cancel and hold send nothing, so they skip an action only if its payload has changed.
  const versionMember = verb === 'cancel' || verb === 'hold' ? 'revision' : 'etag';
  const unchanged = applicable.filter(({ seen, latest }) => seen[versionMember] === latest[versionMember]);
  const undecided = unchanged.filter(({ latest }) => verb !== 'approve' || !hasApproved(latest));
  const matching = verb === 'replace' ? await withChanges(undecided, args, task) : undecided;
  const chosen = matching.filter(
    ({ changes }) => changes?.some(({ address }) => args.addresses || !address) ?? true,
  );
  const omissions = [
    applicable.length > unchanged.length &&
      notice(
        'warn',
        `Left out: ${counted(applicable.length - unchanged.length, 'action')} that changed after you ticked. `,
        'To include one, look at it and tick it anew.',
      ),
    leftOut(all.length - applicable.length, `whose state doesn’t allow “${label(verb)}”`),
    leftOut(unchanged.length - undecided.length, 'that you have already approved'),
    leftOut(undecided.length - matching.length, 'without that text'),
    leftOut(matching.length - chosen.length, 'with that text only in an address'),
  ];
  const list = verb === 'replace' ? changeList(matching, args.addresses) : chosenList(chosen);
  if (!chosen.length) {
    const none = !all.length && h('p', {}, `No action in this selection allows “${label(verb)}”.`);
    return inform('Nothing to do', [none, ...omissions, matching.length > 0 && list]);
  }
  const what = `${verb === 'replace' ? 'Edit' : label(verb)} ${counted(chosen.length, 'action')}`;
  const effects = forecast(
    verb,
    args,
    chosen.map(({ latest }) => latest),
  );
  const batches = new Batches(
    verb,
    args,
    chosen.map(({ seen }) => seen),
  );
  const content = FIELDS[verb]
    ? [terms(verb, args), effects, omissions, list]
    : [effects, omissions, list, optionalNote()];
  askToRun(`${what}?`, content, what, batches, () => selection.clear());
}

/**
 * Resolves once a dialog has opened.
 * @param {BulkVerb} verb @param {Selection} selection @param {Task} task
 */
export async function runBulk(verb, selection, task) {
  const fields = FIELDS[verb];
  if (!fields) return confirm(verb, {}, selection, task);
  const progress = h('div', { class: 'progress', 'aria-live': 'polite' });
  ask(
    verb === 'replace' ? 'Replace a text in the selection' : `${label(verb)} the selection`,
    fields(),
    'Continue',
    async (values, signal) => {
      const texts = verb === 'replace' && {
        old: values.old,
        new: values.new,
        addresses: 'addresses' in values,
      };
      const args = { ...filledIn(values), ...texts };
      try {
        await confirm(verb, args, selection, { signal, onProgress: (text) => fill(progress, text) });
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    },
    { progress },
  );
}
