// A proxy on loopback that misbehaves as each client's URL tells it to.
//
// A request for /NAME/lose,pass/v1/... is treated by the list: the first one under NAME loses its reply, and
// the last word holds for all the rest. /NAME gives the requests seen under that name.

import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { buffer, text } from 'node:stream/consumers';

const JSON_TYPE = { 'content-type': 'application/json' };
const problem = (code, detail) => JSON.stringify({ code, detail });

// These answer in the server's place.
const REFUSALS = {
  drop: (response) => response.destroy(),
  later: (response) => response.writeHead(429, { 'retry-after': '1' }).end(),
  tomorrow: (response) =>
    response.writeHead(429, { 'retry-after': new Date(Date.now() + 86_400_000).toUTCString() }).end(),
  locked: (response) => response.writeHead(409, JSON_TYPE).end(problem('55P03', 'it is locked')),
  revoked: (response, { headers }) =>
    response.writeHead(401, JSON_TYPE).end(problem('28000', `who is ${headers.authorization}?`)),
  redirect: (response, { url }) => response.writeHead(307, { location: url }).end(),
  missing: (response) => response.writeHead(404).end('<h1>Not found</h1>'),
  website: (response) => response.writeHead(200).end('1'),
  early: (response) => response.writeHead(200, JSON_TYPE).end('{"key": "k", "news": false}'),
};

// These come after the server has answered.
const RELAYS = {
  pass: (response, status, headers, body) => response.writeHead(status, headers).end(body),
  lose: (response) => response.destroy(),
  hang() {},
  gateway: (response) => response.writeHead(502).end(),
  cut: (response, status, headers, body) =>
    response.writeHead(status, headers).write(body.slice(0, 2), () => response.destroy()),
  future(response, status, _headers, body) {
    const later = { state: 'teleported', outcome: 'deferred', colour: 'teal' };
    response.writeHead(status, JSON_TYPE).end(JSON.stringify({ ...JSON.parse(body), ...later }));
  },
};

export async function startProxy(target) {
  const seen = new Map();
  const server = createServer(async (request, response) => {
    // Like many proxies, this drops the segments "." and "..".
    const url = new URL(request.url, target);
    const [, name, list, ...rest] = url.pathname.split('/');
    if (!seen.has(name)) seen.set(name, []);
    const requests = seen.get(name);
    if (!list) return response.end(JSON.stringify(requests));

    const words = list.split(',');
    const word = words[requests.length] ?? words.at(-1);
    const path = `/${rest.join('/')}${url.search}`;
    requests.push({ path, at: performance.now() });
    try {
      const body = await buffer(request);
      if (word in REFUSALS) return REFUSALS[word](response, request);
      const options = { path, method: request.method, headers: request.headers, agent: false };
      const [answer] = await once(forward(target, options).end(body), 'response');
      RELAYS[word](response, answer.statusCode, answer.headers, await text(answer));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    seen: (name) => seen.get(name) ?? [],
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
