// Root sets a server up with `outbox setup`, and then goes through its whole life.

import assert from 'node:assert/strict';

import { install } from '../manual.js';
import * as runbooks from '../runbooks.js';
import * as services from '../services.js';
import { onMachine } from '../site.js';

const setup = () => install.block('Set up a server', 'outbox setup');
const everyday = (clue, blanks) => install.span('Everyday commands', clue, blanks);

onMachine('one command', 'root', {
  'the package installs, and starts nothing': services.installsPackage,
  'what setup prints works, and so does a new secret': async (site) =>
    services.worksAsPrinted(site, await site.run(setup())),
  'a second setup changes nothing': (site) => services.setupChangesNothing(site, setup()),
  async 'the everyday commands work'(site) {
    assert.match(await site.run(everyday('outbox status')), /email/);
    await site.run(everyday('outbox list'));
    const url = await site.run(everyday('login create', { NAME: 'another' }));
    assert.equal((await site.asAgent('list', url)).status, 0);
    assert.ok(await site.signsIn(await site.run(everyday('token create', { NAME: 'jo' }))));
    for (const clue of ['systemctl reload', 'systemctl status', 'journalctl']) await site.run(everyday(clue));
    await site.run(everyday('systemctl stop'));
    await site.run(setup());
    await site.send('started-again');
  },
  'a reload fails on a bad config, and the old one stays': services.reloads,
  'the web unit takes mail with STARTTLS on port 587': services.takesMailWithCertificate,
  'the monthly drill passes': runbooks.monthlyDrill,
  'secrets are rotated': runbooks.rotateSecrets,
  'doubts are settled': runbooks.settleDoubts,
  'unfinished actions are settled': runbooks.settleUnfinished,
  'a runaway agent is stopped': runbooks.stopRunawayAgent,
  'personal data is deleted': runbooks.deletePersonalData,
  'a backup is restored': runbooks.restoreInPlace,
  'everything comes back after a reboot': services.survivesReboot,
  'check passes': (site) => site.run('sudo outbox check'),
  'a purge keeps the data': services.removesAndPurges,
});
