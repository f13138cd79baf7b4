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

using WordAt = std::vector<std::string>::const_iterator;

// The first word that is neither an option nor a global option's value.
WordAt command_word(const std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with("--")) {
    const auto option = std::ranges::find(global_options(), word->substr(2), &Option::name);
    const bool has_value = option != global_options().end() && !option->value.empty();
    word += has_value && word + 1 != words.end() ? 2 : 1;
  }
  return word;
}

// If the command stands in for another program, it reads its own words first, and sets `status_if_bad`.
Invocation read_command_line(const std::vector<std::string>& words, const std::vector<Command>& all,
                             int& status_if_bad) {
  const auto name = command_word(words);
  const auto command = name == words.end() ? all.end() : std::ranges::find(all, *name, &Command::name);
  if (command == all.end() || !command->respell) return parse_command_line(words, all);
  status_if_bad = command->usage_status;
  std::vector<std::string> spelt(words.begin(), name + 1);
  std::ranges::move(command->respell({name + 1, words.end()}), std::back_inserter(spelt));
  return parse_command_line(std::move(spelt), all);
}

}  // namespace

int run_program(const std::vector<std::string>& words, std::span<const SenderKind> kinds,
                std::string_view version) {
  // A closed socket or pipe is an error to handle. Unlike SIG_IGN, a handler isn't inherited by children.
  std::signal(SIGPIPE, [](int) {});
  const auto options_end = std::find(words.begin(), words.end(), "--");
  const bool json = std::find(words.begin(), options_end, "--json") != options_end;
  int status_if_bad = static_cast<int>(Failure::bad_input);
  try {
    const std::vector<Command> all = commands();
    Invocation invocation = read_command_line(words, all, status_if_bad);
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
  } catch (const Error& error) {
    const bool is_bad = error.failure() == Failure::bad_input;
    return report_failure(error, is_bad ? status_if_bad : static_cast<int>(error.failure()), json);
  } catch (const std::exception& exception) {
    return report_failure(exception, static_cast<int>(Failure::failed), json);
  }
}

}  // namespace outbox::cli
