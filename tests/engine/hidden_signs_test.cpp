// Servers that withhold a sign of a restore, or something that the dispatcher can't do without.
#include <fmt/core.h>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class HiddenSigns : public EngineTest {
 protected:
  void SetUp() override { configure(http_toml("api")); }

  // Each database has a catalog of its own, so no other test sees these changes.
  void deny(const std::string& function) {
    admin.script("REVOKE ALL ON FUNCTION " + function + " FROM PUBLIC");
  }
  void allow(const std::string& function) {
    admin.script("GRANT ALL ON FUNCTION " + function + " TO PUBLIC");
  }
  void replace_wal_function(const std::string& body) {
    admin.script(fmt::format(
        "CREATE OR REPLACE FUNCTION pg_catalog.pg_current_wal_lsn() RETURNS pg_lsn LANGUAGE plpgsql AS "
        "$$ BEGIN {}; END $$",
        body));
  }

  // As if the sign had had another value when a dispatcher last saw it.
  void change(const std::string& sign) {
    sql("UPDATE outbox_private.control SET cluster_identity = cluster_identity || "
        "jsonb_build_object($1::text, '0')",
        {sign});
  }

  // Runs a dispatcher until it has sent something. Returns why it had paused first, if it had.
  std::string run_once() {
    const auto daemon = start("active as");
    std::string reason = sql("SELECT outbox.status() #>> '{paused, 0, reason}'");
    if (!reason.empty()) sql("SELECT outbox.resume()");
    flush();
    daemon->signal(SIGTERM);
    EXPECT_EQ(daemon->wait(), 0);
    return reason;
  }

  os::ProcessResult check(const std::string& login = "dispatcher") {
    return run_outbox({"check", "--database", database().url(login)});
  }

  store::Connection admin = database().connect("postgres");
};

TEST_F(HiddenSigns, AFunctionThatIsMissingRaisesOrGivesNullCostsOnlyItsSign) {
  EXPECT_THAT(check().out, HasSubstr("ok       restore: "));
  const auto expect_warning = [&](const std::string& cause) {
    EXPECT_EQ(run_once(), "") << cause;
    const auto checked = check();
    EXPECT_EQ(checked.status, 0) << checked.out;
    EXPECT_THAT(checked.out, HasSubstr("warning  restore: the timeline can't be seen (" + cause));
    EXPECT_THAT(checked.out, HasSubstr("a promoted replica or a point-in-time recovery"));
    EXPECT_THAT(checked.out, testing::Not(HasSubstr("system identifier can't")));
  };
  admin.script("ALTER FUNCTION pg_current_wal_lsn RENAME TO withheld");
  expect_warning("function pg_current_wal_lsn() does not exist");
  for (const std::string code : {"55000", "0A000", "XX000"}) {
    replace_wal_function(fmt::format("RAISE SQLSTATE '{0}' USING MESSAGE = 'no {0}'", code));
    expect_warning("no " + code);
  }
  replace_wal_function("RETURN NULL");
  expect_warning("the server gives null");
  change("cluster");
  EXPECT_THAT(run_once(), HasSubstr("copied or moved"));
}

TEST_F(HiddenSigns, APassingFailureHidesNoSign) {
  admin.script("ALTER FUNCTION pg_current_wal_lsn RENAME TO withheld");
  replace_wal_function("RAISE out_of_memory");
  const auto daemon = start("sending nothing until");
  EXPECT_THAT(check().out, HasSubstr("failed   server: out_of_memory"));
  replace_wal_function("RETURN pg_catalog.withheld()");
  flush();
}

TEST_F(HiddenSigns, CheckNamesEachToTheOwnerToo) {
  deny("pg_control_system");
  deny("pg_walfile_name");
  EXPECT_THAT(
      check("owner").out,
      testing::AllOf(HasSubstr("warning  restore: the cluster's system identifier can't be seen (permission"),
                     HasSubstr("warning  restore: the timeline can't be seen (permission")));
}

TEST_F(HiddenSigns, OneThatComesOrGoesPausesNothingAndHidesNoOther) {
  deny("pg_control_system");
  sql("UPDATE outbox_private.control SET cluster_identity = NULL");
  EXPECT_EQ(run_once(), "");
  allow("pg_control_system");
  EXPECT_EQ(run_once(), "");
  deny("pg_control_system");
  EXPECT_EQ(run_once(), "");

  allow("pg_control_system");
  deny("pg_walfile_name");
  change("database");
  EXPECT_THAT(run_once(), HasSubstr("copied or moved"));
  allow("pg_walfile_name");
  EXPECT_EQ(run_once(), "");
  deny("pg_control_system");
  change("timeline");
  EXPECT_THAT(run_once(), HasSubstr("a replica was promoted"));
}

TEST_F(HiddenSigns, AChangeWhileHiddenIsNoticedOnce) {
  deny("pg_walfile_name");
  change("timeline");
  EXPECT_EQ(run_once(), "");
  allow("pg_walfile_name");
  EXPECT_THAT(run_once(), HasSubstr("a replica was promoted"));
  EXPECT_EQ(run_once(), "");

  deny("pg_walfile_name");
  change("timeline");
  change("cluster");
  EXPECT_THAT(run_once(), HasSubstr("copied or moved"));
  allow("pg_walfile_name");
  EXPECT_EQ(run_once(), "");
}

TEST_F(HiddenSigns, CheckFailsWithoutWhatTheDispatcherNeeds) {
  for (const std::string object :
       {"FUNCTION pg_try_advisory_lock(bigint)", "FUNCTION pg_try_advisory_lock(integer, integer)",
        "FUNCTION pg_try_advisory_lock_shared(integer, integer)",
        "FUNCTION pg_advisory_unlock(integer, integer)", "FUNCTION pg_notify", "FUNCTION pg_is_in_recovery",
        "TABLE pg_locks"}) {
    admin.script("REVOKE ALL ON " + object + " FROM PUBLIC");
    const auto checked = check();
    EXPECT_EQ(checked.status, 1) << object;
    EXPECT_THAT(checked.out, HasSubstr("failed   server: permission denied")) << object;
    admin.script("GRANT ALL ON " + object + " TO PUBLIC");
  }
  EXPECT_THAT(check().out, HasSubstr("ok       server: "));
}

TEST_F(HiddenSigns, ALoginThatReadsAllDataIsNoDispatcher) {
  Database::server().create_login("reads_all", "IN ROLE pg_read_all_data");
  const auto checked = check("reads_all");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(run_outbox({"run", "--config", config_path(), "--database", database().url("reads_all")}).err,
              HasSubstr("this login may not dispatch"));
}

}  // namespace
}  // namespace outbox::test
