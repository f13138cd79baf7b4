// Outbox against itself. Each study prints a table of its own.
import { growth, page } from './growth.js';
import { drill, guards, http, idle, payloads, snapshot, soak } from './conditions.js';

export const studies = { growth, page, http, guards, snapshot, idle, payloads, drill, soak };
