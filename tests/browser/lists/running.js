// A bulk verb under way: it can be stopped, wins its races, and tells the truth when an answer is lost.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dialog, field, press, see } from '../rig.js';
import { SMALL_PHONE, assertBeside, bar, onBatch, selectAll, signal } from './rig.js';

/** Each way to leave the dialog. */
const STOPS = {
  Stop: (page) => press(dialog(page), 'Stop'),
  Escape: (page) => page.keyboard.press('Escape'),
  'the browser’s Back': (page) => page.goBack(),
};

/** Opens the dialog that confirms a verb on a whole run. */
async function choose(rig, run, verb, options) {
  const page = await rig.visit(`outbox?run=${run}`, options);
  await page.locator(`.row[data-key^="${run}-"]`).first().waitFor();
  await selectAll(page);
  await press(bar(page), verb);
  if (verb === 'Replace') {
    await field(page, 'Find').fill(run);
    await field(page, 'Replace with').fill(`${run}!`);
  }
  if (verb === 'Replace' || verb === 'Hold') await press(page, 'Continue');
  return page;
}

export function stoppingTests(rig) {
  Object.entries(STOPS).forEach(([name, stop], index) =>
    it(`shows an approve’s progress, and stops at ${name}`, async () => {
      const run = `stop${index}`;
      await rig.many(run, 100);
      const page = await choose(rig, run, 'Approve');
      const stopped = signal();
      await onBatch(page, async (route, number) => {
        if (number === 2) await stopped.fired;
        await route.continue();
      });
      await press(page, 'Approve 100 actions');
      await see(dialog(page), '20 of 100');
      await stop(page);
      await see(page, 'Stopping');
      stopped.fire();
      await see(page, '40 done, 0 refused, 60 not tried');
      assert.equal(await rig.events(run, 'approved'), 40);
    }),
  );

  for (const [verb, confirmation] of [
    ['Cancel', 'Cancel'],
    ['Hold', 'Hold'],
    ['Replace', 'Edit'],
  ]) {
    it(`lets none leave that still waited when ${verb} was confirmed`, async () => {
      const run = `race${verb}`;
      await rig.many(run, 210);
      await rig.post('/v1/pause', {});
      await rig.post('/v1/bulk', { verb: 'approve', filter: { run } });
      const page = await choose(rig, run, verb);
      // All are due. Before the first batch is applied, the dispatcher gets to send one that is due after them.
      await onBatch(page, async (route, number) => {
        if (number === 1) {
          await rig.post('/v1/resume', {});
          await rig.sql(`SELECT outbox.enqueue('after-${run}', 'posts', '["${run}"]')`);
          await rig.other('POST', `after-${run}`, '/approve', {});
          await rig.reaches(`after-${run}`, 'sent');
        }
        await route.continue();
      });
      await press(page, `${confirmation} 210 actions`);
      await see(page, '210 done, 0 refused');
      assert.equal(rig.received.filter((payload) => payload.run === run).length, 0);
    });
  }
}

export function failureTests(rig) {
  /** The server applies this batch, and the page never hears of it. */
  const loseAnswer = (page, lost) =>
    onBatch(page, async (route, number) => {
      if (number !== lost) return route.continue();
      await route.fetch();
      await route.abort();
    });

  it('calls a batch unknown if its answer is lost, and goes on from there', async () => {
    await rig.many('lost', 450);
    const page = await choose(rig, 'lost', 'Cancel');
    await loseAnswer(page, 2);
    await press(page, 'Cancel 450 actions');
    await see(page, '200 done, 0 refused, 200 unknown, 50 not tried');
    await press(page, 'Go on with 250 actions');
    await see(page, '450 done, 0 refused');
    assert.deepEqual(await rig.states('lost'), { cancelled: 450 });
  });

  it('neither repeats nor calls refused what a lost batch had done', async () => {
    await rig.many('once', 3);
    const page = await choose(rig, 'once', 'Replace');
    await loseAnswer(page, 1);
    await see(page, 'Edit 3 actions?');
    await rig.other('PATCH', 'once-3', '', { payload: { run: 'once', by: 'another' } });
    await press(page, 'Edit 3 actions');
    await see(page, '0 done, 0 refused, 3 unknown');
    await press(page, 'Go on with 3 actions');
    await see(page, '2 done, 1 refused');
    assert.equal(
      await rig.sql(
        `SELECT string_agg(payload ->> 'run', ' ' ORDER BY key) FROM outbox.actions WHERE run = 'once'`,
      ),
      'once! once! once',
    );
  });

  it('shows each error beside its button, on a phone too', async () => {
    await rig.many('beside', 30);
    const page = await choose(rig, 'beside', 'Cancel', SMALL_PHONE);
    const error = page.getByText('Outbox did not answer').last();
    const button = (scope, name) => scope.getByRole('button', { name, exact: true });
    await page.route(/\/v1\/(bulk|pause)/, (route) => route.abort());
    await press(page, 'Cancel 30 actions');
    await assertBeside(page, error, button(page, 'Cancel 30 actions'));
    await press(page, 'Back');
    await page.route(/limit=1000/, (route) => route.abort());
    await press(bar(page), 'Approve');
    await assertBeside(page, bar(page).getByText('Outbox did not answer'), button(bar(page), 'Approve'));
    await press(page, 'Clear');
    await press(page, 'Pause all');
    await assertBeside(page, error, button(page, 'Pause all'));
    assert.deepEqual(await rig.states('beside'), { held: 30 });
  });
}
