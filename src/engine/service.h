// Runs a dispatcher as a daemon: stops it on SIGTERM or SIGINT, cuts a database connection that hangs, and
// keeps systemd informed.
#pragma once

#include "engine/dispatcher.h"

namespace outbox::engine {

// Call it before any other thread exists. Throws Error if the dispatcher can't be set up; otherwise it
// ends the process itself, so that a thread that is still preparing a call can't hold up the stop.
[[noreturn]] void run_service(Setup setup);

}  // namespace outbox::engine
