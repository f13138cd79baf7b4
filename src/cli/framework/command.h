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
};

}  // namespace outbox::cli
