// JSON from a user, an agent or a receiver. Unlike Json::parse, which also reads what the database holds,
// this bounds the memory that a text can cost here and in PostgreSQL.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/json.h"

namespace outbox {

// The most that a sender reads of a receiver's reply.
inline constexpr std::size_t kMostReplyBytes = std::size_t{8} << 20U;

// Well-formed as far as it was read, but ambiguous or past a limit.
class UnfitJson : public Error {
 public:
  UnfitJson(const std::string& message, bool too_large)
      : Error(Failure::bad_input, message), too_large_(too_large) {}
  bool too_large() const { return too_large_; }

 private:
  bool too_large_;
};

// Takes UTF-16 too, if it has its byte-order mark. Throws Error(bad_input) with line and column.
Json parse_json_input(std::string_view text);

// The same for a receiver's reply; nothing if it isn't JSON, or is past a limit.
std::optional<Json> try_parse_json_input(std::string_view text);

// The object or array that a model has written as a string; nothing if it holds none. Throws
// Error(bad_input), naming `field`, if it holds an unfit one.
std::optional<Json> json_in_string(std::string_view field, std::string_view text);

// Hands over each item of the array in `text`, with the offset where it starts, as soon as it is read. The
// limits hold for each item. Any other value is its own only item.
void read_json_items(std::string_view text, const std::function<void(const Json&, std::size_t)>& take);

}  // namespace outbox
