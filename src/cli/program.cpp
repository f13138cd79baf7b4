#include "cli/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "cli/commands/commands.h"
#include "cli/framework/help.h"
#include "cli/framework/output.h"
#include "cli/framework/parser.h"
#include "store/migrate.h"

namespace outbox::cli {
namespace {

int report_failure(const std::exception& exception, bool json) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  const auto* refusal = dynamic_cast<const store::SqlError*>(&exception);
  const int status = static_cast<int>(error != nullptr ? error->failure() : Failure::failed);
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

}  // namespace

int run_program(const std::vector<std::string>& words, std::span<const SenderKind> kinds,
                std::string_view version) {
  // A closed socket or pipe is an error to handle. Unlike SIG_IGN, a handler isn't inherited by children.
  std::signal(SIGPIPE, [](int) {});
  const auto options_end = std::find(words.begin(), words.end(), "--");
  const bool json = std::find(words.begin(), options_end, "--json") != options_end;
  try {
    const std::vector<Command> all = commands();
    Invocation invocation = parse_command_line(words, all);
    Context context(std::move(invocation.given), kinds);
    if (context.has("version")) {
      const int schema = store::schema_version();
      print_line(json ? Json::object({{"version", version}, {"schema", schema}}).dump()
                      : fmt::format("outbox {} (schema {})", version, schema));
    } else if (invocation.command == nullptr) {
      print_lines(program_help(all));
    } else if (context.has("help")) {
      print_lines(command_help(*invocation.command));
    } else {
      return invocation.command->run(context);
    }
    return 0;
  } catch (const OutputClosed&) {
    return 128 + SIGPIPE;  // as other tools end under `| head`
  } catch (const std::exception& exception) {
    return report_failure(exception, json);
  }
}

}  // namespace outbox::cli
