#include "core/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ostream>

#include "core/error.h"

namespace outbox {
namespace {

constexpr std::size_t kUsualMembers = 8;

template <typename Type, typename Variant>
auto& expect(Variant& value, const char* wanted) {
  auto* held = std::get_if<Type>(&value);
  if (held == nullptr) throw Error(Failure::bad_input, fmt::format("expected {} in JSON", wanted));
  return *held;
}

template <typename Type>
std::optional<Type> whole_text_as(std::string_view digits) {
  Type value{};
  const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (problem != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

const Json* pointer_step(const Json& from, std::string_view token) {
  if (from.is_array()) {
    const auto index = whole_text_as<std::size_t>(token);
    return index && *index < from.items().size() ? &from.items()[*index] : nullptr;
  }
  std::string name;
  for (std::size_t i = 0; i < token.size(); ++i) {
    const bool escape = token[i] == '~' && i + 1 < token.size();
    name += !escape ? token[i] : token[++i] == '1' ? '/' : '~';
  }
  return from.find(name);
}

}  // namespace

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(bool value) : value_(value) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(Number number) : value_(std::move(number)) {}
Json::Json(double number) {
  if (std::isfinite(number)) value_ = Number{fmt::format("{}", number)};
}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) {
  return *this = Json(other);
}
Json& Json::operator=(Json&& other) noexcept {
  auto taken = std::move(other.value_);  // `other` may be a part of this value
  value_ = std::move(taken);
  return *this;
}
Json::~Json() = default;

bool Json::boolean() const {
  return expect<bool>(value_, "true or false");
}

std::int64_t Json::integer() const {
  const auto value = whole_text_as<std::int64_t>(expect<Number>(value_, "a number").digits);
  if (!value) throw Error(Failure::bad_input, "expected a whole number in JSON");
  return *value;
}

double Json::real() const {
  const auto value = whole_text_as<double>(expect<Number>(value_, "a number").digits);
  if (!value) throw Error(Failure::bad_input, "a number in JSON is out of range");
  return *value;
}

const std::string& Json::string() const {
  return expect<std::string>(value_, "a string");
}

std::string& Json::string() {
  return expect<std::string>(value_, "a string");
}

std::string Json::text() const {
  if (is_string()) return string();
  if (is_number()) return std::get<Number>(value_).digits;
  return is_null() ? "" : dump();
}

const Json::Array& Json::items() const {
  static const Array none;
  parse_level();
  return is_null() ? none : expect<Array>(value_, "an array");
}

Json::Array& Json::items() {
  if (is_null()) value_ = Array();
  parse_level();
  return expect<Array>(value_, "an array");
}

const Json::Object& Json::members() const {
  static const Object none;
  parse_level();
  return is_null() ? none : expect<Object>(value_, "an object");
}

Json::Object& Json::members() {
  if (is_null()) value_ = Object();
  parse_level();
  return expect<Object>(value_, "an object");
}

const Json* Json::find(std::string_view name) const {
  if (!is_object()) return nullptr;
  for (const auto& [member, value] : members()) {
    if (member == name) return &value;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view name) const {
  static const Json missing;
  const Json* found = find(name);
  return found != nullptr ? *found : missing;
}

const Json* Json::at_pointer(std::string_view pointer) const {
  const Json* here = this;
  while (here != nullptr && !pointer.empty()) {
    if (pointer.front() != '/') return nullptr;
    const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
    here = pointer_step(*here, pointer.substr(1, end - 1));
    pointer.remove_prefix(end);
  }
  return here;
}

Json& Json::set(std::string_view name, Json value) {
  for (auto& [member, old] : members()) {
    if (member != name) continue;
    old = std::move(value);
    return *this;
  }
  if (members().empty()) members().reserve(kUsualMembers);
  members().emplace_back(name, std::move(value));
  return *this;
}

void Json::erase(std::string_view name) {
  std::erase_if(members(), [&](const auto& member) { return member.first == name; });
}

void Json::push_back(Json item) {
  items().push_back(std::move(item));
}

bool Json::operator==(const Json& other) const {
  if (is_array() && other.is_array()) return items() == other.items();
  if (!is_object() || !other.is_object()) return value_ == other.value_;
  return members().size() == other.members().size() &&
         std::all_of(members().begin(), members().end(), [&](const auto& member) {
           const Json* twin = other.find(member.first);
           return twin != nullptr && *twin == member.second;
         });
}

void PrintTo(const Json& json, std::ostream* out) {
  *out << json.dump();
}

}  // namespace outbox
