#include <filesystem>

#include "command_fixture.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;

class EditCommand : public CommandTest {
 protected:
  EditCommand() { queue("k", R"({"to": "kim@example.com", "text": "old", "rate": 0.10})", "email"); }

  RunOptions editor(const std::string& command) const {
    return {.env = {{"EDITOR", command}, {"TMPDIR", folder.path()}}, .cwd = folder.path()};
  }
  // Stays open until close_editor().
  RunOptions slow_editor() const {
    return as("rita", editor("echo opened; until [ -e close ]; do sleep 0.05; done; sed -i s/old/new/"));
  }
  void close_editor() const { os::write_file(folder.file("close"), ""); }

  static std::string kept_text(const std::string& output) {
    const std::size_t start = output.find('/', output.find("kept in"));
    return os::read_file(output.substr(start, output.find(';', start) - start), 4096);
  }
};

TEST_F(EditCommand, SavesWhatTheEditorWroteAndLeavesALongWindowAlone) {
  const Json release = stored("k")["release_at"];
  const auto result = reviewer({"edit", "k"}, editor("sed -i s/old/new/"));
  ASSERT_EQ(result.status, 0) << result.err;
  const Json action = stored("k");
  EXPECT_EQ(action["payload"], Json::parse(R"({"to": "kim@example.com", "text": "new", "rate": 0.10})"));
  EXPECT_EQ(action["release_at"], release);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(EditCommand, AnUnchangedFileOrAFailedEditorChangesNothing) {
  expect_refusal(reviewer({"edit", "k"}, editor("true")), 0, "unchanged");
  expect_refusal(reviewer({"edit", "k"}, editor("false")), 1, "status 1");
  EXPECT_EQ(stored("k")["revision"], 1);
}

TEST_F(EditCommand, TheReleaseMovesAwayWhileTheEditorIsOpen) {
  alter("k", "release_at = now()");
  Daemon edit({"edit", "k"}, slow_editor());
  ASSERT_TRUE(edit.wait_for_output("opened"));
  const auto postponed = [&] { return owner.text("SELECT release_at > now() FROM outbox.actions") == "t"; };
  EXPECT_TRUE(postponed());
  alter("k", "release_at = now()");
  EXPECT_TRUE(eventually(postponed));
  close_editor();
  EXPECT_EQ(edit.wait(), 0);
  EXPECT_EQ(stored("k")["state"], "held");
}

TEST_F(EditCommand, TheNextTryWaitsForTheEditor) {
  alter("k", "state = 'retrying', release_at = now()");
  Daemon edit({"edit", "k"}, slow_editor());
  ASSERT_TRUE(edit.wait_for_output("opened"));
  EXPECT_EQ(owner.text("SELECT release_at > now() FROM outbox.actions"), "t");
  close_editor();
  EXPECT_EQ(edit.wait(), 0);
  EXPECT_EQ(stored("k")["state"], "retrying");
}

TEST_F(EditCommand, NeverApproves) {
  store::apply_verb(owner, "hold", "k");
  alter("k", "release_at = now()");
  EXPECT_EQ(reviewer({"edit", "k"}, editor("sed -i s/old/new/")).status, 0);
  EXPECT_EQ(stored("k")["state"], "needs_approval");
}

TEST_F(EditCommand, AnotherEditMeanwhileWinsAndTheTextIsKept) {
  Daemon edit({"edit", "k"}, slow_editor());
  ASSERT_TRUE(edit.wait_for_output("opened"));
  EXPECT_EQ(reviewer({"edit", "k", "--payload", R"({"to": "lee@example.com"})", "--revision", "1"}).status,
            0);
  close_editor();
  EXPECT_EQ(edit.wait(), 3);
  EXPECT_EQ(stored("k")["payload"]["to"], "lee@example.com");
  EXPECT_THAT(kept_text(edit.output()), HasSubstr("new"));
}

TEST_F(EditCommand, TextThatIsNotJsonIsKept) {
  const auto result = reviewer({"edit", "k"}, editor("echo an hour of typing >>"));
  expect_refusal(result, 2, "line");
  EXPECT_THAT(kept_text(result.err), HasSubstr("an hour of typing"));
}

TEST_F(EditCommand, NoEditorOpensOnceItIsTooLate) {
  mark_sent("k");
  expect_refusal(reviewer({"edit", "k"}, editor("false")), 3, "too late");
}

}  // namespace
}  // namespace outbox::test
