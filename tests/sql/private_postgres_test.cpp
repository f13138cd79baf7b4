#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.h"
#include "os/files.h"
#include "sandbox/postgres.h"
#include "store/connection.h"

namespace outbox::sandbox {
namespace {

Postgres::Settings without_sync() {
  return {{"fsync", "off"}};
}

TEST(PrivatePostgres, KeepsDataAndPortThroughACrashAndAStalePidFile) {
  const os::TempDir home;  // mode 700, like root's home
  std::string folder = home.file("it's \"my\" $folder");
  for (int i = 0; i < 6; ++i) folder += "/" + std::string(200, 'x');
  int port = 0;
  {
    Postgres server(folder, without_sync());
    port = server.port();
    store::Connection(server.url()).script("CREATE TABLE kept AS SELECT 'Zoë' AS name");
    server.crash();
    EXPECT_THROW(store::Connection{server.url()}, store::ConnectionError);
    server.start();
    EXPECT_EQ(store::Connection(server.url()).text("SELECT upper(name) FROM kept"), "ZOË");
  }
  os::write_file(folder + "/data/postmaster.pid", std::to_string(getpid()) + "\n");

  const Postgres again(folder, without_sync());
  EXPECT_EQ(again.port(), port);
  EXPECT_EQ(store::Connection(again.url()).text("SELECT name FROM kept"), "Zoë");
  EXPECT_EQ(std::filesystem::status(home.path()).permissions(), std::filesystem::perms::owner_all);
}

TEST(PrivatePostgres, AdmitsOnlyThoseWithThePassword) {
  const os::TempDir folder;
  const Postgres server(folder.path(), without_sync());
  server.create_login("guest");

  EXPECT_EQ(store::Connection(server.url("guest")).text("SELECT session_user"), "guest");
  const std::string wrong = replace_all(server.url(), server.password("postgres"), server.password("guest"));
  EXPECT_THROW(store::Connection{wrong}, store::ConnectionError);
  store::Connection admin(server.url());
  EXPECT_EQ(admin.text("SHOW listen_addresses"), "127.0.0.1");
  EXPECT_EQ(admin.text("SHOW unix_socket_directories"), "");
  EXPECT_THAT([&] { Postgres second(folder.path()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("another process is using")));
}

TEST(PrivatePostgres, QuotesTheLogWhenItCannotStart) {
  const os::TempDir folder;
  const Postgres::Settings settings{{"fsync", "off"}, {"no_such_setting", "1"}};
  EXPECT_THAT([&] { Postgres server(folder.path(), settings); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no_such_setting")));
}

}  // namespace
}  // namespace outbox::sandbox
