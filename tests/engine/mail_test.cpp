#include <atomic>
#include <thread>

#include "fixture.h"
#include "support/smtp_receiver.h"

namespace outbox::test {
namespace {

using sandbox::SmtpReply;
using sandbox::SmtpStep;
using testing::UnorderedElementsAre;

class Mails : public EngineTest {
 protected:
  void start_mailing(sandbox::SmtpReceiver::Script script, const std::string& settings = "") {
    server.emplace(
        [this](const sandbox::Mail& mail) {
          for (const std::string& recipient : mail.recipients) arrivals.add(recipient, mail.data);
        },
        std::move(script));
    configure(destination_toml(
        "email", "smtp",
        "url = \"" + server->url() + "\"\ntls = \"none\"\nfrom = \"a@example.com\"\n" + settings));
    daemon = start();
  }

  void mail(const std::string& to) {
    enqueue("m", "email", Json::object({{"to", to}, {"subject", "Hello"}, {"text", "Hello"}}).dump());
  }

  std::atomic<bool> first_time = true;
  std::optional<sandbox::SmtpReceiver> server;
  std::unique_ptr<Daemon> daemon;
};

TEST_F(Mails, SilenceAfterTheDotIsDoubtAndBeforeItIsRetried) {
  start_mailing(
      [this](const SmtpStep& step) {
        return SmtpReply{.stall = step.verb == "DOT" || (step.verb == "DATA" && first_time.exchange(false))};
      },
      R"(timeout = "2s")");
  mail("kim@example.com");
  ASSERT_TRUE(reaches("m", "in_doubt"));
  EXPECT_GE(action("m")["attempts"].integer(), 2);
  ASSERT_EQ(arrivals.count("kim@example.com"), 1);
  EXPECT_THAT(arrivals.contents("kim@example.com")[0],
              testing::HasSubstr(sql("SELECT reference FROM outbox.attempts WHERE passed_at IS NOT NULL")));
}

TEST_F(Mails, EachRecipientGetsOneCopyAfterOneWasDeferred) {
  start_mailing([this](const SmtpStep& step) {
    return SmtpReply{.text =
                         step.argument == "b@example.com" && first_time.exchange(false) ? "452 later" : ""};
  });
  mail(R"x("Roe, Kim (Sales)" <k@example.com>, b@example.com; Zoë Núñez <z@example.com>)x");
  ASSERT_TRUE(reaches("m", "sent"));
  EXPECT_THAT(arrivals.order(), UnorderedElementsAre("k@example.com", "b@example.com", "z@example.com"));
}

TEST_F(Mails, ACancelWinsEvenInTheMiddleOfTheConversation) {
  start_mailing(
      [this](const SmtpStep& step) {
        if (step.verb == "DATA" && first_time.exchange(false))
          database().connect("rita").query("SELECT outbox.cancel('m')");
        return SmtpReply{};
      },
      "concurrency = 1");
  mail("kim@example.com");
  enqueue("next", "email", R"({"to": "next@example.com", "text": "Hello"})");
  ASSERT_TRUE(reaches("next", "sent"));
  EXPECT_EQ(action("m")["state"], "cancelled");
  EXPECT_THAT(arrivals.order(), UnorderedElementsAre("next@example.com"));
}

TEST_F(Mails, AStaleAnswerIsAskedForAgainAtTheGate) {
  const sandbox::HttpReceiver folder(
      [this](const auto&) { return sandbox::HttpReply{.status = first_time ? 404 : 200}; });
  start_mailing(
      [this](const SmtpStep& step) {
        if (step.verb != "DATA") return SmtpReply{};
        first_time = false;
        std::this_thread::sleep_for(5ms);  // ages the answer past max_age
        return SmtpReply{};
      },
      "lookup = { url = \"" + folder.url() + R"(/{outbox.id}", before_send = true, max_age = "1ms" })");
  mail("kim@example.com");
  ASSERT_TRUE(reaches("m", "sent"));
  EXPECT_EQ(action("m")["settled_by"], "preexisting");
  EXPECT_EQ(arrivals.count("kim@example.com"), 0);
}

TEST_F(Mails, ALookupAsksForTheMessageIdThatLeft) {
  const sandbox::HttpReceiver folder([](const sandbox::HttpRequest& request) {
    return sandbox::HttpReply{.status = request.target.find("example.com") != std::string::npos ? 200 : 500};
  });
  start_mailing([](const SmtpStep& step) { return SmtpReply{.stall = step.verb == "DOT"}; });
  mail("kim@example.com");
  ASSERT_TRUE(arrivals.wait_for("kim@example.com"));
  daemon.reset();
  configure(destination_toml("email", "smtp",
                             "url = \"" + server->url() +
                                 "\"\nfrom = \"a@renamed.example\"\nlookup = { url = \"" + folder.url() +
                                 "/{outbox.id}\" }"));
  daemon = start();
  EXPECT_TRUE(reaches("m", "sent"));
}

TEST_F(Mails, AStopDoesNotWaitForAMailThatHasNotPassed) {
  start_mailing([this](const SmtpStep& step) {
    if (step.verb == "DATA") arrivals.add("DATA");
    return SmtpReply{.stall = step.verb == "DATA"};
  });
  mail("kim@example.com");
  ASSERT_TRUE(arrivals.wait_for("DATA"));
  daemon->signal(SIGTERM);
  EXPECT_EQ(daemon->wait(), 0);
  EXPECT_EQ(action("m")["state"], "held");
}

}  // namespace
}  // namespace outbox::test
