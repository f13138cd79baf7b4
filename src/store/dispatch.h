// Typed calls of the dispatcher's SQL (src/sql/dispatch). Each is one statement that commits by itself,
// so a frozen dispatcher never holds a row lock. They throw as Connection does.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/outcome.h"
#include "core/policy.h"
#include "store/clock.h"
#include "store/connection.h"
#include "store/lookups.h"

namespace outbox::store {

using Epoch = std::int64_t;
using ActionId = std::int64_t;

// An action as it was read. A later write applies only if it is still so.
struct Snapshot {
  ActionId id = 0;
  int revision = 0;
  int generation = 0;
  int attempts = 0;
  std::string key;
  std::string destination;
  std::string agent;
  History history;
};

// Where the next read of each agent's actions begins.
struct Cursor {
  std::int64_t release_us = 0;
  ActionId id = 0;
};
using Cursors = std::map<std::string, Cursor>;  // by agent

struct DueAction {
  Snapshot action;
  std::string provider_key;
  std::string payload;    // JSON; empty if it didn't fit in the bytes that were wanted
  std::string addresses;  // JSON, or empty
  std::size_t bytes = 0;  // of the payload
  Cursor next;            // just past this action
  bool more = false;      // its agent may have more that are due
  // If a lookup's "no" could end its doubt: what that lookup is tested with first.
  std::shared_ptr<const SentAction> test_case;
  std::string link_secret;  // what the payload's links hold, if it is a digest's
};

struct Want {
  std::string destination;
  std::size_t actions = 0;
  std::size_t bytes = 0;
  std::optional<std::size_t> room;  // what the destination's rate allows, if it has one
};

struct Allowance {
  std::size_t room = 0;
  std::optional<Duration> wait;  // until there is more, if that is known
};

struct PassRequest {
  Snapshot action;
  std::string ticket;  // random; names the attempt
  std::string provider_key;
  std::string reference;  // empty if it is the provider key
  std::string call_hash;
  std::optional<Duration> repeat_window;
  Duration settling{};
  std::string receiver_hash;  // these two are empty if there is no lookup
  std::string lookup_hash;
};

struct Report {
  Snapshot action;
  std::string ticket;     // empty if the attempt ended before the gate
  bool attempted = true;  // false if only a lookup was asked
  bool presumed = false;  // by a dispatcher that didn't make the call
  Outcome outcome;
  Step step;
  std::optional<Denial> denial;  // the lookup was found to be wrong
};

struct CommittedBatch {
  bool active = false;  // the lease still stands
  std::unordered_set<ActionId> passed;
  std::unordered_set<ActionId> locked;  // their reports are not yet recorded
  bool woke = false;                    // a blocked action may now be free
};

struct Orphan {
  Snapshot action;
  std::string ticket;
  bool presumed = false;  // another dispatcher has already taken it for unknown
};

struct Candidate {
  std::string name;
  Json destinations;
  std::int64_t known_beat = 0;  // from the journal
  bool trust_failover = false;
  ExpectedClock clock;
  Json settings = Json::object();
};

struct LeaderLease {
  Epoch epoch = 0;
  std::int64_t beat = 0;  // the latest heartbeat whose commit was confirmed
  ExpectedClock clock;
};

struct Outage {
  std::string problem;  // empty if the destination is up
  Rest rest;            // what is left of it
};

struct Tick {
  bool busy = false;  // come again soon
  Json cursor;        // for the next tick, unless that is to sweep
  // Only a sweep gives these: where each destination's waiting actions begin, and how long it took to look.
  std::map<std::string, Cursors> ready;
  Micros scan_time{};
};

// Sets the session's limits and listens for new work. Throws Error if the login may not dispatch.
void prepare_for_dispatch(Connection& connection);

// Throws if the server refuses a setting or a function that a dispatcher needs. Leaves no trace.
void try_dispatch_calls(Connection& connection);

// Nothing if another dispatcher is alive, or the clock is not as expected.
std::optional<LeaderLease> take_over(Connection& connection, const Candidate& candidate);
// Publishes, unless another dispatcher has taken over.
void republish(Connection& connection, Epoch epoch, const Json& destinations, const Json& settings);
void step_down(Connection& connection, Epoch epoch);

// Beats, expires, unblocks and arms. A null `cursor` makes it a sweep. Nothing if the epoch is over. Throws
// OffTime.
std::optional<Tick> scheduler_tick(Connection& connection, LeaderLease& lease, const Json& cursor = {});

// Asks agents to notify, or not to. Returns whether they now will.
bool set_idle(Connection& connection, bool idle);

// How many of the wanted actions the rate would let pass now, after those `in_hand`.
Allowance read_allowance(Connection& connection, const Want& want, const std::vector<ActionId>& in_hand);
// Nothing is due, and nothing passes the gate, while the clock is not as expected.
std::vector<DueAction> read_due(Connection& connection, const Want& want, const Cursors& cursors,
                                const std::vector<ActionId>& busy, const ExpectedClock& clock = {});
// Lets `secret` open a digest's links. Returns the placeholder that it stands for, or nothing.
std::string open_link(Connection& connection, ActionId digest, const std::string& secret);
std::vector<Orphan> read_orphans(Connection& connection, std::optional<Epoch> epoch,
                                 const std::vector<std::string>& tickets);

// Returns only once the commit is confirmed. After any exception, the passes may or may not stand.
// Without a lease, it only records.
CommittedBatch commit_batch(Connection& connection, std::optional<LeaderLease> lease,
                            const std::vector<const Report*>& reports,
                            const std::vector<const PassRequest*>& requests);

void mark_destination(Connection& connection, Epoch epoch, const std::string& destination,
                      const Outage& outage);
// By destination. After a takeover, only the rests that receivers have asked for are left.
std::map<std::string, Outage> read_outages(Connection& connection);

}  // namespace outbox::store
