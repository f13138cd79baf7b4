#include "setup_fixture.h"

namespace outbox {
namespace {

using testing::HasSubstr;

class MigrateCommand : public test::SetupFixture {
 protected:
  os::ProcessResult migrate() const { return outbox_at(database.url(), {"migrate"}); }

  std::string published_names() const {
    return database.connect().text(
        "SELECT string_agg(name, ' ' ORDER BY name) FROM outbox_private.destination WHERE NOT removed");
  }

  static std::string unreached(const std::string& name, const std::string& more = "") {
    return http_destination(name, "https://api.example/", more);
  }

  test::Database database{test::Database::kEmpty};
};

TEST_F(MigrateCommand, NeedsNoConfigAndIsSafeToRepeat) {
  const auto first = migrate();
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.out, HasSubstr("Created the schema"));
  const Json again = Json::parse(outbox_at(database.url(), {"migrate", "--json"}).out);
  EXPECT_FALSE(again["changed"].boolean());
  EXPECT_EQ(again["published"], Json::array());
}

TEST_F(MigrateCommand, PublishesTheDestinationsWithoutTheirSecrets) {
  write_config(unreached("posts", "bearer = { file = 'absent' }") + unreached("crm"));
  EXPECT_THAT(migrate().out, HasSubstr("posts, crm"));
  EXPECT_EQ(published_names(), "crm posts");
  write_config(unreached("posts"));
  EXPECT_EQ(migrate().status, 0);
  EXPECT_EQ(published_names(), "posts");
}

TEST_F(MigrateCommand, LeavesThePublishedDestinationsAloneWhenItHasNone) {
  write_config(unreached("posts"));
  ASSERT_EQ(migrate().status, 0);
  EXPECT_EQ(test::run_outbox({"migrate", "--database", database.url()}).status, 0);
  write_config(fmt::format("database.url = '{}'", database.url()));
  EXPECT_EQ(test::run_outbox({"migrate"}, {.cwd = folder.path()}).status, 0);
  EXPECT_EQ(published_names(), "posts");
}

TEST_F(MigrateCommand, ChangesNothingWhenTheConfigIsBad) {
  write_config(unreached("posts", "hodl = '1m'"));
  const auto result = migrate();
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("outbox.toml:4"));
  EXPECT_EQ(database.connect().text("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'outbox%'"), "0");
}

}  // namespace
}  // namespace outbox
