// SIGHUP has two meanings for `outbox dev`. Someone may want a reload, as of `outbox run`. Or the terminal
// has closed, and then `dev` must not go on sending where nobody sees it.
#pragma once

#include "os/clock.h"

namespace outbox::dev {

class Hangup {
 public:
  // Make it while the terminal, if there is one, is still open.
  Hangup();

  // A SIGHUP has come.
  void note();
  // Whether the terminal went away with it.
  bool closed_terminal() const;

 private:
  bool had_terminal_;
  os::Instant watch_until_;
};

}  // namespace outbox::dev
