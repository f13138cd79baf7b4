// Imitations of hosted services, each on a server of its own. docs/internals/hosted.md has their sources.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "core/text.h"
#include "proxies.h"
#include "support/arrivals.h"
#include "support/http_receiver.h"
#include "support/rig.h"

namespace outbox::test {
namespace {

// What a restore does besides putting the files back.
enum class RestoreMark { none, timeline, branch };

struct HostedService {
  std::string name;
  // Run by the superuser, once the login "admin" exists with CREATEROLE and CREATEDB.
  std::string setup;
  sandbox::Postgres::Settings settings;
  std::optional<ProxyHabits> proxy;
  bool session_pooler = false;
  RestoreMark mark = RestoreMark::timeline;
  // The words of the pause that follows a restore.
  std::string sign = "a replica was promoted, or a backup recovered";
  std::string hidden_sign;
};

constexpr const char* kByJournal = "behind the dispatcher's journal";
constexpr const char* kRdsRoles = R"(
  CREATE ROLE rds_superuser IN ROLE pg_monitor, pg_signal_backend ROLE admin; ALTER DATABASE app OWNER TO admin;)";

const std::vector<HostedService>& hosted_services() {
  static const std::vector<HostedService> services{
      {.name = "Rds", .setup = kRdsRoles},
      {.name = "Aurora",
       .setup = std::string(kRdsRoles) + R"(
         ALTER FUNCTION pg_current_wal_lsn RENAME TO withheld;
         CREATE FUNCTION pg_catalog.pg_current_wal_lsn() RETURNS pg_lsn LANGUAGE plpgsql AS $$ BEGIN
           RAISE SQLSTATE '55000' USING MESSAGE = 'wal_level must be set to ''logical'''; END $$)",
       .sign = kByJournal,
       .hidden_sign = "the timeline can't be seen (wal_level must be set to 'logical')"},
      {.name = "CloudSql",
       .setup = "CREATE ROLE cloudsqlsuperuser CREATEROLE CREATEDB ROLE admin;"
                "ALTER DATABASE app OWNER TO cloudsqlsuperuser",
       .mark = RestoreMark::none,
       .sign = kByJournal},
      {.name = "Azure",
       .setup = "CREATE ROLE azure_pg_admin ROLE admin; ALTER DATABASE app OWNER TO azure_pg_admin;"
                "ALTER SCHEMA public OWNER TO azure_pg_admin; GRANT CREATE ON SCHEMA public TO PUBLIC"},
      {.name = "Supabase",
       .setup = R"(
         CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE service_role BYPASSRLS; CREATE SCHEMA extensions;
         GRANT anon, authenticated, service_role, pg_monitor, pg_read_all_data, pg_signal_backend TO admin;
         ALTER ROLE admin REPLICATION BYPASSRLS; ALTER ROLE admin SET search_path = "$user", public, extensions;
         GRANT ALL ON DATABASE app TO admin;
         ALTER DEFAULT PRIVILEGES FOR ROLE admin IN SCHEMA public GRANT ALL ON TABLES TO anon, authenticated;
         ALTER DEFAULT PRIVILEGES FOR ROLE admin IN SCHEMA public GRANT ALL ON FUNCTIONS TO anon, authenticated;
         CREATE PUBLICATION supabase_realtime)",
       .settings = {{"wal_level", "logical"}, {"extra_float_digits", "0"}},
       .proxy = ProxyHabits{.user_suffix = ".project"},
       .session_pooler = true},
      {.name = "Neon",
       .setup = "CREATE ROLE neon_superuser CREATEROLE CREATEDB IN ROLE pg_read_all_data, pg_write_all_data "
                "ROLE admin;"
                "ALTER ROLE admin REPLICATION BYPASSRLS; ALTER DATABASE app OWNER TO admin",
       .settings = {{"neon.timeline_id", "a1"}},
       .proxy = ProxyHabits{.refuses_hashed_passwords = true},
       .mark = RestoreMark::branch,
       .sign = "its branch was restored"}};
  return services;
}

void PrintTo(const HostedService& service, std::ostream* out) {
  *out << service.name;
}

class Hosted : public testing::TestWithParam<HostedService> {
 protected:
  void SetUp() override {
    settings.insert({{"fsync", "off"}, {"hot_standby", "off"}});
    server.emplace(folder.file("server"), settings);
    server->create_login("admin", "CREATEROLE CREATEDB");
    store::Connection(server->url()).script("CREATE DATABASE app");
    store::Connection(server->url("postgres", "app")).script(GetParam().setup);

    int port = server->port();
    if (GetParam().session_pooler)
      port = bouncer.emplace(*server, "pool_mode = session\nserver_login_retry = 0").port();
    if (GetParam().proxy) port = proxy.emplace(port, *GetParam().proxy).port();
    admin_url =
        replace_all(with_port(server->url("admin", "app"), *server, port),
                    "//admin:", "//admin" + GetParam().proxy.value_or(ProxyHabits{}).user_suffix + ":");
    os::write_file(config, fmt::format("state_dir = \"{}\"\n", folder.file("state")) +
                               destination_toml("api", "http", "url = \"" + receiver.url() + "\""));
  }

  // The command's output. It must succeed.
  std::string outbox_as(const std::string& url, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--config", config, "--database", url});
    const auto result = run_outbox(arguments);
    EXPECT_EQ(result.status, 0) << arguments.front() << ": " << result.out << result.err;
    return std::string(trim(result.out));
  }

  std::string ask(const std::string& statement) { return store::Connection(admin_url).text(statement); }
  std::string state_of(const std::string& key) {
    return ask("SELECT state FROM outbox.actions WHERE key = '" + key + "'");
  }
  bool is_sent_soon(const std::string& key) {
    return eventually([&] { return state_of(key) == "sent"; });
  }

  void take_snapshot() {
    server->stop();
    std::filesystem::copy(data, snapshot, std::filesystem::copy_options::recursive);
    server->start();
  }

  void restore_snapshot() {
    server.reset();
    std::filesystem::remove_all(data);
    std::filesystem::rename(snapshot, data);
    if (GetParam().mark == RestoreMark::branch) settings["neon.timeline_id"] = "b2";
    if (GetParam().mark == RestoreMark::timeline) {
      os::write_file(data + "/recovery.signal", "", 0644);
      settings["restore_command"] = "false";
    }
    server.emplace(folder.file("server"), settings);
  }

  os::TempDir folder;
  const std::string config = folder.file("outbox.toml");
  const std::string data = folder.file("server/data");
  const std::string snapshot = folder.file("snapshot");
  sandbox::Postgres::Settings settings = GetParam().settings;
  std::optional<sandbox::Postgres> server;
  std::optional<Bouncer> bouncer;
  std::optional<OneToOneProxy> proxy;
  std::string admin_url;
  Arrivals arrivals;
  sandbox::HttpReceiver receiver{[this](const sandbox::HttpRequest& request) {
    arrivals.add(Json::parse(request.body)["key"].text(), request.body);
    return sandbox::HttpReply{};
  }};
};

TEST_P(Hosted, MigratesSendsRestartsAndNoticesARestore) {
  outbox_as(admin_url, {"migrate"});
  const std::string dispatcher = outbox_as(admin_url, {"login", "create", "sender", "--role", "dispatcher"});
  const std::string agent = outbox_as(admin_url, {"login", "create", "robot", "--role", "agent"});
  ASSERT_FALSE(HasFailure());
  const auto enqueue = [&](const std::string& key) {
    outbox_as(agent, {"enqueue", key, "api", "--payload", Json::object({{"key", key}}).dump()});
  };
  const std::vector<std::string> run{"run", "--config", config, "--database", dispatcher};
  std::optional<Daemon> daemon(std::in_place, run);
  enqueue("first");
  ASSERT_FALSE(HasFailure());
  ASSERT_TRUE(is_sent_soon("first"));

  const std::string report = outbox_as(dispatcher, {"check"});
  const std::string& hidden = GetParam().hidden_sign;
  EXPECT_THAT(report,
              testing::HasSubstr(hidden.empty() ? "ok       restore: " : "warning  restore: " + hidden));
  EXPECT_THAT(report, testing::HasSubstr("ok       agents: "));
  EXPECT_EQ(report.find("fsync") == std::string::npos, GetParam().mark == RestoreMark::branch);
  outbox_as(admin_url, {"check"});

  // The snapshot restarts the server, which must pass for no restore.
  outbox_as(admin_url, {"pause"});
  enqueue("second");
  take_snapshot();
  ASSERT_TRUE(daemon->wait_for_output("epoch 2"));
  outbox_as(admin_url, {"resume"});
  ASSERT_TRUE(is_sent_soon("second"));
  EXPECT_THAT(daemon->output(), testing::Not(testing::HasSubstr("gone back in time")));
  daemon->signal(SIGTERM);
  ASSERT_EQ(daemon->wait(), 0);

  // Where the server shows the restore, the journal isn't needed.
  restore_snapshot();
  const bool by_journal = GetParam().sign == kByJournal;
  if (!by_journal) std::filesystem::remove_all(folder.file("state"));
  daemon.emplace(run);
  ASSERT_TRUE(daemon->wait_for_output("active as"));
  EXPECT_THAT(daemon->output(), testing::HasSubstr(GetParam().sign));
  outbox_as(admin_url, {"resume"});
  enqueue("third");
  ASSERT_TRUE(is_sent_soon("third"));
  EXPECT_EQ(state_of("second"), by_journal ? "sent" : "needs_approval");
  EXPECT_THAT(arrivals.order(), testing::ElementsAre("first", "second", "third"));
}

INSTANTIATE_TEST_SUITE_P(Imitated, Hosted, testing::ValuesIn(hosted_services()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace outbox::test
