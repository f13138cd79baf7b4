#include "command_fixture.h"

namespace outbox::test {
namespace {

using BulkCommands = CommandTest;

TEST_F(BulkCommands, CountFirstAndReportOnEach) {
  queue("a", R"({"day": "Mon"})");
  queue("b");
  expect_refusal(reviewer({"cancel", "--agent", "alice"}), 2, "2 actions match");
  const auto edited = reviewer({"edit", "--destination", "posts", "--replace", "Mon", "Tue", "--yes"});
  EXPECT_THAT(edited.out, testing::HasSubstr("a: held\n1 done, 1 refused")) << edited.err;
  EXPECT_EQ(edited.status, 2);
  EXPECT_THAT(reviewer({"list", "--search", "tue"}).out, testing::HasSubstr("Tue"));
  alter("b", "state = 'in_doubt', doubt_since = now()");
  EXPECT_EQ(reviewer({"resolve", "--agent", "alice", "sent", "--yes"}).out, "b: sent\n1 done, 0 refused\n");
  EXPECT_EQ(reviewer({"erase", "--agent", "alice", "--yes"}).status, 0);
  EXPECT_TRUE(stored("b")["payload"].is_null());
  EXPECT_EQ(stored("a")["payload"]["day"], "Tue");
}

TEST_F(BulkCommands, TokensAreCreatedListedAndRevoked) {
  EXPECT_THAT(run_outbox({"token", "create", "kim", "--role", "reviewer"}, as("owner")).out,
              testing::MatchesRegex("obt_[0-9a-f]{64}\n"));
  EXPECT_THAT(run_outbox({"token", "list"}, as("owner")).out, testing::HasSubstr("kim"));
  EXPECT_EQ(run_outbox({"token", "revoke", "kim"}, as("owner")).status, 0);
  expect_refusal(run_outbox({"token", "revoke", "kim"}, as("owner")), 2, "no token");
}

}  // namespace
}  // namespace outbox::test
