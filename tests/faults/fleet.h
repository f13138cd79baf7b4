// Two real dispatchers, each behind its own proxy. For one thread.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "cluster.h"
#include "os/files.h"
#include "proxy.h"
#include "support/program.h"

namespace outbox::faults {

class Fleet {
 public:
  // Publishes the destinations, and starts both.
  Fleet(const Cluster& cluster, Tripwire& tripwire, std::string destinations, bool shared_journal);

  // The place, 0 or 1, of the one that last did the active dispatcher's work.
  int active() const { return active_; }
  // Throws if it had already ended: nothing here gives it cause to.
  void kill(int place);
  // Kills it, and cuts the end off its journal before the other can read that: from the line that says that
  // the last call left, and `more` bytes before it.
  void kill_and_cut_journal(int place, std::size_t more);
  void start(int place);
  void signal(int place, int number) { daemons_.at(place)->signal(number); }
  void cut(int place) { proxies_.at(place)->cut(); }
  // Waits until both have connected, and one stands by.
  void await_standby();
  // Throws unless both stop cleanly on SIGTERM.
  void stop();

  // The config of the one that started last.
  const std::string& config() const { return config_; }
  int cut_journals() const { return cut_journals_; }

 private:
  std::string write_config();

  const Cluster& cluster_;
  std::string destinations_;
  bool shared_journal_;
  int configs_ = 0;
  int cut_journals_ = 0;
  os::TempDir folder_;
  std::string config_;
  std::atomic<int> active_ = 0;
  std::array<std::unique_ptr<Proxy>, 2> proxies_;
  std::array<std::unique_ptr<test::Daemon>, 2> daemons_;
};

}  // namespace outbox::faults
