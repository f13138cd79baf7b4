// GMime's objects and streams as C++ values. Its header is heavy: include this only where mails are built or
// parsed.
#pragma once

#include <gmime/gmime.h>

#include <memory>
#include <string>
#include <string_view>

namespace outbox::smtp {

template <typename Object>
using Ref = std::unique_ptr<Object, decltype(&g_object_unref)>;

template <typename Object>
Ref<Object> own(Object* object) {
  return {object, g_object_unref};
}

// Call it before any other use of GMime.
void start_gmime();

std::string or_empty(const char* text);
// Frees `text`.
std::string take_text(char* text);

Ref<GMimeStream> stream_of(std::string_view bytes);
std::string_view bytes_in(GMimeStream* memory);

// A part's content, without its transfer encoding.
std::string content_of(GMimePart* part);
void set_content(GMimePart* part, std::string_view content, GMimeContentEncoding encoding);

// A saved mail without the byte-order mark, or the mailbox's "From " line, that may stand before it.
std::string_view from_first_header(std::string_view data);

// The same, and without the blank lines that pasting or downloading a mail may put before it. It isn't for a
// submitted mail, in which a blank first line says that there are no headers.
std::string_view trim_saved_mail(std::string_view data);

// Parses a mail that anyone may have written. Null if it is none, or would cost GMime too much time, memory
// or stack.
Ref<GMimeMessage> parse_mail(std::string_view data);

}  // namespace outbox::smtp
