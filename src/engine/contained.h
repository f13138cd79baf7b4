// Runs a plug-in, so that one that throws never stops the daemon.
#pragma once

#include <cerrno>
#include <exception>
#include <new>

#include "os/limits.h"

namespace outbox::engine {

// Returns what `work` does, or else what `fallback` makes of the exception's words.
template <typename Work, typename Fallback>
auto contained(const Work& work, const Fallback& fallback) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    os::note_if_shortage(ENOMEM);
    return fallback("The dispatcher ran out of memory.");
  } catch (const std::exception& error) {
    return fallback(error.what());
  } catch (...) {
    return fallback("It threw something that isn't an exception.");
  }
}

}  // namespace outbox::engine
