// A command is data: the parser, the help and the checks of usage are all derived from it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/framework/context.h"

namespace outbox::cli {

enum class Audience { operators, agents, reviewers };

struct Argument {
  std::string name;  // in capitals: "KEY"
  std::string help;
  bool required = true;
  bool program = false;  // everything after "--", as a program and its arguments; must come last
  std::vector<std::string> replaced_by;  // options that stand in its place
  bool repeated = false;                 // it takes all remaining words; must come last
};

struct Option {
  std::string name;   // without the dashes
  std::string value;  // how the help shows its value: "FILE"; empty for a flag; "OLD NEW" takes two
  std::string help;
  bool required = false;
  bool repeated = false;
  char letter = '\0';  // its short form, if it has one
};

struct Command {
  std::string name;                         // one word, or two: "login create"
  Audience audience = Audience::operators;  // set by commands()
  std::string summary;                      // one line, with no full stop
  std::string details;                      // a paragraph for the command's own help
  std::vector<Argument> arguments;
  std::vector<Option> options;
  std::vector<std::string> examples;  // whole command lines
  // Returns the exit status. An exception is reported on standard error, and Error::failure() is the status.
  std::function<int(Context&)> run;
  // For a command that stands in for another program. It turns the words after the command's name, which
  // follow that program's rules, into ordinary options and arguments.
  std::function<std::vector<std::string>(const std::vector<std::string>&)> respell;
  int usage_status = static_cast<int>(Failure::bad_input);
};

}  // namespace outbox::cli
