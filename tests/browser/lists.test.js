// The list, the log and the bulk verbs in Chromium. These tests queue thousands of actions and pause the dispatcher, so
// they have an `outbox dev` of their own.

import { after, afterEach, before, describe } from 'node:test';
import { choiceTests, crowdTests, forecastTests, replaceTests } from './lists/choosing.js';
import { pauseTests, rowTests } from './lists/claims.js';
import { filterTests } from './lists/filtering.js';
import { logTests, runTests } from './lists/history.js';
import { outageTests } from './lists/outages.js';
import { keyboardTests, smallScreenTests } from './lists/reaching.js';
import { ListRig } from './lists/rig.js';
import { failureTests, stoppingTests } from './lists/running.js';
import { logSearchTests, searchTests } from './lists/searching.js';
import { headlineTests, reviewLoopTests } from './lists/waiting.js';

// ctest runs several shards at once, each with a share of the groups.
const { GTEST_TOTAL_SHARDS: shards = 1, GTEST_SHARD_INDEX: shard = 0 } = process.env;
const inThisShard = (_, index) => index % Number(shards) === Number(shard);

describe('the page’s lists', () => {
  const rig = new ListRig();
  before(() => rig.start());
  afterEach(() => rig.endTest());
  after(() => rig.stop());
  for (const group of [
    pauseTests,
    rowTests,
    headlineTests,
    reviewLoopTests,
    outageTests,
    keyboardTests,
    smallScreenTests,
    logTests,
    runTests,
    filterTests,
    forecastTests,
    replaceTests,
    stoppingTests,
    failureTests,
    searchTests,
    logSearchTests,
    choiceTests,
    crowdTests,
  ].filter(inThisShard))
    group(rig);
});
