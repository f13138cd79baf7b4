// The TypeScript client's calls and settings.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';

import { until } from '../../support/dev.js';
import { dev, devFile, rig, run } from '../rig.js';
import { direct, is, through } from './support.js';

test('every argument of an enqueue arrives', async () => {
  const outbox = direct({ run: 'nightly' });
  await outbox.enqueue('js-parent', 'posts', { title: 'js-parent' });
  const options = {
    notBefore: new Date('2999-01-01T00:00Z'),
    expiresAt: '2999-01-02T00:00:00Z',
    afterKeys: ['js-parent'],
    bind: { link: { key: 'js-parent', pointer: '/body/url' } },
    reason: 'why',
  };
  const receipt = await outbox.enqueue('js-child', 'posts', { title: '{{link}}' }, options);
  assert.deepEqual([receipt.outcome, receipt.release_at], ['queued', '2999-01-01T00:00:00Z']);
  const columns = "(expires_at - not_before)::text, after_keys, bind #>> '{link,pointer}', run, reason";
  const stored = await dev.sql(`SELECT ${columns} FROM outbox.actions WHERE key = 'js-child'`);
  assert.equal(stored, '1 day|{js-parent}|/body/url|nightly|why');
});

test('refusals have their classes', async () => {
  const outbox = direct();
  const { etag } = await outbox.enqueue('js-refused', 'posts', { title: 'js-refused' });
  await outbox.enqueue('js-refused', 'posts', { title: 'js-other' }, { ifDifferent: 'replace' });
  await assert.rejects(outbox.cancel('js-refused', { etag }), is('Stale'));
  await assert.rejects(outbox.enqueue('js-refused', 'email', {}), is('KeyCollision'));
  await assert.rejects(outbox.status('nothing'), { name: 'NotFound', code: 'OB002', status: 404 });
  await assert.rejects(direct({ token: 'wrong' }).status('js-refused'), is('Unauthorized'));
  const stranger = direct({ token: await dev.token('js-stranger', 'agent') });
  await assert.rejects(stranger.cancel('js-refused'), is('Forbidden'));
  const zoneless = { notBefore: '2999-01-01T00:00:00' };
  await assert.rejects(outbox.enqueue('k', 'posts', {}, zoneless), is('BadInput', /not_before/));
  await assert.rejects(outbox.enqueue('k', 'posts', {}, { not_before: 1 }), is('BadInput', /notBefore/));
  await assert.rejects(outbox.wait('k', 5000), is('BadInput', /options/));
  await assert.rejects(outbox.wait('k', { timeoutMs: NaN }), is('BadInput', /timeoutMs/));
  await assert.rejects(outbox.remember('k', 'x'.repeat(33 << 20)), is('BadInput', /at most/));
});

test('a wait ends at its timeout, at an abort, or with news', async () => {
  await direct().enqueue('js-wait', 'posts', { title: 'js-wait' });
  assert.equal((await direct().wait('js-wait', { timeoutMs: 50 })).news, false);
  const signal = AbortSignal.timeout(50);
  await assert.rejects(direct().wait('js-wait', { signal }), (error) => error === signal.reason);

  const outbox = through('early,drop,pass');
  const waiting = outbox.wait('js-wait');
  await until(() => outbox.seen().length === 3);
  await dev.cli('approve', 'js-wait');
  assert.deepEqual([(await waiting).news, (await waiting).state], [true, 'sent']);
  await assert.rejects(outbox.cancel('js-wait'), is('TooLate'));
});

test('any key survives the URL', async () => {
  const outbox = through('pass');
  for (const key of [
    '.',
    '..',
    '...',
    'a/../b',
    '/',
    '100%',
    '%2F',
    '%2e',
    'a b+c?d#e&f',
    'a\\b',
    'ключ-😀',
  ]) {
    await outbox.remember(key, `js ${key}`);
    assert.equal(await outbox.recall(key), `js ${key}`);
    assert.equal(await dev.sql(`SELECT outbox.recall('${key}') #>> '{}'`), `js ${key}`);
  }
  await outbox.enqueue('.', 'posts', { title: 'js-dot' });
  assert.equal((await outbox.status('.')).key, '.');
  assert.equal((await outbox.cancel('.', { note: 'no' })).state, 'cancelled');
  for (const key of ['', 'a\nb', '\ud800', undefined]) {
    await assert.rejects(outbox.recall(key), is('BadInput', /^key/));
  }
});

test('what a later server adds passes through', async () => {
  const { state, colour } = await through('future').enqueue('js-future', 'posts', { title: 'js-future' });
  assert.deepEqual([state, colour], ['teleported', 'teal']);
});

test('a miss is not null, and a request key ignores order', async () => {
  const outbox = direct();
  const key = await outbox.requestKey('js', { b: 2, a: 1 });
  assert.equal(key, await dev.sql(`SELECT outbox.request_key('js', '{"a": 1, "b": 2}')`));
  assert.equal(await outbox.recall(key), undefined);
  await outbox.remember(key, null);
  assert.equal(await outbox.recall(key), null);
  await outbox.remember(key, 1, { ttlMs: 1 });
  await until(async () => (await outbox.recall(key)) === undefined);
});

test('no secret shows', async () => {
  const urls = ['secret', 'http://a:secret@127.0.0.1', 'http://127.0.0.1?secret', 'http://127.0.0.1:secret'];
  for (const options of [{ token: 'secret\nline' }, { token: 'secreté' }, ...urls.map((url) => ({ url }))]) {
    const isDiscreet = (error) => is('BadInput')(error) && !inspect(error).includes('secret');
    assert.throws(() => direct(options), isDiscreet);
  }
  assert.ok(!inspect(direct(), { depth: null, showHidden: true }).includes(devFile('agent-token')));
  await assert.rejects(through('revoked').status('k'), is('Unauthorized', /Bearer \[token\]/));
  const redirected = through('redirect,pass');
  await assert.rejects(redirected.recall('k'), is('OutboxError', /redirects/));
  assert.equal(redirected.seen().length, 1);
});

test('the environment picks the server, and neither a proxy nor an unknown certificate is used', async () => {
  const script = `import { Outbox } from 'outbox-client';
    try { console.log(await new Outbox().recall('js-unset')); } catch (error) { console.log(error.message); }`;
  const recall = (env) => run('node', ['--input-type=module', '-e', script], env);
  const proxies = { http_proxy: rig.proxy.url, no_proxy: '', NO_PROXY: '', NODE_USE_ENV_PROXY: '1' };
  assert.equal(await recall(proxies), 'undefined\n');
  assert.match(await recall({ OUTBOX_URL: rig.proxy.url }), /^no token/);
  assert.match(await recall({ OUTBOX_TOKEN: 'real' }), /^no server/);
  assert.equal(
    await recall({ OUTBOX_URL: rig.tlsUrl, OUTBOX_TOKEN: 't', NODE_EXTRA_CA_CERTS: 'tls.crt' }),
    '7\n',
  );
  await assert.rejects(direct({ url: rig.tlsUrl }).remember('k', 1), is('Unavailable', /certificate/));
});
