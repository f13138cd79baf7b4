// A verb on the command line acts only on what its caller saw.
#include "command_fixture.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class AsSeen : public CommandTest {
 protected:
  AsSeen() {
    queue("k", R"({"to": ["ann.jones@example.com"], "text": "Dear jon"})", "email");
    store::apply_verb(owner, "hold", "k");
  }

  // Runs a shell command on a terminal. If it asks, `at_prompt` runs, and what that prints is typed.
  os::ProcessResult on_terminal(const std::string& command, const std::string& at_prompt) const {
    const std::string shell = R"sh(: >screen
      (until grep -qE 'y/N|Script done' screen; do sleep 0.05; done; eval "$2") | script -qefc "$1" screen)sh";
    os::Environment env = as("rita").env;
    env.insert({{"OUTBOX", program_path()}, {"SHELL", "/bin/sh"}});
    return os::run_process(
        {.argv = {"sh", "-c", shell, "sh", command, at_prompt}, .env = env, .cwd = folder.path()}, kPatience);
  }
};

TEST_F(AsSeen, ApproveShowsTheActionAndAsks) {
  const auto declined = on_terminal("\"$OUTBOX\" approve k", "echo");
  EXPECT_THAT(declined.out, testing::AllOf(HasSubstr("Dear jon"), HasSubstr("approve it? [y/N]")));
  EXPECT_EQ(declined.status, 1);
  EXPECT_EQ(stored("k")["state"], "needs_approval");
  const auto accepted = on_terminal("\"$OUTBOX\" approve k", "echo y");
  EXPECT_EQ(accepted.status, 0);
  EXPECT_THAT(accepted.out, HasSubstr("Approved"));
  EXPECT_EQ(stored("k")["state"], "held");
}

TEST_F(AsSeen, AYesCoversOnlyWhatWasOnTheScreen) {
  EXPECT_EQ(
      on_terminal("\"$OUTBOX\" approve k", "\"$OUTBOX\" edit k --replace Dear Hey >edited; echo y").status,
      3);
  EXPECT_EQ(stored("k")["state"], "needs_approval");
}

TEST_F(AsSeen, AScriptIsNeverAsked) {
  for (const std::string ending : {"--yes", "--json", "--revision 1", "--etag", "</dev/null", ">out"}) {
    const std::string etag = ending == "--etag" ? " " + stored("k")["etag"].string() : "";
    EXPECT_THAT(on_terminal("\"$OUTBOX\" approve k " + ending + etag, "echo n").out, Not(HasSubstr("y/N")))
        << ending;
    ASSERT_EQ(stored("k")["state"], "held") << ending;
    store::apply_verb(owner, "hold", "k");
  }
}

TEST_F(AsSeen, ShowGivesTheEtagAndStatusThePausesId) {
  const std::string etag = stored("k")["etag"].string();
  EXPECT_THAT(reviewer({"show", "k"}).out, HasSubstr(etag));
  ASSERT_EQ(reviewer({"edit", "k", "--replace", "Dear", "Hey", "--etag", etag}).status, 0);
  expect_refusal(reviewer({"approve", "k", "--etag", etag}), 3, "has changed since you looked");

  const std::string id = Json::parse(reviewer({"pause", "--json"}).out)["pause"].string();
  store::pause(owner, "posts", std::nullopt, std::nullopt);
  EXPECT_THAT(reviewer({"status"}).out, HasSubstr(id));
  EXPECT_THAT(reviewer({"resume", "--pause", id}).out, HasSubstr("Still paused: everything to posts"));
  expect_refusal(reviewer({"resume", "--pause", id}), 3, "nothing was resumed: no pause has that id");
}

TEST_F(AsSeen, ReplaceNamesEachAddressThatItChanges) {
  const Words replace{"edit", "--agent", "alice", "--replace", "jon", "john"};
  const auto with = [&](const Words& more) {
    Words words = replace;
    words.insert(words.end(), more.begin(), more.end());
    return reviewer(words);
  };
  expect_refusal(with({}), 2, R"(to.0, from "ann.jones@example.com" to "ann.johnes@example.com")");
  EXPECT_EQ(with({"--yes", "--keep-addresses"}).status, 0);
  EXPECT_EQ(stored("k")["payload"], Json::parse(R"({"to": ["ann.jones@example.com"], "text": "Dear john"})"));
  EXPECT_THAT(with({"--yes"}).err, HasSubstr("ann.johnes@example.com"));
}

}  // namespace
}  // namespace outbox::test
