// An MCP server over stdio for the wrapper's tests. Its arguments are a file that holds its list of tools,
// which it reads anew each time, and a file to which it appends each call.
//
// Every tool answers with the text of its request. The argument `until` names a file to wait for, `bytes` pads
// the answer, and `fail` makes it an error.

import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';

const [toolsFile, callsFile] = process.argv.slice(2);

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'wrapped', version: '1' },
  }),
  'tools/list': () => ({ tools: JSON.parse(readFileSync(toolsFile, 'utf8')) }),
  async 'tools/call'({ name, arguments: { until, bytes = 0, fail = false } }, line) {
    appendFileSync(callsFile, `${name}\n`);
    while (until && !existsSync(until)) await pause(10);
    const text = line + ' '.repeat(bytes);
    return { content: [{ type: 'text', text }], structuredContent: { ran: name }, isError: fail };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = await Promise.resolve()
    .then(() => METHODS[method](params, line))
    .then(
      (result) => ({ result }),
      (error) => ({ error: { code: -32603, message: error.message } }),
    );
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
