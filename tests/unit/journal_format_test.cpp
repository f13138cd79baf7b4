#include "engine/journal_format.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "os/files.h"

namespace outbox::engine {
namespace {

class JournalFile : public testing::Test {
 protected:
  // In place, so that the file stays the one that its header names.
  SegmentContent read(const std::string& lines, const std::string& replies = "") {
    std::ofstream(log).flush();
    std::ofstream(log) << header_line(log) << lines;
    std::ofstream(name + kRepliesSuffix) << replies;
    return read_segment(name);
  }

  os::TempDir folder;
  std::string name = folder.file("segment");
  std::string log = name + kSegmentSuffix;

  static std::string going(std::string line) {
    return line.replace(line.size() - kGoingTail.size(), kGoingTail.size(), kGoingTail);
  }

  static bool shows_unused(const SegmentContent& content) {
    return std::ranges::any_of(content.entries,
                               [&](const auto& entry) { return content.shows_unused(entry); });
  }

  Outcome outcome_in(const std::string& lines, const std::string& replies = "") {
    return read(lines, replies).entries.at(0).call.outcome;
  }

  std::string ask = ask_line({.action = {.key = "a"}, .ticket = "t"});
  std::string go = go_line("t");
  store::Report report{.ticket = "t", .outcome = {.fact = Fact::delivered, .result = 7}};
};

TEST_F(JournalFile, VouchesForAnUnusedPassOnlyInTheOriginal) {
  EXPECT_TRUE(shows_unused(read(ask)));
  std::filesystem::copy(log, folder.file("copy") + kSegmentSuffix);
  EXPECT_FALSE(shows_unused(read_segment(folder.file("copy"))));
}

TEST_F(JournalFile, NoLostTailOrLineMakesACallLookUnused) {
  const std::string all = going(ask) + go + end_line(report);
  for (std::size_t kept = 0; kept <= all.size(); ++kept)
    EXPECT_FALSE(shows_unused(read(all.substr(0, kept)))) << kept;
  EXPECT_FALSE(shows_unused(read(go)));
  EXPECT_TRUE(read(going(ask)).entries.at(0).left);
  EXPECT_EQ(outcome_in(end_line(report)).fact, Fact::delivered);
}

TEST_F(JournalFile, ATornLineSpoilsNoOtherButEndsTheVouching) {
  for (std::size_t kept = 2; kept < go.size(); ++kept) {
    const SegmentContent content = read(ask + go.substr(0, kept) + end_line(report));
    EXPECT_FALSE(content.current) << kept;
    EXPECT_EQ(content.entries.at(0).call.outcome.fact, Fact::delivered);
  }
}

TEST_F(JournalFile, NoDamagedByteMakesACallLookUnused) {
  for (const std::string& lines : {ask + go, going(ask)}) {
    for (std::size_t at = lines.rfind('\n'); at < lines.size(); ++at) {
      for (const char wrong : {'\0', 'x', '\n', '\xff'}) {
        std::string damaged = lines;
        damaged[at] = wrong;
        EXPECT_FALSE(shows_unused(read(damaged))) << damaged;
      }
    }
  }
}

TEST_F(JournalFile, ATornReplyKeepsTheFactAndBarsARepeat) {
  const std::string lines = ask + go + end_line(report);
  const std::string reply = reply_line(report);
  EXPECT_EQ(outcome_in(lines, reply).result, 7);
  const Outcome torn = outcome_in(lines, reply.substr(0, 12));
  EXPECT_EQ(torn.fact, Fact::delivered);
  EXPECT_FALSE(torn.repeatable);
}

TEST_F(JournalFile, EitherFileAloneTellsThatACallIsUnfinishedOrArrived) {
  report.outcome = {.fact = Fact::delivered, .error = "why", .unfinished = true, .whole_result = 8};
  EXPECT_TRUE(outcome_in(ask + go + end_line(report)).unfinished);
  const Outcome from_reply = outcome_in(ask + go, reply_line(report));
  EXPECT_EQ(std::tuple(from_reply.fact, from_reply.unfinished, from_reply.error, from_reply.whole_result),
            std::tuple(Fact::delivered, true, "why", Json(8)));

  report.outcome = {.fact = Fact::unknown, .arrived = true};
  EXPECT_TRUE(outcome_in(ask + go + end_line(report)).arrived);
  EXPECT_TRUE(outcome_in(ask + go, reply_line(report)).arrived);
}

TEST_F(JournalFile, FormatOneGivesItsRepliesButVouchesForNoPass) {
  const std::string old_ask =
      "\n"
      R"(["ask","t","a","api","alice",1,1,5,""])";
  EXPECT_FALSE(shows_unused(read(old_ask)));
  const Outcome outcome = outcome_in(old_ask + go +
                                         "\n"
                                         R"(["end","t","delivered"])",
                                     R"(["reply","t",7,"",null,true])");
  EXPECT_EQ(std::tuple(outcome.fact, outcome.result), std::tuple(Fact::delivered, Json(7)));
}

TEST_F(JournalFile, AMissingOneVouchesForNothing) {
  EXPECT_FALSE(read_segment(name).current);
}

}  // namespace
}  // namespace outbox::engine
