// Runs the real `outbox` program. It sees none of the developer's own OUTBOX_CONFIG, OUTBOX_DATABASE_URL or
// editor, and starts in an empty folder unless told otherwise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/files.h"
#include "os/process.h"
#include "support/eventually.h"

namespace outbox::test {

struct RunOptions {
  os::Environment env;
  std::string input;  // standard input
  std::string cwd;
  std::string limit;    // an option of prlimit(1), such as "--nofile=1024"
  std::string program;  // if not the one that was built with the tests
};

// Runs to its end, and gives `status`, `out` and `err`. Throws if it hangs.
os::ProcessResult run_outbox(const std::vector<std::string>& arguments, const RunOptions& options = {});

// Runs in the background, and is killed at the end of its scope. A failed test shows its output.
class Daemon {
 public:
  explicit Daemon(const std::vector<std::string>& arguments, const RunOptions& options = {});
  ~Daemon();

  // Standard output and standard error so far, together.
  std::string output() const;
  // False if the program ends, or the time runs out, without having written `text`.
  [[nodiscard]] bool wait_for_output(const std::string& text, Duration limit = kPatience);

  pid_t pid() const { return process_->pid(); }
  void signal(int number) { process_->signal(number); }
  bool running() { return !process_->wait(0ms); }
  // The exit status, or 128 plus the signal that ended it. Throws if it still runs after `limit`.
  int wait(Duration limit = kPatience);

 private:
  os::TempDir folder_;
  std::optional<os::Process> process_;
};

}  // namespace outbox::test
