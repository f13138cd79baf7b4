#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.h"
#include "fixture.h"

namespace outbox::test {
namespace {

using Pooler = EngineTest;

TEST_F(Pooler, ServesAgentsAndIsRefusedByTheDispatcher) {
  const sandbox::Postgres& server = Database::server();
  const int port = sandbox::TcpServer([](sandbox::Peer&) {}).port();
  const os::TempDir folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add);
  os::write_file(folder.file("users"),
                 fmt::format("\"alice\" \"{}\"\n\"dispatcher\" \"{}\"\n", server.password("alice"),
                             server.password("dispatcher")),
                 0644);
  os::write_file(
      folder.file("pgbouncer.ini"),
      fmt::format("[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
                  "listen_port = {}\nunix_socket_dir =\npool_mode = transaction\ndefault_pool_size = 1\n"
                  "auth_type = plain\nauth_file = {}\n",
                  server.port(), port, folder.file("users")),
      0644);
  os::ProcessOptions options{.argv = {os::find_program("pgbouncer").value_or("/usr/sbin/pgbouncer"), "-q",
                                      folder.file("pgbouncer.ini")}};
  if (const passwd* nobody = getpwnam("nobody"); geteuid() == 0)
    options.account = {nobody->pw_uid, nobody->pw_gid};
  const os::Process pooler(options);
  const auto pooled = [&](const std::string& login) {
    return replace_all(database().url(login), fmt::format(":{}/", server.port()), fmt::format(":{}/", port));
  };

  const auto daemon = start_with();
  const auto enqueue_pooled = [&] {
    return run_outbox(
        {"enqueue", "a", "api", "--payload", R"({"key":"a"})", "--json", "--database", pooled("alice")});
  };
  ASSERT_TRUE(eventually([&] { return enqueue_pooled().status == 0; }));
  EXPECT_EQ(run_outbox({"wait", "a", "--database", pooled("alice")}).status, 0);
  EXPECT_EQ(Json::parse(enqueue_pooled().out)["outcome"], "duplicate");
  EXPECT_EQ(action("a")["agent"], "alice");
  EXPECT_EQ(arrivals.count("a"), 1);

  const auto refused = run_outbox({"run", "--config", config_path(), "--database", pooled("dispatcher")});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, testing::HasSubstr("PgBouncer"));

  const auto checked = run_outbox({"check", "--database", pooled("dispatcher")});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, testing::HasSubstr("failed   pooler: "));
  EXPECT_THAT(run_outbox({"check", "--database", pooled("alice")}).out,
              testing::HasSubstr("warning  pooler: "));
}

}  // namespace
}  // namespace outbox::test
