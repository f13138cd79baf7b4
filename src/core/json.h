// A JSON value whose numbers keep their digits and whose members keep their order.
//
// nlohmann/json does the parsing, but its own values turn 0.10 and integers past 64 bits into doubles.
// Reading a value as the wrong type throws Error; a missing member reads as null.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace outbox {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  // A number as written. The caller vouches that `digits` is valid JSON.
  struct Number {
    std::string digits;
    bool operator==(const Number&) const = default;
  };

  Json();
  Json(std::nullptr_t);
  Json(bool value);
  Json(const char* text);
  Json(std::string text);
  Json(std::string_view text);
  Json(Number number);
  Json(double number);
  Json(Array items);
  Json(Object members);
  template <std::integral Integer>
  Json(Integer number) : Json(Number{std::to_string(number)}) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json object(Object members = {}) { return members; }
  static Json array(Array items = {}) { return items; }

  // Throws Error(bad_input) with line and column. Also refuses a repeated member and runaway nesting.
  static Json parse(std::string_view text);
  static std::optional<Json> try_parse(std::string_view text);
  // For valid JSON only, such as the database's. A tree can take forty times the memory of its text, so this
  // keeps an array or object as text, which dump() copies. Reading its items or members parses that one
  // level in place, so even a const one is for one thread at a time.
  static Json deferred(std::string_view text);

  // Always valid UTF-8: a byte that isn't becomes U+FFFD. Control characters, C1 included, are escaped.
  std::string dump() const;
  std::string pretty() const;

  bool is_null() const { return std::holds_alternative<std::monostate>(value_); }
  bool is_bool() const { return std::holds_alternative<bool>(value_); }
  bool is_number() const { return std::holds_alternative<Number>(value_); }
  bool is_string() const { return std::holds_alternative<std::string>(value_); }
  bool is_array() const { return std::holds_alternative<Array>(value_) || deferred_text().starts_with('['); }
  bool is_object() const {
    return std::holds_alternative<Object>(value_) || deferred_text().starts_with('{');
  }
  // What dump() gives, if this is still kept as text; otherwise empty.
  std::string_view deferred_text() const;

  bool boolean() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& string() const;
  std::string& string();
  // A string as it is, null as nothing, anything else as JSON.
  std::string text() const;

  // Null reads as empty, and becomes an empty array or object when written to.
  const Array& items() const;
  Array& items();
  const Object& members() const;
  Object& members();

  const Json* find(std::string_view name) const;
  const Json& operator[](std::string_view name) const;
  // By RFC 6901 pointer; null if there is nothing there.
  const Json* at_pointer(std::string_view pointer) const;

  Json& set(std::string_view name, Json value);
  void erase(std::string_view name);
  void push_back(Json item);

  // Member order makes no difference; numbers compare as written.
  bool operator==(const Json& other) const;

 private:
  struct Deferred {
    std::string text;
    bool operator==(const Deferred&) const = default;
  };

  static Json from_dump(std::string_view text);
  void parse_level() const;

  mutable std::variant<std::monostate, bool, Number, std::string, Array, Object, Deferred> value_;
};

// Removes and returns the first string, number, word or punctuation mark of valid JSON; empty at its end.
std::string_view take_json_token(std::string_view& text);

// Lets GoogleTest show a value.
void PrintTo(const Json& json, std::ostream* out);

}  // namespace outbox
