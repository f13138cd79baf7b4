// Actions with no window, which the gate arms. No survey runs here, so the gate alone has to apply every
// rule.
#include "fixture.h"
#include "store/dispatch.h"
#include "store/stock.h"

namespace outbox::test {
namespace {

class GateArming : public EngineTest {
 protected:
  static constexpr const char* kSameContent = "SELECT outbox.enqueue($1, 'api', '{\"same\": 1}')";

  void SetUp() override {
    store::prepare_for_dispatch(connection);
    const Destination api{.name = "api", .kind = "http", .description = {.shape = Json::object()}};
    tenure = store::take_over(connection, {"test", published({api})}).value();
    store::step_down(connection,
                     tenure.epoch);  // its epoch stands, and `migrate` may change the rules under it
    configure(http_toml("api", "lookalike = { window = \"1h\" }"));
  }

  std::vector<store::DueAction> due() { return store::read_due(connection, {{"api", 10, 1000}}, {}); }

  // Asks for all that is due, and returns the keys that passed.
  std::vector<std::string> pass_all() {
    std::vector<store::PassRequest> requests;
    for (const auto& one : due()) requests.push_back({.action = one.action, .ticket = one.action.key});
    std::vector<const store::PassRequest*> asked;
    asked.reserve(requests.size());
    for (const auto& request : requests) asked.push_back(&request);
    const auto passed = store::exchange(connection, tenure, {}, asked).passed;
    std::vector<std::string> keys;
    for (const auto& request : requests) {
      if (passed.contains(request.action.id)) keys.push_back(request.action.key);
    }
    return keys;
  }

  void fail_before_the_gate() {
    store::Report report{.action = due().at(0).action, .outcome = {.fact = Fact::rejected}};
    report.step = next_step(report.outcome, {}, {}, 0);
    store::exchange(connection, tenure, {&report}, {});
  }

  // Neither enqueue sees the other.
  void enqueue_twins() {
    auto slow = database().connect();
    slow.transaction([&] {
      slow.query(kSameContent, {"first"});
      sql(kSameContent, {"second"});
    });
  }

  std::string armed(const std::string& key) {
    return sql("SELECT armed FROM outbox_private.action WHERE key = $1", {key});
  }

  store::Connection connection = database().connect("dispatcher");
  store::Tenure tenure;
};

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(GateArming, OneWriteArmsAndPasses) {
  enqueue("a", "api");
  EXPECT_EQ(armed("a"), "f");
  EXPECT_THAT(pass_all(), ElementsAre("a"));
  EXPECT_EQ(armed("a"), "t");
}

TEST_F(GateArming, WhatAwaitsAnythingIsLeftToTheSurvey) {
  enqueue("parent", "api", std::nullopt, ", not_before => now()");
  enqueue("child", "api", std::nullopt, ", after_keys => '{parent}'");
  EXPECT_THAT(due(), IsEmpty());
}

TEST_F(GateArming, AHoldThatCameLaterRunsInFull) {
  enqueue("a", "api");
  sql("UPDATE outbox_private.destination SET hold = '1 hour'");
  const std::string before = sql("SELECT clock_timestamp()");
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(sql("SELECT release_at >= $1::timestamptz + '1 hour' FROM outbox.actions", {before}), "t");
}

TEST_F(GateArming, AnApprovalRuleThatCameLaterApplies) {
  enqueue("a", "api");
  sql("UPDATE outbox_private.destination SET approval_required = true");
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(action("a")["state"], "needs_approval");
}

TEST_F(GateArming, ABrakeThatCameLaterCountsBeforeAnythingLeaves) {
  for (const char* key : {"a", "b", "c"}) enqueue(key, "api");
  configure(http_toml("api", "pause_agent_above = \"2/h\""));
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(sql("SELECT agent FROM outbox_private.pause"), "alice");
}

TEST_F(GateArming, NothingOvertakesAFloodAtAnotherDestination) {
  configure(http_toml("api") + http_toml("bulk", "pause_agent_above = \"2/1h\""));
  for (const char* key : {"a", "b", "c"}) enqueue(key, "bulk");
  enqueue("after", "api");
  EXPECT_THAT(pass_all(), IsEmpty());
  sql("SELECT outbox_private.arm(10)");
  EXPECT_THAT(pass_all(), IsEmpty());
}

TEST_F(GateArming, OfTwinsThatMissedEachOtherOnlyTheFirstPasses) {
  enqueue_twins();
  EXPECT_THAT(pass_all(), ElementsAre("first"));
  EXPECT_EQ(action("second")["state"], "needs_approval");
}

TEST_F(GateArming, ATwinThatCommitsAfterTheOtherHasPassedIsStopped) {
  auto slow = database().connect();
  slow.transaction([&] {
    slow.query(kSameContent, {"first"});
    sql(kSameContent, {"second"});
    EXPECT_THAT(pass_all(), ElementsAre("second"));
  });
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(action("first")["state"], "needs_approval");
}

TEST_F(GateArming, TwinsThatAreKeptFromTheGateAreJudgedOnceTheLogIsRead) {
  sql("SELECT outbox.pause()");
  enqueue_twins();
  store::take_stock(connection, tenure.epoch, std::nullopt);
  EXPECT_EQ(action("second")["state"], "needs_approval");
  sql("SELECT outbox.cancel('second'), outbox.resume()");
  EXPECT_THAT(pass_all(), ElementsAre("first"));
}

TEST_F(GateArming, AnApprovalDoesNotCoverATwinThatNobodySaw) {
  enqueue_twins();
  sql("SELECT outbox.approve('second')");
  EXPECT_THAT(pass_all(), testing::Not(testing::Contains("second")));
  sql("SELECT outbox_private.arm(10)");
  EXPECT_EQ(action("second")["state"], "needs_approval");
}

TEST_F(GateArming, AFailureBeforeTheGateArmsIt) {
  enqueue("a", "api");
  fail_before_the_gate();
  EXPECT_EQ(action("a")["state"], "failed");
  EXPECT_EQ(armed("a"), "t");
}

TEST_F(GateArming, AFailureBeforeTheGateDoesNotCutALaterHoldShort) {
  enqueue("a", "api");
  sql("UPDATE outbox_private.destination SET hold = '1 hour'");
  fail_before_the_gate();
  EXPECT_EQ(action("a")["state"], "held");
  EXPECT_THAT(due(), IsEmpty());
}

}  // namespace
}  // namespace outbox::test
