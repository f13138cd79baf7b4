// Text of a submitted mail, as UTF-8.
//
// Where GMime can't decode something, it guesses or writes a question mark. These throw Error(bad_input)
// instead, naming `place`, such as "the Subject header".
#pragma once

#include <string>
#include <string_view>

namespace outbox::smtp {

// Whether text with this label is read as UTF-8, as unlabelled text and "ASCII" are.
bool is_read_as_utf8(std::string_view charset);

// The result holds no NUL.
std::string to_utf8(std::string_view bytes, std::string_view charset, std::string_view place);

// A header's value with its encoded words (RFC 2047) decoded.
std::string with_words_decoded(std::string_view value, std::string_view place);

// The same, but each run of encoded words becomes one in UTF-8, which GMime is sure to decode. It is for
// values that have yet to be parsed, since a decoded word may hold a comma or a quote.
std::string with_words_in_utf8(std::string_view value, std::string_view place);

// Joins the lines of each paragraph of format=flowed text (RFC 3676), whose lines end in LF.
std::string unflowed(std::string_view text, bool deletes_space);

}  // namespace outbox::smtp
