#include "cli/framework/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "core/text.h"

namespace outbox::cli {

// The name is cut so that the line doesn't wrap: a carriage return goes back only one row.
Progress::Progress(const std::string& name, std::size_t total_bytes)
    : name_(utf8_prefix(printable(name.substr(name.rfind('/') + 1)), 30)),
      total_bytes_(total_bytes),
      on_terminal_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (width_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
}

void Progress::step(std::size_t bytes_done) {
  ++items_;
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_) return;
  next_ = now + std::chrono::milliseconds(100);
  const std::string line = fmt::format("\r{}: {} read, {}%", name_, items_, 100 * bytes_done / total_bytes_);
  width_ = line.size();
  std::fputs(line.c_str(), stderr);
}

}  // namespace outbox::cli
