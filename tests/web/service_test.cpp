#include <filesystem>

#include "core/text.h"
#include "fixture.h"
#include "support/notify_socket.h"

namespace outbox::test {
namespace {

using WebService = WebFixture;

TEST_F(WebService, OutlastsARestartOfTheDatabase) {
  EXPECT_EQ(post("before").status, 201);
  Database::server().stop();
  Database::server().start();
  EXPECT_EQ(post("unnoticed").status, 201);

  Database::server().stop();
  const WebReply refused = post("during");
  const WebReply health = web.call("", "GET /healthz");
  const WebReply page = web.call("", "GET /");
  Database::server().start();
  EXPECT_TRUE(is_problem(refused, 503, "57P03", "nothing was changed"));
  EXPECT_EQ(health.status, 503);
  EXPECT_EQ(page.status, 200);
  EXPECT_EQ(post("during").status, 201);
}

TEST_F(WebService, TellsSystemdAndFinishesItsRequestsWhenStopped) {
  const NotifySocket systemd;
  Web service(database(), {}, {.env = {{"NOTIFY_SOCKET", systemd.path()}}});
  EXPECT_TRUE(systemd.hears("READY=1"));
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));

  store::Connection holder = database().connect("alice");
  holder.script("BEGIN; SELECT outbox.enqueue('k', 'posts', '{}')");
  const std::string body = enqueue_body("k");
  const Wire idle(service.port()), waiting(service.port());
  waiting.send(
      service.head(web.agent, "POST /v1/actions", {"Content-Length: " + std::to_string(body.size())}) + body);
  EXPECT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE NOT granted", "1"));
  service.daemon().signal(SIGTERM);
  EXPECT_TRUE(systemd.hears("STOPPING=1"));
  holder.script("ROLLBACK");
  EXPECT_EQ(waiting.reply().status, 201);
  EXPECT_EQ(service.daemon().wait(), 0);
}

TEST_F(WebService, OutlivesAHangup) {
  web.daemon().signal(SIGHUP);
  EXPECT_EQ(web.call(web.reviewer, "GET /v1/status").status, 200);
  web.daemon().signal(SIGTERM);
  EXPECT_EQ(web.daemon().wait(), 0);
}

TEST_F(WebService, ReadsNoProvidersSecret) {
  os::write_file(file("real.toml"),
                 destination_toml("posts", "http",
                                  "url = { env = 'OUTBOX_UNSET' }\nbearer = { command = ['touch', '" +
                                      file("read") + "'] }"));
  EXPECT_EQ(Web(database(), {"--config", file("real.toml")}).call(web.agent, "GET /v1/destinations").status,
            200);
  EXPECT_FALSE(std::filesystem::exists(file("read")));
}

TEST_F(WebService, SaysWhyItCantStart) {
  const auto fails = [&](const std::string& login, const std::string& settings, int status,
                         const std::string& words) {
    os::write_file(file("web.toml"), "[web]\n" + settings);
    const auto result =
        run_outbox({"web", "--config", file("web.toml"), "--database", database().url(login)});
    EXPECT_EQ(result.status, status) << result.err;
    EXPECT_THAT(result.err, HasSubstr(words));
  };
  fails("dispatcher", "listen = '127.0.0.1:0'", 2, "outbox_web");
  fails("web", "listen = '127.0.0.1:" + std::to_string(web.port()) + "'", 75, "cannot listen on 127.0.0.1:");
  fails("web", "listen = '127.0.0.1:70000'", 2, "web.toml:2: web.listen must be");
  fails("web", "public_url = 'https://example.com/outbox'", 2, "web.toml:2: web.public_url must be");
  fails("web", "lisen = 'x'", 2, "did you mean \"listen\"");
}

TEST(DevWebServer, EachDevServesItsOwnPageAndKeepsItsTokens) {
  const os::TempDir first, second;
  const auto note = [](const os::TempDir& folder, const std::string& name) {
    return std::string(trim(os::read_file(folder.file(".outbox/" + name), 1000)));
  };
  const auto owner_of = [&](const os::TempDir& folder, const std::string& token) {
    const std::string url = note(folder, "web-url");
    const Wire wire(std::stoi(url.substr(url.rfind(':') + 1)));
    wire.send("GET /v1/session HTTP/1.0\r\nAuthorization: Bearer " + token + "\r\n\r\n");
    return wire.reply().json()["role"];
  };
  std::optional<Daemon> dev(std::in_place, std::vector<std::string>{"dev"}, RunOptions{.cwd = first.path()});
  ASSERT_TRUE(dev->wait_for_output("Ctrl-C stops"));
  Daemon other({"dev"}, {.cwd = second.path()});
  ASSERT_TRUE(other.wait_for_output("Ctrl-C stops"));
  const std::string token = note(first, "local/reviewer-token");
  EXPECT_THAT(dev->output(), HasSubstr(note(first, "web-url") + "/#token=" + token + "\n"));
  EXPECT_EQ(owner_of(second, note(second, "agent-token")), "agent");
  EXPECT_EQ(owner_of(second, token), Json());

  dev->signal(SIGINT);
  EXPECT_EQ(dev->wait(), 0);
  EXPECT_FALSE(std::filesystem::exists(first.file(".outbox/web-url")));
  dev.emplace(std::vector<std::string>{"dev"}, RunOptions{.cwd = first.path()});
  ASSERT_TRUE(dev->wait_for_output("Ctrl-C stops"));
  EXPECT_EQ(owner_of(first, token), "reviewer");
  for (Daemon* each : {&*dev, &other}) {
    each->signal(SIGINT);
    EXPECT_EQ(each->wait(), 0);
  }
}

}  // namespace
}  // namespace outbox::test
