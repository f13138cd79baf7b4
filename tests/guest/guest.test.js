// Outbox as a guest in an application's database: under its defaults, behind its pooler, and through its drivers.

import './defaults.js';
import './drivers.js';
import './poolers.js';
import './commits.js';
