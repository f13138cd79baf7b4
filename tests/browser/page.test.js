// The review page in Chromium. The groups share one `outbox dev`, and each test has keys of its own.

import { after, afterEach, before, describe } from 'node:test';
import { bodyTests } from './bodies.js';
import { bounceTests } from './bounces.js';
import { bulkTests, offerTests, verbTests } from './verbs.js';
import { draftTests, editorTests } from './editing.js';
import { gestureTests } from './gestures.js';
import { editorNoticeTests, lossTests, mergeTests } from './merging.js';
import { failureTests, messageTests } from './messages.js';
import { providerTests } from './provider.js';
import { amountTests } from './reading/amounts.js';
import { confirmationTests } from './reading/confirmations.js';
import { decidingTests } from './reading/deciding.js';
import { diffTests } from './reading/diffs.js';
import { slowAnswerTests, undoTests } from './reading/drafts.js';
import { dialogFocusTests, previewTests } from './reading/focus.js';
import { mailPartTests } from './reading/mail-parts.js';
import { noteTests } from './reading/notes.js';
import { meanwhileTests, staleViewTests } from './stale.js';
import { Rig } from './rig.js';
import { runsTests } from './runs.js';
import { hostileTextTests, showingTests } from './showing.js';
import { toolCallTests } from './tool-calls.js';
import { approvalTests, noticeTests } from './truth.js';
import { frameTests, reachTests } from './using.js';

// ctest runs several shards at once, each with a share of the groups.
const { GTEST_TOTAL_SHARDS: shards = 1, GTEST_SHARD_INDEX: shard = 0 } = process.env;
const inThisShard = (_, index) => index % Number(shards) === Number(shard);

describe('the review page', () => {
  const rig = new Rig();
  before(() => rig.start());
  afterEach(() => rig.endTest());
  after(() => rig.stop());
  for (const group of [
    offerTests,
    verbTests,
    bulkTests,
    editorTests,
    draftTests,
    showingTests,
    hostileTextTests,
    frameTests,
    reachTests,
    runsTests,
    bounceTests,
    gestureTests,
    staleViewTests,
    mergeTests,
    lossTests,
    editorNoticeTests,
    messageTests,
    failureTests,
    meanwhileTests,
    providerTests,
    approvalTests,
    noticeTests,
    amountTests,
    diffTests,
    previewTests,
    dialogFocusTests,
    noteTests,
    confirmationTests,
    undoTests,
    slowAnswerTests,
    decidingTests,
    mailPartTests,
    bodyTests,
    toolCallTests,
  ].filter(inThisShard))
    group(rig);
});
