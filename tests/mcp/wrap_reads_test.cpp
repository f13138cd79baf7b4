// Reads and tools/list, from the wrapper through the database to the dispatcher and back.
#include <pwd.h>
#include <unistd.h>

#include <csignal>

#include "sandbox/tcp_server.h"
#include "store/tools.h"
#include "wrap_fixture.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class WrapReads : public WrapTest {
 protected:
  void reload_with(const std::string& toml) {
    os::write_file(config_path(), "state_dir = \"" + state_dir() + "\"\n" + toml);
    const std::size_t before = daemon->output().size();
    daemon->signal(SIGHUP);
    EXPECT_TRUE(eventually([&] { return daemon->output().find("reloaded", before) != std::string::npos; }));
  }

  // As an agent that calls the SQL itself.
  Json read_by_hand(const std::string& tool) {
    Json answer = store::ask_read(alice, "app", tool, Json::object());
    EXPECT_TRUE(eventually([&] {
      if (answer["outcome"] == "waiting") answer = store::fetch_read(alice, answer["id"].string());
      return answer["outcome"] != "waiting";
    }));
    return answer;
  }

  static std::string refusal(store::Connection connection, const std::string& statement) {
    try {
      return connection.text(statement);
    } catch (const store::SqlError& error) {
      return error.sqlstate();
    }
  }

  store::Connection alice = database().connect("alice");
};

TEST_F(WrapReads, OnlyWhatNothingMarksAsAWriteIsARead) {
  offer(R"([{"name": "hinted", "annotations": {"readOnlyHint": true}},
            {"name": "list_a", "description": "\u0000"}, {"name": "get1"},
            {"name": "list_gentle", "annotations": {"destructiveHint": false}},
            {"name": "list_for_sale", "annotations": {"readOnlyHint": true}},
            {"name": "list_keyed"}, {"name": "list_and_burn", "annotations": {"destructiveHint": true}},
            {"name": "both", "annotations": {"readOnlyHint": true, "destructiveHint": true}},
            {"name": "listXa"}, {"name": "LIST_a"}, {"name": "get12"}, {"name": "plain"},
            {"name": "quoted", "annotations": {"readOnlyHint": "true"}}])");
  serve("reads = ['list_*', 'get?']\nwrites = ['*_sale']\nkeys = { list_keyed = 'k-{id}' }");
  const Json tools = store::tools(alice, "app");
  ASSERT_EQ(tools.items().size(), 13U);
  for (const Json& tool : tools.items()) {
    EXPECT_EQ(read_by_hand(tool["tool"]["name"].string())["outcome"],
              tool["is_read"] == true ? "answered" : "write");
  }
  EXPECT_EQ(read_by_hand("list_unknown")["outcome"], "write");
  EXPECT_EQ(calls(), "hinted list_a get1 list_gentle");
  EXPECT_EQ(host.list()["tools"].items().at(4)["annotations"]["readOnlyHint"], false);
}

TEST_F(WrapReads, AToolThatIsListedTwiceIsAWriteIfEitherEntrySaysSo) {
  offer(R"([{"name": "burn", "annotations": {"readOnlyHint": true}},
            {"name": "burn", "annotations": {"destructiveHint": true}},
            {"name": "post", "annotations": {"readOnlyHint": true}}, {"name": "post"},
            {"name": "get"}, {"name": "get", "annotations": {"destructiveHint": true}},
            {"name": "look", "annotations": {"readOnlyHint": true}},
            {"name": "look", "annotations": {"readOnlyHint": true, "title": "Look"}}])");
  serve("reads = ['get']");
  const Json tools = store::tools(alice, "app");
  ASSERT_EQ(tools.items().size(), 4U);
  for (const Json& tool : tools.items()) {
    const std::string name = tool["tool"]["name"].string();
    EXPECT_EQ(tool["is_read"], name == "look") << name;
    sql("DELETE FROM outbox_private.tool");  // so that the dispatcher is asked
    EXPECT_EQ(read_by_hand(name)["outcome"], name == "look" ? "answered" : "write") << name;
  }
  EXPECT_EQ(calls(), "look");
}

TEST_F(WrapReads, AChangedAnnotationCountsAtOnce) {
  serve("hold = '1h'");
  host.list();
  EXPECT_TRUE(was_read(host.call("look")));
  offer(R"([{"name": "look"}, {"name": "new", "annotations": {"readOnlyHint": true}}])");
  const Json queued = host.call("look");
  EXPECT_THAT(last_text(queued), HasSubstr("is queued"));
  EXPECT_EQ(queued["isError"], true) << "the host still expects what the outputSchema describes";
  EXPECT_TRUE(was_read(host.call("new")));
  host.list();
  EXPECT_EQ(host.call("look")["isError"], false);
  EXPECT_EQ(calls(), "look new");
}

TEST_F(WrapReads, AReloadDecidesTheRequestsThatWait) {
  offer(R"([{"name": "look"}])", "other");
  const std::map<std::string, std::string> outcomes{{app_toml("writes = ['look']"), "write"},
                                                    {app_toml("", "other"), "write"},
                                                    {app_toml("agents = ['bob']"), "failed"}};
  for (const auto& [next, outcome] : outcomes) {
    daemon.reset();
    serve();
    EXPECT_TRUE(was_read(host.call("look")));
    // The request is made under the old config, and becomes visible under the new.
    alice.script("BEGIN");
    const std::string id = store::ask_read(alice, "app", "look", {})["id"].string();
    reload_with(next);
    alice.script("COMMIT");
    ASSERT_TRUE(gives("SELECT outcome FROM outbox_private.read_request", outcome));
    EXPECT_EQ(store::fetch_read(alice, id)["outcome"], outcome);
    sql("DELETE FROM outbox_private.tool");
  }
  EXPECT_EQ(calls(), "look look look");
  reload_with(destination_toml("else", "command", "command = ['/bin/true']"));
  EXPECT_THAT(last_text(host.call("look")), HasSubstr("there is no destination \"app\""));
}

TEST_F(WrapReads, ASlowReadHoldsUpNothingAndCanBeCancelled) {
  serve("concurrency = 1");
  const int slow_read = host.begin("look", slow());
  std::vector<int> burst;
  burst.reserve(50);
  for (int n = 0; n < 50; ++n) burst.push_back(host.begin("look", fmt::format(R"({{"n":{}}})", n)));
  for (int n = 0; n < 50; ++n) {
    EXPECT_THAT(last_text(host.end(burst[n])), HasSubstr(fmt::format(R"({{"n":{}}})", n)));
  }
  std::vector<int> cancelled(9);
  std::ranges::generate(cancelled, [&] { return host.begin("look", slow()); });
  ASSERT_TRUE(gives("SELECT count(epoch) || ' of ' || count(*) FROM outbox_private.read_request", "8 of 10"));
  EXPECT_EQ(host.call("post")["structuredContent"]["ran"], "post");
  EXPECT_EQ(host.list()["tools"].items().size(), 2U);
  for (const int id : cancelled) host.cancel(id);
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox_private.read_request", "1"));
  release();
  EXPECT_TRUE(was_read(host.end(slow_read)));
  EXPECT_TRUE(was_read(host.call("look")));
  for (const int id : cancelled) EXPECT_FALSE(host.has_answered(id));
}

TEST_F(WrapReads, AreBoundedInSizeNumberAndTime) {
  serve();
  EXPECT_GT(last_text(host.call("look", R"({"bytes":7000000})")).size(), 7'000'000U);
  EXPECT_THAT(last_text(host.call("look", R"({"bytes":9000000})")), HasSubstr("over 8 M"));
  EXPECT_THAT(last_text(host.call("look", Json::object({{"a", std::string(1U << 20U, 'x')}}).dump())),
              HasSubstr("at most 1 MiB"));
  EXPECT_EQ(alice.text("SELECT count(*) FILTER (WHERE outbox.ask_read('app', 'look') ->> 'outcome' = 'busy') "
                       "FROM generate_series(1, 40)"),
            "8");
  ASSERT_TRUE(gives("SELECT count(result) FROM outbox_private.read_request", "32"));
  sql("UPDATE outbox_private.read_request SET expires_at = now() - interval '10 seconds'");
  EXPECT_TRUE(gives("SELECT count(*) FROM outbox_private.read_request", "0"));
}

TEST_F(WrapReads, LeaveNoTraceInADumpTheWalOrTheLogs) {
  serve();
  const std::string before = sql("SELECT pg_current_wal_lsn()");
  const std::string arguments = R"({"q":"needle-of-a-read","n":[0.10,12345678901234567890123],"z":"\u0000"})";
  EXPECT_THAT(last_text(host.call("look", arguments)), HasSubstr(arguments));
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.actions"), "0");
  host.call("post", R"({"q":"needle-of-a-write"})");

  const auto dump = os::run_process({.argv = {sandbox::find_postgres() + "/pg_dump", database().url()}},
                                    kPatience, 1U << 26U);
  store::Connection admin = database().connect("postgres");
  const std::string wal = admin.text(R"(
    SELECT string_agg(encode(pg_read_binary_file('pg_wal/' || name, 0, size), 'escape'), '') FROM (
      SELECT DISTINCT ON (w.file_name) w.file_name AS name, CASE WHEN is_end THEN w.file_offset ELSE 1 << 24 END AS size
      FROM (VALUES ($1::pg_lsn, false), (pg_current_wal_lsn(), true)) v (lsn, is_end), pg_walfile_name_offset(lsn) w
      ORDER BY w.file_name, is_end DESC) files)",
                                     {before});
  for (const std::string& kept : {dump.out, wal}) {
    EXPECT_NE(kept.find("needle-of-a-write"), std::string::npos);
    EXPECT_EQ(kept.find("needle-of-a-read"), std::string::npos);
  }
  EXPECT_THAT(daemon->output() + os::read_file(Database::server().log_path(), 1U << 26U),
              Not(HasSubstr("needle")));
}

TEST_F(WrapReads, AreOnlyForTheDestinationsAgentsAndOnlyTheAskerGetsTheAnswer) {
  serve("agents = ['alice']\n" + destination_toml("plain", "command", "command = ['/bin/true']"));
  for (const char* login : {"bob", "web", "nobody"}) {
    for (const char* statement : {"SELECT outbox.ask_read('app', 'look')", "SELECT outbox.tools('app')"}) {
      EXPECT_EQ(refusal(database().connect(login), statement), "42501") << login << ": " << statement;
    }
  }
  EXPECT_EQ(refusal(database().connect("alice"), "SELECT outbox.tools('plain')"), "OB001");
  EXPECT_EQ(refusal(database().connect("alice"), "SELECT outbox.ask_read('app', 'look', '[]')"), "OB001");
  EXPECT_EQ(refusal(database().connect("alice"), "SELECT outbox_private.waiting_reads(1)"), "42501");

  sql("SELECT outbox.pause()");
  const std::string id = store::ask_read(alice, "app", "look", {})["id"].string();
  ASSERT_TRUE(gives("SELECT outcome FROM outbox_private.read_request", "answered"));
  for (const char* login : {"bob", "rita", "owner"}) {
    store::Connection other = database().connect(login);
    store::cancel_read(other, id);
    EXPECT_EQ(store::fetch_read(other, id)["outcome"], "failed") << login;
  }
  EXPECT_EQ(store::fetch_read(alice, id)["outcome"], "answered");
  EXPECT_EQ(store::fetch_read(alice, id)["outcome"], "failed");
  EXPECT_TRUE(was_read(WrapHost(database().url("rita")).call("look")));
}

TEST_F(WrapReads, FailWithoutADispatcherWhileTheListAndWritesGoOn) {
  configure(app_toml("hold = '1h'"));
  const int early_list = host.begin_list();
  daemon = start();
  EXPECT_EQ(host.end(early_list)["tools"].items().size(), 2U);

  auto standby = start("standing by");
  const int cut_off = host.begin("look", slow());
  ASSERT_TRUE(eventually([&] { return calls() == "look"; }));
  daemon.reset();
  EXPECT_THAT(last_text(host.end(cut_off)), HasSubstr("the dispatcher stopped"));
  ASSERT_TRUE(standby->wait_for_output("active as"));
  EXPECT_TRUE(was_read(host.call("look")));

  standby.reset();
  ASSERT_TRUE(gives("SELECT outbox_private.dispatcher_alive()", "f"));
  EXPECT_EQ(host.list()["tools"].items().size(), 2U);
  const Json failed = host.call("look");
  EXPECT_EQ(failed["isError"], true);
  EXPECT_THAT(last_text(failed), HasSubstr("no dispatcher is running"));
  for (const char* tool : {"post", "unknown"})
    EXPECT_THAT(last_text(host.call(tool)), HasSubstr("is queued"));
}

TEST_F(WrapReads, FailWhileTheServerCannotListAndRecoverFromALostDatabase) {
  serve();
  offer("broken");
  EXPECT_THAT(last_text(host.call("look")), HasSubstr("can't be listed"));
  EXPECT_EQ(host.list()["tools"].items().size(), 2U);
  offer(kLookAndPost);

  const int running = host.begin("post", slow());
  ASSERT_TRUE(eventually([&] { return calls() == "post"; }));
  Database::server().stop();
  EXPECT_THAT(last_text(host.call("look")), HasSubstr("database can't be reached"));
  EXPECT_THAT(last_text(host.call("post")), HasSubstr("was not queued"));
  Database::server().start();
  release();
  EXPECT_EQ(host.end(running)["structuredContent"]["ran"], "post");
  EXPECT_TRUE(eventually([&] { return was_read(host.call("look")); }));
}

TEST_F(WrapReads, NeedNeitherANotificationNorASession) {
  serve();
  sql(R"(INSERT INTO outbox_private.read_request (destination, agent, tool, arguments, asked_at, expires_at)
         VALUES ('app', 'alice', 'look', '{}', now(), now() + '1 hour'))");
  EXPECT_TRUE(gives("SELECT outcome FROM outbox_private.read_request", "answered"));

  const sandbox::Postgres& server = Database::server();
  const int port = sandbox::TcpServer([](sandbox::Peer&) {}).port();
  const os::TempDir folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add);
  os::write_file(folder.file("users"), fmt::format("\"bob\" \"{}\"\n", server.password("bob")), 0644);
  os::write_file(
      folder.file("ini"),
      fmt::format("[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
                  "listen_port = {}\nunix_socket_dir =\npool_mode = transaction\ndefault_pool_size = 1\n"
                  "auth_type = plain\nauth_file = {}\n",
                  server.port(), port, folder.file("users")),
      0644);
  os::ProcessOptions options{
      .argv = {os::find_program("pgbouncer").value_or("/usr/sbin/pgbouncer"), "-q", folder.file("ini")}};
  if (const passwd* nobody = getpwnam("nobody"); geteuid() == 0)
    options.account = {nobody->pw_uid, nobody->pw_gid};
  const os::Process pooler(options);
  const std::string url =
      replace_all(database().url("bob"), fmt::format(":{}/", server.port()), fmt::format(":{}/", port));
  WrapHost first(url);
  WrapHost second(url);
  first.list();
  const int slow_read = first.begin("look", slow());
  EXPECT_TRUE(was_read(second.call("look")));
  EXPECT_EQ(second.call("post")["structuredContent"]["ran"], "post");
  release();
  EXPECT_TRUE(was_read(first.end(slow_read)));
}

}  // namespace
}  // namespace outbox::test
