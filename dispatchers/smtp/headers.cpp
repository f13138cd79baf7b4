#include "smtp/headers.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"

namespace outbox::smtp {
namespace {

using Words = std::vector<std::string>;

// RFC 2047's limits: 76 characters a line, and 75 an encoded word, which holds 45 bytes.
constexpr std::size_t kFoldAt = 76;
constexpr std::size_t kBytesPerWord = 45;
constexpr std::size_t kBytesAfterSubject = 39;
constexpr std::size_t kLongestHeaderName = 200;
constexpr std::size_t kLongestPlainName = 400;  // quoting can double it

[[noreturn]] void refuse_field(std::string_view field, std::string_view problem) {
  throw BadInput("{} {}", printable(utf8_prefix(field, kLongestHeaderName)), problem);
}

bool is_visible_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c > ' ' && c < 0x7f; });
}

bool reads_as_written(std::string_view text) {
  return is_ascii(text) && text.find("=?") == std::string_view::npos;
}

bool fits_on_a_line(std::string_view name, const Words& words) {
  return std::all_of(words.begin(), words.end(),
                     [&](const std::string& word) { return name.size() + 2 + word.size() <= kLongestLine; });
}

// Splits at the last space of each run, so that folding changes nothing and leaves no line blank.
Words plain_words(std::string_view text) {
  Words words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ' && i + 1 < text.size() && text[i + 1] != ' ' && text[i + 1] != '\t') {
      words.emplace_back();
    } else {
      words.back() += text[i];
    }
  }
  return words;
}

Words encoded_words(std::string_view text, std::size_t bytes_per_word) {
  Words words;
  const std::string valid = storable(text);
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view piece = utf8_prefix(rest, bytes_per_word);
    words.push_back("=?UTF-8?B?" + to_base64(piece) + "?=");
    rest.remove_prefix(piece.size());
  }
  return words;
}

// The first word stays beside the name: some readers would take a fold there for a leading space.
std::string folded(std::string_view name, const Words& words) {
  if (words.empty()) return {};
  std::string field = std::string(name) + ":";
  std::size_t column = field.size();
  for (const std::string& word : words) {
    if (&word != &words.front() && column + 1 + word.size() > kFoldAt) {
      field += "\r\n";
      column = 0;
    }
    field += ' ';
    field += word;
    column += 1 + word.size();
  }
  return field + "\r\n";
}

Words display_name(std::string_view name) {
  if (!reads_as_written(name) || name.size() > kLongestPlainName) return encoded_words(name, kBytesPerWord);
  const bool needs_quotes = name.find_first_of("()<>[]:;@\\,.\"\t") != std::string_view::npos ||
                            name.find("  ") != std::string_view::npos;
  if (!needs_quotes) return {std::string(name)};
  return {'"' + replace_all(replace_all(name, "\\", "\\\\"), "\"", "\\\"") + '"'};
}

bool is_plain_filename(std::string_view filename) {
  constexpr std::size_t kLongestPlainFilename = 200;
  return is_ascii(filename) && filename.find_first_of("\"\\?") == std::string_view::npos &&
         filename.size() <= kLongestPlainFilename;
}

// Each run of words that can't stand as they are is encoded as one text.
Words words_encoded_as_needed(std::string_view name, std::string_view text) {
  Words words;
  Words run;
  const auto end_run = [&] {
    std::ranges::move(encoded_words(join(run, " "), kBytesAfterSubject), std::back_inserter(words));
    run.clear();
  };
  for (std::string& word : plain_words(text)) {
    if (reads_as_written(word) && fits_on_a_line(name, {word})) {
      end_run();
      words.push_back(std::move(word));
    } else {
      run.push_back(std::move(word));
    }
  }
  end_run();
  return words;
}

// The length of the piece that a structured value begins with: a part in <>, a comment, one of the
// `separators`, or the text up to any of these.
std::size_t piece_length(std::string_view value, std::string_view separators) {
  if (value.starts_with('<')) return std::min(value.size() - 1, value.find('>')) + 1;
  if (separators.find(value.front()) != std::string_view::npos) return 1;
  const bool is_comment = value.starts_with('(');
  bool quoted = false;
  int depth = 0;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const char c = value[i];
    if (c == '\\') {
      ++i;
    } else if (is_comment) {
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
      if (depth == 0) return i + 1;
    } else if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == '<' || c == '(' || separators.find(c) != std::string_view::npos)) {
      return i;
    }
  }
  return value.size();
}

// A name's or a comment's text as encoded words, without its backslashes and without the characters in
// `quotes`.
std::string encoded_phrase(std::string_view written, std::string_view quotes) {
  std::string text;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (written[i] == '\\' && i + 1 < written.size()) {
      text += written[++i];
    } else if (quotes.find(written[i]) == std::string_view::npos) {
      text += written[i];
    }
  }
  return join(encoded_words(text, kBytesAfterSubject), " ");
}

// Stands for a space inside <>, where a line must not be folded. No value holds a control character.
constexpr std::string_view kUnbreakableSpace = "\x01";

// One piece as it is written. Spaces around an encoded name part it from its neighbours, as RFC 2047 asks.
std::string structured_piece(std::string_view piece, bool has_names) {
  if (piece.starts_with('<')) return replace_all(piece, " ", kUnbreakableSpace);
  if (reads_as_written(piece)) return std::string(piece);
  if (piece.starts_with('(') && piece.ends_with(')'))
    return "(" + encoded_phrase(piece.substr(1, piece.size() - 2), "") + ")";
  return has_names ? " " + encoded_phrase(trim(piece), "\"") + " " : std::string(piece);
}

Words structured_words(std::string_view name, std::string_view value, const Json& syntax) {
  const bool is_list = syntax == "addresses" || syntax == "urls";
  const bool needs_folding = name.size() + 2 + value.size() > kFoldAt;
  const std::string_view separators = syntax == "addresses" ? ",:;" : is_list ? "," : "";
  std::string line;
  bool may_fold = false;
  while (!value.empty()) {
    const std::string_view piece = value.substr(0, piece_length(value, separators));
    value.remove_prefix(piece.size());
    std::string written = structured_piece(piece, syntax != "tokens");
    if (line.ends_with(' ') && written.starts_with(' ')) line.pop_back();
    if (needs_folding && may_fold && !written.starts_with(' ')) line += ' ';
    line += written;
    may_fold = (is_list && piece == ",") || (piece.ends_with('>') && value.starts_with('<'));
  }
  if (!is_ascii(line)) refuse_field(name, "goes beyond ASCII outside a name or a comment");
  Words words = plain_words(trim(line));
  for (std::string& word : words) word = replace_all(word, kUnbreakableSpace, " ");
  if (!fits_on_a_line(name, words)) refuse_field(name, "has a part that no line of a mail can hold");
  return words;
}

void append_message_ids(std::string_view name, std::string_view text, Words& words) {
  while (true) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" ,\t\r\n")));
    if (text.empty()) return;
    const bool bracketed = text.starts_with('<');
    if (bracketed) text.remove_prefix(1);
    const std::string_view id = text.substr(0, text.find_first_of(bracketed ? ">" : " ,\t\r\n"));
    if (id.empty() || !is_visible_ascii(id) || id.find_first_of("<>") != std::string_view::npos) {
      refuse_field(name, "holds something that is not a message id");
    }
    words.push_back(fmt::format("<{}>", id));
    text.remove_prefix(std::min(text.size(), id.size() + 1));
  }
}

}  // namespace

const std::vector<std::string>& reserved_headers() {
  static const std::vector<std::string> names = {"from",
                                                 "sender",
                                                 "return-path",
                                                 "to",
                                                 "cc",
                                                 "bcc",
                                                 "reply-to",
                                                 "resent-*",
                                                 "subject",
                                                 "date",
                                                 "message-id",
                                                 "in-reply-to",
                                                 "references",
                                                 "mime-version",
                                                 "content-type",
                                                 "content-transfer-encoding",
                                                 "content-disposition",
                                                 "content-length"};
  return names;
}

const Json& header_syntax() {
  static const Json syntax = Json::parse(R"({
    "author": "addresses", "disposition-notification-to": "addresses", "errors-to": "addresses",
    "mail-followup-to": "addresses", "mail-reply-to": "addresses", "return-receipt-to": "addresses",
    "x-confirm-reading-to": "addresses", "x-original-from": "addresses",
    "archived-at": "urls", "list-archive": "urls", "list-help": "urls", "list-owner": "urls", "list-post": "urls",
    "list-subscribe": "urls", "list-unsubscribe": "urls",
    "list-id": "label",
    "accept-language": "tokens", "auto-submitted": "tokens", "content-id": "tokens", "content-language": "tokens",
    "content-location": "tokens", "deferred-delivery": "tokens", "expires": "tokens", "expiry-date": "tokens",
    "feedback-id": "tokens", "list-unsubscribe-post": "tokens", "obsoletes": "tokens", "original-message-id": "tokens",
    "reply-by": "tokens", "require-recipient-valid-since": "tokens", "supersedes": "tokens",
    "x-forwarded-message-id": "tokens"})");
  return syntax;
}

bool is_header_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestHeaderName && is_visible_ascii(name) &&
         name.find(':') == std::string_view::npos;
}

void require_one_line(std::string_view field, std::string_view text) {
  const auto breaks = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  if (std::any_of(text.begin(), text.end(), breaks)) {
    refuse_field(field, "holds a line break or another control character");
  }
}

std::string text_header(std::string_view name, std::string_view value) {
  require_one_line(name, value);
  value = trim(value);
  if (reads_as_written(value)) {
    const Words words = plain_words(value);
    if (fits_on_a_line(name, words)) return folded(name, words);
  }
  return folded(name, encoded_words(value, kBytesAfterSubject));
}

std::string header_by_syntax(std::string_view name, std::string_view value) {
  require_one_line(name, value);
  value = trim(value);
  const std::string lower = ascii_lower(name);
  // Keywords are phrases between commas, as a list of addresses has them.
  const Json syntax = lower == "keywords" ? Json("addresses") : header_syntax()[lower];
  return folded(
      name, syntax.is_null() ? words_encoded_as_needed(name, value) : structured_words(name, value, syntax));
}

std::string custom_header(std::string_view name, std::string_view value) {
  if (!is_header_name(name)) refuse_field(name, "is not a valid name in headers");
  const std::string lower = ascii_lower(name);
  for (const std::string_view reserved : reserved_headers()) {
    if (reserved.ends_with('*') ? lower.starts_with(reserved.substr(0, reserved.size() - 1))
                                : lower == reserved) {
      refuse_field(name, "can't be set in headers");
    }
  }
  return header_by_syntax(name, value);
}

std::string written_address_header(std::string_view name, std::string_view list) {
  require_one_line(name, list);
  return folded(name, structured_words(name, trim(list), "addresses"));
}

std::string address_header(std::string_view name, const std::vector<Mailbox>& list) {
  Words words;
  for (const Mailbox& mailbox : list) {
    require_one_line(name, mailbox.name);
    if (!words.empty()) words.back() += ',';
    const std::string_view shown = trim(mailbox.name);
    if (shown.empty()) {
      words.push_back(mailbox.address);
      continue;
    }
    for (std::string& word : display_name(shown)) words.push_back(std::move(word));
    words.push_back('<' + mailbox.address + '>');
  }
  return folded(name, words);
}

std::string message_ids_header(std::string_view name, const Json& ids) {
  Words words;
  if (ids.is_array()) {
    for (const Json& item : ids.items()) append_message_ids(name, item.text(), words);
  } else {
    append_message_ids(name, ids.text(), words);
  }
  if (!fits_on_a_line(name, words)) refuse_field(name, "holds a message id that is too long for a mail");
  return folded(name, words);
}

std::string name_parameter(std::string_view filename) {
  if (is_plain_filename(filename)) return fmt::format("name=\"{}\"", filename);
  return fmt::format("name=\"{}\"", join(encoded_words(filename, kBytesAfterSubject), "\n "));
}

std::string filename_parameter(std::string_view filename) {
  if (is_plain_filename(filename)) return fmt::format(" filename=\"{}\"", filename);
  constexpr std::size_t kBytesPerSection = 16;
  Words sections;
  const std::string valid = storable(filename);
  std::string_view rest = valid;
  for (int section = 0; !rest.empty(); ++section) {
    const std::string_view piece = utf8_prefix(rest, kBytesPerSection);
    std::string value = fmt::format("\n filename*{}*={}", section, section == 0 ? "UTF-8''" : "");
    for (const char c : piece) value += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    sections.push_back(std::move(value));
    rest.remove_prefix(piece.size());
  }
  return join(sections, ";");
}

}  // namespace outbox::smtp
