// Signals as events to wait for, in place of handlers.
//
// Make it before any thread starts: threads inherit the block, and one without it would take the signal's
// default action. The signals stay blocked afterwards, so that a late one can't cut a clean exit short.
#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "core/duration.h"
#include "os/descriptor.h"

namespace outbox::os {

class Signals {
 public:
  Signals(std::initializer_list<int> numbers);

  // The next signal, or nothing if none came in time.
  std::optional<int> wait(Duration limit);

  // Readable while a signal is pending, for callers with a poll of their own.
  int descriptor() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_;
};

}  // namespace outbox::os
