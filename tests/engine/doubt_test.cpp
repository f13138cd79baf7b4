#include <atomic>

#include "fixture.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;
using testing::ElementsAre;
using testing::HasSubstr;

class Doubt : public EngineTest {
 protected:
  static constexpr const char* kKeyed = "idempotency = { field = \"token\", window = \"24h\" }\n";

  std::string lookup_toml(const std::string& more = "") const {
    return "lookup = { url = \"" + books.url() + "/{key}\"" + more + " }\n";
  }

  // The first call is lost; later ones get these statuses, and the last of them for ever.
  void lose_first_reply(std::vector<int> statuses = {200}) {
    respond = [statuses = std::move(statuses)](const std::string&, int count) {
      if (count == 1) return HttpReply{.drop = true};
      return HttpReply{.status = statuses[std::min<std::size_t>(count - 1, statuses.size()) - 1]};
    };
  }

  void let_time_pass(const std::string& interval) {
    sql("UPDATE outbox_private.attempt SET passed_at = passed_at - $1::interval, repeat_until = repeat_until "
        "- $1",
        {interval});
  }

  testing::AssertionResult asked_again() {
    const int before = questions;
    return testing::AssertionResult(eventually([&] { return questions > before + 1; }));
  }

  std::atomic<int> books_status = 404;
  std::atomic<int> questions = 0;
  sandbox::HttpReceiver books{[this](const sandbox::HttpRequest&) {
    ++questions;
    return HttpReply{.status = books_status, .body = R"({"id": 7})"};
  }};
};

TEST_F(Doubt, IsRepeatedWithTheSameBytesAndAllowsNoEditBetween) {
  respond = [this](const std::string&, int count) {
    if (count > 1) {
      auto reviewer = database().connect("rita");
      EXPECT_THROW(reviewer.query("SELECT outbox.edit('a', '{}')"), store::SqlError);
    }
    return HttpReply{.status = count == 2 ? 409 : 200, .stall = count == 1};
  };
  const auto daemon = start_with(kKeyed + std::string(R"(timeout = "2s")"));
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "sent"));
  const auto calls = arrivals.contents("a");
  EXPECT_THAT(calls, ElementsAre(HasSubstr("token"), calls[0], calls[0]));
}

TEST_F(Doubt, OutlastsLaterRefusals) {
  lose_first_reply({429, 401, 429});
  const auto daemon = start_with(kKeyed);
  enqueue("a", "api");
  ASSERT_TRUE(gives("SELECT attempts > 3 FROM outbox.actions", "t"));
  for (const char* verb : {"cancel('a')", "edit('a', '{}')", "hold('a')"}) {
    EXPECT_THROW(sql(std::string("SELECT outbox.") + verb), store::SqlError);
  }
  sql("UPDATE forced_action SET expires_at = now()");
  EXPECT_TRUE(reaches("a", "in_doubt"));
}

TEST_F(Doubt, ARefusalOfTheRepeatIsNoProofOfFailure) {
  lose_first_reply({400});
  const auto daemon = start_with(kKeyed);
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "in_doubt"));
  EXPECT_EQ(arrivals.count("a"), 2);
}

class DoubtAfterACrash : public Doubt {
 protected:
  void crash_in_mid_call(const std::string& settings) {
    answer_slow_keys_late();
    const auto daemon = start_with(settings);
    enqueue("slow", "api");
    ASSERT_TRUE(arrivals.wait_for("slow"));
    daemon->signal(SIGKILL);
    daemon->wait();
    latch.open();
  }
};

TEST_F(DoubtAfterACrash, IsRepeatedUnderItsKey) {
  crash_in_mid_call(kKeyed);
  const auto daemon = start();
  ASSERT_TRUE(reaches("slow", "sent"));
  EXPECT_THAT(arrivals.contents("slow"), ElementsAre(testing::_, arrivals.contents("slow")[0]));
}

TEST_F(DoubtAfterACrash, IsNotRepeatedOnceTheProviderHasForgottenTheKey) {
  crash_in_mid_call(kKeyed);
  let_time_pass("25 hours");
  const auto daemon = start();
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(DoubtAfterACrash, IsLookedUpOnceTheProviderHasForgottenTheKey) {
  crash_in_mid_call(kKeyed + lookup_toml());
  let_time_pass("25 hours");
  books_status = 200;
  const auto daemon = start();
  ASSERT_TRUE(reaches("slow", "sent"));
  EXPECT_EQ(action("slow")["settled_by"], "lookup");
  EXPECT_EQ(action("slow")["result"]["body"]["id"], 7);
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(DoubtAfterACrash, KeepsTheSettleTimeOfItsCallWhenTheSettingIsShortened) {
  crash_in_mid_call(lookup_toml(R"(, settle = "1h")"));
  let_time_pass("10 minutes");
  const auto daemon = start_with(lookup_toml(R"(, settle = "1s")"));
  ASSERT_TRUE(asked_again());
  EXPECT_EQ(arrivals.count("slow"), 1);
  let_time_pass("1 hour");
  ASSERT_TRUE(reaches("slow", "sent"));
  EXPECT_EQ(arrivals.count("slow"), 2);
}

TEST_F(DoubtAfterACrash, IsNotRepeatedUnderAnotherAccount) {
  crash_in_mid_call(kKeyed + std::string(R"(bearer = "first")"));
  const auto daemon = start_with(kKeyed + std::string(R"(bearer = "second")"));
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_THAT(action("slow")["error"].text(), HasSubstr("has changed"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(DoubtAfterACrash, IsNotRepeatedIfTheFirstCallHadNoKey) {
  crash_in_mid_call("");
  const auto daemon = start_with(kKeyed);
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(Doubt, ANoCountsOnlyOnceTheCallHasSettledAndApprovalDoesNotHurryThat) {
  lose_first_reply();
  const auto daemon = start_with(lookup_toml(R"(, settle = "1h")"));
  enqueue("a", "api");
  ASSERT_TRUE(asked_again());
  sql("SELECT outbox.approve('a')");
  ASSERT_TRUE(asked_again());
  EXPECT_EQ(arrivals.count("a"), 1);
  let_time_pass("61 minutes");
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(action("a")["settled_by"], "reply");
  EXPECT_EQ(arrivals.count("a"), 2);
}

TEST_F(Doubt, WithNoClearAnswerEndsWithAPerson) {
  lose_first_reply();
  books_status = 500;
  const auto daemon = start_with(lookup_toml());
  enqueue("a", "api");
  ASSERT_TRUE(asked_again());
  let_time_pass("10 minutes");
  ASSERT_TRUE(asked_again());
  let_time_pass("1 hour");
  ASSERT_TRUE(reaches("a", "in_doubt"));
  EXPECT_EQ(arrivals.count("a"), 1);
}

TEST_F(Doubt, ALookupBeforeTheSendTurnsCreateIntoEnsure) {
  books_status = 500;
  const auto daemon = start_with(lookup_toml(", before_send = true"));
  enqueue("there", "api");
  ASSERT_TRUE(asked_again());
  books_status = 200;
  ASSERT_TRUE(reaches("there", "sent"));
  EXPECT_EQ(action("there")["settled_by"], "preexisting");
  books_status = 404;
  flush();
  EXPECT_THAT(arrivals.order(), ElementsAre("flush-1"));
}

}  // namespace
}  // namespace outbox::test
