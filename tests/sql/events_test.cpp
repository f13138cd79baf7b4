// Following the log of a database that was restored from another cluster.
#include "store/events.h"

#include "fixture.h"
#include "os/files.h"
#include "store/migrate.h"

namespace outbox::test {
namespace {

class FollowedLog : public SqlTest {
 protected:
  // The types of the new events, or "lost".
  std::string read_new(Connection& connection) {
    std::string types;
    return reader.read_new(connection, [&](const Json& event) { types += event["type"].text(); }) ? types
                                                                                                  : "lost";
  }

  void use_ids_to(const std::string& xid) {
    while (owner.text("SELECT pg_current_xact_id() <= $1::xid8", {xid}) == "t") continue;
  }

  store::EventReader reader{store::EventFilter()};
};

TEST_F(FollowedLog, RepeatsNoEventWhoseTransactionIdIsYetToCome) {
  enqueue("k");
  const std::string ahead = owner.text(
      "UPDATE outbox_private.event SET xid = (pg_current_xact_id()::text::bigint + 50)::text::xid8 RETURNING "
      "xid");
  reader.read_latest(rita, 0);
  use_ids_to(ahead);
  rita.script("SELECT outbox.pause()");
  EXPECT_EQ(read_new(rita), "paused");
}

TEST_F(FollowedLog, SaysWhenTheIdsHaveGoneBackAndCarriesOn) {
  const os::TempDir folder;
  const sandbox::Postgres younger(folder.path(), {{"fsync", "off"}});
  Connection restored(younger.url());
  store::migrate(restored);
  use_ids_to(restored.text("SELECT pg_current_xact_id()"));
  reader.read_latest(rita, 0);
  EXPECT_EQ(read_new(restored), "lost");
  restored.script("SELECT outbox.pause()");
  EXPECT_EQ(read_new(restored), "paused");
}

}  // namespace
}  // namespace outbox::test
