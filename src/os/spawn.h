// The fork and exec behind Process.
#pragma once

#include "os/process.h"

namespace outbox::os {

// Returns once the program runs, or throws Error. The calling thread must have all signals blocked, and must
// outlive the child: Linux sends the death signal when that thread ends.
pid_t spawn(const ProcessOptions& options);

// Starts a process that kills `group` once this one has died, and returns its id, or -1. The same rules hold
// for the calling thread, which must kill and reap the guard before the group's id can be reused.
pid_t spawn_guard(pid_t group);

}  // namespace outbox::os
