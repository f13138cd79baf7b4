#include "os/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "core/text.h"

namespace outbox::log {
namespace {

// The variable is inherited, so it counts only if it names our own standard error.
bool writes_to_systemd() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

thread_local int open_batches = 0;
thread_local std::string held_lines;

void write_held_lines() {
  if (open_batches > 0 || held_lines.empty()) return;
  std::fwrite(held_lines.data(), 1, held_lines.size(), stderr);
  held_lines.clear();
}

class StandardErrorSink : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    held_lines.append(line.data(), line.size());
    write_held_lines();
  }

  void flush_() override {}
};

spdlog::logger make_logger(bool to_systemd) {
  spdlog::logger logger("outbox", std::make_shared<StandardErrorSink>());
  logger.set_pattern(to_systemd ? "%v" : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  return logger;
}

}  // namespace

Batch::Batch() {
  ++open_batches;
}

Batch::~Batch() {
  --open_batches;
  write_held_lines();
}

void write(Level level, std::string_view line) {
  static const bool to_systemd = writes_to_systemd();
  static spdlog::logger logger = make_logger(to_systemd);
  const auto [severity, priority] = level == Level::info      ? std::pair(spdlog::level::info, "<6>")
                                    : level == Level::warning ? std::pair(spdlog::level::warn, "<4>")
                                                              : std::pair(spdlog::level::err, "<3>");
  logger.log(severity, (to_systemd ? priority : "") + printable(line));
}

}  // namespace outbox::log
