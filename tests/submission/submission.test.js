// SMTP submission to a real `outbox web`. The parts share one `outbox dev`, so they run as one file.

import { after, before, describe } from 'node:test';

import { clients } from './clients.js';
import { limits, timeLimits } from './limits.js';
import { logins, starttls } from './logins.js';
import { outages, settings } from './operating.js';
import { protocol, replies } from './protocol.js';
import { rig } from './rig.js';

const PARTS = { clients, logins, starttls, protocol, replies, limits, timeLimits, outages, settings };

describe('submission', () => {
  before(() => rig.start());
  after(() => rig.stop());
  for (const [name, part] of Object.entries(PARTS)) describe(name, part);
});
