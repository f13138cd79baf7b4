// A request to delete personal data, checked against all that is stored.
#include <filesystem>

#include "../engine/fixture.h"

namespace outbox::test {
namespace {

constexpr const char* kPersonal = "Kim Roe";

class Erasure : public EngineTest {
 protected:
  std::string tables_that_tell() {
    return sql(
        R"(SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'outbox_private'
                  AND strpos(query_to_xml(format('SELECT t::text FROM outbox_private.%I t', tablename),
                                          false, false, '')::text, $1) > 0)",
        {kPersonal});
  }

  bool journal_tells() const {
    return std::ranges::any_of(
        std::filesystem::recursive_directory_iterator(state_dir()), [](const auto& entry) {
          return entry.is_regular_file() &&
                 os::read_file(entry.path(), 1U << 20U).find(kPersonal) != std::string::npos;
        });
  }
};

TEST_F(Erasure, LeavesNothingInAnyTableDigestOrJournal) {
  configure(
      "[notify]\ndestination = 'api'\nevery = '1s'\npayload = { key = 'digest', text = '{{details}}' }\n" +
      http_toml("api") +
      destination_toml("crm", "command", R"(command = ["sh", "-c", "echo no Kim Roe here >&2; exit 65"])"));
  const auto daemon = start();
  enqueue("k", "crm", R"({"name": "Kim Roe"})", ", reason => 'Kim Roe asked'");
  ASSERT_TRUE(gives(
      "SELECT count(*) FROM outbox.actions WHERE state = 'sent' AND payload::text LIKE '%Kim Roe%'", "1"));
  sql(R"(SELECT outbox.edit('k', '{"name": "Dr Kim Roe"}'), outbox.cancel('k', 'Kim Roe has left'))");
  flush();
  EXPECT_EQ(tables_that_tell(), "action archive attempt event revision");

  ASSERT_EQ(run_outbox({"erase", "k", "--database", database().url("rita")}).status, 0);
  EXPECT_EQ(tables_that_tell(), "");
  EXPECT_TRUE(eventually([&] { return !journal_tells(); }));
  EXPECT_THAT(daemon->output(), testing::Not(testing::HasSubstr(kPersonal)));
  EXPECT_EQ(action("flush-1")["payload"]["key"], "flush-1");
  EXPECT_EQ(enqueue("k", "crm")["outcome"], "duplicate");
}

TEST_F(Erasure, NamesADigestThatIsStillOnItsWay) {
  configure(http_toml("api"));
  enqueue("k", "api");
  const std::string digest = "outbox:digest:old";
  sql("SELECT outbox_private.queue_notification($1, '(outbox)', NULL, 'api', $2)",
      {digest, R"(["k (api, from alice) failed. Kim Roe"])"});
  sql("SELECT outbox.cancel('k')");
  EXPECT_THAT(sql("SELECT outbox.erase('k') ->> 'warnings'"), testing::HasSubstr(digest));
  sql("SELECT outbox.cancel($1)", {digest});
  const auto daemon = start();
  ASSERT_TRUE(gives("SELECT count(payload) FROM outbox.revisions", "0"));
  EXPECT_EQ(tables_that_tell(), "");
}

}  // namespace
}  // namespace outbox::test
