// Sizes, counts, connections and time.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { it } from 'node:test';

import { rig } from './rig.js';

const MIB = 1 << 20;
const lines = (bytes) => Buffer.alloc(bytes, `${'x'.repeat(62)}\r\n`);
const LOOPBACK = 'smtp_listen = "127.0.0.1:0"';

export function limits() {
  it('a message that is too large is refused, whether or not it says so', async () => {
    const wire = await rig.loggedIn();
    await wire.expect([`MAIL FROM:<> SIZE=${32 * MIB + 1}`, '552 5.3.4']);
    await wire.expect([`MAIL FROM:<> SIZE=${'9'.repeat(30)}`, '552 5.3.4']);
    (await wire.startMessage()).send(lines(33 * MIB));
    await wire.expect(['.', '552 5.3.4']);
    assert.match(await wire.mail('One long line', { body: 'x'.repeat(5000) }), /^250/);
    assert.equal(await rig.text('One long line'), 'x'.repeat(5000));
  });

  it("one agent's large messages leave memory for others", async () => {
    const web = await rig.web();
    const start = async (token) => (await (await web.open()).logIn(token)).startMessage();
    const hogs = [await start(rig.password), await start(rig.password), await start(rig.password)];
    // 93 MiB against 64, which is more than the sockets' buffers can hide. No valid mail starts like this.
    const headers = 'Content-Type: application/pkcs7-mime\r\n\r\n';
    for (const hog of hogs) hog.send(headers);
    await Promise.all(hogs.map((hog) => new Promise((sent) => hog.socket.write(lines(31 * MIB), sent))));
    const other = await (await web.open()).logIn(await rig.token('other', 'agent'));
    assert.match(await other.mail('Beside hogs', { body: lines(MIB / 4) }), /^250/);
    const statuses = await Promise.all(hogs.map(async (hog) => (await hog.ask('.')).slice(0, 9)));
    assert.ok(statuses.includes('452 4.3.1'), statuses.join());
    assert.match(await hogs[0].mail('After hogging', { body: lines(MIB / 4) }), /^250/);
  });

  it('a long command is refused whole', async () => {
    const wire = await rig.open();
    await wire.expect([`NOOP ${'x'.repeat(2041)}`, '250'], [`NOOP ${'x'.repeat(2042)}`, '500 5.5.2']);
    await wire.expect([`${'x'.repeat(MIB)}QUIT`, '500 5.5.2'], ['NOOP', '250']);
  });

  it('recipients past a thousand are put off', async () => {
    const wire = await (await rig.loggedIn()).expect(['MAIL FROM:<>', '250']);
    wire.send(Array.from({ length: 1050 }, (_, index) => `RCPT TO:<r${index}@example.com>\r\n`).join(''));
    const statuses = (await wire.replies(1050)).map((reply) => reply.slice(0, 9));
    assert.deepEqual(statuses, [...Array(1000).fill('250 2.1.5'), ...Array(50).fill('452 4.5.3')]);
    await wire.expect(['DATA', '354'], ['Subject: Many\r\n\r\nHello\r\n.', '250']);
    assert.equal(JSON.stringify(await rig.payloads('Many')).match(/r\d+@/g).length, 1000);
  });

  it('too many errors or commands end the connection', async () => {
    for (const [command, count] of Object.entries({ WHAT: 20, NOOP: 2500 })) {
      const wire = await rig.open();
      wire.send(`${command}\r\n`.repeat(count + 5));
      assert.ok((await wire.replies(count)).every((reply) => /^(250|500)/.test(reply)));
      await wire.expectEnd(/^421 4\.7\.0 Too many/);
    }
  });

  it('whoever holds the most connections makes room, and strangers take none from agents or the page', async () => {
    // 80 connections, so 40 for those that have logged in and 40 for the others.
    const web = await rig.web(LOOPBACK, { prefix: ['prlimit', '--nofile=320'] });
    const agent = await (await web.open()).logIn(await rig.token('modest', 'agent'));
    const slow = await web.open();
    const strangers = [];
    while (strangers.length < 100) strangers.push(await web.open('127.0.0.2'));
    for (const stranger of strangers.slice(0, 61))
      await stranger.expectEnd(/^421 4\.7\.0 Too many connections/);
    await strangers[61].expect(['NOOP', '250']);
    assert.equal((await fetch(`${web.url}/healthz`)).status, 200);

    const leaked = [await slow.logIn(rig.password)];
    while (leaked.length < 40) leaked.push(await (await web.open()).logIn(rig.password));
    await leaked[0].expectEnd(/^421 4\.7\.0 Too many connections/);
    await leaked[1].expect(['NOOP', '250']);
    assert.match(await agent.mail('Among strangers'), /^250/);
  });
}

export function timeLimits() {
  it('a login, a silence and a whole mail each have their time', async () => {
    const library = readdirSync('/usr/lib')
      .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
      .find(existsSync);
    const clock = rig.save('clock', '+0');
    const skipTo = (minutes) => renameSync(rig.save('next-clock', `+${minutes}m`), clock);
    const env = { LD_PRELOAD: library, FAKETIME_TIMESTAMP_FILE: clock, FAKETIME_NO_CACHE: '1' };
    const web = await rig.web(LOOPBACK, { env });
    const logIn = async () => (await web.open()).logIn(rig.password);
    const [stranger, silent, stalled, chatty] = [
      await web.open(),
      await logIn(),
      await logIn(),
      await logIn(),
    ];
    (await stalled.startMessage()).send('Subject: Stalled\r\n\r\nHalf');

    skipTo(2);
    await stranger.expectEnd(/^421 4\.4\.2 No login within 1m/);
    for (let minutes = 4; minutes < 30; minutes += 4) {
      skipTo(minutes);
      await chatty.expect(['NOOP', '250']);
    }
    for (const wire of [silent, stalled]) await wire.expectEnd(/^421 4\.4\.2 Nothing came for 5m/);
    skipTo(31);
    await chatty.expectEnd(/^421 4\.4\.2 No whole mail came within 30m/);
    assert.deepEqual(await rig.payloads('Stalled'), []);
  });
}
