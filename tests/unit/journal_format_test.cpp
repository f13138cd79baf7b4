#include "engine/journal_format.h"

#include <gtest/gtest.h>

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
  std::string ask = ask_line({.action = {.key = "a"}, .ticket = "t"});
  std::string go = go_line("t");
  store::Report report{.ticket = "t", .outcome = {.fact = Fact::delivered, .result = 7}};
};

TEST_F(JournalFile, VouchesForAnUnusedPassOnlyInTheOriginal) {
  const SegmentContent content = read(ask);
  EXPECT_TRUE(content.whole);
  EXPECT_FALSE(content.entries.at(0).left);
  std::filesystem::copy(log, folder.file("copy") + kSegmentSuffix);
  EXPECT_FALSE(read_segment(folder.file("copy")).whole);
}

TEST_F(JournalFile, ATornLineSpoilsNoOtherButEndsTheVouching) {
  for (std::size_t kept = 2; kept < go.size(); ++kept) {
    const SegmentContent content = read(ask + go.substr(0, kept) + end_line(report));
    EXPECT_FALSE(content.whole) << kept;
    EXPECT_EQ(content.entries.at(0).outcome.value_or(Outcome{}).fact, Fact::delivered);
  }
}

TEST_F(JournalFile, NoDamagedByteMakesACallLookUnused) {
  for (std::size_t at = 0; at < go.size(); ++at) {
    for (const char wrong : {'\0', 'x', '\n', '\xff'}) {
      std::string damaged = go;
      damaged[at] = wrong;
      const SegmentContent content = read(ask + damaged);
      EXPECT_TRUE(!content.whole || content.entries.at(0).left) << damaged;
    }
  }
}

TEST_F(JournalFile, ATornReplyKeepsTheFactAndBarsARepeat) {
  const std::string lines = ask + go + end_line(report);
  const std::string reply = reply_line(report);
  EXPECT_EQ(read(lines, reply).entries.at(0).outcome.value_or(Outcome{}).result, 7);
  const Outcome torn = read(lines, reply.substr(0, 12)).entries.at(0).outcome.value_or(Outcome{});
  EXPECT_EQ(torn.fact, Fact::delivered);
  EXPECT_FALSE(torn.repeatable);
}

TEST_F(JournalFile, AMissingOneVouchesForNothing) {
  EXPECT_FALSE(read_segment(name).whole);
}

}  // namespace
}  // namespace outbox::engine
