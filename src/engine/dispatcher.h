// The dispatcher: connects, stands by, takes over, leads, and starts again whenever the database goes away.
// One thread, the database thread, runs it and does all the talking to the database, but for the ReadRelay's.
// Each destination has sending threads of its own.
//
// It keeps these true:
// - The gate is open only while it holds the lease, and only after recovery has run under that lease.
// - A call that was prepared under an earlier config never passes.
// - It stops only when every pass has its outcome in the database or the journal.
//
// Locks: the engine's mutexes (GateQueue, Journal, SenderPool, ReloadChannel, ReadRelay, Watchdog) are
// leaves. No thread holds two of them, or holds one while it waits for the database or a receiver.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "engine/gate_committer.h"
#include "engine/gate_queue.h"
#include "engine/leader_loop.h"
#include "engine/read_relay.h"
#include "engine/setup.h"
#include "engine/watchdog.h"

namespace outbox::engine {

class Dispatcher {
 public:
  Dispatcher(Setup setup, const Budget& budget);

  // Returns after stop(), once every call that passed the gate has ended and is recorded, in the database or
  // else the journal. Threads may still be preparing calls that will never pass; the destructor waits for
  // them. Throws Error if the first connection shows that it can never work, or if it stops with outcomes
  // that it couldn't record.
  void run();

  // From any thread.
  void stop();
  // Returns once `next` is in force. Throws Error, with nothing changed, if it can't be. One call at a time,
  // and after stop() it may never return.
  void reload(Setup next) {
    reloads_.offer(std::move(next), [this] { gate_queue_.wake(); });
  }
  Watchdog& watchdog() { return watchdog_; }

 private:
  void use_connection();
  std::optional<store::LeaderLease> stand_by(store::Connection& connection);
  void serve(store::Connection& connection, store::LeaderLease lease);
  bool reload_as_leader(store::Connection& connection, store::Epoch epoch);
  bool adopt_offer();
  void arrange_schedulers();
  void open_gate(store::Epoch epoch);
  void close_gate();
  void wait_to_reconnect(const Error& cause);
  bool done() const { return stopping_ && committer_.unrecorded() == 0; }
  bool out_of_patience();

  Setup setup_;
  Budget budget_;
  ReloadChannel reloads_{setup_};
  // After a change of URL, the old session keeps a standby out until the new one has taken over.
  std::optional<store::Connection> outgoing_;
  std::string name_;
  ClockWatch clock_{name_};
  Watchdog watchdog_;
  GateQueue gate_queue_;
  Journal journal_{setup_.state_dir};
  GateCommitter committer_{gate_queue_, journal_};
  Schedulers schedulers_;
  ReadRelay reads_;
  std::atomic<bool> stopping_ = false;
  bool has_worked_ = false;
  // By journal folder: the heartbeat last seen while standing by. The active one's mark may be elsewhere.
  std::map<std::string, std::int64_t> seen_beats_;
  int failed_connections_ = 0;
  std::optional<os::Instant> give_up_at_;
  os::Instant next_inspection_;
};

}  // namespace outbox::engine
