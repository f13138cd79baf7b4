// What `check` says of a lookup, and `show` of a doubt, after real sends.
#include <atomic>

#include "fixture.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Explanations : public EngineTest {
 protected:
  os::ProcessResult command(const std::string& login, std::vector<std::string> words) {
    words.insert(words.begin(), {"--config", config_path(), "--database", database().url(login)});
    return run_outbox(words);
  }

  std::atomic<int> index_status = 200;
  Arrivals questions;
  sandbox::HttpReceiver index{[this](const sandbox::HttpRequest& request) {
    questions.add(request.target, "");
    return sandbox::HttpReply{.status = index_status};
  }};
};

TEST_F(Explanations, CheckAsksTheLookupAboutTheLatestSentAction) {
  const auto daemon = start_with("lookup.url = '" + index.url() + "/{key}/{outbox.id}'");
  EXPECT_THAT(command("dispatcher", {"check"}).out, HasSubstr("warning  lookup api: not tried"));
  flush();
  flush();
  const std::string id = sql("SELECT provider_key FROM outbox.attempts WHERE key = 'flush-2'");
  for (const char* login : {"dispatcher", "owner"}) {
    const auto passed = command(login, {"check"});
    EXPECT_EQ(passed.status, 0) << passed.out;
    EXPECT_THAT(passed.out, HasSubstr(R"(ok       lookup api: it finds "flush-2")"));
  }
  EXPECT_EQ(questions.count("/flush-2/" + id), 2);

  index_status = 404;
  const auto failed = command("dispatcher", {"check"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr(R"(failed   lookup api: it answers no about "flush-2")"));
  index_status = 500;
  EXPECT_THAT(command("dispatcher", {"check"}).out,
              AllOf(HasSubstr("warning  lookup api: no answer"), HasSubstr("answered 500")));
  EXPECT_THROW(database().connect("alice").text("SELECT outbox_private.latest_sent('api')"), Error);
}

TEST_F(Explanations, ShowExplainsADoubtAndItsCommandWorksInAShell) {
  respond = [](const std::string&, int) { return sandbox::HttpReply{.drop = true}; };
  const auto daemon = start_with();
  const std::string key = "-kim's $HOME post";
  enqueue(key, "api");
  ASSERT_TRUE(reaches(key, "in_doubt"));
  EXPECT_THAT(
      command("rita", {"show", "--", key}).out,
      AllOf(HasSubstr("This request to api may have arrived"), HasSubstr("will not send it again"),
            HasSubstr("Id:        " + sql("SELECT provider_key FROM outbox.attempts")),
            HasSubstr("no reply came"), HasSubstr("dashboard"), HasSubstr("outbox requeue -- '-kim")));

  sql("UPDATE forced_action SET state = 'retrying', release_at = now() + interval '1 day'");
  const Json doubt = Json::parse(sql("SELECT outbox.inspect($1)", {key}))["doubt"];
  EXPECT_EQ(doubt["settling"], true);
  EXPECT_THAT(doubt["summary"].text(), HasSubstr("still settling"));
  EXPECT_FALSE(doubt["left_at"].is_null());

  const std::string line = doubt["commands"].items().front()["command"].string();
  const auto resolved =
      os::run_process({.argv = {"sh", "-c", R"(outbox() { "$PROGRAM" "$@"; }; )" + line},
                       .env = {{"PROGRAM", program_path()}, {"OUTBOX_DATABASE_URL", database().url("rita")}}},
                      kPatience);
  EXPECT_EQ(resolved.status, 0) << resolved.err;
  EXPECT_EQ(action(key)["state"], "sent");
  EXPECT_THAT(command("rita", {"show", "--", key}).out, Not(HasSubstr("may have arrived")));
}

}  // namespace
}  // namespace outbox::test
