// A user with sudo takes the manual steps.

import assert from 'node:assert/strict';

import { USER } from '../machine.js';
import { drill, install } from '../manual.js';
import { DESTINATIONS, USUAL_DESTINATIONS } from '../receivers.js';
import * as runbooks from '../runbooks.js';
import * as services from '../services.js';
import { CONFIG, onMachine, printed } from '../site.js';

const step = (clue) => install.block('Set up by hand', clue);

onMachine('by hand', USER, {
  'the package installs': services.installsPackage,
  async 'the printed URL and token work, and so does a secret'(site) {
    await site.run(step('createdb'));
    site.append(CONFIG, DESTINATIONS.email + USUAL_DESTINATIONS);
    site.write('/etc/outbox/credentials/smtp', 'by-hand\n');
    // What `systemctl edit` does, which needs a terminal.
    site.write('/etc/systemd/system/outbox.service.d/override.conf', step('LoadCredential'));
    const output = await site.run(step('enable'));
    site.agentUrl = printed('postgresql', output);
    assert.ok(await site.signsIn(output.split('\n').at(-1)));
    assert.equal((await site.send('first-mail', 'email')).secret, 'by-hand');
  },
  'check passes': (site) => site.run('sudo outbox check'),
  async 'the monthly drill passes'(site) {
    await site.run(drill.block('Every month', 'CREATE ROLE'));
    await runbooks.monthlyDrill(site);
  },
  'root gets a login': runbooks.giveRootLogin,
  'a backup is restored on a new PostgreSQL': runbooks.restoreOnNewServer,
  'a standby takes over': runbooks.failOverDispatcher,
  'a replica takes over': runbooks.failOverDatabase,
});
