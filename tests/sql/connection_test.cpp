// Each error of the database reaches the caller as what it is, and the database's defaults change no meaning.
#include <fmt/core.h>

#include "fixture.h"
#include "store/migrate.h"
#include "store/server_report.h"

namespace outbox::test {
namespace {

using DatabaseErrors = SqlTest;

TEST_F(DatabaseErrors, KeepTheirSqlstateAndLeaveTheConnectionOpen) {
  const std::pair<const char*, Failure> cases[] = {
      {"40000", Failure::busy},      {"40001", Failure::busy},      {"40P01", Failure::busy},
      {"55P03", Failure::busy},      {"57014", Failure::busy},      {"42501", Failure::failed},
      {"53100", Failure::failed},    {"53200", Failure::failed},    {"53300", Failure::failed},
      {"08006", Failure::failed},    {"08P01", Failure::failed},    {"XX001", Failure::failed},
      {"22012", Failure::bad_input}, {"54000", Failure::bad_input}, {"OB004", Failure::too_late}};
  for (const auto& [sqlstate, failure] : cases) {
    try {
      alice.script(fmt::format(
          "DO $$ BEGIN RAISE SQLSTATE '{}' USING MESSAGE = 'why', DETAIL = 'data', HINT = 'how'; END $$",
          sqlstate));
      ADD_FAILURE() << sqlstate;
    } catch (const store::SqlError& error) {
      EXPECT_EQ(error.sqlstate(), sqlstate);
      EXPECT_EQ(error.failure(), failure) << sqlstate;
      EXPECT_STREQ(error.what(), "why. how");
    }
  }
}

TEST_F(DatabaseErrors, ADeadlockIsNoLostConnection) {
  for (Connection* agent : {&alice, &bob}) {
    agent->script("BEGIN; SELECT outbox.enqueue(session_user, 'posts', '{}')");
  }
  auto first = start_blocked(alice, "SELECT outbox.enqueue('bob', 'posts', '{}') ->> 'outcome'");
  const std::string second = verdict(bob, "SELECT outbox.enqueue('alice', 'posts', '{}')");
  EXPECT_THAT(first.get() + " " + second, testing::AnyOf("40P01 ok", StartsWith("queued 40P01")));
}

TEST_F(DatabaseErrors, ALostConnectionSaysWhyEvenAfterARollback) {
  EXPECT_THAT(
      [&] { alice.transaction([&] { alice.query("SELECT pg_terminate_backend(pg_backend_pid())"); }); },
      testing::ThrowsMessage<store::ConnectionError>(HasSubstr("administrator command")));
  EXPECT_THAT([&] { alice.script("ROLLBACK"); },
              testing::ThrowsMessage<store::ConnectionError>(HasSubstr("administrator command")));
}

TEST_F(DatabaseErrors, AnotherWarningIsNoUnconfirmedCommit) {
  alice.script("DO $$ BEGIN RAISE WARNING 'mind the gap'; END $$");
  EXPECT_THAT(alice.take_warnings(), testing::ElementsAre("mind the gap"));
}

using SessionDefaults = SqlTest;

TEST_F(SessionDefaults, NoTimeoutEndsAConfiguredSession) {
  constexpr const char* kTimeouts =
      "FROM pg_settings WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout', "
      "'transaction_timeout')";
  alice.query(fmt::format("SELECT set_config(name, '1h', false) {}", kTimeouts));
  alice.configure();
  EXPECT_EQ(alice.text(fmt::format("SELECT max(setting) {}", kTimeouts)), "0");
}

TEST_F(SessionDefaults, NoWriteIsLostWhileTriggersAreOff) {
  Connection admin = database.connect("postgres");
  admin.script("SET session_replication_role = replica");
  EXPECT_THAT(
      verdict(admin, "INSERT INTO outbox.actions (key, destination, payload) VALUES ('k', 'posts', '{}')"),
      HasSubstr("session_replication_role"));
  EXPECT_EQ(admin.json("SELECT outbox.enqueue('k', 'posts', '{}')")["outcome"], "queued");
  for (const char* write : {"DELETE FROM outbox.actions", "UPDATE outbox.actions SET payload = '[]'"}) {
    EXPECT_THAT(verdict(admin, std::string(write) + " WHERE key = 'k'"),
                HasSubstr("session_replication_role"));
  }
  EXPECT_EQ(admin.text("SELECT outbox.cancel(key) ->> 'state' FROM outbox.actions"), "cancelled");
}

TEST_F(SessionDefaults, ATurkishDatabaseMakesTheSameHashes) {
  const std::string name = database.name() + "_turkish";
  database.connect("postgres")
      .script(fmt::format(
          "CREATE DATABASE {} OWNER owner TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr'", name));
  Connection turkish(Database::server().url("owner", name));
  store::migrate(turkish);
  ASSERT_EQ(turkish.text("SELECT lower('I')"), "ı");
  const std::string email =
      owner.text("SELECT to_jsonb(d) FROM outbox_private.destination d WHERE name = 'email'");
  const std::string hashes = R"(
    SELECT concat_ws(' ', outbox_private.stem_for('a', d, r), outbox_private.mailbox_of('KIM@INFO.example'),
                     outbox_private.fingerprint(d, r.payload, r.addresses, NULL),
                     outbox_private.subject_fingerprint(d, r.payload, r.addresses, NULL))
    FROM jsonb_populate_record(NULL::outbox_private.destination, $1) d, outbox_private.checked_revision(
      d, outbox_private.new_action(), '{"to": "KIM@INFO.example", "subject": "INVOICE", "text": "Hi",
        "headers": {"X-ID": "1"}, "attachments": [{"filename": "a.gif", "content_type": "IMAGE/GIF",
        "content_base64": "R0lGODlh"}]}', 'enqueue') r)";
  EXPECT_EQ(turkish.text(hashes, {email}), owner.text(hashes, {email}));
}

TEST(ServerReports, AreReadInAnyLanguage) {
  const store::ServerReport report = store::read_report(
      "ПРЕДУПРЕЖДЕНИЕ:  01000: отмена\nDETAIL:  data\nHINT:  совет\nLOCATION:  SyncRepWaitForLSN, "
      "syncrep.c:287\n");
  EXPECT_EQ(report.sqlstate, "01000");
  EXPECT_EQ(report.message, "отмена. совет");
  EXPECT_EQ(report.routine, "SyncRepWaitForLSN");
  EXPECT_EQ(store::read_report("server closed the connection\n\tunexpectedly").sqlstate, "");
}

}  // namespace
}  // namespace outbox::test
