// The fork and exec behind Process.
#pragma once

#include "os/process.h"

namespace outbox::os {

// Returns once the program runs, or throws Error. The calling thread must have all signals blocked, and must
// outlive the child: Linux sends the death signal when that thread ends.
pid_t spawn(const ProcessOptions& options);

}  // namespace outbox::os
