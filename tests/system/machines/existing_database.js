// `outbox setup` is given a database that holds an application's tables: one on this machine, and one by a URL.

import assert from 'node:assert/strict';

import { USER } from '../machine.js';
import { install } from '../manual.js';
import * as runbooks from '../runbooks.js';
import * as services from '../services.js';
import { onMachine } from '../site.js';

const setup = (clue) => install.block('Use a database that you already have', clue);
const OWNER_URL = 'postgresql://shop:not-to-be-stored@127.0.0.1/shop';

function createShop(site) {
  const input = `CREATE ROLE shop LOGIN CREATEROLE PASSWORD 'not-to-be-stored';
    CREATE DATABASE shop OWNER shop ENCODING 'UTF8' TEMPLATE template0;
    \\connect shop
    SET ROLE shop;
    CREATE TABLE orders AS SELECT 17 AS id;`;
  return site.run('psql -v ON_ERROR_STOP=1', { user: 'postgres', input });
}

const steps = (clue, options) => ({
  async 'what setup prints works, and so does a new secret'(site) {
    await createShop(site);
    await services.worksAsPrinted(site, await site.run(setup(clue), options));
  },
  'a second setup changes nothing': (site) => services.setupChangesNothing(site, setup(clue), options),
  'a reload fails on a bad config, and the old one stays': services.reloads,
  'the monthly drill passes': runbooks.monthlyDrill,
  'everything comes back after a reboot': services.survivesReboot,
  async "the actions are beside the application's tables, and the owner's password is nowhere"(site) {
    const query = "SELECT orders.id FROM orders, outbox.actions WHERE key = 'first-mail'";
    assert.equal(await site.run(`psql -XAtc "${query}" shop`, { user: 'postgres' }), '17');
    assert.doesNotMatch(
      await site.root('find /etc/outbox -type f -exec cat {} +; journalctl'),
      /not-to-be-stored/,
    );
  },
});

onMachine('a database of this machine', 'root', {
  'the package installs': services.installsPackage,
  ...steps('postgresql:///shop'),
});

onMachine('a database by its URL', USER, {
  async 'the package runs without its recommendations'(site) {
    await services.installsPackage(site, { 'apt install': 'apt install --no-install-recommends' });
    assert.ok(!site.exists('/usr/lib/postgresql'));
    await site.run('outbox --version');
    await site.run('sudo apt install postgresql');
  },
  ...steps('--database -', { input: `${OWNER_URL}\n` }),
});
