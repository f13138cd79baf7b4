#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "core/json.h"
#include "core/text.h"
#include "support/eventually.h"
#include "support/http_receiver.h"
#include "support/program.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class DevCommand : public testing::Test {
 protected:
  DevCommand() { os::make_private_folder(here); }

  void start(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "dev");
    dev.emplace(arguments, RunOptions{.cwd = here});
    if (!dev->wait_for_output("Ctrl-C stops")) throw std::runtime_error(dev->output());
  }

  void interrupt() {
    dev->signal(SIGINT);
    EXPECT_EQ(dev->wait(), 0);
  }

  std::string outbox(const std::vector<std::string>& arguments, const os::Environment& env = {}) const {
    const auto result = run_outbox(arguments, {.env = env, .cwd = here});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    return result.out;
  }

  // Runs the printed `cd`, and the printed command that holds `word`, as a user would in a new terminal.
  std::string paste(const std::string& word) const {
    const std::string output = dev->output();
    std::string script;
    for (const std::string_view line : split(output, '\n')) {
      if (line.starts_with("  cd ") || (line.starts_with("  ") && line.find(word) != std::string::npos)) {
        script += std::string(line) + "\n";
      }
    }
    const auto result = os::run_process({.argv = {"sh", "-ec", script},
                                         .env = {{"OUTBOX_CONFIG", {}}, {"OUTBOX_DATABASE_URL", {}}},
                                         .cwd = "/"},
                                        kPatience);
    EXPECT_EQ(result.status, 0) << script << result.err;
    return result.out;
  }

  int times_shown(const std::string& text) const {
    const std::string output = dev->output();
    return static_cast<int>((output.size() - replace_all(output, text, "").size()) / text.size());
  }

  // The dispatcher and every process of PostgreSQL work in or under the folder.
  int processes_here() const {
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      std::error_code gone;
      const std::string cwd = std::filesystem::read_symlink(entry.path() / "cwd", gone);
      if (cwd.starts_with(here)) ++count;
    }
    return count;
  }

  // Its database is one that `dev` and the commands beside it must pass over.
  std::string config_for(const sandbox::HttpReceiver& provider) const {
    os::write_file(here + "/real.toml",
                   "[database]\nurl = \"postgresql:///x?host=" + home.path() +
                       "\"\n[destinations.posts]\nkind = \"http\"\nhold = \"0s\"\nurl = \"" + provider.url() +
                       "\"\n");
    return "real.toml";
  }

  os::TempDir home;
  std::string here = std::filesystem::canonical(home.path()) / "Kim's project";
  std::optional<Daemon> dev;
};

TEST_F(DevCommand, ThePrintedMailIsEditedSentOnceAndRememberedAfterARestart) {
  start({"--hold", "1h"});
  EXPECT_THAT(paste(" enqueue "), HasSubstr("queued"));
  EXPECT_THAT(paste(" list"), testing::AllOf(HasSubstr("welcome-kim"), HasSubstr("held")));
  outbox({"edit", "welcome-kim"}, {{"EDITOR", "sed -i s/Hello/Grüße/"}});
  outbox({"approve", "welcome-kim"});
  outbox({"wait", "welcome-kim"});
  EXPECT_THAT(paste(" enqueue "), HasSubstr("duplicate"));
  interrupt();
  EXPECT_EQ(times_shown("Mail arrived"), 1);
  EXPECT_EQ(times_shown("│ Grüße, Kim"), 1);
  EXPECT_EQ(processes_here(), 0);
  EXPECT_FALSE(std::filesystem::exists(here + "/.outbox/database-url"));
  EXPECT_EQ(os::read_file(here + "/.outbox/.gitignore", 100), "*\n");

  start({});
  EXPECT_THAT(paste(" enqueue "), testing::AllOf(HasSubstr("duplicate"), HasSubstr("sent")));
  interrupt();
  EXPECT_EQ(times_shown("Mail arrived"), 0);
}

TEST_F(DevCommand, ItsExampleAgentIsSentBackFromADigestsLinkAndTriesAgainAndTheNextLinkStopsTheMail) {
  start({"--hold", "1h"});
  auto agent = std::async(std::launch::async, [&] {
    return os::run_process({.argv = {here + "/.outbox/example-agent"}, .cwd = here}, 2 * kPatience);
  });
  // Opens the link of the digest with this number, and presses a button.
  const auto decide = [&](int number, const std::string& verb) {
    ASSERT_TRUE(eventually([&] { return times_shown("/1\n") == number; }));
    const std::string output = dev->output();
    const std::size_t start = output.rfind("http://");
    const std::string link = output.substr(start, output.find('\n', start) - start);
    const std::string etag =
        Json::parse(outbox({"show", "reminder-invoice-71", "--json"}))["action"]["etag"].text();
    const auto posted =
        os::run_process({.argv = {"curl", "--noproxy", "*", "-fsS", link, "-d", "verb=" + verb, "-d",
                                  "etag=" + etag, "--data-urlencode", R"(note=Be "polite" \ $HOME)"}},
                        kPatience);
    EXPECT_EQ(posted.status, 0) << posted.err;
  };
  decide(1, "send_back");
  decide(2, "cancel");
  const os::ProcessResult result = agent.get();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("replaced, held"), HasSubstr("A reviewer cancelled it")));
  EXPECT_THAT(outbox({"show", "reminder-invoice-71"}), HasSubstr(R"(Try 2, for: Be "polite" \ $HOME)"));
  EXPECT_EQ(times_shown("Why: Invoice 71 is ten days overdue."), 2);
  interrupt();
  EXPECT_EQ(times_shown("Mail arrived"), 0);
}

TEST_F(DevCommand, WithARealConfigADigestsLinkLeadsToItsOwnServer) {
  std::promise<std::string> link;
  const sandbox::HttpReceiver provider([&](const sandbox::HttpRequest& request) {
    link.set_value(Json::parse(request.body)["url"].text());
    return sandbox::HttpReply{};
  });
  os::write_file(
      here + "/real.toml",
      "[web]\nlisten = '127.0.0.1:0'\n[notify]\ndestination = 'posts'\nheld = true\nlinks = 'stop'\n"
      "payload = { url = '{{url}}' }\n[destinations.posts]\nkind = 'http'\nhold = '1h'\nurl = '" +
          provider.url() + "'\n");
  start({"--config", "real.toml"});
  outbox({"enqueue", "first-post", "posts", "--payload", "{}"});
  std::future<std::string> delivered = link.get_future();
  ASSERT_EQ(delivered.wait_for(kPatience), std::future_status::ready);
  EXPECT_THAT(os::run_process({.argv = {"curl", "--noproxy", "*", "-fsS", delivered.get()}}, kPatience).out,
              HasSubstr("first-post"));
  interrupt();
}

TEST_F(DevCommand, CheckLooksAtItsStateFolderOnlyWithItsConfig) {
  const sandbox::HttpReceiver provider([](const sandbox::HttpRequest&) { return sandbox::HttpReply{}; });
  for (const char* name : {"/real.toml", "/other.toml"}) {
    os::write_file(here + name, "state_dir = 'configured'\n[destinations.posts]\nkind = 'http'\nurl = '" +
                                    provider.url() + "'\n");
  }
  start({"--config", "real.toml"});
  EXPECT_THAT(outbox({"check"}), HasSubstr("/.outbox/real/state "));
  EXPECT_THAT(outbox({"check", "--config", "real.toml"}), HasSubstr("/.outbox/real/state "));
  EXPECT_THAT(run_outbox({"check", "--config", "other.toml"}, {.cwd = here}).out, HasSubstr("/configured "));
  interrupt();
  EXPECT_THAT(run_outbox({"check", "--config", "real.toml"}, {.cwd = here}).out, HasSubstr("/configured "));
}

TEST_F(DevCommand, ShowsWhatArrivesAfterTheWindowWithoutControlCharacters) {
  start({"--hold", "1s"});
  outbox({"enqueue", "c", "charges", "--payload", R"({"amount": 1999, "meta": {"note": "a&b \u001b[2J"}})"});
  outbox({"enqueue", "p", "posts", "--payload", R"({"title": "Zoë \u001b[2J"})"});
  outbox({"enqueue", "m", "email", "--payload",
          R"({"to": "a@example.com", "subject": "Zoë", "text": "\u001b[2J"})"});
  for (const char* key : {"c", "p", "m"}) outbox({"wait", key});

  for (const char* text :
       {"│ amount = 1999", R"(│ meta[note] = a&b \x1b[2J)", R"("title": "Zoë)", "│ Subject: Zoë"}) {
    EXPECT_EQ(times_shown(text), 1) << text;
  }
  EXPECT_THAT(dev->output(), Not(HasSubstr("\x1b")));
  interrupt();
}

TEST_F(DevCommand, RefusesASecondOneAndLeavesNothingRunningWhenKilled) {
  start({});
  paste(" enqueue ");
  const auto second = run_outbox({"dev"}, {.cwd = here});
  EXPECT_EQ(second.status, 75);
  EXPECT_THAT(second.err, HasSubstr("already running"));
  EXPECT_THAT(outbox({"list"}), HasSubstr("welcome-kim"));

  ASSERT_GE(processes_here(), 2);
  dev->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return processes_here() == 0; }));
  start({});
  EXPECT_THAT(outbox({"list"}), HasSubstr("welcome-kim"));
  interrupt();
}

TEST_F(DevCommand, SendsToRealDestinationsButNeverWhatWasQueuedAsATrial) {
  std::atomic<int> calls = 0;
  const sandbox::HttpReceiver provider([&](const sandbox::HttpRequest& request) {
    ++calls;
    EXPECT_THAT(request.body, HasSubstr("meant"));
    return sandbox::HttpReply{};
  });
  start({"--hold", "0s"});
  outbox({"pause"});
  outbox({"enqueue", "trial", "posts", "--payload", R"({"title": "trial"})"});
  os::write_file(here + "/other.toml",
                 "[destinations.posts]\nkind = \"http\"\nurl = \"" + provider.url() + "\"\n");
  EXPECT_THAT(run_outbox({"run", "--config", "other.toml"}, {.cwd = here}).err, HasSubstr("no database"));
  interrupt();

  start({"--config", config_for(provider)});
  EXPECT_THAT(outbox({"list"}), Not(HasSubstr("trial")));
  outbox({"enqueue", "real", "posts", "--payload", R"({"title": "meant"})"});
  outbox({"wait", "real"});
  interrupt();
  EXPECT_EQ(calls, 1);
}

TEST_F(DevCommand, CtrlCLetsACallInFlightFinishBeforeTheDatabaseStops) {
  std::atomic<bool> arrived = false;
  std::promise<void> answer;
  const sandbox::HttpReceiver provider([&, go = answer.get_future().share()](const sandbox::HttpRequest&) {
    arrived = true;
    go.wait_for(kPatience);
    return sandbox::HttpReply{};
  });
  start({"--config", config_for(provider)});
  outbox({"enqueue", "slow", "posts", "--payload", R"({"title": "slow"})"});
  ASSERT_TRUE(eventually([&] { return arrived.load(); }));
  dev->signal(SIGINT);
  EXPECT_TRUE(dev->wait_for_output("waiting for the calls in flight"));
  answer.set_value();
  EXPECT_EQ(dev->wait(), 0);

  start({"--config", "real.toml"});
  EXPECT_EQ(Json::parse(outbox({"wait", "slow", "--json"}))["settled_by"], Json("reply"));
  interrupt();
}

TEST_F(DevCommand, RefusesBadUsageBeforeItWritesAnything) {
  for (const char* option : {"--hold=soon", "--config=missing.toml", "--database=x"}) {
    EXPECT_EQ(run_outbox({"dev", option}, {.cwd = here}).status, 2) << option;
  }
  EXPECT_TRUE(std::filesystem::is_empty(here));
}

}  // namespace
}  // namespace outbox::test
