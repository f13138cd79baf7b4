// The parts of Json that keep an array or object as text.
#include "core/json_write.h"
#include "core/text.h"

namespace outbox {
namespace {

// `text` starts with a string. Returns its length, with both quotes.
std::size_t string_length(std::string_view text) {
  for (std::size_t quote = 0; (quote = text.find('"', quote + 1)) != std::string_view::npos;) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return text.size();
}

// Whether dump() would write this string in the same way.
bool is_as_dumped(std::string_view string) {
  while (!string.empty()) {
    if (string.front() == '\\') {
      if (std::string_view(R"("\nrt)").find(string[1]) == std::string_view::npos) return false;
      string.remove_prefix(2);
    } else if (string.front() >= ' ' && string.front() <= '~') {
      string.remove_prefix(1);
    } else if (is_control(take_code_point(string))) {
      return false;
    }
  }
  return true;
}

// Removes the first value of a dump, and the comma or colon after it. Returns the value.
std::string_view take_value(std::string_view& text) {
  const char* start = text.data();
  int depth = 0;
  do {
    const char first = take_json_token(text).front();
    depth += first == '[' || first == '{' ? 1 : first == ']' || first == '}' ? -1 : 0;
  } while (depth > 0);
  const std::string_view value(start, text.data());
  take_json_token(text);
  return value;
}

}  // namespace

std::string_view take_json_token(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
  const auto is_mark = [](char c) {
    return c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}';
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  if (text.empty()) return text;
  std::size_t length = 1;
  if (text.front() == '"') {
    length = string_length(text);
  } else if (!is_mark(text.front())) {
    while (length < text.size() && !is_mark(text[length]) && !is_space(text[length])) ++length;
  }
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(length);
  return token;
}

Json Json::deferred(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('[') && !text.starts_with('{')) return from_dump(text);
  std::string dumped;
  dumped.reserve(text.size());
  while (!text.empty()) {
    const std::string_view token = take_json_token(text);
    if (token.front() != '"' || is_as_dumped(token)) {
      dumped += token;
    } else {
      append_json(dumped, from_dump(token).string());
    }
  }
  Json json;
  json.value_ = Deferred{std::move(dumped)};
  return json;
}

Json Json::from_dump(std::string_view text) {
  if (text.starts_with('"')) {
    return text.find('\\') == std::string_view::npos ? Json(text.substr(1, text.size() - 2)) : parse(text);
  }
  if (text == "true" || text == "false") return text == "true";
  Json json;
  if (text.starts_with('[') || text.starts_with('{')) {
    json.value_ = Deferred{std::string(text)};
  } else if (text != "null") {
    json.value_ = Number{std::string(text)};
  }
  return json;
}

std::string_view Json::deferred_text() const {
  const auto* kept = std::get_if<Deferred>(&value_);
  return kept != nullptr ? std::string_view(kept->text) : std::string_view();
}

void Json::parse_level() const {
  const std::string_view whole = deferred_text();
  if (whole.empty()) return;
  std::string_view inside = whole.substr(1, whole.size() - 2);
  if (is_array()) {
    Array parsed;
    while (!inside.empty()) parsed.push_back(from_dump(take_value(inside)));
    value_ = std::move(parsed);
    return;
  }
  Object parsed;
  while (!inside.empty()) {
    const Json name = from_dump(take_value(inside));
    parsed.emplace_back(name.string(), from_dump(take_value(inside)));
  }
  value_ = std::move(parsed);
}

}  // namespace outbox
