#include "store/arguments.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"

namespace outbox::store {
namespace {

void require_storable(const std::string& place, const std::string& text) {
  if (storable(text) == text) return;
  throw Error(
      Failure::bad_input,
      fmt::format("{} holds {}, which PostgreSQL can't store", utf8_prefix(place, 200),
                  text.find('\0') != std::string::npos ? "a NUL character" : "bytes that aren't UTF-8"));
}

void require_storable_strings(const std::string& place, const Json& value) {
  if (value.is_string()) {
    require_storable(place, value.string());
  } else if (value.is_array()) {
    std::size_t index = 0;
    for (const Json& item : value.items())
      require_storable_strings(fmt::format("{}[{}]", place, index++), item);
  } else if (value.is_object()) {
    for (const auto& [name, member] : value.members()) {
      require_storable(place, name);
      require_storable_strings(fmt::format("{}.{}", place, utf8_prefix(name, 60)), member);
    }
  }
}

}  // namespace

std::string text_argument(const std::string& name, const Json& value) {
  if (!value.is_string()) throw Error(Failure::bad_input, name + " must be a string");
  require_storable(name, value.string());
  return value.string();
}

std::string jsonb_argument(const std::string& name, const Json& value) {
  require_storable_strings(name, value);
  return value.dump();
}

}  // namespace outbox::store
