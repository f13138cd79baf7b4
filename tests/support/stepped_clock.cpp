#include "support/stepped_clock.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <stdexcept>

namespace outbox::test {
namespace {

// Debian keeps it in the folder of the machine's architecture.
std::string faketime_library() {
  for (const auto& folder : std::filesystem::directory_iterator("/usr/lib")) {
    const std::filesystem::path library = folder.path() / "faketime/libfaketime.so.1";
    std::error_code unreadable;
    if (std::filesystem::exists(library, unreadable)) return library;
  }
  throw std::runtime_error("this test needs the package libfaketime");
}

}  // namespace

SteppedClock::SteppedClock(sandbox::Postgres& server) : server_(server) {
  // The server may run as another user.
  std::filesystem::permissions(folder_.path(), std::filesystem::perms(0755));
  step(0ms);
  server_.set_environment({{"LD_PRELOAD", faketime_library()},
                           {"FAKETIME_TIMESTAMP_FILE", folder_.file("offset")},
                           {"FAKETIME_NO_CACHE", "1"},
                           {"FAKETIME_DONT_FAKE_MONOTONIC", "1"},
                           {"NO_FAKE_STAT", "1"}});
  server_.stop();
  server_.start();
}

SteppedClock::~SteppedClock() {
  server_.set_environment({});
  try {
    if (!server_.running()) return;
    server_.stop();
    server_.start();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "cannot restart the server on the machine's clock: " << error.what();
  }
}

// The server reads the file whenever it looks at the clock.
void SteppedClock::step(Duration by) {
  offset_ += by;
  const double seconds = std::chrono::duration<double>(offset_).count();
  os::write_file(folder_.file("offset"), fmt::format("{:+.3f}\n", seconds), 0644);
}

}  // namespace outbox::test
