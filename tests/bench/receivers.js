// Loopback receivers that count, and never deduplicate. They parse as little as they can, since they share the
// machine with what is measured. Each call carries its number, as "n=NUMBER;".
import { once } from 'node:events';
import net from 'node:net';

const OK = 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 11\r\n\r\n{"ok":true}';

async function listen(scheme, serve) {
  const sockets = new Set();
  const receiver = {
    counts: [],
    calls: 0,
    distinct: 0,
    firstAt: null,
    onArrival: () => {},
    twice: () => receiver.counts.filter((count) => count > 1).length,
    close: () => (server.close(), sockets.forEach((socket) => socket.destroy())),
  };
  /** Returns whether it is this number's first call. */
  const arrive = (text) => {
    const n = Number(/n=(\d+);/.exec(text)[1]);
    receiver.firstAt ??= performance.now();
    receiver.calls += 1;
    receiver.counts[n] = (receiver.counts[n] ?? 0) + 1;
    if (receiver.counts[n] === 1) receiver.distinct += 1;
    receiver.onArrival(n);
    return receiver.counts[n] === 1 ? n : null;
  };
  const server = net.createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    socket.setEncoding('latin1');
    serve(socket, arrive);
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }), 'listening');
  receiver.url = `${scheme}://127.0.0.1:${server.address().port}`;
  return receiver;
}

/** `dropEvery`: the first call of every so many numbers takes effect, and gets no reply. */
export function httpReceiver({ delayMs = 0, dropEvery = 0 } = {}) {
  return listen('http', (socket, arrive) => {
    let start = ''; // of a request: a large body is only counted
    let missing = null;
    socket.on('data', (text) => {
      if (missing === null) {
        start += text;
        const end = start.indexOf('\r\n\r\n');
        if (end < 0) return;
        missing = end + 4 + Number(/content-length: (\d+)/i.exec(start)[1]) - start.length;
      } else {
        if (start.length < 2000) start += text;
        missing -= text.length;
      }
      if (missing > 0) return;
      const first = arrive(start);
      [start, missing] = ['', null];
      if (dropEvery && first !== null && first % dropEvery === 0) socket.destroy();
      else if (delayMs) setTimeout(() => socket.write(OK), delayMs);
      else socket.write(OK);
    });
  });
}

export function smtpReceiver() {
  const replies = { EHLO: '250-bench\r\n250 8BITMIME\r\n', DATA: '354 go on\r\n', QUIT: '221 bye\r\n' };
  return listen('smtp', (socket, arrive) => {
    let pending = '';
    let ending = '\r\n';
    socket.write('220 bench\r\n');
    socket.on('data', (text) => {
      pending += text;
      for (let end; (end = pending.indexOf(ending)) >= 0; ) {
        const verb = ending === '\r\n' ? pending.slice(0, 4) : null;
        if (verb === null) arrive(pending);
        pending = pending.slice(end + ending.length);
        ending = verb === 'DATA' ? '\r\n.\r\n' : '\r\n';
        socket.write(replies[verb] ?? '250 ok\r\n');
      }
      if (pending.length > 4000) pending = pending.slice(0, 2000) + pending.slice(-5); // a large body is dropped
    });
  });
}
