// The users, each on a thread: an agent that enqueues, one that enqueues the same keys again, and a reviewer
// who cancels, edits and approves just as the window closes. They write what they are told in the ledger.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "cluster.h"
#include "ledger.h"
#include "plan.h"

namespace outbox::faults {

class People {
 public:
  People(const Plan& plan, const Cluster& cluster, Ledger& ledger);
  ~People();

  // Lets the agent go on until it has enqueued this many.
  void allow(int actions) { allowed_ = std::min(actions, plan_.actions); }
  int enqueued() const { return enqueued_; }
  // Throws what any of them threw.
  void check();
  // Returns once all is enqueued and reviewed.
  void finish();

  // Notes which actions are left for a person.
  void note_doubts();
  // Notes which payments are shown as unfinished, and declares half of them done.
  void finish_payments();
  // Calls `fail_over`, and then does what a careful operator would: waits for the pause, has the agent repeat
  // what was lost, looks at the receivers for each flagged action, repeats the reviewer's decisions, and
  // resumes.
  void see_through(const std::function<void()>& fail_over);

  int duplicates() const { return duplicates_; }
  int verbs_in_time() const { return verbs_in_time_; }
  int verbs_too_late() const { return verbs_too_late_; }
  int forgotten() const { return forgotten_; }
  // How many a promotion left for a person.
  int restored() const { return restored_; }

 private:
  void enqueue(Session& agent, const std::vector<int>& actions);
  void enqueue_all();
  void enqueue_again();
  void review_all();
  bool cancel(int action);
  bool edit(int action);
  bool approve(int action);
  void settle_restored(int action);
  void decide_again(int action, bool restored);
  bool wait_until(const std::function<bool()>& condition) const;

  const Plan& plan_;
  const Cluster& cluster_;
  Ledger& ledger_;
  std::mutex reviewer_mutex_;
  Session reviewer_;
  std::atomic<int> allowed_ = 0;
  std::atomic<int> enqueued_ = 0;
  std::atomic<int> duplicates_ = 0;
  std::atomic<int> verbs_in_time_ = 0;
  std::atomic<int> verbs_too_late_ = 0;
  int forgotten_ = 0;
  int restored_ = 0;
  std::atomic<bool> leaving_ = false;
  std::vector<std::future<void>> threads_;
};

}  // namespace outbox::faults
