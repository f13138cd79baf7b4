#include "cli/framework/help.h"

#include <fmt/core.h>

#include "cli/framework/parser.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

constexpr std::size_t kHelpWidth = 80;

// `start`, padded to `indent`, then `text` wrapped to the right of it.
std::string help_entry(const std::string& start, std::size_t indent, std::string_view text) {
  std::string done;
  std::string line = fmt::format("{:<{}}", start, indent);
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > indent && line.size() + word.size() > kHelpWidth) {
      done.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
      line.assign(indent, ' ');
    }
    line.append(word).append(" ");
  }
  return done + line.substr(0, line.size() - 1) + "\n";
}

std::string options_help(const std::string& title, const std::vector<Option>& options) {
  std::string text = options.empty() ? "" : "\n" + title + ":\n";
  for (const Option& option : options) {
    text += help_entry("  " + spelling_of(option) + " ", 26, option.help);
  }
  return text;
}

}  // namespace

std::string spelling_of(const Option& option) {
  const std::string letter = option.letter != '\0' ? fmt::format("-{}, ", option.letter) : "";
  return fmt::format("{}--{}{}{}", letter, option.name, option.value.empty() ? "" : " ", option.value);
}

std::string usage_of(const Command& command) {
  std::string usage = "outbox " + command.name;
  std::string program;
  for (const Argument& argument : command.arguments) {
    const std::string name =
        (argument.program ? "-- " : "") + argument.name + (argument.repeated ? "..." : "");
    (argument.program ? program : usage) += argument.required ? " " + name : " [" + name + "]";
  }
  for (const Option& option : command.options) {
    if (option.required) usage += fmt::format(" --{} {}", option.name, option.value);
  }
  return usage + " [OPTIONS]" + program;
}

std::string program_help(const std::vector<Command>& all) {
  std::string text = fmt::format("Outbox {}.\n\nUsage: outbox COMMAND [OPTIONS]\n", kPurpose);
  for (const auto& [audience, title] : kAudiences) {
    text += fmt::format("\nFor {}:\n", title);
    for (const Command& command : all) {
      if (command.audience == audience) text += help_entry("  " + command.name + " ", 21, command.summary);
    }
  }
  return text + options_help("Options, before or after the command", global_options()) +
         "\nTo try it, run `outbox dev`. For examples, `outbox COMMAND --help`.\n"
         "Exit status: " +
         std::string(kExitStatuses);
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.summary, usage_of(command));
  if (!command.details.empty()) text += "\n" + help_entry("", 0, command.details);
  if (!command.arguments.empty()) text += "\nArguments:\n";
  for (const Argument& argument : command.arguments) {
    text += help_entry("  " + argument.name + " ", 26, argument.help);
  }
  text += options_help("Options", command.options) + options_help("For every command", global_options());
  if (!command.examples.empty()) text += "\nExamples:\n  " + join(command.examples, "\n  ");
  return text;
}

}  // namespace outbox::cli
