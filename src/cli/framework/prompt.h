// A secret that a user hands over without putting it on the command line, where other users could see it.
#pragma once

#include <string>

namespace outbox::cli {

// From a terminal, one line that isn't echoed, after "outbox: QUESTION". Otherwise all of standard input, as
// UTF-8, with its line ends.
std::string read_hidden_input(const std::string& question);

}  // namespace outbox::cli
