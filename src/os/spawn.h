// The fork and exec behind Process.
#pragma once

#include "os/process.h"

namespace outbox::os {

struct Spawned {
  pid_t pid = 0;
  // With `guard_group`: a process that kills the child's group once this one has died. It stands before the
  // program runs.
  pid_t guard = -1;

  // Ends the guard and reaps both. The child must have ended.
  void reap() const;
};

// Returns once the program runs, or throws Error. The calling thread must have all signals blocked, and must
// outlive the child: Linux sends the death signal when that thread ends.
Spawned spawn(const ProcessOptions& options);

}  // namespace outbox::os
