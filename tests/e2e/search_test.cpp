// `list` and `log` go on until they have looked everywhere, and claim no more than they looked at.
#include "command_fixture.h"

namespace outbox::test {
namespace {

using SearchCommands = CommandTest;
using ::testing::HasSubstr;

TEST_F(SearchCommands, FindWhatLiesBehindThousandsOfOthers) {
  queue("needle", R"({"to": ["kim@example.com", "lee@example.com"]})", "email");
  alice.script("SELECT count(outbox.enqueue('k' || n, 'posts', '{}')) FROM generate_series(1, 2005) n");
  EXPECT_THAT(reviewer({"list", "--search", "lee@"}).out, HasSubstr("needle"));
  EXPECT_EQ(Json::parse(reviewer({"list", "--search", "nobody@", "--json"}).out)["next"], Json());
  EXPECT_THAT(reviewer({"log", "needle"}).out, HasSubstr("queued"));
}

TEST_F(SearchCommands, SayWhereTheyDidNotLook) {
  queue("needle");
  queue("hay");
  ASSERT_EQ(reviewer({"cancel", "needle"}).status, 0);
  EXPECT_THAT(reviewer({"list", "--search", "needle"}).out, HasSubstr("No waiting or failed action matches"));
  EXPECT_THAT(reviewer({"list", "--destination", "email"}).out,
              HasSubstr("No waiting or failed action matches"));
  EXPECT_THAT(reviewer({"list", "--search", "needle", "--all"}).out, HasSubstr("cancelled"));
  EXPECT_EQ(reviewer({"list", "--attention"}).out, "No action matches.\n");
  ASSERT_EQ(reviewer({"hold", "hay"}).status, 0);
  EXPECT_THAT(reviewer({"list", "--attention"}).out, HasSubstr("hay"));
}

}  // namespace
}  // namespace outbox::test
