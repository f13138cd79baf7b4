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
  throw BadInput("{} (see `outbox {}--help`)", problem, command != nullptr ? command->name + " " : "");
}

std::string suggestion_for(const std::string& word, const Words& known) {
  const auto near = nearest(word, known);
  return near ? fmt::format("; did you mean {}?", *near) : "";
}

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word.front() == '-';
}

std::size_t values_taken(const Option& option) {
  return 1 + static_cast<std::size_t>(std::ranges::count(option.value, ' '));
}

void add_options(CLI::App& app, const std::vector<Option>& options) {
  for (const Option& option : options) {
    const std::string names =
        "--" + option.name + (option.letter != '\0' ? fmt::format(",-{}", option.letter) : "");
    CLI::Option* added = option.value.empty() ? app.add_flag(names)->disable_flag_override()
                                              : app.add_option(names)->type_name(option.value);
    if (values_taken(option) > 1) added->type_size(static_cast<int>(values_taken(option)));
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

// CLI11 takes "++" for the end of a subcommand, but it may be a key. So it gets a word that argv can't hold.
constexpr std::string_view kEscapedPluses{"\0++", 3};

Words unescaped(Words words) {
  std::ranges::replace(words, kEscapedPluses, "++");
  return words;
}

// One CLI11 subcommand for each word of each command's name. What a subcommand doesn't know falls through to
// the root, which takes the global options and collects the rest.
class Parser {
 public:
  explicit Parser(const std::vector<Command>& all) : all_(all) {
    root_.set_help_flag();
    root_.allow_extras()->fallthrough()->require_subcommand(0, 1);
    add_options(root_, global_options());
    root_.add_subcommand("help")->silent()->preparse_callback(
        [this](std::size_t) { unread_.emplace_back("--help"); });
    for (const Command& command : all) {
      CLI::App* app = &root_;
      for (const std::string_view word : split(command.name, ' ')) app = subcommand(*app, std::string(word));
      add_options(*app, command.options);
    }
  }

  // Fills `invocation` with the command and the options, and returns the other words.
  Words parse(const Words& words, Invocation& invocation) {
    unread_.assign(words.rbegin(), words.rend());
    std::ranges::replace(unread_, "++", kEscapedPluses);
    try {
      root_.parse(unread_);
    } catch (const CLI::ParseError& error) {
      refuse_usage(command_, error.what());
    }
    if (command_ == nullptr) require_whole_name(root_.count("--help") > 0);
    invocation.command = command_;
    Words known;
    read_options(root_, global_options(), invocation.given, known);
    if (command_ != nullptr && command_->name == name_)
      read_options(*current_, command_->options, invocation.given, known);
    Words others = unescaped(root_.remaining());
    others.erase(others.begin(), others.begin() + early_options_);
    if (const auto word = std::ranges::find_if(others, looks_like_option); word != others.end()) {
      const std::string name = word->substr(0, word->find('='));  // the value may be a password
      refuse_usage(command_, fmt::format("unknown option {}{}", name, suggestion_for(name, known)));
    }
    return others;
  }

 private:
  CLI::App* subcommand(CLI::App& parent, const std::string& word) {
    const auto found = parent.get_subcommands([&](CLI::App* app) { return app->get_name() == word; });
    if (!found.empty()) return found.front();
    CLI::App* app = parent.add_subcommand(word);
    return app->preparse_callback([this, app](std::size_t) { enter(*app); });
  }

  // CLI11 has read one more word of a command's name.
  void enter(const CLI::App& app) {
    const Words early = root_.remaining();
    // CLI11 would pass over a word before the name, so that `outbox typo cancel` would cancel "typo".
    if (!std::ranges::all_of(early, looks_like_option)) require_whole_name(false);
    current_ = &app;
    name_ += (name_.empty() ? "" : " ") + app.get_name();
    const auto found = std::ranges::find(all_, name_, &Command::name);
    if (found == all_.end()) return;
    command_ = &*found;
    // Options that came before the name may be the command's own, so they are read again.
    unread_.insert(unread_.end(), early.rbegin(), early.rend());
    early_options_ = std::ssize(early);
  }

  // Refuses a name that is unknown or incomplete. With --help, the start of a name will do.
  void require_whole_name(bool wants_help) {
    const Words others = unescaped(root_.remaining());
    const auto stray = std::ranges::find_if_not(others, looks_like_option);
    Words names;
    for (const Command& command : all_) {
      if (name_.empty()) names.emplace_back(split(command.name, ' ').front());
      if (command.name.starts_with(name_ + " ")) names.push_back(command.name);
    }
    if (stray == others.end() && (name_.empty() || wants_help)) {
      if (names.size() == 1) command_ = &*std::ranges::find(all_, names.front(), &Command::name);
      return;
    }
    refuse_usage(nullptr,
                 name_.empty()
                     ? fmt::format("unknown command \"{}\"{}", *stray, suggestion_for(*stray, names))
                     : fmt::format("\"{}\" is only the start of a command: {}", name_, join(names, ", ")));
  }

  void read_options(const CLI::App& app, const std::vector<Option>& options, Given& given,
                    Words& known) const {
    for (const Option& option : options) {
      known.push_back("--" + option.name);
      const Words& values = app.get_option(known.back())->results();
      if (values.empty()) continue;
      if (option.value.empty() && values.back() != "true" && values.back() != "1" && values.back() != "{}") {
        refuse_usage(command_, fmt::format("--{} takes no value", option.name));
      }
      if (values.size() > values_taken(option) && !option.repeated && !option.value.empty()) {
        refuse_usage(command_, fmt::format("--{} is given more than once", option.name));
      }
      given[option.name] = unescaped(values);
    }
  }

  const std::vector<Command>& all_;
  CLI::App root_;
  Words unread_;      // CLI11 takes words from the back
  std::string name_;  // as much of the command's name as has been read
  const CLI::App* current_ = &root_;
  const Command* command_ = nullptr;
  std::ptrdiff_t early_options_ = 0;
};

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
    while (argument.repeated && used < words.size()) given[argument.name].push_back(words[used++]);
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

  Invocation invocation;
  words = Parser(all).parse(words, invocation);
  if (invocation.command != nullptr && !invocation.given.contains("help") &&
      !invocation.given.contains("version")) {
    read_arguments(std::move(words), after_dashes, *invocation.command, invocation.given);
  }
  return invocation;
}

}  // namespace outbox::cli
