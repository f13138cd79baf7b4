// A PostgreSQL of the run's own, which can crash and fail over; and a session that outlives both.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "os/files.h"
#include "sandbox/postgres.h"
#include "store/connection.h"
#include "support/stepped_clock.h"

namespace outbox::faults {

// Migrated, with the logins "postgres", "agent", "dispatcher" and "web", and the reviewers "reviewer", "rita"
// and "sam". Only port() and url() are thread-safe.
class Cluster {
 public:
  // A clock that can be stepped slows the server down.
  explicit Cluster(bool steppable_clock);

  // The primary's.
  const std::atomic<int>& port() const { return port_; }
  std::string url(const std::string& login, int port) const;

  void crash() { primary_->crash(); }
  void start() { primary_->start(); }
  void step_clock(Duration by) { primary_clock_->step(by); }

  // Starts a streaming replica, whose clock agrees with the primary's.
  void add_replica();
  // From now on the replica falls behind.
  void stop_replication();
  // Crashes the primary for good, and promotes the replica.
  void fail_over();

 private:
  os::TempDir folder_;
  const std::unique_ptr<sandbox::Postgres> first_;  // every replica has its passwords
  std::unique_ptr<sandbox::Postgres> replica_;
  std::unique_ptr<sandbox::Postgres> promoted_;
  sandbox::Postgres* primary_;
  std::unique_ptr<test::SteppedClock> primary_clock_;
  std::unique_ptr<test::SteppedClock> replica_clock_;
  std::atomic<int> port_;
  int replicas_ = 0;
};

// Repeats a statement until the primary answers it, as a client with a retry loop would. For one thread.
class Session {
 public:
  Session(const Cluster& cluster, std::string login) : cluster_(cluster), login_(std::move(login)) {}

  std::vector<store::Values> query(const std::string& sql, const store::Values& parameters = {});
  // The first value; empty if there is none.
  std::string text(const std::string& sql, const store::Values& parameters = {});
  // False if the outbox says that it is too late or too early, or that the action may have changed.
  bool attempt(const std::string& sql, const store::Values& parameters);

 private:
  const Cluster& cluster_;
  std::string login_;
  std::optional<store::Connection> connection_;
};

}  // namespace outbox::faults
