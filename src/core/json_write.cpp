#include "core/json_write.h"

#include <fmt/core.h>

#include <array>

#include "core/text.h"

namespace outbox {
namespace {

// The bytes that stand for themselves in a string.
constexpr auto kPlainBytes = [] {
  std::array<bool, 256> plain{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) plain[byte] = byte != '"' && byte != '\\';
  return plain;
}();

void write_string(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && kPlainBytes[static_cast<unsigned char>(text[plain])]) ++plain;
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;

    const char32_t code = take_code_point(text);
    if (code == '"' || code == '\\') {
      out += {'\\', static_cast<char>(code)};
    } else if (code == '\n' || code == '\r' || code == '\t') {
      out += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (is_control(code)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      append_code_point(code, out);
    }
  }
  out += '"';
}

// A negative depth writes everything on one line.
void write_value(const Json& json, int depth, std::string& out) {
  if (json.is_string()) return write_string(json.string(), out);
  if (!json.is_array() && !json.is_object()) {
    out += json.is_number() ? json.text() : json.is_null() ? "null" : json.boolean() ? "true" : "false";
    return;
  }
  if (depth < 0 && !json.deferred_text().empty()) {
    constexpr std::size_t kRoomToFinish = 256;  // growing a large text for a last bracket would copy it
    out.reserve(out.size() + json.deferred_text().size() + kRoomToFinish);
    out += json.deferred_text();
    return;
  }
  const int inner = depth < 0 ? depth : depth + 1;
  const auto new_line = [&](int level) {
    if (level >= 0) out.append("\n").append(2 * static_cast<std::size_t>(level), ' ');
  };
  const std::size_t count = json.is_array() ? json.items().size() : json.members().size();
  out += json.is_array() ? '[' : '{';
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out += ',';
    new_line(inner);
    if (json.is_object()) {
      write_string(json.members()[i].first, out);
      out += ':';
      if (depth >= 0) out += ' ';
    }
    write_value(json.is_array() ? json.items()[i] : json.members()[i].second, inner, out);
  }
  if (count > 0) new_line(depth);
  out += json.is_array() ? ']' : '}';
}

}  // namespace

void append_json(std::string& out, std::string_view text) {
  write_string(text, out);
}

void append_json_value(std::string& out, const Json& value) {
  write_value(value, -1, out);
}

std::string Json::dump() const {
  std::string out;
  write_value(*this, -1, out);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  write_value(*this, 0, out);
  return out;
}

}  // namespace outbox
