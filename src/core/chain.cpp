#include "core/chain.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/crypto.h"
#include "core/json.h"

namespace outbox::chain {
namespace {

constexpr std::size_t kHashDigits = 64;
constexpr std::size_t kIdDigits = 16;
// An entry is its id, one of these, and that many hashes.
constexpr std::string_view kOneHash = "01";
constexpr std::string_view kTwoHashes = "02";

bool is_lower_hex(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); });
}

void encode_text(std::string& out, std::string_view text) {
  out.append(std::to_string(text.size())).append(1, ':').append(text);
}

void encode_column(std::string& out, const std::optional<std::string>& value) {
  if (value) return encode_text(out, *value);
  out += '-';
}

// Sorts the members of each object. The parser has bounded the depth.
void encode_json(std::string& out, Json& value) {
  if (value.is_object()) {
    std::ranges::sort(value.members(), {}, &Json::Object::value_type::first);
    out += '{';
    for (auto& [name, member] : value.members()) {
      encode_text(out, name);
      encode_json(out, member);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (Json& item : value.items()) encode_json(out, item);
    out += ']';
  } else if (value.is_string()) {
    encode_text(out, value.string());
  } else {
    out += '=';
    encode_text(out, value.dump());
  }
}

// Moves the members that erase.sql blanks out of `detail`. Null if it has none.
Json take_erasable(Json& detail) {
  Json erasable;
  if (!detail.is_object()) return erasable;
  for (const char* name : {"flags", "note"}) {
    if (const Json* member = detail.find(name)) {
      erasable.set(name, *member);
      detail.erase(name);
    }
  }
  return erasable;
}

}  // namespace

std::string Head::text() const {
  return fmt::format("{}:{}", number, hash);
}

std::optional<Head> Head::parse(std::string_view text) {
  constexpr std::size_t kMostDigits = 18;  // so that the next number exists
  const std::size_t colon = text.find(':');
  if (colon > kMostDigits) return std::nullopt;
  Head head{.hash = std::string(text.substr(colon + 1))};
  std::from_chars(text.data(), text.data() + colon, head.number);
  const bool valid = head.number > 0 && head.hash.size() == kHashDigits && is_lower_hex(head.hash);
  return valid && head.text() == text ? std::optional(head) : std::nullopt;
}

Entry entry_of(const Event& event) {
  Entry entry{.id = event.id};
  std::string kept;
  kept.reserve(256);
  encode_text(kept, std::to_string(event.id));
  for (const auto* column : {&event.at, &event.action_id, &event.key, &event.type, &event.actor, &event.run})
    encode_column(kept, *column);
  if (std::optional<Json> detail = Json::try_parse(event.detail)) {
    if (Json erasable = event.action_id ? take_erasable(*detail) : Json(); !erasable.is_null()) {
      std::string salted;
      encode_column(salted, event.salt);
      encode_json(salted, erasable);
      entry.erasable_hash = hash_of({"outbox erasable 1", salted});
    }
    encode_json(kept, *detail);
  } else {
    // Outbox writes no such detail, but one that the owner wrote must not stop the chain.
    kept += '?';
    encode_text(kept, event.detail);
  }
  entry.hash = hash_of({"outbox event 1", kept});
  return entry;
}

void append_entry(std::string& entries, const Entry& entry) {
  fmt::format_to(std::back_inserter(entries), "{:016x}", static_cast<std::uint64_t>(entry.id));
  entries.append(entry.erasable_hash.empty() ? kOneHash : kTwoHashes);
  entries.append(entry.hash).append(entry.erasable_hash);
}

std::optional<std::vector<Entry>> parse_entries(std::string_view entries) {
  if (!is_lower_hex(entries)) return std::nullopt;
  constexpr std::size_t kHashAt = kIdDigits + kOneHash.size();
  std::vector<Entry> parsed;
  while (!entries.empty()) {
    if (entries.size() < kHashAt) return std::nullopt;
    const std::string_view count = entries.substr(kIdDigits, kOneHash.size());
    const std::size_t more = count == kTwoHashes ? kHashDigits : 0;
    if ((more == 0 && count != kOneHash) || entries.size() < kHashAt + kHashDigits + more)
      return std::nullopt;
    std::uint64_t id = 0;
    std::from_chars(entries.data(), entries.data() + kIdDigits, id, 16);
    parsed.push_back({static_cast<std::int64_t>(id), std::string(entries.substr(kHashAt, kHashDigits)),
                      std::string(entries.substr(kHashAt + kHashDigits, more))});
    entries.remove_prefix(kHashAt + kHashDigits + more);
  }
  return parsed;
}

Head head_after(const Head& previous, std::string_view ids, std::string_view entries) {
  return {previous.number + 1, hash_of({"outbox link 1", previous.text(), ids, entries})};
}

}  // namespace outbox::chain
