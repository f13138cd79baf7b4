// A reload while actions are held: they leave under the new rules, or not at all.
#include <csignal>

#include "fixture.h"

namespace outbox::test {
namespace {

class NewRules : public EngineTest {
 protected:
  static std::string approve_above(const std::string& cents) {
    return R"(amount = { field = "n", currency = "usd", approve_above = { usd = )" + cents + " } }";
  }

  // Returns once "a" and "b" are armed. A pause keeps them from leaving.
  void hold_two(const std::string& settings) {
    daemon = start_with(settings);
    sql("SELECT outbox.pause()");
    enqueue("a", "api", R"({"key": "a", "n": 700})");
    enqueue("b", "api", R"({"key": "b", "n": 100})");
    ASSERT_TRUE(gives("SELECT count(armed_at) FROM outbox_private.queue", "2"));
  }

  void reload(const std::string& toml) {
    const std::string before = sql("SELECT sum(rules_version) FROM outbox_private.destination");
    configure(toml);
    daemon->signal(SIGHUP);
    ASSERT_TRUE(gives("SELECT sum(rules_version) > " + before + " FROM outbox_private.destination", "t"));
  }

  std::string codes(const std::string& key) {
    return sql("SELECT jsonb_path_query_array(flags, '$[*].code') FROM outbox.actions WHERE key = $1", {key});
  }

  std::unique_ptr<Daemon> daemon;
};

TEST_F(NewRules, ApprovalReachesWhatIsArmed) {
  hold_two("");
  reload(http_toml("api", "approval = \"required\""));
  sql("SELECT outbox.resume()");
  ASSERT_TRUE(reaches("a", "needs_approval") && reaches("b", "needs_approval"));
  EXPECT_EQ(codes("a"), R"(["approval_required"])");
  sql("SELECT outbox.approve('b')");
  ASSERT_TRUE(reaches("b", "sent"));
  EXPECT_EQ(arrivals.count("a"), 0);
}

TEST_F(NewRules, AThresholdReachesWhatIsArmedButAnApprovalOfItsFlagStands) {
  hold_two(approve_above("500"));
  sql("SELECT outbox.approve('a')");
  reload(http_toml("api", approve_above("50")));
  ASSERT_TRUE(reaches("b", "needs_approval"));
  EXPECT_EQ(codes("b"), R"(["approve_above"])");
  sql("SELECT outbox.resume()");
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(arrivals.count("b"), 0);
}

TEST_F(NewRules, ALongerHoldLengthensEachWindowThatNobodyHasEnded) {
  hold_two("");
  sql("SELECT outbox.approve('a')");
  reload(http_toml("api", "hold = \"1h\""));
  sql("SELECT outbox.resume()");
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_TRUE(gives("SELECT release_at >= created_at + '1 hour' FROM outbox.actions WHERE key = 'b'", "t"));
  EXPECT_EQ(arrivals.count("b"), 0);
}

TEST_F(NewRules, AnActionThatWasLockedMeanwhileIsStoppedAtTheGate) {
  hold_two("");
  store::Connection locker = database().connect();
  locker.script("BEGIN; SELECT FROM outbox_private.queue WHERE key = 'a' FOR UPDATE");
  reload(http_toml("api", "approval = \"required\""));
  ASSERT_TRUE(reaches("b", "needs_approval"));
  ASSERT_TRUE(gives("SELECT rules_checked_to IS NULL FROM outbox_private.control", "t"));
  locker.script("COMMIT");
  sql("SELECT outbox.resume()");
  EXPECT_TRUE(reaches("a", "needs_approval"));
  EXPECT_EQ(arrivals.count("a"), 0);
}

TEST_F(NewRules, DenyStopsEvenAnApprovedMail) {
  const auto mail = [](const std::string& more) {
    return destination_toml(
        "mail", "smtp", "url = \"smtp://127.0.0.1:1\"\ntls = \"none\"\nfrom = \"a@example.com\"\n" + more);
  };
  configure(mail(""));
  daemon = start();
  sql("SELECT outbox.pause()");
  enqueue("m", "mail", R"({"to": "kim@rival.example", "subject": "s", "text": "t"})");
  sql("SELECT outbox.approve('m')");
  reload(mail(R"(recipients = { deny = ["*@rival.example"] })"));
  ASSERT_TRUE(reaches("m", "needs_approval"));
  EXPECT_EQ(codes("m"), R"(["denied_recipient"])");
  EXPECT_THROW(sql("SELECT outbox.approve('m')"), store::SqlError);
}

}  // namespace
}  // namespace outbox::test
