// The journal's files, in a folder for each outbox under the state directory.
//
// A dispatcher appends to a segment of its own, NAME.log: one JSON array a line, the first item its type.
//   ["outbox-journal", 2, ORIGIN]
//   ["ask", TICKET, KEY, DESTINATION, AGENT, GENERATION, ATTEMPT, UNIX_MS, REFERENCE, STATUS]
//   ["go", TICKET]
//   ["end", TICKET, FACT]
// "ask" comes before the gate's commit, and "go" before the call leaves. FACT is a Fact, "unfinished",
// "arrived", or "refused" if the gate did.
//
// Any line may get lost, so a missing "go" proves nothing. What shows that a pass is unused is STATUS: it is
// "waits", and is overwritten in place with "going" before the call leaves.
//
// NAME.replies has ["reply", TICKET, RESULT, ERROR, RETRY_AFTER_MS, REPEATABLE, FACT, WHOLE_RESULT], and
// lasts only until the database has every outcome of its segment. Its writer keeps it locked. The file `mark`
// has [BEAT, CLUSTER_IDENTITY]: how far the database had come.
//
// Every write starts with a line break, so that a torn one spoils no other. Format 1 lacks STATUS, the last
// two items of a reply, and the facts in quotes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/outcome.h"
#include "store/dispatch.h"
#include "store/restore.h"

namespace outbox::engine {

inline constexpr const char* kSegmentSuffix = ".log";
inline constexpr const char* kRepliesSuffix = ".replies";

// Goes over the last bytes of an "ask" line.
inline constexpr std::string_view kGoingTail = R"(going"])";

struct JournalEntry {
  store::JournalCall call;  // only the ticket, if the "ask" line is lost
  bool left = false;        // a line says so
  bool waits = false;       // its "ask" line says that it hasn't left
  bool ended = false;       // `call.outcome` is known
};

struct SegmentContent {
  // The file is the very one that was written, the machine hasn't restarted since, and no line is damaged.
  // Only then is what a line says up to date.
  bool current = false;
  std::vector<JournalEntry> entries;

  // Whether there is proof that the pass had not been used when the file was read.
  bool shows_unused(const JournalEntry& entry) const { return current && entry.waits && !entry.left; }
};

std::string header_line(const std::string& path);
std::string ask_line(const store::PassRequest& request);
std::string go_line(const std::string& ticket);
std::string end_line(const store::Report& report);
std::string refusal_line(const std::string& ticket);
std::string reply_line(const store::Report& report);

// `name` is a segment's path without its suffix. Empty if it is gone. Throws Error if it can't be read.
SegmentContent read_segment(const std::string& name);

}  // namespace outbox::engine
