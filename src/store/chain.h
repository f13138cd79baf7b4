// Typed calls of the SQL with which the dispatcher chains the log (src/sql/maintenance/chain.sql). They throw
// as Connection does.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/chain.h"
#include "store/connection.h"

namespace outbox::store {

// The select lists for a row `e` of the log and a row `l` of the chain, and their readers.
inline constexpr std::string_view kChainEventColumns =
    "e.id, encode(timestamptz_send(e.at), 'hex'), e.action_id, e.key, e.type, e.actor, e.run, e.detail, "
    "e.salt";
inline constexpr std::string_view kChainLinkColumns =
    "l.number, encode(l.hash, 'hex'), l.ids, encode(l.entries, 'hex')";
chain::Event chain_event_from(Values&& row);
chain::Link chain_link_from(Values&& row);

// What the database says of its chain.
struct ChainState {
  std::string outbox_id;
  chain::Head latest;
  std::optional<std::string> next_ids;  // those of the next link, if any is ready for one
  bool more = false;                    // more are ready after those
};

// Nothing if the epoch is over.
std::optional<ChainState> read_chain_state(Connection& connection, std::int64_t epoch);
// The entries for a link with these ids.
std::string hash_events(Connection& connection, const std::string& ids);
// A bounded number of the links after this one, in order.
std::vector<chain::Link> read_links_after(Connection& connection, std::int64_t number);
// True only if the link is durably committed.
bool append_link(Connection& connection, std::int64_t epoch, const chain::Link& link);

void note_adopted_head(Connection& connection, std::int64_t epoch, const chain::Head& head);
// Makes the status, the metrics and the log tell of these.
void note_lost_heads(Connection& connection, std::int64_t epoch, const std::set<chain::Head>& lost,
                     const std::set<chain::Head>& accepted);

}  // namespace outbox::store
