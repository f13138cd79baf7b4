// Runs each program under examples/ twice, as an agent, against the real dispatcher.
#include <csignal>
#include <filesystem>

#include "core/text.h"
#include "fixture.h"
#include "support/locations.h"
#include "support/smtp_receiver.h"

namespace outbox::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::size_t kSmallFile = 65536;

class Examples : public testing::Test, public Rig {
 protected:
  Examples() {
    const std::string tracker = os::read_file(example("create-or-comment/destinations.toml"), kSmallFile);
    configure(destination_toml("email", "smtp",
                               "url = \"" + smtp.url() + "\"\ntls = \"none\"\nfrom = \"a@example.com\"\n") +
              destination_toml("posts", "http", "url = \"" + http.url() + "/posts\"\n") +
              destination_toml("charges", "http", "url = \"" + http.url() + "/charges\"\n") +
              replace_all(tracker, "https://tracker.example.com", http.url()));
    // Notes each prompt's first word, and hangs in the first "Polish".
    os::write_file(file("model"), R"(#!/bin/sh
echo "${1%% *}" >>"$0.calls"
case $1 in Polish*) if mkdir "$0.hung" 2>/dev/null; then exec sleep 120; fi ;; esac
echo "$1, as worded by $$"
)");
    std::filesystem::permissions(file("model"), std::filesystem::perms::owner_all);
    daemon = start();
  }

  static std::string example(const std::string& name) { return source_path("examples/" + name); }

  os::ProcessOptions job(std::vector<std::string> argv) {
    argv[0] = example(argv[0]);
    return {.argv = std::move(argv),
            .env = {{"PATH", std::filesystem::path(program_path()).parent_path().string() + ":/usr/bin:/bin"},
                    {"OUTBOX_DATABASE_URL", database().url("alice")},
                    {"OUTBOX_CONFIG", std::nullopt},
                    {"MODEL", file("model")},
                    {"WRITER", file("model")},
                    {"LEASE", "5s"}},
            .cwd = file("")};
  }

  void run_twice(const std::vector<std::string>& argv) {
    for (int turn = 0; turn < 2; ++turn) {
      const auto result = os::run_process(job(argv), kPatience);
      ASSERT_EQ(result.status, 0) << result.err;
      ASSERT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state <> 'sent'", "0"));
    }
  }

  Arrivals arrivals;
  sandbox::SmtpReceiver smtp{
      [this](const sandbox::Mail& mail) { arrivals.add(mail.recipients[0], mail.data); }};
  sandbox::HttpReceiver http{[this](const sandbox::HttpRequest& request) {
    if (request.method == "GET") {
      return sandbox::HttpReply{.status = request.target.ends_with("/known") ? 200 : 404,
                                .body = R"({"id":5})"};
    }
    arrivals.add(request.target, request.body);
    return sandbox::HttpReply{.body = R"({"id":7,"url":"https://blog.example/7"})"};
  }};
  std::unique_ptr<Daemon> daemon;
};

TEST_F(Examples, TheDigestGoesOnceAWeek) {
  const std::string clients = example("weekly-digest/clients.txt");
  run_twice({"weekly-digest/digest.sh", clients, "2026-W30"});
  EXPECT_EQ(arrivals.count("kim@example.com"), 1);
  EXPECT_EQ(os::read_file(file("model.calls"), kSmallFile), "This\nThis\n");
  run_twice({"weekly-digest/digest.sh", clients, "2026-W31"});
  EXPECT_EQ(arrivals.count("lee@example.com"), 2);
}

TEST_F(Examples, AnInvoiceAndItsChargeCommitTogether) {
  database().connect().script(os::read_file(example("invoice-charge/schema.sql"), kSmallFile));
  run_twice({"invoice-charge/charge.py", "42", "cus_17", "12500", "pm_17"});
  EXPECT_THAT(os::run_process(job({"invoice-charge/charge.py", "42", "cus_17", "999"}), kPatience).err,
              HasSubstr("another payload"));
  // A number too long for a key: the charge is refused, and takes its invoice with it.
  EXPECT_EQ(
      os::run_process(job({"invoice-charge/charge.py", std::string(300, '9'), "c", "1"}), kPatience).status,
      1);
  EXPECT_EQ(sql("SELECT string_agg(number || ':' || cents, ' ') FROM invoices"), "42:12500");
  EXPECT_THAT(arrivals.contents("/charges"),
              ElementsAre(testing::AllOf(HasSubstr("12500"), HasSubstr("pm_17"), HasSubstr("confirm"))));
}

TEST_F(Examples, AKilledPipelineRedoesOnlyItsLastStage) {
  const std::vector<std::string> argv{"research-pipeline/pipeline.sh", "tides", "Tides", "all@example.com"};
  os::Process first(job(argv));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(file("model.hung")); }));
  ASSERT_EQ(kill(-first.pid(), SIGKILL), 0);  // it leads a process group of its own
  first.wait();
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.steps WHERE state = 'running'", "0"));
  run_twice(argv);
  EXPECT_EQ(os::read_file(file("model.calls"), kSmallFile),
            "Research:\nOutline:\nDraft:\nCheck\nPolish:\nPolish:\n");
  EXPECT_EQ(arrivals.count("/posts"), 1);
  EXPECT_THAT(arrivals.contents("all@example.com"), ElementsAre(HasSubstr("at https://blog.example/7")));
}

TEST_F(Examples, ATaskIsCreatedOrCommentedOn) {
  run_twice({"create-or-comment/report.sh", "disk", "monday", "95%"});
  run_twice({"create-or-comment/report.sh", "disk", "tuesday", "97%"});
  run_twice({"create-or-comment/report.sh", "known", "monday", "Again"});
  EXPECT_THAT(arrivals.order(), ElementsAre("/tasks", "/tasks/7/comments", "/tasks/5/comments"));
}

}  // namespace
}  // namespace outbox::test
