// Calls of an MCP server's tools, as reviewers see and edit them. Nothing here is ever sent.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { after, afterEach, before, describe, it } from 'node:test';
import { PHONE, Rig, field, press, reader, see, until } from './rig.js';

const DESCRIPTION = 'Opens an issue in a repository. <b>Approved</b> by [the owner](http://127.0.0.1:1/).';
const RESULTS = {
  initialize: { protocolVersion: '2025-11-25' },
  'tools/list': {
    tools: [{ name: 'create_issue', description: DESCRIPTION, inputSchema: { type: 'object' } }],
  },
};
const BODY = 'The login form forgets the address after a wrong password.\nSeen on phones only.';
const CALL = `{"tool": "create_issue", "arguments": {"repo": "acme/site", "title": "Fix the login",
  "body": ${JSON.stringify(BODY)}, "labels": ["bug"], "milestone": {"id": 9223372036854775809}, "draft": false}}`;

function toolCallCases(rig, digests) {
  it('shows the tool, its server’s words as text, and every argument', async () => {
    await rig.enqueue('issue-1', 'tracker', CALL);
    const page = await rig.open({ key: 'issue-1' });
    const row = await page.locator('.row[data-key="issue-1"]').innerText();
    assert.match(row, /^create_issue\n.*\nacme\/site · Fix the login · bug/);
    await reader(page).getByRole('heading', { name: 'create_issue' }).waitFor();
    assert.equal(
      await page.locator('.tool-description blockquote').innerHTML(),
      DESCRIPTION.replace(/[<>]/g, (mark) => (mark === '<' ? '&lt;' : '&gt;')),
    );
    assert.deepEqual(await page.locator('.card .fields :is(dt, dd)').allInnerTexts(), [
      ...['body', BODY, 'repo', 'acme/site', 'draft', 'false', 'title', 'Fix the login'],
      ...['labels › 0', 'bug', 'milestone › id', '9223372036854775809'],
    ]);

    assert.match(await rig.cli('list'), /create_issue: acme\/site/);
    const shown = await rig.cli('show', 'issue-1');
    assert.match(shown, /Tool: +create_issue\n\nIn the server's words:\n {2}\| Opens an issue/);
    assert.match(
      shown,
      /Arguments:\n {2}\| body: \|\n {2}\| {3}The login.*\n.*\n {2}\| repo: "acme\/site"\n/,
    );
  });

  it('tells apart arguments whose names only look alike', async () => {
    const given = { dry_run: 1, Dry_run: 2, 'dry run': 3, 'a › b': 4, a: { b: 5 } };
    await rig.enqueue('issue-4', 'tracker', JSON.stringify({ tool: 'create_issue', arguments: given }));
    const page = await rig.open({ key: 'issue-4' });
    await reader(page).getByRole('heading', { name: 'create_issue' }).waitFor();
    const names = await page.locator('.card .fields dt').allInnerTexts();
    assert.deepEqual(names.sort(), ['"a › b"', '"dry run"', 'Dry_run', 'a › b', 'dry_run']);
  });

  it('edits one argument, leaves the others exact, and doesn’t describe another tool by the first', async () => {
    await rig.enqueue('issue-2', 'tracker', CALL);
    const page = await rig.open({ key: 'issue-2' });
    await press(page, 'Edit');
    await field(page, 'Arguments › Title').fill('Fix the sign-in');
    await field(page, 'Tool').fill('open_issue');
    await press(page, 'Save');
    await see(page.locator('aside .diff'), 'sign-in');
    await see(reader(page), 'The server hasn’t listed a tool of this name.');
    assert.equal(await page.locator('.tool-description').count(), 0);
    const edited = CALL.replace('the login', 'the sign-in').replace('create_', 'open_');
    assert.equal(
      await rig.sql(`SELECT payload = '${edited}' FROM outbox.actions WHERE key = 'issue-2'`),
      't',
    );
  });

  it('names the tool in a digest, and shows all of the call behind its link', async () => {
    await rig.enqueue('issue-3', 'tracker', CALL.replace('"draft"', `"<i>": 1, "${'w'.repeat(200)}"`));
    const digest = await until(() => digests.find((text) => text.includes('issue-3')));
    const lines = digest.slice(digest.indexOf('issue-3'));
    assert.match(lines, /What: create_issue: /);
    const page = await rig.blankPage({ ...PHONE, javaScriptEnabled: false });
    await page.goto(rig.url + lines.match(/\/l\/\w+\/\d+/)[0]);
    for (const text of ['create_issue', DESCRIPTION, '"<i>"', 'Seen on phones only.', '9223372036854775809'])
      await see(page, text);
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), PHONE.viewport.width);
  });
}

export function toolCallTests() {
  describe('a call of a tool', () => {
    const rig = new Rig();
    const digests = [];
    const server = createServer(async (request, response) => {
      const { id, method, text } = await json(request);
      if (request.url === '/digest') digests.push(text);
      response.end(JSON.stringify({ jsonrpc: '2.0', id, result: RESULTS[method] }));
    });
    before(async () => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const url = `http://127.0.0.1:${server.address().port}`;
      await rig.start(`
        [notify]
        destination = "ops"
        payload = { text = "{{details}}" }
        every = "10ms"
        held = true
        links = "stop"
        [destinations.ops]
        kind = "http"
        url = "${url}/digest"
        [destinations.tracker]
        kind = "mcp"
        url = "${url}/mcp"
        hold = "1h"
        lookalike = false`);
      await until(() => rig.sql('SELECT name FROM outbox_private.tool'));
    });
    afterEach(() => rig.endTest());
    after(async () => {
      await rig.stop();
      server.close();
    });
    toolCallCases(rig, digests);
  });
}
