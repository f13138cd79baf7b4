// What the log's hash chain hashes, and how. docs/internals/log-chain.md specifies it. Stored chains depend
// on every byte of it, so a change needs a new version beside this one. All hashes here are in hex.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outbox::chain {

// Names one link, and through its hash all links before it. The default is the head of an empty chain.
struct Head {
  std::int64_t number = 0;
  std::string hash = std::string(64, '0');

  // "NUMBER:HASH".
  std::string text() const;
  static std::optional<Head> parse(std::string_view text);
  auto operator<=>(const Head&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer
};

// A row of the log, as text that no setting of the session changes.
struct Event {
  std::int64_t id = 0;
  std::optional<std::string> at;  // timestamptz_send's bytes, in hex
  std::optional<std::string> action_id;
  std::optional<std::string> key;
  std::optional<std::string> type;
  std::optional<std::string> actor;
  std::optional<std::string> run;
  std::string detail;  // JSON
  std::optional<std::string> salt;
};

// What a link keeps of one event.
struct Entry {
  std::int64_t id = 0;
  std::string hash;           // of all that `erase` leaves
  std::string erasable_hash;  // of the salt and what `erase` blanks; empty if the event has nothing to blank
  bool operator==(const Entry&) const = default;
};

struct Link {
  Head head;
  std::string ids;      // an int8multirange: the log has no event with one of these ids but the entries'
  std::string entries;  // from append_entry(), by id
};

Entry entry_of(const Event& event);
void append_entry(std::string& entries, const Entry& entry);
// Nothing if the text isn't a whole number of entries.
std::optional<std::vector<Entry>> parse_entries(std::string_view entries);

// The head that a link with this content has when it follows `previous`.
Head head_after(const Head& previous, std::string_view ids, std::string_view entries);

}  // namespace outbox::chain
