// The header fields that carry an agent's text, folded and ending in CRLF.
//
// GMime's own encoder won't do for these: it passes on text that looks like an encoded word, which the
// reader then decodes, and it can't keep a long unbroken value both whole and within the line limit.
// All throw Error(bad_input), naming the field.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"
#include "smtp/address.h"

namespace outbox::smtp {

// RFC 5322's limit, without the CRLF.
inline constexpr std::size_t kLongestLine = 998;

// What a payload's `headers` may not set, in lower case. A final * matches a prefix.
const std::vector<std::string>& reserved_headers();

// What each structured header holds, by its name in lower case: "addresses", "urls", a "label" before an id
// in <>, or "tokens". The database checks each header by it.
const Json& header_syntax();

bool is_header_name(std::string_view name);

// Throws if `text` holds a control character other than a tab.
void require_one_line(std::string_view field, std::string_view text);

std::string text_header(std::string_view name, std::string_view value);

// Encodes only what needs it: in a structured header the names and comments, and in any other the words.
std::string header_by_syntax(std::string_view name, std::string_view value);
// The same for one of a payload's `headers`, which may not be reserved.
std::string custom_header(std::string_view name, std::string_view value);

// A list of addresses as it is written, with any groups. Its addresses must be ASCII.
std::string written_address_header(std::string_view name, std::string_view list);

// These two are empty for an empty list. `ids` is a string or an array, with or without brackets.
std::string address_header(std::string_view name, const std::vector<Mailbox>& list);
std::string message_ids_header(std::string_view name, const Json& ids);

// A file's name for Content-Type, in encoded words if need be, and for Content-Disposition, as RFC 2231 has
// it. These fold with LF, as GMime does. The second begins with its white space.
std::string name_parameter(std::string_view filename);
std::string filename_parameter(std::string_view filename);

}  // namespace outbox::smtp
