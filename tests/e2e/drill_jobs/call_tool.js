// call_tool.js DATABASE_URL TOOL ARGUMENTS: an MCP host that lists the tools, calls one, and prints the result.
// The SDK gives the server almost none of our environment, and the host's own config names the database.

import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [database, name, args] = process.argv.slice(2);
const client = new Client({ name: 'job', version: '1' });
await client.connect(
  new StdioClientTransport({
    command: process.env.PROGRAM,
    args: ['mcp', '--wrap', 'memory', '--wait', '50s'],
    env: { OUTBOX_DATABASE_URL: database },
  }),
);
assert.ok((await client.listTools()).tools.some((tool) => tool.name === name));
const result = await client.callTool({ name, arguments: JSON.parse(args) });
assert.ok(!result.isError, JSON.stringify(result));
console.log(JSON.stringify(result));
await client.close();
