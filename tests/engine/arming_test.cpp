// Arming and the gate, called as a dispatcher calls them, while rules change and transactions overlap.
#include "fixture.h"
#include "support/due.h"

namespace outbox::test {
namespace {

class Arming : public EngineTest {
 protected:
  static constexpr const char* kSameContent = "SELECT outbox.enqueue($1, 'api', '{\"same\": 1}')";

  void SetUp() override {
    store::prepare_for_dispatch(connection);
    const Destination api{.name = "api", .kind = "http", .description = {.shape = Json::object()}};
    lease = store::take_over(connection, {"test", published({api})}).value();
    store::step_down(connection,
                     lease.epoch);  // its epoch stands, and `migrate` may change the rules under it
    configure(http_toml("api", "lookalike = { window = \"1h\" }"));
  }

  std::vector<store::DueAction> due() { return tick_and_read(connection, lease, "api"); }

  // Asks for all that is due, and returns the keys that passed.
  std::vector<std::string> pass_all() { return pass(due()); }

  std::vector<std::string> pass(const std::vector<store::DueAction>& read) {
    std::vector<store::PassRequest> requests;
    requests.reserve(read.size());
    for (const auto& one : read) requests.push_back({.action = one.action, .ticket = one.action.key});
    std::vector<const store::PassRequest*> asked;
    asked.reserve(requests.size());
    for (const auto& request : requests) asked.push_back(&request);
    const auto passed = store::commit_batch(connection, lease, {}, asked).passed;
    std::vector<std::string> keys;
    for (const auto& request : requests) {
      if (passed.contains(request.action.id)) keys.push_back(request.action.key);
    }
    return keys;
  }

  void fail_before_the_gate(const store::DueAction& read) {
    store::Report report{.action = read.action, .outcome = {.fact = Fact::rejected}};
    report.step = next_step(report.outcome, {}, {}, 0);
    store::commit_batch(connection, lease, {&report}, {});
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
    return sql("SELECT armed_at IS NOT NULL FROM outbox_private.full_action WHERE key = $1", {key});
  }

  store::Connection connection = database().connect("dispatcher");
  store::LeaderLease lease;
};

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(Arming, NothingPassesUntilItIsArmed) {
  enqueue("a", "api");
  store::DueAction read{.action = {.id = 1, .revision = 1, .generation = 1, .key = "a"}};
  EXPECT_THAT(pass({read}), IsEmpty());
  EXPECT_EQ(armed("a"), "f");
  due();
  EXPECT_THAT(pass({read}), ElementsAre("a"));
}

TEST_F(Arming, ARuleThatCameAfterTheReadStopsTheCallAtTheGate) {
  enqueue("a", "api");
  const auto read = due();
  configure(http_toml("api", "approval = \"required\""));
  EXPECT_THAT(pass(read), IsEmpty());
  EXPECT_THAT(due(), IsEmpty());
  EXPECT_EQ(action("a")["state"], "needs_approval");
}

TEST_F(Arming, AHoldThatCameLaterRunsInFull) {
  enqueue("a", "api");
  sql("UPDATE outbox_private.destination SET hold = '1 hour', rules_version = rules_version + 1");
  const std::string before = sql("SELECT clock_timestamp()");
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(sql("SELECT release_at >= $1::timestamptz + '1 hour' FROM outbox.actions", {before}), "t");
}

TEST_F(Arming, AnApprovalRuleThatCameLaterApplies) {
  enqueue("a", "api");
  sql("UPDATE outbox_private.destination SET approval_required = true, rules_version = rules_version + 1");
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(action("a")["state"], "needs_approval");
}

TEST_F(Arming, AFloodGuardThatCameLaterCountsBeforeAnythingLeaves) {
  for (const char* key : {"a", "b", "c"}) enqueue(key, "api");
  configure(http_toml("api", "pause_agent_above = \"2/h\""));
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(sql("SELECT agent FROM outbox_private.pause"), "alice");
}

TEST_F(Arming, NothingOvertakesAFloodAtAnotherDestination) {
  configure(http_toml("api") + http_toml("bulk", "pause_agent_above = \"2/1h\""));
  for (const char* key : {"a", "b", "c"}) enqueue(key, "bulk");
  enqueue("after", "api");
  EXPECT_THAT(pass_all(), IsEmpty());
  sql("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), 10))");
  EXPECT_THAT(pass_all(), IsEmpty());
}

TEST_F(Arming, OfTwinsThatMissedEachOtherOnlyTheFirstPasses) {
  enqueue_twins();
  EXPECT_THAT(pass_all(), ElementsAre("first"));
  EXPECT_EQ(action("second")["state"], "needs_approval");
}

TEST_F(Arming, ATwinThatCommitsAfterTheOtherHasPassedIsStopped) {
  auto slow = database().connect();
  slow.transaction([&] {
    slow.query(kSameContent, {"first"});
    sql(kSameContent, {"second"});
    EXPECT_THAT(pass_all(), ElementsAre("second"));
  });
  EXPECT_THAT(pass_all(), IsEmpty());
  EXPECT_EQ(action("first")["state"], "needs_approval");
}

TEST_F(Arming, TwinsThatAreKeptFromTheGateAreJudgedAllTheSame) {
  sql("SELECT outbox.pause()");
  enqueue_twins();
  due();
  EXPECT_EQ(action("second")["state"], "needs_approval");
  sql("SELECT outbox.cancel('second'), outbox.resume()");
  EXPECT_THAT(pass_all(), ElementsAre("first"));
}

TEST_F(Arming, AnApprovalDoesNotCoverATwinThatNobodySaw) {
  enqueue_twins();
  sql("SELECT outbox.approve('second')");
  EXPECT_THAT(pass_all(), testing::Not(testing::Contains("second")));
  sql("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), 10))");
  EXPECT_EQ(action("second")["state"], "needs_approval");
}

TEST_F(Arming, AFailureBeforeTheGateDoesNotCutALaterHoldShort) {
  enqueue("a", "api");
  const auto read = due();
  sql("SELECT outbox.hold('a', now() + '1 hour')");
  fail_before_the_gate(read.at(0));
  EXPECT_EQ(action("a")["state"], "held");
  EXPECT_THAT(due(), IsEmpty());
}

}  // namespace
}  // namespace outbox::test
