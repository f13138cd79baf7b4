// One set of tools, served by either official SDK. As a program it serves them on stdio:
// node sdk-servers.js FLAVOUR FILE. Each call that reaches a tool adds a line to FILE.

import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { getRequestListener } from '@hono/node-server';
import { z } from 'zod';

const said = (text) => ({ content: [{ type: 'text', text }] });

function withTools(server, file) {
  const add = (name, answer, shape = {}) =>
    server.registerTool(name, { inputSchema: z.object({ text: z.string(), ...shape }) }, (given, context) => {
      appendFileSync(file, `${given.text}\n`);
      return answer(given, context);
    });
  add('note', ({ text }) => said(`noted ${text}`), {
    region: z.string().optional().meta({ 'x-mcp-header': 'Region' }),
  });
  add('throw', () => Promise.reject(new Error('The index is locked')));
  add('pid', () => said(String(process.pid)));
  add('garble', () => ({ content: 'no list' }));
  // Only SDK 1 has sendRequest.
  add('ask', async (_, { sendRequest }) => {
    await sendRequest({ method: 'ping' }, z.object({}));
    return sendRequest({ method: 'roots/list' }, z.object({})).catch((error) => said(error.message));
  });
  return server;
}

const INFO = { name: 'notes', version: '1' };

async function firstSdk(file) {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js');
  return withTools(new McpServer(INFO), file);
}

/** A listener for node:http that keeps a session for each client. `sessions` may be cleared, as by a restart. */
export async function withSessions(makeServer, sessions = new Map(), options = {}) {
  const { StreamableHTTPServerTransport } = await import(
    '@modelcontextprotocol/sdk/server/streamableHttp.js'
  );
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (id) return sessions.get(id).handleRequest(request, response);
    const transport = new StreamableHTTPServerTransport({
      ...options,
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => sessions.set(made, transport),
    });
    await (await makeServer()).connect(transport);
    await transport.handleRequest(request, response);
  };
}

/** @param {'sdk1' | 'sdk1-json' | 'sdk2' | 'sdk2-only-new'} flavour @param {string} file */
export async function listenerOf(flavour, file, sessions) {
  if (flavour.startsWith('sdk1'))
    return withSessions(() => firstSdk(file), sessions, { enableJsonResponse: flavour === 'sdk1-json' });
  const { McpServer, createMcpHandler } = await import('@modelcontextprotocol/server');
  const legacy = flavour === 'sdk2' ? 'stateless' : 'reject';
  const handler = createMcpHandler(() => withTools(new McpServer(INFO), file), { legacy });
  return getRequestListener(handler.fetch, { overrideGlobalObjects: false });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [flavour, file] = process.argv.slice(2);
  if (flavour === 'sdk1') {
    const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
    await (await firstSdk(file)).connect(new StdioServerTransport());
  } else {
    const { McpServer } = await import('@modelcontextprotocol/server');
    const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
    serveStdio(() => withTools(new McpServer(INFO), file), {
      legacy: flavour === 'sdk2' ? 'serve' : 'reject',
    });
  }
}
