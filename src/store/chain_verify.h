// Compares the log with its hash chain, and the chain with heads that were kept elsewhere. It reads one
// snapshot in bounded memory, and computes every hash itself, since the owner can replace any SQL function.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/chain.h"
#include "store/connection.h"

namespace outbox::store {

struct ChainProblem {
  // "changed", "removed", "inserted" or "blanked" for an event; "link_changed" or "link_removed" for a link.
  std::string kind;
  std::int64_t link = 0;
  std::optional<std::int64_t> event;
  std::string message;
};

struct ChainReport {
  bool read_tables = false;  // and not the views, which the owner could have replaced
  chain::Head head;
  std::int64_t chained = 0;
  std::int64_t unchained = 0;
  std::optional<std::string> unchained_since;
  std::int64_t blanked = 0;            // by an erasure that is chained
  std::int64_t blanked_unchained = 0;  // by one that isn't yet
  std::int64_t problem_count = 0;
  std::vector<ChainProblem> problems;  // the first few: those of events by id, then those of links
  // Those that were given or that a dispatcher has reported lost, and that aren't in the chain.
  std::set<chain::Head> missing_heads;
  Json restore;  // with missing heads: {"event", "at"} of the latest restore in the log, if there is one
};

// Read `heads` before this call, or one may be newer than the snapshot. The login must see the whole log.
ChainReport verify_chain(Connection& connection, const std::set<chain::Head>& heads);

}  // namespace outbox::store
