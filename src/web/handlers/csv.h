// CSV that stays text when a spreadsheet opens it.
#pragma once

#include <string>
#include <vector>

namespace outbox::web {

// One line of RFC 4180, with its line end. Control characters are spelt out, and an apostrophe goes before
// whatever a spreadsheet could take for a formula.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace outbox::web
