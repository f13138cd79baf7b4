// The dispatcher under limits on files and memory.
#include <fmt/core.h>
#include <sys/resource.h>

#include "fixture.h"

namespace outbox::test {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

class Shortage : public EngineTest {
 protected:
  void expect_sent_at_first_attempt(const Daemon& daemon, int count) {
    EXPECT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state = 'sent' AND attempts = 1",
                      std::to_string(count)));
    EXPECT_THAT(daemon.output(), testing::Not(testing::HasSubstr("is down")));
  }
};

TEST_F(Shortage, ConcurrencyIsCutToFitTheLimitOnFiles) {
  answer_slow_keys_late();
  const std::string keyed = "concurrency = 256\nidempotency = { header = 'Idempotency-Key', window = '24h' }";
  configure(http_toml("api", keyed) + http_toml("other", keyed));
  sql("SELECT count(outbox.enqueue(d || n, d, jsonb_build_object('key', 'slow' || d || n))) "
      "FROM generate_series(1, 300) n, unnest('{api,other}'::text[]) d");
  const auto daemon = start("active", {.limit = "--nofile=256:1024"});
  EXPECT_THAT(daemon->output(), testing::HasSubstr("cut concurrency: api to 48, other to 48"));
  ASSERT_TRUE(eventually([&] { return arrivals.order().size() == 96; }));
  latch.open();
  expect_sent_at_first_attempt(*daemon, 600);
  EXPECT_EQ(arrivals.order().size(), 600);
}

TEST_F(Shortage, CallsLookupsAndCommandsWaitForFiles) {
  configure(http_toml("api") + http_toml("asks", "only_if = { command = ['true'] }") +
            destination_toml("runs", "command", "command = ['true']"));
  const auto daemon = start();
  rlimit before{};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_NOFILE, nullptr, &before), 0);
  const rlimit tight{.rlim_cur = 24, .rlim_max = before.rlim_max};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_NOFILE, &tight, nullptr), 0);
  for (const char* name : {"api", "asks", "runs"}) enqueue(name, name);
  ASSERT_TRUE(daemon->wait_for_output("short of files"));
  ASSERT_TRUE(eventually([&] { return action("runs")["attempts"].integer() >= 2; }));
  for (const char* name : {"api", "asks"}) EXPECT_EQ(action(name)["error"], Json()) << name;

  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_NOFILE, &before, nullptr), 0);
  EXPECT_TRUE(reaches("runs", "sent"));
  expect_sent_at_first_attempt(*daemon, 2);
  EXPECT_THAT(daemon->output(), testing::Not(testing::HasSubstr("sending nothing")));
}

// Eight payloads of 4.3 MiB each, in the shapes whose trees would be largest.
class ManyValues : public Shortage {
 protected:
  void SetUp() override {
    if (kSanitized) GTEST_SKIP() << "a sanitizer needs memory and address space of its own";
  }

  // Returns the dispatcher's peak memory, in MiB.
  int send_eight(const RunOptions& options) {
    const sandbox::HttpReceiver gatherer([&](const sandbox::HttpRequest& request) {
      arrivals.add(request.target);
      if (arrivals.order().size() == 8) latch.open();
      latch.wait();
      return sandbox::HttpReply{};
    });
    configure(destination_toml("api", "http", "url = '" + gatherer.url() + "/{id}'"));
    for (int n = 0; n < 8; ++n) {
      const std::string item = n == 0 ? "0, " : n == 1 ? "[], " : R"("a", )";
      std::string items;
      while (items.size() < 4'450'000) items += item;
      enqueue("k" + std::to_string(n), "api", fmt::format(R"({{"id": {}, "items": [{}0]}})", n, items));
    }
    if (!options.limit.empty()) latch.open();
    const auto daemon = start("active", options);
    expect_sent_at_first_attempt(*daemon, 8);
    const std::string status = os::read_file(fmt::format("/proc/{}/status", daemon->pid()), 65536);
    return std::stoi(status.substr(status.find("VmHWM:") + 6)) / 1024;
  }
};

TEST_F(ManyValues, TakeThreeTimesTheirText) {
  EXPECT_LE(send_eight({}), 32 + 3 * 34);
}

TEST_F(ManyValues, AreSentUnderALimitOnMemory) {
  send_eight({.limit = "--as=" + std::to_string(450 << 20)});
}

}  // namespace
}  // namespace outbox::test
