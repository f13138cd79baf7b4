#include <fstream>
#include <sstream>

#include "command_fixture.h"
#include "support/locations.h"
#include "support/rig.h"

namespace outbox::test {
namespace {

class StepCommand : public CommandTest {
 protected:
  static Words step(const std::string& key, const std::string& script, const Words& options = {}) {
    Words words{"step", key};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", "sh", "-c", script});
    return words;
  }
  std::string note(const std::string& word) const {
    return "echo " + word + " >> " + folder.file("done") + "; ";
  }
  std::string notes() const {
    return (std::ostringstream() << std::ifstream(folder.file("done")).rdbuf()).str();
  }
  std::string state() { return owner.text("SELECT state FROM outbox.steps"); }
  void end_leases() { owner.query("UPDATE outbox_private.step SET lease_until = now()"); }

  const std::string hang = "echo started; exec sleep 600";
};

TEST_F(StepCommand, AJobKilledInItsLastStageRedoesOnlyThat) {
  for (const std::string stage : {"1", "2", "3", "4"}) {
    EXPECT_EQ(agent(step(stage, note(stage) + "echo out" + stage, {"--run", "first"})).status, 0);
  }
  Daemon last(step("5", note("5") + hang, {"--run", "first"}), as("alice"));
  ASSERT_TRUE(last.wait_for_output("started"));
  last.signal(SIGKILL);
  last.wait();
  end_leases();
  for (const std::string stage : {"1", "2", "3", "4", "5"}) {
    EXPECT_EQ(agent(step(stage, note(stage) + "echo out" + stage, {"--run", "second"})).out,
              "out" + stage + "\n");
  }
  EXPECT_EQ(notes(), "1\n2\n3\n4\n5\n5\n");
  agent({"enqueue", "a", "posts", "--payload", "{}"}, {.env = {{"OUTBOX_RUN", "second"}}});
  EXPECT_THAT(reviewer({"runs", "--search", "FIR"}).out,
              testing::AllOf(testing::StartsWith("first"), testing::Not(testing::HasSubstr("second"))));
  const std::string report = reviewer({"runs"}).out;
  for (const char* part :
       {"second (resumed)  by alice: 1 stage, 1 action, 4 skips", "first  by alice: 5 stages", "abandoned",
        "2 runs, 1 duplicate run, 0 duplicate effects prevented, 4 steps skipped"}) {
    EXPECT_THAT(report, testing::HasSubstr(part));
  }
}

TEST_F(StepCommand, AnOverlappingRunIsBusyAndASignalIsPassedOn) {
  Daemon first(step("s", "trap 'exit 7' TERM; echo started; while :; do sleep 1; done"), as("alice"));
  ASSERT_TRUE(first.wait_for_output("started"));
  expect_refusal(agent(step("s", note("second"))), 75, "another run");
  first.signal(SIGTERM);
  EXPECT_EQ(first.wait(), 7);
  EXPECT_EQ(state(), "failed");
  EXPECT_EQ(agent(step("s", note("$OUTBOX_STEP_PREVIOUS"), {"--once"})).status, 0);
  EXPECT_EQ(notes(), "failed\n");
}

TEST_F(StepCommand, InputPassesThroughAndOutputComesBackByteForByte) {
  int key = 0;
  for (const std::string& bytes : {std::string("a\0\xff\x1b", 4), std::string("caf\u00e9\r\n"), std::string(),
                                   std::string(300'000, 'x')}) {
    EXPECT_EQ(agent(step(std::to_string(++key), "cat"), {.input = bytes}).out, bytes);
    const auto again = agent(step(std::to_string(key), "exit 9"));
    EXPECT_EQ(again.status, 0);
    EXPECT_EQ(again.out, bytes);
  }
}

TEST_F(StepCommand, OnceRefusesAfterACrashUntilAReset) {
  EXPECT_EQ(agent(step("s", "kill -KILL $$")).status, 137);
  for (int call = 0; call < 2; ++call)
    expect_refusal(agent(step("s", note("ran"), {"--once"})), 3, "reset-step");
  EXPECT_EQ(reviewer({"reset-step", "s"}).status, 0);
  expect_refusal(agent({"step", "s", "--once", "--", "./missing"}), 127, "cannot run");
  EXPECT_EQ(agent(step("s", note("ran"), {"--once"})).status, 0);
  EXPECT_EQ(notes(), "ran\n");
}

TEST_F(StepCommand, TheLeaseIsRenewedAndLosingItEndsTheCommand) {
  Daemon first(step("s", hang, {"--lease", "9s"}), as("alice"));
  ASSERT_TRUE(first.wait_for_output("started"));
  ASSERT_TRUE(eventually(
      [&] { return owner.text("SELECT lease_until > began_at + '9s' FROM outbox.steps") == "t"; }));
  owner.transaction([&] {
    end_leases();
    EXPECT_EQ(owner.json("SELECT outbox.begin_step('s')")["outcome"], "go");
  });
  EXPECT_EQ(first.wait(), 3);
  EXPECT_EQ(state(), "running");
}

TEST_F(StepCommand, ALeaseThatCannotBeRenewedEndsTheCommand) {
  Daemon first(step("s", "trap '' TERM; " + hang, {"--lease", "4s"}), as("alice"));
  ASSERT_TRUE(first.wait_for_output("started"));
  owner.script("BEGIN; SELECT FROM outbox_private.step FOR UPDATE");
  EXPECT_EQ(first.wait(), 3);
}

TEST_F(StepCommand, ATerminalsStopSignalsLeaveItWatchingTheCommand) {
  Daemon first(step("s", hang), as("alice"));
  ASSERT_TRUE(first.wait_for_output("started"));
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGTERM}) first.signal(number);
  EXPECT_EQ(first.wait(), 128 + SIGTERM);
}

TEST_F(StepCommand, AnEndThatComesWhileTheDatabaseIsDownIsRecordedLater) {
  const std::string go = folder.file("go");
  Daemon first(step("s", note("ran") + "echo started; until [ -e " + go + " ]; do sleep 0.1; done"),
               as("alice"));
  ASSERT_TRUE(first.wait_for_output("started"));
  Database::server().stop();
  std::ofstream(go).close();
  EXPECT_TRUE(first.wait_for_output("trying again"));
  first.signal(SIGTSTP);
  Database::server().start();
  EXPECT_EQ(first.wait(), 0) << first.output();
  EXPECT_EQ(agent(step("s", note("again"))).out, "started\n");
  EXPECT_EQ(notes(), "ran\n");
}

TEST_F(StepCommand, TheCommandReadsATerminalOnStandardInput) {
  const std::string typist = R"(import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
os.write(terminal, b"typed\n")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))";
  const auto ended =
      os::run_process({.argv = {"python3", "-c", typist, program_path(), "step", "s", "--", "head", "-n1"},
                       .env = as("alice").env},
                      kPatience);
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_EQ(agent(step("s", "exit 9")).out, "typed\n");
}

TEST_F(StepCommand, OutputOverTheLimitIsRefusedAndTheCommandStaysDone) {
  for (int call = 0; call < 2; ++call) {
    expect_refusal(agent(step("s", note("ran") + "head -c 26214401 /dev/zero")), 1, "26214401 bytes");
  }
  EXPECT_EQ(notes(), "ran\n");
}

TEST_F(StepCommand, ValuesAreRememberedAndRecalled) {
  EXPECT_EQ(agent({"recall", "v"}).status, 1);
  EXPECT_EQ(agent({"remember", "v", "-", "--ttl", "1h"}, {.input = "[0.10]"}).status, 0);
  EXPECT_EQ(agent({"recall", "v"}).out, "[0.10]\n");
  EXPECT_EQ(agent({"remember", "v", "null"}).status, 0);
  const auto null = agent({"recall", "v"});
  EXPECT_EQ(null.status, 0);
  EXPECT_EQ(null.out, "null\n");
  EXPECT_THAT(agent({"request-key", "ask", "{}"}).out, testing::StartsWith("ask:44136fa355b3"));
}

TEST(StepUnderDev, OutlastsARestartOfDev) {
  const os::TempDir folder;
  const RunOptions here{.cwd = folder.path()};
  Daemon first_dev({"dev"}, here);
  ASSERT_TRUE(first_dev.wait_for_output("Outbox is ready"));
  Daemon step({"step", "s", "--", "sh", "-c", "echo started; until [ -e go ]; do sleep 0.1; done"}, here);
  ASSERT_TRUE(step.wait_for_output("started"));
  first_dev.signal(SIGTERM);
  first_dev.wait();
  std::ofstream(folder.file("go")).close();
  ASSERT_TRUE(step.wait_for_output("trying again"));
  const Daemon second_dev({"dev"}, here);
  EXPECT_EQ(step.wait(), 0) << step.output();
  EXPECT_EQ(run_outbox({"step", "s", "--", "false"}, here).out, "started\n");
}

TEST(ExpiredValues, AreClearedByTheDispatcher) {
  Rig rig;
  rig.configure(destination_toml("posts", "http", "url = 'http://127.0.0.1:1/'"));
  rig.sql(
      "SELECT outbox.remember(n::text, '1', CASE WHEN n > 1 THEN interval '1ms' END) FROM generate_series(1, "
      "2500) n");
  const auto dispatcher = rig.start();
  EXPECT_TRUE(rig.gives("SELECT array_agg(key) FROM outbox_private.memo", "{1}"));
}

}  // namespace
}  // namespace outbox::test
