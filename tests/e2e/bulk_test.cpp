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

TEST_F(BulkCommands, ASelectorWithoutAStateMatchesOnlyWhereTheVerbHasWorkToDo) {
  for (const char* key : {"held", "asking", "cancelled", "sent"}) queue(key);
  mark_sent("sent");
  store::apply_verb(owner, "hold", "asking");
  ASSERT_EQ(reviewer({"cancel", "cancelled"}).status, 0);
  const auto expect_matches = [&](Words words, const std::string& count) {
    words.insert(words.end(), {"--agent", "alice"});
    EXPECT_THAT(reviewer(words).err, testing::HasSubstr("outbox: " + count + " action")) << words.front();
  };
  expect_matches({"cancel"}, "2");
  expect_matches({"approve"}, "2");
  expect_matches({"edit", "--replace", "a", "b"}, "2");
  expect_matches({"hold"}, "1");
  expect_matches({"requeue"}, "1");
  expect_matches({"erase"}, "2");
  expect_matches({"resolve", "sent"}, "0");
  EXPECT_EQ(reviewer({"uncancel", "--agent", "alice", "--yes"}).out, "cancelled: held\n1 done, 0 refused\n");
}

TEST_F(BulkCommands, ApprovalReleasesInTheOrderOfTheQueue) {
  for (const char* key : {"first", "second", "third"}) queue(key);
  EXPECT_EQ(reviewer({"approve", "--agent", "alice", "--yes"}).out,
            "first: held\nsecond: held\nthird: held\n3 done, 0 refused\n");
}

TEST_F(BulkCommands, ABadArgumentIsRefusedBeforeAnyActionIsChosen) {
  expect_refusal(reviewer({"hold", "--agent", "alice", "--for", "soon"}), 2, "--for: ");
  expect_refusal(reviewer({"hold", "--agent", "alice", "--for", "1h", "--until", "2030-01-01T00:00Z"}), 2,
                 "give --until or --for, not both");
}

// A misspelt name or a wrong type in the list would get "function does not exist" instead of OB002.
TEST_F(BulkCommands, EachVerbOfTheListFitsItsSqlFunction) {
  const std::map<store::Type, Json> samples{
      {store::Type::text, "sent"},   {store::Type::integer, 1},  {store::Type::time, "2099-01-01T00:00Z"},
      {store::Type::duration, "1h"}, {store::Type::flag, false}, {store::Type::json, Json::object()}};
  for (const store::Verb& verb : store::verbs()) {
    Json required = Json::object();
    for (const store::VerbArgument& argument : verb.arguments) {
      if (argument.required) required.set(argument.name, samples.at(argument.type));
    }
    std::vector<Json> calls{required};
    for (const store::VerbArgument& argument : verb.arguments) {
      calls.push_back(Json(required).set(argument.name, samples.at(argument.type)));
    }
    for (const Json& arguments : calls) {
      EXPECT_THAT([&] { store::apply_verb(owner, verb.name, "unknown", arguments); },
                  testing::Throws<store::SqlError>(testing::Property(&store::SqlError::sqlstate, "OB002")))
          << verb.name << " " << arguments.dump();
    }
  }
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
