#include "cli/commands/commands.h"
#include "cli/format/table.h"
#include "command_fixture.h"
#include "core/text.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;

using Usage = CommandTest;

TEST_F(Usage, EveryCommandIsListedAndHasExamples) {
  const std::string overview = run_outbox({"--help"}).out;
  for (const cli::Command& command : cli::commands()) {
    EXPECT_THAT(overview, HasSubstr("\n  " + command.name + " "));
    const auto name = split(command.name, ' ');
    Words words(name.begin(), name.end());
    words.emplace_back("--help");
    EXPECT_THAT(run_outbox(words).out, HasSubstr("Examples:\n")) << command.name;
  }
}

TEST_F(Usage, AMistakeIsNamed) {
  expect_refusal(run_outbox({"lsit"}), 2, "did you mean list?");
  expect_refusal(run_outbox({"list", "--limt=3"}), 2, "did you mean --limit?");
  expect_refusal(run_outbox({"list", "--limit", "many"}), 2, "--limit must be a whole number");
  expect_refusal(run_outbox({"show"}), 2, "KEY is missing");
  expect_refusal(run_outbox({"cancel", "a", "b"}), 2, "too many arguments");
  expect_refusal(run_outbox({"wait", "a", "--timeout", "10"}), 2, "--timeout");
  expect_refusal(reviewer({"status", "--database", ""}), 2, "--database is empty");
}

TEST_F(Usage, OnlyTheFirstWordsNameTheCommand) {
  queue("typo");
  expect_refusal(reviewer({"typo", "cancel"}), 2, "unknown command \"typo\"");
  expect_refusal(reviewer({"token"}), 2, "only the start of a command: token create, token list");
  expect_refusal(reviewer({"token", "typo", "list"}), 2, "only the start of a command");
  for (const char* key : {"list", "help", "++"}) {
    queue(key);
    EXPECT_EQ(reviewer({"--note=early", "cancel", key}).status, 0) << key;
    EXPECT_EQ(stored(key)["state"], "cancelled");
  }
  EXPECT_EQ(run_outbox({"help"}).out, run_outbox({"--help"}).out);
  EXPECT_THAT(run_outbox({"help", "token", "list"}).out, HasSubstr("Usage: outbox token list"));
  EXPECT_THAT(run_outbox({"login", "-h"}).out, HasSubstr("Usage: outbox login create"));
}

TEST_F(Usage, GlobalOptionsWorkBeforeAndAfterTheCommand) {
  queue("-odd");
  const std::string url = database.url("rita");
  for (const Words& words : {Words{"--json", "--database", url, "show", "--", "-odd"},
                             Words{"show", "--database=" + url, "--json", "--", "-odd"}}) {
    EXPECT_EQ(Json::parse(run_outbox(words).out)["action"]["key"], "-odd");
  }
}

TEST_F(Usage, AnErrorIsAlsoJsonWhenJsonIsAskedFor) {
  const auto result = reviewer({"show", "nothing", "--json"});
  expect_refusal(result, 2, "nothing");
  EXPECT_EQ(Json::parse(result.out)["error"]["sqlstate"], "OB002");
}

TEST(TableLayout, WideCharactersLineUpAndAreCutWhole) {
  cli::Table table({{"A"}, {"B", 3}});
  table.add({"日本", "語語語語"});
  table.add({"e\u0301", "x"});
  EXPECT_THAT(table.lines(std::nullopt),
              ::testing::ElementsAre("A     B", "日本  語語語語", "e\u0301     x"));
  EXPECT_EQ(table.lines(12)[1], "日本  語語…");
}

}  // namespace
}  // namespace outbox::test
