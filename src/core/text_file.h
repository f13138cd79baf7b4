// The bytes of a file that a person wrote, as UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace outbox {

// Drops a byte-order mark and decodes UTF-16, which Windows tools write. Any other encoding, and NUL, is
// Error(bad_input) with `name` and the line: a guess could change what gets sent.
std::string decode_text_file(std::string_view bytes, std::string_view name);

}  // namespace outbox
