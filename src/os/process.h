// Child processes, started without a shell.
//
// A child gets default signal handling and no descriptor but those named here, and dies with this process,
// whichever thread started it. A status is the exit code, or 128 plus the signal that ended the child.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/duration.h"
#include "core/error.h"

namespace outbox::os {

// Changes to the inherited environment. Nothing removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Account {
  uid_t user;
  gid_t group;
};

struct ProcessOptions {
  // The first is a path, or a name to find in this process's PATH.
  std::vector<std::string> argv;
  Environment env;
  bool inherit_env = true;
  std::string cwd;
  // All of standard input. Without it, the child gets `in`, or else shares ours.
  std::optional<std::string> input = "";
  // Our descriptors that become the child's 0 to 3, unless they are negative.
  int in = -1;
  int out = 1;
  int err = 2;
  int extra = -1;
  // A detached child has a session of its own: Ctrl-C doesn't reach it, and what it leaves running in its
  // process group ends with it. An editor needs false, and no `input`.
  bool detached = true;
  // What the child gets when this process dies.
  int death_signal = SIGKILL;
  // The child starts with this signal blocked, so that one which is sent early waits until it is ready.
  std::optional<int> blocked_signal;
  // For a detached child: its whole process group dies with this process. Costs a second, idle process.
  bool guard_group = false;
  // Only root may set it.
  std::optional<Account> account;
};

// Thread-safe.
class Process {
 public:
  // Throws Error if the program can't be started.
  explicit Process(const ProcessOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills a child that still runs.
  ~Process();

  pid_t pid() const;
  // Does nothing once the child has ended, so it never hits a reused id.
  void signal(int number);
  // The status, or nothing if the child still runs after `limit`.
  std::optional<int> wait(Duration limit);
  int wait();
  // Sends `number`, and SIGKILL if the child still runs after `patience`.
  int stop(int number, Duration patience);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct ProcessResult {
  int status = 0;
  std::string out;
  std::string err;
  bool timed_out = false;  // and so it was killed
  bool truncated = false;  // `out` or `err` reached the limit, and the rest was dropped
};

// The program never ran.
class NotStarted : public Error {
 public:
  explicit NotStarted(const Error& cause) : Error(cause) {}
};

// Runs a child to its end, keeping up to `most_bytes` of each of its outputs. Throws NotStarted.
ProcessResult run_process(ProcessOptions options, Duration timeout, std::size_t most_bytes = 1U << 20U);

inline constexpr const char* kUsualPath = "/usr/local/bin:/usr/bin:/bin";

// Whether this is a file that we may execute.
bool is_program(const std::string& path);

// The path of a program called `name` in this process's PATH, or in `search_path`.
std::optional<std::string> find_program(const std::string& name);
std::optional<std::string> find_program(const std::string& name, const std::string& search_path);

}  // namespace outbox::os
