#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/json.h"

namespace outbox {
namespace {

// Well past what a payload may have, which SQL decides; this only protects the stack.
constexpr std::size_t kDeepestNesting = 200;

// Receives nlohmann/json's SAX events.
class JsonBuilder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(long double /*rounded*/, const std::string& digits) { return add(Json::Number{digits}); }
  bool string(std::string& text) { return add(std::move(text)); }
  bool binary(std::vector<std::uint8_t>& /*never in JSON text*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    open_.back().members().emplace_back(std::move(name), nullptr);
    return true;
  }

  bool end_object() {
    std::vector<std::string_view> names;
    names.reserve(open_.back().members().size());
    for (const auto& member : open_.back().members()) names.emplace_back(member.first);
    std::sort(names.begin(), names.end());
    const auto twice = std::adjacent_find(names.begin(), names.end());
    if (twice == names.end()) return close();
    problem_ = fmt::format("the member {} appears twice in one object", Json(twice->substr(0, 80)).dump());
    return false;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    // The library's text is "[code] parse error at line L, column C: cause; last read: 'the input'".
    std::string_view text = error.what();
    text = text.substr(0, text.find("; last read"));
    const std::size_t place = text.find("line ");
    problem_ = text.substr(place != std::string_view::npos ? place : text.find("] ") + 2, 200);
    return false;
  }

  std::optional<Json> read(std::string_view text) {
    // The library takes a NUL for the end of the input, and would accept what stands before it.
    if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
      problem_ = fmt::format("byte {} is NUL", nul + 1);
      return std::nullopt;
    }
    // With long double, only numbers past 1e4932 are refused as too large.
    using Library = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                         std::uint64_t, long double>;
    if (!Library::sax_parse(text, this)) return std::nullopt;
    return std::move(root_);
  }

  const std::string& problem() const { return problem_; }

 private:
  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_array()) {
      open_.back().push_back(std::move(value));
    } else {
      open_.back().members().back().second = std::move(value);
    }
    return true;
  }

  bool open(Json container) {
    open_.push_back(std::move(container));
    if (open_.size() <= kDeepestNesting) return true;
    problem_ = "its nesting is too deep";
    return false;
  }

  bool close() {
    Json finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  Json root_;
  std::vector<Json> open_;
  std::string problem_;
};

}  // namespace

Json Json::parse(std::string_view text) {
  JsonBuilder builder;
  auto value = builder.read(text);
  if (!value) throw Error(Failure::bad_input, "not valid JSON: " + builder.problem());
  return std::move(*value);
}

std::optional<Json> Json::try_parse(std::string_view text) {
  return JsonBuilder().read(text);
}

}  // namespace outbox
