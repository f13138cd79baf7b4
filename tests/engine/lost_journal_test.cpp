// What a journal doesn't say proves nothing.
#include "evidence_fixture.h"

namespace outbox::test {
namespace {

class LostJournalLines : public EvidenceTest, public testing::WithParamInterface<int> {};

TEST_P(LostJournalLines, LeaveACallInDoubt) {
  answer_late({});
  start_slow_call("");
  end_dispatcher();
  latch.open();
  lose_last_lines(GetParam());
  daemon = start();
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  flush();
  EXPECT_EQ(arrivals.count("slow"), 1);
}

INSTANTIATE_TEST_SUITE_P(Last, LostJournalLines, testing::Range(1, 4));

using LostJournal = EvidenceTest;

TEST_F(LostJournal, ALineFromTheMiddleLeavesACallInDoubt) {
  answer_late({});
  start_slow_call("");
  flush();
  end_dispatcher();
  latch.open();
  std::string text = journal_text();
  const std::size_t go = text.find("\n[\"go\"");
  std::ofstream(journal_files(".log").at(0)) << text.erase(go, text.find('\n', go + 1) - go);
  daemon = start();
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(LostJournal, AnOutdatedCopyStillKeepsAForgottenKeySpent) {
  answer_late({});
  configure(http_toml("api"));
  back_up();
  start_slow_call("");
  end_dispatcher();
  latch.open();
  // As a copy would be that was made just before the call left.
  lose_last_lines(1);
  const std::string log = journal_files(".log").at(0);
  os::write_file(file("copy"), replace_all(journal_text(), "going", "waits"));
  std::filesystem::rename(file("copy"), log);
  restore();
  daemon = start();
  EXPECT_EQ(enqueue("slow", "api")["outcome"], "duplicate");
  EXPECT_EQ(action("slow")["state"], "in_doubt");
}

}  // namespace
}  // namespace outbox::test
