// The pages behind a digest's links, on a phone that runs no script.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { after, afterEach, before, describe, test } from 'node:test';
import { field, PHONE, press, Rig, see, until } from './rig.js';

describe('a link in a digest', () => {
  const rig = new Rig();
  /** @type {string[]} */
  const digests = [];
  /** @type {string[]} What a mail's HTML has made the browser fetch. */
  const fetched = [];
  let outside = '';
  const receiver = createServer(async (request, response) => {
    if (request.url === '/digest') digests.push((await json(request)).text);
    else fetched.push(request.url);
    response.end();
  });

  before(async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    outside = `http://127.0.0.1:${receiver.address().port}`;
    await rig.start(`
      [notify]
      destination = "ops"
      payload = { text = "{{details}}" }
      every = "10ms"
      held = true
      links = "stop"
      [destinations.ops]
      kind = "http"
      url = "${outside}/digest"
      [destinations.email]
      kind = "smtp"
      url = "smtp://127.0.0.1:1"
      from = "hello@example.com"
      hold = "1h"`);
  });
  afterEach(() => rig.endTest());
  after(async () => {
    await rig.stop();
    receiver.close();
  });

  /** Queues a mail, and opens the link that its digest gives. @param {string} key @param {object} members */
  async function follow(key, members) {
    await rig.mail(key, members);
    const digest = await until(() => digests.find((text) => text.includes(key)));
    const page = await rig.blankPage({ ...PHONE, javaScriptEnabled: false });
    await page.goto(rig.url + digest.slice(digest.indexOf(key)).match(/\/l\/\w+\/\d+/)[0]);
    return page;
  }

  test('stops a long mail with one more tap, and its HTML reaches nobody', async () => {
    const page = await follow('long-mail', {
      text: `${'A line of it.\n'.repeat(100)}${'w'.repeat(500)}`,
      html: `<meta http-equiv="refresh" content="0; url=${outside}/refresh"><img src="${outside}/image">
             <style>@import "${outside}/style";</style>
             <a href="${outside}/link" referrerpolicy="unsafe-url">Our offer</a>`,
    });
    const cancel = await page.getByRole('button', { name: 'Cancel' }).boundingBox();
    assert.ok(cancel.y + cancel.height <= PHONE.viewport.height, 'Cancel is in view');
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), PHONE.viewport.width);
    const preview = page.frameLocator('iframe');
    await see(preview, 'Our offer');
    assert.equal(await preview.getByRole('link').count(), 0);

    await press(page, 'Cancel');
    await see(page, 'Cancelled: it will not be sent');
    assert.equal((await rig.action('long-mail')).state, 'cancelled');
    assert.deepEqual(fetched, []);
  });

  test('asks for the note before it sends a mail back', async () => {
    const page = await follow('short-mail', {});
    await press(page, 'Send back');
    await page.locator('textarea:focus').waitFor();
    await field(page, 'Note (needed to send it back)').fill('Say why & when');
    await press(page, 'Send back');
    await see(page, 'Sent back to its agent');
    assert.equal((await rig.action('short-mail')).review.note, 'Say why & when');
  });
});
