// Writes JSON straight into a text, where building a Json for it would cost too much.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "core/json.h"

namespace outbox {

// Each appends what Json(value).dump() gives.
void append_json(std::string& out, std::string_view text);
void append_json_value(std::string& out, const Json& value);

inline void append_json(std::string& out, std::integral auto value) {
  if constexpr (std::same_as<decltype(value), bool>) {
    out += value ? "true" : "false";
  } else {
    out += std::to_string(value);
  }
}

inline void append_json(std::string& out, const std::same_as<Json> auto& value) {
  append_json_value(out, value);
}

// An array of objects. Members' names must need no escaping.
class JsonRows {
 public:
  JsonRows& next_row() {
    text_ += text_.empty() ? "[{" : "},{";
    return *this;
  }

  JsonRows& set(std::string_view name, const auto& value) {
    text_.append(text_.back() == '{' ? "\"" : ",\"").append(name).append("\":");
    append_json(text_, value);
    return *this;
  }

  std::size_t bytes() const { return text_.size(); }
  std::string finish() && { return text_.empty() ? "[]" : std::move(text_.append("}]")); }

 private:
  std::string text_;
};

}  // namespace outbox
