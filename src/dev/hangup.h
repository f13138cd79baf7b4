// SIGHUP has two meanings for `outbox dev`. Someone may want a reload, as of `outbox run`. Or the terminal
// has closed, and then `dev` must not go on sending where nobody sees it.
#pragma once

#include "os/clock.h"
#include "os/process.h"

namespace outbox::dev {

class Hangup {
 public:
  // Make it while the terminal, if there is one, is still open.
  Hangup();

  // A SIGHUP has come.
  void note();
  // Passes it on to the dispatcher, as soon as that is ready for it. Call it often.
  void pass_on(os::Process& dispatcher);
  // Whether the terminal went away with it.
  bool closed_terminal() const;

 private:
  bool had_terminal_;
  bool reload_wanted_ = false;
  os::Instant watch_until_;
};

}  // namespace outbox::dev
