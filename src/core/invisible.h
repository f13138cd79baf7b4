// Characters that hide or reorder text, which a reviewer must be shown.
#pragma once

#include <string>
#include <string_view>

namespace outbox {

// Appends one line of text, with each such character spelt out as ‹U+200B›. Returns whether there was any.
bool append_visibly(std::string_view line, std::string& shown);

}  // namespace outbox
