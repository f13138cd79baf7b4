// Other people's text, made fit to be shown in a chat. Lengths are in UTF-16 units, as chats count them.
#pragma once

#include <string>
#include <string_view>

namespace outbox::chat {

std::size_t utf16_length(std::string_view text);

// At most `units` long, ending in an ellipsis if anything is left out.
std::string shortened(std::string_view text, std::size_t units);

// Gathers the lines of one quote. Characters that can't be seen are spelt out, as ‹U+200B›.
class Quote {
 public:
  // "Label: value" on one line. Adds nothing for an empty value.
  void add_line(std::string_view label, std::string_view value);
  // Each line behind a bar, so that none can pass for another kind of line.
  void add_text(std::string_view text);

  const std::string& text() const { return text_; }
  bool had_hidden_characters() const { return had_hidden_; }

 private:
  void start_line();
  void append(std::string_view text);

  std::string text_;
  bool had_hidden_ = false;
};

}  // namespace outbox::chat
