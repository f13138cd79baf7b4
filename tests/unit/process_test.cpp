#include "os/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "os/files.h"
#include "os/signals.h"
#include "support/eventually.h"

namespace outbox::os {
namespace {

using test::kPatience;

TEST(Process, PassesArgumentsInputEnvironmentAndFolderAsTheyAre) {
  const TempDir folder;
  write_file(folder.file("here"), "|here");
  const auto result = run_process(
      {.argv = {"sh", "-c",
                R"(printf '%s|%s|%s|' "$1" "$A" "${HOME-unset}"; cat - here; echo oh >&2; exit 7)", "sh",
                "$(x); 'y'"},
       .env = {{"A", "b=c"}, {"HOME", std::nullopt}},
       .cwd = folder.path(),
       .input = "input"},
      kPatience);
  EXPECT_EQ(result.out, "$(x); 'y'|b=c|unset|input|here");
  EXPECT_EQ(result.err, "oh\n");
  EXPECT_EQ(result.status, 7);
}

TEST(Process, BoundsOutputWithoutBlockingTheChild) {
  const auto result = run_process({.argv = {"cat"}, .input = std::string(1'000'000, 'x')}, kPatience, 5);
  EXPECT_EQ(result.out, "xxxxx");
  EXPECT_TRUE(result.truncated);
  EXPECT_EQ(result.status, 0);
}

TEST(Process, ATimeoutKillsTheChildAndWhatItStarted) {
  Pipe inherited = make_pipe();
  const auto result =
      run_process({.argv = {"sh", "-c", "sleep 600 & wait"}, .extra = inherited.write.get()}, 200ms);
  EXPECT_TRUE(result.timed_out);
  EXPECT_EQ(result.status, 128 + SIGKILL);
  inherited.write.close();
  EXPECT_TRUE(wait_readable(inherited.read.get(), kPatience)) << "a process still holds the pipe";
}

TEST(Process, SaysWhyAProgramCannotStart) {
  const auto fails_with = [](const ProcessOptions& options, const std::string& text) {
    EXPECT_THAT([&] { Process child(options); }, testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
  };
  const TempDir folder;
  write_file(folder.file("plain"), "");
  fails_with({.argv = {"outbox-no-such-program"}}, "not in PATH");
  fails_with({.argv = {folder.file("plain")}}, "plain: Permission denied");
  fails_with({.argv = {"true"}, .cwd = folder.file("gone")}, "gone: No such file");
  fails_with({.argv = {"true", std::string(1, '\0')}}, "NUL");
  fails_with({}, "empty");
}

TEST(Process, InheritsNoStrayDescriptorAndNoBlockedSignal) {
  const TempDir folder;
  const Descriptor stray(open(folder.path().c_str(), O_RDONLY));
  EXPECT_THAT(run_process({.argv = {"ls", "-l", "/proc/self/fd"}}, kPatience).out,
              testing::AllOf(testing::HasSubstr("pipe:"), testing::Not(testing::HasSubstr(folder.path()))));
  EXPECT_EQ(run_process({.argv = {"grep", "SigBlk", "/proc/self/status"}}, kPatience).out,
            "SigBlk:\t0000000000000000\n");
}

TEST(Process, OutlivesTheThreadThatStartedIt) {
  std::optional<Process> child;
  std::thread([&] { child.emplace(ProcessOptions{.argv = {"sleep", "600"}}); }).join();
  EXPECT_EQ(child->wait(100ms), std::nullopt);
  EXPECT_EQ(child->stop(SIGTERM, kPatience), 128 + SIGTERM);
}

TEST(Signals, ArriveOnceAsEvents) {
  std::thread([] {
    Signals signals({SIGUSR1});
    EXPECT_EQ(signals.wait(0ms), std::nullopt);
    raise(SIGUSR1);
    EXPECT_EQ(signals.wait(kPatience), SIGUSR1);
    EXPECT_EQ(signals.wait(0ms), std::nullopt);
  }).join();
}

}  // namespace
}  // namespace outbox::os
