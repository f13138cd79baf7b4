// scripts/faults sets the OUTBOX_FAULTS_ variables.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "rules.h"
#include "storm.h"

namespace outbox::faults {
namespace {

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

std::uint64_t chosen_seed() {
  return number_from("OUTBOX_FAULTS_SEED", std::random_device()());
}

void expect_promise_kept(const Plan& plan) {
  const Verdict verdict = run_storm(plan);
  EXPECT_TRUE(verdict.breaches.empty()) << verdict.evidence;
  EXPECT_LE(verdict.most_unknown, kConcurrency);
}

TEST(Faults, ThePromiseHoldsThroughEveryFaultAtOnce) {
  const auto kills = static_cast<int>(number_from("OUTBOX_FAULTS_KILLS", 60));
  const auto actions = static_cast<int>(number_from("OUTBOX_FAULTS_ACTIONS", 6000));
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = actions,
                       .kills = kills,
                       .freezes = 4 + kills / 50,
                       .cuts = 6 + kills / 25,
                       .database_crashes = 2 + kills / 250,
                       .promotions = 1 + kills / 1000,
                       .lost_tails = 3 + kills / 20,
                       .clock_steps = 2 * (2 + kills / 100),
                       .rounds = 2 + actions / 4000,
                       .time_takeovers = number_from("OUTBOX_FAULTS_TAKEOVERS", 0) != 0,
                       .shares = {{Route::keyed, 24},
                                  {Route::lookup, 20},
                                  {Route::plain, 22},
                                  {Route::mail, 10},
                                  {Route::command, 1},
                                  {Route::guarded, 3},
                                  {Route::slow, 4},
                                  {Route::forgetful, 2},
                                  {Route::odd, 3},
                                  {Route::payment, 3},
                                  {Route::lying, 2},
                                  {Route::renaming, 2},
                                  {Route::blind, 2},
                                  {Route::refusing, 2}}});
}

TEST(Faults, ThePromiseHoldsWhenNoDispatcherHasAnothersJournal) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 2500,
                       .kills = 25,
                       .freezes = 2,
                       .cuts = 3,
                       .shared_journal = false});
}

// With no window the gate arms each action, and a reviewer's verbs race it from the start.
TEST(Faults, ThePromiseHoldsWithNoWindow) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 3000,
                       .kills = 25,
                       .freezes = 2,
                       .cuts = 3,
                       .database_crashes = 1,
                       .promotions = 1,
                       .hold = 0ms,
                       .settings = "lookalike = true"});
}

// The storms from here on have few kinds of fault, and many of each. The mutants name them.

TEST(Faults, LostRepliesAloneRepeatNothing) {
  expect_promise_kept(
      {.seed = chosen_seed(), .actions = 2000, .lost_reply_odds = 20, .shares = {{Route::plain, 1}}});
}

TEST(Faults, OldViewsReleaseNothingUnseen) {
  expect_promise_kept({.seed = chosen_seed(), .rounds = 3});
}

// Nothing here can prove a lookup wrong.
TEST(Faults, ALookupThatLiesAboutSomeCallsDoesBoundedHarm) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 400,
                       .bad_replies = false,
                       .shares = {{Route::lying, 1}, {Route::renaming, 1}}});
}

TEST(Faults, ALookupThatShowsNothingIsFoundOut) {
  expect_promise_kept(
      {.seed = chosen_seed(), .actions = 600, .lost_reply_odds = 10, .shares = {{Route::blind, 1}}});
}

TEST(Faults, OddRepliesAreTakenForWhatTheyAre) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 600,
                       .lost_reply_odds = 20,
                       .shares = {{Route::odd, 1}, {Route::payment, 1}, {Route::refusing, 1}}});
}

TEST(Faults, LengthsOfTimeSurviveStepsOfTheClock) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 900,
                       .clock_steps = 8,
                       .hold = 4s,
                       .lost_reply_odds = 10,
                       .shares = {{Route::slow, 1}, {Route::forgetful, 1}}});
}

TEST(Faults, AJournalThatLostItsTailRepeatsNothing) {
  expect_promise_kept({.seed = chosen_seed(),
                       .actions = 600,
                       .lost_tails = 12,
                       .bad_replies = false,
                       .shares = {{Route::plain, 1}}});
}

// The gate still makes its checks, but its write is rolled back, and only a delivery is recorded: a common
// job queue. The journal would notice the missing passes, so no dispatcher gets another's.
Plan plan_without_the_gates_commit() {
  return {.seed = chosen_seed(),
          .actions = 1500,
          .kills = 20,
          .bad_replies = false,
          .shared_journal = false,
          .sabotage = R"(
    ALTER FUNCTION outbox_private.pass RENAME TO real_pass;
    CREATE FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) RETURNS bigint[] LANGUAGE plpgsql AS $$
    DECLARE
      passed bigint[];
    BEGIN
      passed := outbox_private.real_pass(own_epoch, requests);
      RAISE EXCEPTION 'undo';
    EXCEPTION WHEN raise_exception THEN
      RETURN passed;
    END $$;
    REVOKE ALL ON FUNCTION outbox_private.pass FROM PUBLIC;
    CREATE OR REPLACE FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) RETURNS void
    LANGUAGE sql AS $$
      UPDATE outbox_private.queue q SET state = 'sent', waits_for = NULL, settled_by = 'reply', finished_at = now()
      FROM unnest(reports) r WHERE q.id = r.id
    $$)",
          .shares = {{Route::plain, 1}}};
}

TEST(Faults, TheSuiteFailsWithoutTheGatesCommit) {
  EXPECT_TRUE(run_storm(plan_without_the_gates_commit()).breaches.contains(kTwice));
}

}  // namespace
}  // namespace outbox::faults
