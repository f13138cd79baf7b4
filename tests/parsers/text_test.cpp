#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/duration.h"
#include "core/json_input.h"
#include "parsers.h"
#include "property.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string array_of(int count, const std::string& item) {
  std::string text = "[" + item;
  while (--count > 0) text += "," + item;
  return text + "]";
}

TEST(EveryParser, ReadsOrClearlyRefusesAnyBytes) {
  for (const ParserCheck& parser : parser_checks()) {
    SCOPED_TRACE(parser.name);
    for (const std::string& sample : parser.samples) EXPECT_TRUE(parser.accepts(sample)) << sample;
    for_all(300, [&] { parser.accepts(mutation_of(parser.samples)); });
  }
}

TEST(Durations, AreTheSameInEverySpellingAndNeedAUnit) {
  for_all(100, [] {
    const int minutes = number_from(0, 100'000);
    const std::string gap = one_of({"", " ", "\t"});
    for (const std::string& text : {fmt::format("{}{}{}", minutes, gap, one_of({"m", "min", "Minutes"})),
                                    fmt::format("{}{}s", minutes * 60, gap),
                                    fmt::format("{}h{}{}m", minutes / 60, gap, minutes % 60)}) {
      require(parse_duration(text) == minutes * 1min, text);
    }
    EXPECT_THAT([&] { parse_duration(std::to_string(minutes)); }, ThrowsMessage<Error>(HasSubstr("no unit")));
  });
}

TEST(JsonInput, NamesTheCauseAndThePlace) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"{\"a\": {\"a\": 1},\n\"a\": 2,\n\"b\": 3}", "line 2, column 3: the member \"a\" appears twice"},
           {"[1,\n x]", "line 2, column 2: syntax error"},
           {"[\n1e999999999999999999999]", "line 2, column 23: a number is out of range"},
           {"\n[0e-99999]", "a number is out of range"},
           {array_of(7000, "1e4000"), "the numbers are over 25 MiB"}}) {
    const auto parse = [&input = text] { parse_json_input(input); };
    EXPECT_THAT(parse, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(JsonInput, BoundsEachItemOfABatchByItself) {
  int items = 0;
  read_json_items(array_of(2, array_of(4000, "1e4000")), [&](const Json&, std::size_t) { ++items; });
  EXPECT_EQ(items, 2);
}

}  // namespace
}  // namespace outbox::test
