// The work of the active dispatcher, for one connection and one epoch. Each round commits what has gathered
// at the gate, runs the scheduler's tick and the background jobs when they are due, and reads due actions for
// the destinations that have room.
//
// It runs on the database thread. Each of its statements commits by itself, so it holds no lock between them.
#pragma once

#include <map>
#include <string>

#include "core/notify.h"
#include "engine/chainer.h"
#include "engine/clock_watch.h"
#include "engine/destination_scheduler.h"
#include "engine/gate_committer.h"
#include "engine/lookup_watch.h"
#include "engine/mailbox_watch.h"
#include "os/clock.h"
#include "store/dispatch.h"
#include "store/maintenance.h"

namespace outbox::engine {

using Schedulers = std::map<std::string, DestinationScheduler>;

// Tells each scheduler which of its actions are done.
void notify_schedulers(const CommitResult& result, Schedulers& schedulers);

class LeaderLoop {
 public:
  LeaderLoop(store::Connection& connection, store::LeaderLease lease, Schedulers& schedulers,
             GateCommitter& committer, Journal& journal, ClockWatch& clock,
             const std::optional<Notify>& notify, std::size_t payload_bytes, const std::string& state_dir)
      : connection_(connection),
        lease_(lease),
        schedulers_(schedulers),
        committer_(committer),
        journal_(journal),
        clock_(clock),
        notify_(notify),
        payload_bytes_(payload_bytes),
        chainer_(connection, lease.epoch, state_dir) {}

  // Does what can be done now. Returns false once another dispatcher has taken over.
  bool advance(bool take_new_work);

  // How long the caller may wait for the gate queue or the connection before the next advance().
  Duration time_to_next_tick() const;

 private:
  bool work(bool take_new_work);
  bool tick();
  void run_maintenance();
  void chain_log();
  void warn_of_shortage();
  void release_memory();
  bool read_due();
  std::vector<store::DueAction> read_next(const DestinationScheduler& scheduler, const store::Want& want);
  void add_test_case(const Destination& destination, std::vector<store::DueAction>& due);
  void publish_health();

  store::Connection& connection_;
  store::LeaderLease lease_;
  Schedulers& schedulers_;
  GateCommitter& committer_;
  Journal& journal_;
  ClockWatch& clock_;
  const std::optional<Notify>& notify_;
  std::size_t payload_bytes_;  // the budget for text in hand

  Chainer chainer_;
  os::Instant next_chaining_;
  LookupWatch lookup_watch_;
  MailboxWatch mailbox_watch_;
  std::array<os::Instant, store::kMaintenanceJobs.size()> next_jobs_{};
  std::optional<os::Instant> log_behind_since_;
  os::Instant next_upkeep_;
  os::Instant next_tick_;
  Duration tick_gap_{};
  Json cursor_;
  os::Instant next_sweep_;
  store::Micros last_scan_time_{};
  std::uint64_t shortages_ = os::shortages();
  os::Instant next_shortage_warning_;
  bool idle_ = false;
  std::size_t bytes_read_ = 0;
  std::map<std::string, std::uint64_t> published_health_;  // each destination's version
};

}  // namespace outbox::engine
