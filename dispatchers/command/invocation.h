// The program of a sender or a probe: its settings, one run of it, and what that run said. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/sender.h"
#include "os/process.h"

namespace outbox::command {

// A run that is ready to start, with its secrets read.
struct Invocation {
  os::ProcessOptions process;
  std::vector<std::string> secrets;
  CallHash call_hash;
};

// Holds no secret.
struct Ending {
  std::optional<int> status;  // nothing if the time ran out
  Json output;
  Json whole_output;    // set if `output` had to be cut short
  std::string summary;  // "the program ended with status 75: " and the last line of its standard error
};

class Runner {
 public:
  // Reads `command`, `env` and `timeout`, but no secret. Throws Error(bad_input).
  explicit Runner(const Settings& settings);

  // Starts nothing. Throws Error, which doesn't quote the action, if a secret or the program is missing.
  Invocation prepare(const Action& action) const;
  // The same for any input, which is given as one line.
  Invocation prepare_input(std::string input) const;
  // Throws os::NotStarted if the program never ran.
  Ending run(Invocation invocation) const;
  void forget_secrets() const;
  // The program's path. Fails as prepare() would, but asks no token server.
  std::string find_program() const;

  Duration timeout() const { return timeout_; }

 private:
  void read_environment(const Settings& env);

  std::vector<std::string> argv_;
  std::string folder_;
  Duration timeout_;
  std::map<std::string, std::string> plain_;
  std::map<std::string, std::shared_ptr<Secret>> secrets_;
};

}  // namespace outbox::command
