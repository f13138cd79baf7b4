// `outbox web`, with a token for each role.
import { Pool } from 'undici';
import { freePort, until } from './tools.js';

export async function startWeb(queue) {
  const address = `127.0.0.1:${await freePort()}`;
  const tokens = {};
  for (const role of ['agent', 'reviewer'])
    tokens[role] = queue.command('token', 'create', `${role}-${Date.now()}`, '--role', role).trim();
  const server = queue.start('web', '--listen', address);
  const pool = new Pool(`http://${address}`, { connections: 4 });
  const call = async (role, path, document) => {
    const headers = { authorization: `Bearer ${tokens[role]}`, 'content-type': 'application/json' };
    const reply = await pool.request({
      path,
      headers,
      method: document ? 'POST' : 'GET',
      body: document && JSON.stringify(document),
    });
    const text = await reply.body.text();
    if (reply.statusCode >= 300) throw new Error(`${path}: ${text}`);
    return text;
  };
  await until(() => call('agent', '/healthz').catch(() => null), 'the web server');
  return {
    get: (path) => call('reviewer', path),
    post: (path, document) => call('agent', path, document),
    stop: server.kill,
  };
}
