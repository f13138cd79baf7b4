// What is measured besides the comparison. Each study prints a table of its own.
import { chain } from './chain.js';
import { growth, page } from './growth.js';
import { drill, guards, http, idle, payloads, snapshot, soak } from './conditions.js';
import { profile } from './profile.js';

export const studies = { profile, growth, page, http, guards, snapshot, idle, payloads, drill, soak, chain };
