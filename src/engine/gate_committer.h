// Carries reports and requests for a pass from the gate queue to the database, in one commit a batch.
//
// It keeps these true:
// - A request is in the journal before it reaches the database, and is granted only after a confirmed commit.
// - A thread's next pass never commits before its last report, so a crash leaves at most one call a thread in
//   doubt.
// - A report stays here until its commit is confirmed, through any number of lost connections.
//
// For the database thread only. It has no lock of its own; src/sql/dispatch tells which rows the commit
// locks.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/gate_queue.h"
#include "engine/journal.h"
#include "store/dispatch.h"

namespace outbox::engine {

struct CommitResult {
  bool active = true;  // false: another dispatcher has taken over
  bool woke = false;
  std::vector<Finished> done;  // recorded, or with nothing to record
};

class GateCommitter {
 public:
  GateCommitter(GateQueue& gate_queue, Journal& journal) : gate_queue_(gate_queue), journal_(journal) {}

  // Does nothing if there is nothing to carry. Without a lease, it only records.
  CommitResult commit_pending(store::Connection& connection, std::optional<store::LeaderLease> lease);

  // Takes reports off the gate queue, for a later commit.
  void collect();
  void add(store::Report report);
  bool has_reports() const { return !pending_.empty(); }

  // Whether this process holds that pass, and will report on it.
  bool accounts_for(const std::string& ticket) const { return tickets_.contains(ticket); }
  // Passes whose outcome the database doesn't have yet.
  std::size_t unrecorded() const { return tickets_.size(); }
  // Those of them whose call is still going on.
  std::size_t in_flight() const;

 private:
  store::CommittedBatch commit(store::Connection& connection, std::optional<store::LeaderLease> lease,
                               GateBatch& batch);

  GateQueue& gate_queue_;
  Journal& journal_;
  std::vector<Finished> pending_;
  std::unordered_set<std::string> tickets_;
};

}  // namespace outbox::engine
