// A diff reads as a person would describe the change.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { compareWords } from '../../../src/web/ui/lib/word-diff.js';

const OLD = 'Thank you for the order. We will ship it to the address on file in the next week.';
const NEW = 'Sorry, but the item is out of stock. We have returned the money to your card.';

export function diffTests(rig) {
  it('keeps small changes apart, joins neighbouring ones, and loses no text', () => {
    for (const [before, after, expected] of [
      ['Pay 50 by Monday at the latest, Kim', 'Pay 60 by Monday at the latest, Lee', '50>60 Kim>Lee'],
      ['See you on Monday at noon then', 'See you on Friday at dawn then', 'Monday at noon>Friday at dawn'],
      [`Hi. ${OLD} Bye`, `Hi. ${NEW} Bye`, `${OLD}>${NEW}`],
      ['a b', 'a b c', '> c'],
      ['same', 'same', ''],
    ]) {
      const stretches = compareWords(before, after);
      const changes = stretches.filter(({ removed, added }) => removed || added);
      assert.equal(changes.map(({ removed, added }) => `${removed}>${added}`).join(' '), expected);
      assert.equal(stretches.map(({ kept, removed }) => kept + removed).join(''), before);
      assert.equal(stretches.map(({ kept, added }) => kept + added).join(''), after);
    }
  });

  it('names a removed file and recipient, and shows a rewritten body as two blocks', async () => {
    const [a, b] = ['a', 'b'].map((name) => ({
      filename: `${name}.pdf`,
      content_base64: name.repeat(32_000),
    }));
    const to = ['ann@example.com', 'bob@example.com'];
    await rig.mail('rewritten', { to, text: OLD, attachments: [a, b] });
    const payload = { to: to.slice(1), subject: 'rewritten', text: NEW, attachments: [b] };
    await rig.other('PATCH', 'rewritten', '', { payload });
    const page = await rig.open({ key: 'rewritten' });
    const diff = page.locator('aside .diff');
    await diff.waitFor();
    assert.deepEqual(await diff.locator('dt').allTextContents(), ['To', 'Text', 'Attachments']);
    const removed = ['ann@example.com\n', OLD, 'Removed a.pdf (24 kB)'];
    assert.deepEqual(await diff.locator('del').allTextContents(), removed);
    assert.deepEqual(await diff.locator('ins').allTextContents(), [NEW]);
    const [old, now] = await Promise.all([OLD, NEW].map((text) => diff.getByText(text).boundingBox()));
    assert.ok(old.y + old.height <= now.y);
  });
}
