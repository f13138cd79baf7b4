// 0.1.0, set up by its own manual and with actions waiting, is upgraded in each of the two ways.

import assert from 'node:assert/strict';
import { join } from 'node:path';

import { USER, WORK } from '../machine.js';
import { Page, runbooks } from '../manual.js';
import { DESTINATIONS } from '../receivers.js';
import { backUp, monthlyDrill } from '../runbooks.js';
import { CONFIG, onMachine, printed } from '../site.js';

const old = new Page(join(WORK, 'old-install.md'));
const SERVICES = 'Setting up the services';
const WAITING = { paused: 'email', held: 'slow', unapproved: 'careful', retrying: 'posts' };

const steps = (clue, bySetup) => {
  let token;
  return {
    async '0.1.0 is installed and set up'(site) {
      site.givePackage('old', 'build');
      await site.run(old.block('The package', '', { 'scripts/package': '' }));
      await site.run(old.block(SERVICES, 'createdb'));
      site.append(
        CONFIG,
        DESTINATIONS.email +
          DESTINATIONS.plain('posts', 'hold = "0s"\nretry = { first = "1s", max = "2s" }') +
          DESTINATIONS.plain('slow', 'hold = "1h"') +
          DESTINATIONS.plain('careful', 'approval = "required"'),
      );
      site.write('/etc/outbox/credentials/smtp', 'from-0.1.0\n');
      site.write('/etc/systemd/system/outbox.service.d/override.conf', old.block(SERVICES, 'LoadCredential'));
      const output = await site.run(old.block(SERVICES, 'enable'));
      site.agentUrl = printed('postgresql', output)
        .replace(/@[^/]*/, '@localhost')
        .replace(/\?.*/, '');
      token = output.split('\n').at(-1);
    },

    async 'it sends one action, and four wait'(site) {
      await site.send('before', 'email');
      site.receivers.busy = true;
      await site.run('sudo -u postgres outbox pause --destination email');
      for (const [key, destination] of Object.entries(WAITING)) await site.enqueue(key, destination);
      await site.reaches('retrying', 'retrying');
    },

    async 'the upgrade keeps the config, and restarts both services'(site) {
      const config = site.read(CONFIG);
      site.givePackage('new', '.');
      await backUp(site);
      await site.run(runbooks.block('Upgrade', clue));
      assert.equal(site.read(CONFIG), config);
      await site.servicesRun();
      for (const unit of ['outbox', 'outbox-web']) {
        const pid = await site.property(unit, 'MainPID');
        assert.equal(await site.root(`readlink /proc/${pid}/exe`), '/usr/bin/outbox');
      }
      assert.ok(await site.signsIn(token));
      await site.root('systemctl reload outbox');
    },

    async 'each waiting action arrives once, and every key stays spent'(site) {
      site.receivers.busy = false;
      for (const words of ['resume', 'approve held', 'approve unapproved']) {
        await site.run(`sudo -u postgres outbox ${words}`);
      }
      for (const [key, destination] of Object.entries({ before: 'email', ...WAITING })) {
        await site.arrives(key);
        assert.equal(await site.enqueue(key, destination), 'duplicate');
      }
      assert.equal((await site.send('after', 'email')).secret, 'from-0.1.0');
      await site.run('sudo outbox check');
    },

    ...(bySetup && { 'the monthly drill passes': monthlyDrill }),
  };
};

onMachine('an upgrade by `outbox setup`', USER, steps('outbox setup', true));
onMachine('an upgrade by hand', 'root', steps('try-restart', false));
