// The journal's files, in a folder for each outbox under the state directory.
//
// A dispatcher appends to a segment of its own, NAME.log: one JSON array a line, the first item its type.
//   ["outbox-journal", 1, ORIGIN]
//   ["ask", TICKET, KEY, DESTINATION, AGENT, GENERATION, ATTEMPT, UNIX_MS, REFERENCE]  before the gate's
//   commit
//   ["go", TICKET]                                                                     before the call leaves
//   ["end", TICKET, FACT]
// NAME.replies has ["reply", TICKET, RESULT, ERROR, RETRY_AFTER_MS, REPEATABLE], and lasts only until the
// database has every outcome of its segment. Its writer keeps it locked. The file `mark` has
// [BEAT, WHEREABOUTS]: how far the database had come.
//
// Every write starts with a line break, so that a torn one spoils no other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/outcome.h"
#include "store/dispatch.h"
#include "store/restore.h"

namespace outbox::engine {

inline constexpr const char* kSegmentSuffix = ".log";
inline constexpr const char* kRepliesSuffix = ".replies";

struct JournalEntry {
  store::JournalCall call;
  bool left = false;
  std::optional<Outcome> outcome;
};

struct SegmentContent {
  // The file is the very one that was written, and the machine hasn't restarted since: nothing is missing.
  bool whole = false;
  std::vector<JournalEntry> entries;
};

std::string header_line(const std::string& path);
std::string ask_line(const store::PassRequest& request);
std::string go_line(const std::string& ticket);
std::string end_line(const store::Report& report);
std::string reply_line(const store::Report& report);

// `name` is a segment's path without its suffix. Empty if it is gone. Throws Error if it can't be read.
SegmentContent read_segment(const std::string& name);

}  // namespace outbox::engine
