// SIGHUP: what changes at once, what is left to finish, and what is refused.
#include <csignal>
#include <filesystem>

#include "fixture.h"
#include "support/notify_socket.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class Reload : public EngineTest {
 protected:
  // Unlike configure(), it publishes nothing.
  void write(const std::string& toml) const {
    os::write_file(config_path(), "state_dir = \"" + state_dir() + "\"\n" + toml);
  }

  // Returns what it logged about this reload.
  static std::string reload(Daemon& daemon) {
    const std::size_t before = daemon.output().size();
    daemon.signal(SIGHUP);
    std::string said;
    EXPECT_TRUE(eventually([&] {
      said = daemon.output().substr(before);
      return said.find("reloaded") != std::string::npos || said.find("reload failed") != std::string::npos;
    }));
    return said;
  }

  void reload_with(Daemon& daemon, const std::string& toml) const {
    write(toml);
    EXPECT_THAT(reload(daemon), HasSubstr("reloaded"));
  }

  // A command that makes the file "began", and ends with `ending` once there is a file "go".
  std::string waiting_command(const std::string& ending) const {
    return "['sh', '-c', 'touch " + file("began") + "; until [ -e " + file("go") +
           " ]; do sleep 0.05; done; " + ending + "']";
  }
  bool command_begins() const {
    return eventually([&] { return std::filesystem::exists(file("began")); });
  }

  // A destination that leads to `other`.
  std::string other_toml(const std::string& settings = "") const {
    return destination_toml("api", "http", "url = \"" + other.url() + "\"\n" + settings);
  }

  Arrivals elsewhere;  // with each one's Authorization
  sandbox::HttpReceiver other{[this](const sandbox::HttpRequest& request) {
    elsewhere.add(Json::parse(request.body)["key"].text(), request.header("authorization").value_or(""));
    return sandbox::HttpReply{};
  }};
};

TEST_F(Reload, AppliesAtOnceWhileSlowCallsFinish) {
  answer_slow_keys_late();
  configure(http_toml("api") + http_toml("gone"));
  const auto daemon = start();
  enqueue("slow-1", "api");
  enqueue("slow-2", "gone");
  ASSERT_TRUE(arrivals.wait_for("slow-1") && arrivals.wait_for("slow-2"));

  reload_with(*daemon, other_toml() + http_toml("added", "hold = \"1h\"\n"));
  EXPECT_EQ(sql("SELECT string_agg(concat_ws(' ', name, hold, removed), ', ' ORDER BY name) "
                "FROM outbox_private.destination"),
            "added 01:00:00 f, api 00:00:00 f, gone 00:00:00 t");
  flush();
  EXPECT_EQ(elsewhere.count("flush-1"), 1);
  EXPECT_EQ(action("slow-1")["state"], "sending");

  latch.open();
  EXPECT_TRUE(reaches("slow-1", "sent"));
  EXPECT_TRUE(reaches("slow-2", "sent"));
  EXPECT_EQ(arrivals.order().size(), 2U);
  reload_with(*daemon, http_toml("gone"));
  enqueue("back", "gone");
  EXPECT_TRUE(reaches("back", "sent"));
}

TEST_F(Reload, ACallPreparedUnderTheOldConfigLeavesOnlyUnderTheNew) {
  const auto daemon =
      start_with("lookup = { before_send = true, command = " + waiting_command("exit 1") + " }\n");
  enqueue("a", "api");
  ASSERT_TRUE(command_begins());
  reload_with(*daemon, other_toml());
  os::write_file(file("go"), "");
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(arrivals.count("a"), 0);
  EXPECT_EQ(elsewhere.count("a"), 1);
  EXPECT_EQ(action("a")["attempts"], 1);
}

TEST_F(Reload, CallsInFlightCountTowardsTheNewConcurrency) {
  answer_slow_keys_late();
  const auto daemon = start_with("concurrency = 1\n");
  for (const char* key : {"slow-1", "slow-2", "slow-3"}) enqueue(key, "api");
  ASSERT_TRUE(arrivals.wait_for("slow-1"));
  reload_with(*daemon, http_toml("api", "concurrency = 2\n") + http_toml("free"));
  ASSERT_TRUE(arrivals.wait_for("slow-2"));
  enqueue("free", "free");
  ASSERT_TRUE(reaches("free", "sent"));
  EXPECT_EQ(action("slow-3")["state"], "held");
  latch.open();
  EXPECT_TRUE(reaches("slow-3", "sent"));
}

TEST_F(Reload, KeepsTheOldConfigUntilTheNewOneIsSound) {
  const NotifySocket systemd;
  const std::string toml = other_toml("bearer = { file = 'key' }\n");
  os::write_file(file("key"), "old");
  configure(toml);
  const auto daemon = start("active", {.env = {{"NOTIFY_SOCKET", systemd.path()}}});
  ASSERT_TRUE(systemd.hears("READY=1"));
  const auto refuses = [&](const std::string& cause) {
    daemon->signal(SIGHUP);
    EXPECT_TRUE(systemd.hears("RELOADING=1\nMONOTONIC_USEC="));
    EXPECT_TRUE(systemd.hears("READY=1\nSTATUS=active; reload failed"));
    EXPECT_THAT(daemon->output(), HasSubstr(cause));
  };
  write(toml + "colour = 1\n");
  refuses("colour");
  os::write_file(config_path(), "state_dir = 'moved'\n" + toml);
  refuses("state_dir can't change");
  write(other_toml("bearer = { file = 'absent' }\n"));
  refuses(file("absent"));
  flush();
  EXPECT_THAT(elsewhere.contents("flush-1"), testing::ElementsAre("Bearer old"));

  os::write_file(file("key"), "new");
  write(toml);
  daemon->signal(SIGHUP);
  ASSERT_TRUE(systemd.hears("READY=1\nSTATUS=active"));
  flush();
  EXPECT_THAT(elsewhere.contents("flush-2"), testing::ElementsAre("Bearer new"));
}

TEST_F(Reload, ASlowSecretHoldsUpNeitherSendingNorTheWatchdogNorAStop) {
  const NotifySocket systemd;
  configure(http_toml("api"));
  const auto daemon = start("active", {.env = {{"NOTIFY_SOCKET", systemd.path()}}});
  write(http_toml("api", "bearer = { timeout = '10m', command = " + waiting_command("echo key") + " }\n"));
  daemon->signal(SIGHUP);
  ASSERT_TRUE(systemd.hears("RELOADING=1"));
  ASSERT_TRUE(command_begins());
  flush();
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));
  daemon->signal(SIGTERM);
  EXPECT_TRUE(systemd.hears("STOPPING=1"));
  EXPECT_EQ(daemon->wait(), 0);
}

TEST_F(Reload, AStandbyTakesOverWithItsNewConfig) {
  const auto active = start_with();
  const auto standby = start("standing by");
  reload_with(*standby, other_toml());
  flush();
  EXPECT_EQ(arrivals.count("flush-1"), 1);
  active->signal(SIGTERM);
  ASSERT_EQ(active->wait(), 0);
  flush();
  EXPECT_EQ(elsewhere.count("flush-2"), 1);
}

TEST_F(Reload, MovesToANewDatabaseUrlWithoutLettingAStandbyIn) {
  answer_slow_keys_late();
  configure("[database]\nurl = { file = 'url' }\n" + http_toml("api"));
  os::write_file(file("url"), database().url("dispatcher"));
  Daemon daemon({"run", "--config", config_path()});
  ASSERT_TRUE(daemon.wait_for_output("active"));
  const auto standby = start("standing by");
  enqueue("slow", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));

  const Database another;
  os::write_file(file("url"), another.url("dispatcher"));
  EXPECT_THAT(reload(daemon), HasSubstr("another outbox"));
  os::write_file(file("url"), database().url("no_such_login"));
  EXPECT_THAT(reload(daemon), HasSubstr("reload failed"));
  os::write_file(file("url"), database().url("owner"));
  EXPECT_THAT(reload(daemon), HasSubstr("reloaded"));
  flush();
  EXPECT_EQ(sql("SELECT usename FROM pg_stat_activity, outbox_private.control WHERE pid = backend_pid"),
            "owner");
  EXPECT_EQ(action("slow")["state"], "sending");
  EXPECT_THAT(standby->output(), testing::Not(HasSubstr("active as")));
  latch.open();
  EXPECT_TRUE(reaches("slow", "sent"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

}  // namespace
}  // namespace outbox::test
