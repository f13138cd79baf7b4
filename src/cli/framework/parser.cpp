#include "cli/framework/parser.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/framework/help.h"
#include "core/nearest.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void refuse_usage(const Command* command, const std::string& problem) {
  throw Error(Failure::bad_input, fmt::format("{} (see `outbox {}--help`)", problem,
                                              command != nullptr ? command->name + " " : ""));
}

std::string suggestion_for(const std::string& word, const Words& known) {
  const auto near = nearest(word, known);
  return near ? fmt::format("; did you mean {}?", *near) : "";
}

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word.front() == '-';
}

// Removes the first word that is neither a global option nor the value of one.
std::optional<std::string> take_name(Words& words) {
  for (auto word = words.begin(); word < words.end(); ++word) {
    if (!looks_like_option(*word)) {
      std::string name = *word;
      words.erase(word);
      return name;
    }
    const auto takes_value = [&](const Option& option) {
      return !option.value.empty() && *word == "--" + option.name;
    };
    if (std::ranges::any_of(global_options(), takes_value) && ++word == words.end()) break;
  }
  return std::nullopt;
}

const Command* take_command(Words& words, const std::vector<Command>& all) {
  auto name = take_name(words);
  if (name == "help") {
    words.insert(words.begin(), "--help");
    name = take_name(words);
  }
  if (!name) return nullptr;
  Words names;
  std::vector<const Command*> family;
  for (const Command& command : all) {
    if (command.name == *name) return &command;
    names.emplace_back(split(command.name, ' ').front());
    if (names.back() == *name) family.push_back(&command);
  }
  if (family.empty()) {
    refuse_usage(nullptr, fmt::format("unknown command \"{}\"{}", *name, suggestion_for(*name, names)));
  }
  const auto second = take_name(words);
  if (!second && std::ranges::count(words, "--help") > 0) return family.size() == 1 ? family[0] : nullptr;
  names.clear();
  for (const Command* command : family) {
    if (command->name == *name + " " + second.value_or("")) return command;
    names.push_back(command->name);
  }
  refuse_usage(nullptr, fmt::format("\"{}\" is only the start of a command: {}", *name, join(names, ", ")));
}

std::size_t values_taken(const Option& option) {
  return 1 + static_cast<std::size_t>(std::ranges::count(option.value, ' '));
}

// Fills `given` with the options, and returns the other words.
Words read_options(Words words, const Command* command, Given& given) {
  std::vector<Option> options = global_options();
  if (command != nullptr) options.insert(options.end(), command->options.begin(), command->options.end());
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  Words known;
  for (const Option& option : options) {
    known.push_back("--" + option.name);
    const std::string names =
        known.back() + (option.letter != '\0' ? fmt::format(",-{}", option.letter) : "");
    CLI::Option* added = option.value.empty() ? app.add_flag(names)->disable_flag_override()
                                              : app.add_option(names)->type_name(option.value);
    if (values_taken(option) > 1) added->type_size(static_cast<int>(values_taken(option)));
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }
  for (const Option& option : options) {
    const Words& values = app.get_option("--" + option.name)->results();
    if (values.empty()) continue;
    if (option.value.empty() && values.back() != "true" && values.back() != "1" && values.back() != "{}") {
      refuse_usage(command, fmt::format("--{} takes no value", option.name));
    }
    if (values.size() > values_taken(option) && !option.repeated && !option.value.empty()) {
      refuse_usage(command, fmt::format("--{} is given more than once", option.name));
    }
    given[option.name] = values;
  }
  Words others = app.remaining();
  for (const std::string& word : others) {
    if (!looks_like_option(word)) continue;
    const std::string name = word.substr(0, word.find('='));  // the value may be a password
    refuse_usage(command, fmt::format("unknown option {}{}", name, suggestion_for(name, known)));
  }
  return others;
}

void read_arguments(Words words, const Words& after_dashes, const Command& command, Given& given) {
  const bool takes_program = !command.arguments.empty() && command.arguments.back().program;
  if (!takes_program) words.insert(words.end(), after_dashes.begin(), after_dashes.end());
  std::size_t used = 0;
  for (const Argument& argument : command.arguments) {
    if (std::ranges::any_of(argument.replaced_by,
                            [&](const std::string& name) { return given.contains(name); }))
      continue;
    if (argument.program && !after_dashes.empty()) given[argument.name] = after_dashes;
    if (!argument.program && used < words.size()) given[argument.name] = {words[used++]};
    if (argument.required && !given.contains(argument.name)) {
      refuse_usage(&command, fmt::format("{} is missing: {}", argument.name, usage_of(command)));
    }
  }
  if (used < words.size()) refuse_usage(&command, "too many arguments: " + usage_of(command));
  for (const Option& option : command.options) {
    if (option.required && !given.contains(option.name)) {
      refuse_usage(&command, fmt::format("--{} is missing: {}", option.name, usage_of(command)));
    }
  }
}

}  // namespace

const std::vector<Option>& global_options() {
  static const std::vector<Option> options{
      {"config", "FILE", "The config file (or OUTBOX_CONFIG)"},
      {"database", "URL", "The database (or OUTBOX_DATABASE_URL)"},
      {"json", "", "Print JSON, for programs"},
      {.name = "help", .help = "Show how to use it, with examples", .letter = 'h'},
      {"version", "", "Show the version"},
  };
  return options;
}

Invocation parse_command_line(Words words, const std::vector<Command>& all) {
  const auto dashes = std::ranges::find(words, "--");
  const Words after_dashes(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());

  Invocation invocation{.command = take_command(words, all)};
  words = read_options(std::move(words), invocation.command, invocation.given);
  if (invocation.command != nullptr && !invocation.given.contains("help") &&
      !invocation.given.contains("version")) {
    read_arguments(std::move(words), after_dashes, *invocation.command, invocation.given);
  }
  return invocation;
}

}  // namespace outbox::cli
