// The real `outbox run` and `outbox web`, with a stand-in for one chat. Only `outbox web` has the
// credentials.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "slack_stand_in.h"
#include "support/rig.h"
#include "telegram_stand_in.h"

namespace outbox::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Fault = StandIn::Fault;

class ChatRig : public testing::Test, protected Rig {
 protected:
  void SetUp() override {
    os::write_file(credentials_.file("telegram"), fmt::format("42:{}\n", StandIn::kSecret));
    os::write_file(credentials_.file("slack"), fmt::format("bot-{}\n", StandIn::kSecret));
    os::write_file(credentials_.file("slack-signing"), SlackStandIn::kSigningSecret);
    configure(toml());
    sql("SELECT outbox.create_token('kim', 'reviewer'), outbox.create_token('lee', 'reviewer')");
    dispatcher = start();
    web = start_web();
  }

  // The processes end before the stand-in does.
  void TearDown() override {
    if (web) {
      EXPECT_THAT(web->daemon().output(), Not(HasSubstr(StandIn::kSecret)));
    }
    web.reset();
    dispatcher.reset();
  }

  virtual StandIn& chat() = 0;

  std::string toml() {
    const auto http = [&](const std::string& name, const std::string& settings) {
      return destination_toml(name, "http", fmt::format("url = '{}'\n{}", receiver_.url(), settings));
    };
    return "[web]\npublic_url = 'https://outbox.example.com'\n" +
           http("posts", "hold = '1h'\nlookalike = true") + http("instant", "") +
           http("told", "window_starts = 'notified'") +
           http("pairs", "approval = 'required'\napprovals = 2") +
           http("payroll", "window_starts = 'notified'\nhold = '1h'\nreviewers = ['kim']") +
           destination_toml("email", "smtp",
                            "hold = '1h'\nurl = 'smtp://127.0.0.1:1'\nfrom = 'a@example.com'") +
           chat().toml();
  }

  std::unique_ptr<Web> start_web(bool with_credentials = true) {
    RunOptions options;
    if (with_credentials) options.env = {{"CREDENTIALS_DIRECTORY", credentials_.file("")}};
    return std::make_unique<Web>(database(), std::vector<std::string>{"--config", config_path()}, options);
  }

  void stop_web() {
    web->daemon().signal(SIGTERM);
    EXPECT_EQ(web->daemon().wait(), 0);
    web.reset();
  }

  // Waits until the chat's message at `index` has these words, and Outbox has recorded it.
  Shown card(std::size_t index, const std::string& words = "") {
    Shown found;
    const bool came = eventually([&] {
      const std::vector<Shown> all = chat().messages();
      if (all.size() <= index) return false;
      found = all[index];
      return found.has(words) &&
             sql("SELECT EXISTS (SELECT FROM outbox_private.card WHERE message = $1 UNION ALL "
                 "SELECT FROM outbox_private.chat_notice WHERE message = $1)",
                 {found.id}) == "t";
    });
    if (!came) throw std::runtime_error(fmt::format("message {} lacks \"{}\": {}", index, words, found.text));
    return found;
  }

  // Queues one more action, and counts the messages before its card. Whatever was due has been posted by
  // then.
  std::size_t settled_count() {
    const std::string key = fmt::format("marker-{}", ++markers_);
    enqueue(key, "posts");
    EXPECT_TRUE(eventually([&] { return !chat().messages().empty() && chat().messages().back().has(key); }));
    return chat().messages().size() - markers_;
  }

  std::string tap(const std::string& user, const Shown& shown, const std::string& label) {
    return chat().tap(*web, user, shown, shown.buttons.at(label));
  }

  std::string state(const std::string& key) { return action(key)["state"].text(); }

  // As "TYPE by ACTOR via CHAT".
  std::string events(const std::string& key, const std::string& types) {
    return sql(
        "SELECT string_agg(concat(type, ' by ', actor, ' via ' || (detail ->> 'via')), ', ' ORDER BY id) "
        "FROM outbox.events WHERE key = $1 AND type = ANY ($2)",
        {key, types});
  }

  std::string problem() { return sql("SELECT outbox.status() ->> 'notice_problem'"); }
  [[nodiscard]] testing::AssertionResult has_problem(const std::string& words) {
    if (eventually(
            [&] { return words.empty() ? problem().empty() : problem().find(words) != std::string::npos; })) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the problem is: " << problem();
  }

  std::unique_ptr<Daemon> dispatcher;
  std::unique_ptr<Web> web;

 private:
  os::TempDir credentials_;
  sandbox::HttpReceiver receiver_{
      [](const sandbox::HttpRequest&) { return sandbox::HttpReply{.body = "{}"}; }};
  std::size_t markers_ = 0;
};

template <typename Provider>
class ChatWith : public ChatRig {
 protected:
  Provider& chat() override { return provider_; }

 private:
  Provider provider_;
};

using TelegramChat = ChatWith<TelegramStandIn>;
using SlackChat = ChatWith<SlackStandIn>;

// For what depends on the adapter. What doesn't is tested with one of them.
class EachChat : public ChatRig, public testing::WithParamInterface<std::string> {
 protected:
  StandIn& chat() override { return GetParam() == "slack" ? static_cast<StandIn&>(slack_) : telegram_; }

 private:
  SlackStandIn slack_;
  TelegramStandIn telegram_;
};

}  // namespace outbox::test
