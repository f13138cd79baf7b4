// Caps and rates at the real SQL gate, against a model. Time passes by ageing what the gate has written.
// RapidCheck prints its seed; RC_PARAMS="seed=N" repeats a run.
#include <fmt/core.h>
#include <rapidcheck.h>

#include "fixture.h"
#include "support/due.h"

namespace outbox::test {
namespace {

class LimitsAtGate : public EngineTest {
 protected:
  struct Call {
    store::PassRequest request;
    bool passed = false;
  };

  void SetUp() override { store::prepare_for_dispatch(connection); }

  // Each call makes a new destination, with no past.
  void limit(const std::string& guards) {
    name = "d" + std::to_string(++serial);
    destination = {.name = name,
                   .kind = "http",
                   .hold = 0s,
                   .guards = Json::parse(guards),
                   .description = {.shape = Json::object()}};
    take_over();
  }
  void cap(int most) {
    limit(fmt::format(R"({{"amount": {{"field": "n", "currency": "usd"}}, "daily_cap": {{"usd": {}}}}})",
                      most));
  }
  void take_over() { lease = store::take_over(connection, {"test", published({destination})}).value(); }

  std::string charge(int amount) {
    std::string key = "k" + std::to_string(++serial);
    enqueue(key, name, fmt::format(R"({{"n": {}}})", amount));
    return key;
  }

  // Asks for all that is due, in one commit.
  std::vector<Call> pass_all() {
    std::vector<Call> calls;
    for (const auto& due : tick_and_read(connection, lease, name)) {
      calls.push_back({{.action = due.action, .ticket = std::to_string(++serial), .repeat_window = 100h}});
    }
    std::vector<const store::PassRequest*> requests;
    requests.reserve(calls.size());
    for (const Call& call : calls) requests.push_back(&call.request);
    const auto passed = store::commit_batch(connection, lease, {}, requests).passed;
    for (Call& call : calls) call.passed = passed.contains(call.request.action.id);
    return calls;
  }

  void end(const Call& call, Fact fact, Next next, bool presumed = false) {
    const store::Report report{.action = call.request.action,
                               .ticket = call.request.ticket,
                               .presumed = presumed,
                               .outcome = {.fact = fact},
                               .step = {.next = next, .doubt = fact == Fact::unknown}};
    store::commit_batch(connection, std::nullopt, {&report}, {});
  }

  void age(int hours) {
    sql(R"(WITH s AS (UPDATE outbox_private.spending SET until = until - $1::interval),
                t AS (UPDATE outbox_private.spent SET swept_to = swept_to - $1::interval),
                p AS (UPDATE outbox_private.recent_pass SET at = at - $1::interval),
                a AS (UPDATE outbox_private.attempt SET passed_at = passed_at - $1::interval,
                                                        finished_at = finished_at - $1::interval)
           SELECT 1)",
        {std::to_string(hours) + " hours"});
  }

  template <typename Property>
  static void holds(const Property& property) {
    auto parameters = rc::detail::configuration().testParams;
    parameters.maxSuccess = 12;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
    std::ostringstream story;
    rc::detail::printResultMessage(result, story);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << story.str();
  }
  static int pick(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

  store::Connection connection = database().connect("dispatcher");
  store::LeaderLease lease;
  Destination destination;
  std::string name;
  int serial = 0;
};

TEST_F(LimitsAtGate, ACapPassesExactlyWhatFits) {
  holds([&] {
    struct Spent {
      int amount;
      int hour;
      bool open;
    };
    const int most = pick(5, 25);
    cap(most);
    std::vector<Spent> spent;
    for (int hour = 0, round = 0; round < 5; ++round) {
      std::map<std::string, int> amounts;
      for (int i = pick(1, 4); i > 0; --i) {
        const int amount = pick(1, 8);
        amounts[charge(amount)] = amount;
      }
      int total = 0;
      for (const Spent& entry : spent) total += entry.open || hour - entry.hour < 24 ? entry.amount : 0;
      for (const Call& call : pass_all()) {
        const int amount = amounts.at(call.request.action.key);
        RC_ASSERT(call.passed == (total + amount <= most));
        if (!call.passed) {
          RC_ASSERT(action(call.request.action.key)["state"].text() == "needs_approval");
          continue;
        }
        total += amount;
        const int fate = pick(0, 5);  // 2 stays in flight
        if (fate == 0) end(call, Fact::rejected, Next::failed);
        if (fate == 1) end(call, Fact::unknown, Next::in_doubt);
        if (fate > 2) end(call, Fact::delivered, Next::sent);
        if (fate > 0) spent.push_back({amount, hour, fate <= 2});
      }
      const int hours = 5 * pick(0, 4);  // no sum of them is just 24
      age(hours);
      hour += hours;
    }
  });
}

TEST_F(LimitsAtGate, ARatePassesExactlyWhatItsAllowanceSaysAcrossTakeovers) {
  holds([&] {
    const int most = pick(1, 5);
    limit(fmt::format(R"({{"rate": {{"count": {}, "period_ms": 9000000, "text": ""}}}})", most));
    std::vector<int> hours;
    for (int hour = 0, round = 0; round < 5; ++round) {
      for (int i = pick(0, 4); i > 0; --i) charge(1);
      if (pick(0, 1) == 1) take_over();
      int room =
          most - static_cast<int>(std::ranges::count_if(hours, [&](int at) { return hour - at <= 2; }));
      RC_ASSERT(static_cast<int>(store::read_allowance(connection, {name, 100}, {}).room) == room);
      for (const Call& call : pass_all()) {
        RC_ASSERT(call.passed == (room-- > 0));
        if (!call.passed) continue;
        hours.push_back(hour);
        if (pick(0, 1) == 1) end(call, Fact::rejected, Next::failed);
      }
      const int passing = pick(0, 3);
      age(passing);
      hour += passing;
    }
  });
}

TEST_F(LimitsAtGate, OnlyTheApprovalOfTheCapForThatAmountPassesIt) {
  cap(10);
  const std::string key = charge(11);
  sql("SELECT outbox.approve($1)", {key});
  EXPECT_FALSE(pass_all().at(0).passed);
  EXPECT_THAT(action(key)["flags"].dump(), testing::HasSubstr("$0.11 would take d1 over its cap of $0.10"));
  sql(R"(SELECT outbox.edit($1, '{"n": 12}'), outbox.approve($1))", {key});
  EXPECT_FALSE(pass_all().at(0).passed);
  sql("SELECT outbox.approve($1)", {key});
  const Call call = pass_all().at(0);
  EXPECT_TRUE(call.passed);
  EXPECT_EQ(
      sql("SELECT detail -> 'flags' FROM outbox.events WHERE type = 'approved' ORDER BY id DESC LIMIT 1"),
      R"(["daily_cap"])");
  end(call, Fact::rejected, Next::failed);
  sql("SELECT outbox.requeue($1)", {key});
  EXPECT_FALSE(pass_all().at(0).passed);
}

TEST_F(LimitsAtGate, ARepeatCountsOnceAndNeedsNoRoom) {
  cap(10);
  charge(6);
  end(pass_all().at(0), Fact::unknown, Next::retrying);
  const Call repeat = pass_all().at(0);
  ASSERT_TRUE(repeat.passed);
  end(repeat, Fact::delivered, Next::sent);
  charge(4);
  EXPECT_TRUE(pass_all().at(0).passed);
  charge(1);
  EXPECT_FALSE(pass_all().at(0).passed);
}

TEST_F(LimitsAtGate, AVerdictFreesTheMoneyAndALateDeliveryCountsItAgain) {
  cap(10);
  const std::string key = charge(6);
  const Call lost = pass_all().at(0);
  end(lost, Fact::unknown, Next::in_doubt, true);
  age(1);
  sql("SELECT outbox.resolve($1, 'not_sent')", {key});
  charge(5);
  EXPECT_TRUE(pass_all().at(0).passed);
  end(lost, Fact::delivered, Next::sent);
  charge(1);
  EXPECT_FALSE(pass_all().at(0).passed);
}

}  // namespace
}  // namespace outbox::test
