#include "cli/framework/output.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "store/connection.h"

namespace outbox::cli {

void print_bytes(const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw OutputClosed();
  throw Failed(std::string("can't write to standard output: ") + std::strerror(errno));
}

void print_line(std::string_view text) {
  print_bytes(printable(text) + "\n");
}

void print_lines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) print_line(line);
}

void print_json(const Json& json) {
  print_bytes(json.pretty() + "\n");
}

void print_json_line(const Json& json) {
  print_bytes(json.dump() + "\n");
}

void print_notice(std::string_view text) {
  std::fputs(("outbox: " + printable(text) + "\n").c_str(), stderr);
}

int report_failure(const std::exception& exception, int status, bool json) {
  const auto* refusal = dynamic_cast<const store::SqlError*>(&exception);
  print_notice(exception.what());
  if (!json) return status;
  const Json problem = Json::object({{"message", exception.what()},
                                     {"status", status},
                                     {"sqlstate", refusal != nullptr ? Json(refusal->sqlstate()) : Json()}});
  try {
    print_json_line(Json::object({{"error", problem}}));
  } catch (const std::exception&) {
    return status;  // standard error has it
  }
  return status;
}

}  // namespace outbox::cli
