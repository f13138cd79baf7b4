#include "os/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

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

spdlog::logger make_logger(bool to_systemd) {
  spdlog::logger logger("outbox", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(to_systemd ? "%v" : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  return logger;
}

}  // namespace

void write(Level level, std::string_view line) {
  static const bool to_systemd = writes_to_systemd();
  static spdlog::logger logger = make_logger(to_systemd);
  const auto [severity, priority] = level == Level::info      ? std::pair(spdlog::level::info, "<6>")
                                    : level == Level::warning ? std::pair(spdlog::level::warn, "<4>")
                                                              : std::pair(spdlog::level::err, "<3>");
  logger.log(severity, (to_systemd ? priority : "") + printable(line));
}

}  // namespace outbox::log
