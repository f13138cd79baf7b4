// Runs a dispatcher as a daemon: stops it on SIGTERM or SIGINT, reloads it on SIGHUP or at a request on its
// reload socket, cuts a database connection that hangs, and keeps systemd informed.
#pragma once

#include <functional>

#include "engine/setup.h"

namespace outbox::engine {

// Call it before any other thread exists. Throws Error if the dispatcher can't be set up; otherwise it
// ends the process itself, so that a thread that is still preparing a call can't hold up the stop.
// `read_setup` is called at the start, and on a thread of its own for each reload.
[[noreturn]] void run_service(const std::function<Setup()>& read_setup);

}  // namespace outbox::engine
