// What waits for a charge goes only if the charge is done.
#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

// A charge's status is its key.
class Dependants : public ReviewedTest {
 protected:
  Dependants() {
    respond = [](const std::string& key, int) {
      const std::string padding(key == "long" ? 100'000 : 0, 'x');
      return sandbox::HttpReply{.body =
                                    Json::object({{"padding", padding}, {"status", key}, {"id", 7}}).dump()};
    };
    configure(http_toml("api") + http_toml("charges", R"(retain = '1s'
      replies = [{ status = "2xx", pointer = "/status", one_of = ["requires_action"], outcome = "unfinished" }])") +
              http_toml("kept"));
    dispatcher = start();
  }

  void queue_unfinished_charge_and_mail() {
    enqueue("charge", "charges", R"({"key": "requires_action"})");
    enqueue("paid", "api", std::nullopt, ", after_keys => '{charge}'");
    ASSERT_TRUE(stands("charge", "sent unfinished"));
    flush();
  }

  static std::string condition(const std::string& parent, const std::string& value) {
    return R"(, bind => '{"paid": {"key": ")" + parent + R"(", "pointer": "/body/status", "equals": ")" +
           value + "\"}}'";
  }

  std::unique_ptr<Daemon> dispatcher;
};

TEST_F(Dependants, AnUnfinishedActionHasNotEndedUntilAPersonSaysSo) {
  queue_unfinished_charge_and_mail();
  EXPECT_EQ(rita.look("paid")["blocked_by"], Json::array({"charge"}));
  EXPECT_EQ(rita.call("list('{\"attention\": true}')")["actions"].items().at(0)["key"], "charge");
  EXPECT_THAT(enqueue("charge", "charges")["message"].text(), HasSubstr("not done"));
  EXPECT_EQ(run_outbox({"wait", "charge", "--timeout", "1ms", "--database", database().url("alice")}).status,
            75);
  for (const char* verb : {"erase", "cancel", "requeue"})
    EXPECT_EQ(rita.tries(std::string(verb) + "('charge')"), "OB003");

  enqueue("later", "charges");
  ASSERT_TRUE(gives("SELECT string_agg(key, ' ') FROM outbox.actions WHERE payload IS NULL", "later"));
  EXPECT_EQ(arrivals.count("paid"), 0);

  const Json receipt = rita.call("resolve('charge', 'sent', etag => $1)", {rita.etag("charge")});
  EXPECT_EQ(receipt["result"]["body"]["id"], 7);
  EXPECT_TRUE(reaches("paid", "sent"));
  EXPECT_EQ(rita.tries("resolve('charge', 'not_sent')"), "OB003");
  EXPECT_EQ(run_outbox({"wait", "charge", "--database", database().url("alice")}).status, 0);
  EXPECT_TRUE(gives("SELECT payload IS NULL FROM outbox.actions WHERE key = 'charge'", "t"));
}

TEST_F(Dependants, OneThatWasVoidedFailsAndSaysSo) {
  queue_unfinished_charge_and_mail();
  const Json receipt = rita.call("resolve('charge', 'not_sent')");
  EXPECT_EQ(receipt["state"], "failed");
  EXPECT_EQ(receipt["error"], "rita voided it at the provider");
  EXPECT_TRUE(stands("paid", "held parent_not_sent"));
}

TEST_F(Dependants, AConditionNeedsNoPlaceholderAndOnlyItsValuePasses) {
  enqueue("succeeded", "kept");
  enqueue("declined", "kept");
  enqueue("thanks", "api", std::nullopt, condition("succeeded", "succeeded"));
  enqueue("wrong", "api", std::nullopt, condition("declined", "succeeded"));
  EXPECT_TRUE(reaches("thanks", "sent"));
  ASSERT_TRUE(stands("wrong", "needs_approval bind_failed"));
  EXPECT_EQ(arrivals.count("wrong"), 0);
  rita.call("approve('wrong', etag => $1)", {rita.etag("wrong")});
  EXPECT_TRUE(reaches("wrong", "sent"));
  EXPECT_EQ(
      owner.tries(R"(enqueue('k', 'api', '{}', bind => '{"a": {"key": "x", "pointer": "", "equals": []}}'))"),
      "OB001");
}

TEST_F(Dependants, NeitherAnEditNorAnEarlyApprovalLiftsACondition) {
  rita.call("pause('charges')");
  enqueue("declined", "kept");
  enqueue("other", "charges");
  enqueue("mail", "api", R"({"key": "mail", "text": "{{id}}"})",
          R"(, bind => '{"id": {"key": "other", "pointer": "/body/id"},
                         "paid": {"key": "declined", "pointer": "/body/status", "equals": "succeeded"}}')");
  ASSERT_TRUE(reaches("declined", "sent"));
  rita.call(R"(edit('mail', '{"key": "mail", "text": "No. {{id}}"}'))");
  rita.call("approve('mail')");
  rita.call("resume()");
  ASSERT_TRUE(stands("mail", "needs_approval bind_failed"));
  EXPECT_THAT(rita.look("mail")["flags"].dump(), HasSubstr("Its condition paid"));
  EXPECT_EQ(rita.tries("approve('mail')"), "OB003");
}

TEST_F(Dependants, NorDoesAnEditWhileItIsCancelled) {
  rita.call("pause('kept')");
  enqueue("declined", "kept");
  enqueue("mail", "api", std::nullopt, condition("declined", "succeeded"));
  rita.call("cancel('declined')");
  rita.call("cancel('mail')");
  rita.call(R"(edit('mail', '{"key": "mail", "text": "Paid"}'))");
  rita.call("requeue('declined')");
  EXPECT_EQ(rita.call("requeue('mail')")["blocked_by"], Json::array({"declined"}));
  rita.call("resume()");
  EXPECT_TRUE(stands("mail", "needs_approval bind_failed"));
  EXPECT_EQ(arrivals.count("mail"), 0);
}

TEST_F(Dependants, AConditionThatAnEditDroppedNeedsApprovalAfterARequeueToo) {
  enqueue("declined", "kept");
  enqueue("mail", "api", std::nullopt, condition("declined", "succeeded"));
  ASSERT_TRUE(stands("mail", "needs_approval bind_failed"));
  rita.call(R"(edit('mail', '{"key": "mended"}'))");
  rita.call("cancel('mail')");
  rita.call("requeue('mail')");
  EXPECT_EQ(rita.standing("mail"), "needs_approval condition_dropped");
}

TEST_F(Dependants, BindReadsAReplyThatIsTooLongForTheResult) {
  enqueue("long", "kept");
  enqueue("child", "api", R"({"key": "child-{{id}}"})",
          R"(, bind => '{"id": {"key": "long", "pointer": "/body/id"}}')");
  EXPECT_TRUE(arrivals.wait_for("child-7"));
  EXPECT_EQ(action("long")["result"]["truncated"], true);
}

}  // namespace
}  // namespace outbox::test
