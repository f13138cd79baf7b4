// Two reviewers who act on views that have grown old. Each scene enqueues a batch of actions of its own,
// brings about one way in which a view can mislead, and writes in the ledger what the reviewers saw and were
// told. It asserts nothing: the verdict judges what then arrived. A scene that a fault overtakes goes on with
// what is left.
//
// A verb whose answer is lost would leave the ledger unsure, so the database must stay up during a round.
#pragma once

#include <future>
#include <vector>

#include "cluster.h"
#include "ledger.h"
#include "plan.h"
#include "proxy.h"
#include "reviewer.h"
#include "support/web.h"

namespace outbox::faults {

// For one thread. Each scene of a round runs on another.
class Scenes {
 public:
  Scenes(const Plan& plan, const Cluster& cluster, Ledger& ledger);

  // Starts the next round, unless one is under way or `rounds` have been started.
  void play_up_to(int rounds);
  // Returns once no round is under way, and its actions are at rest. Throws what any scene threw.
  void wait();
  // Plays the rounds that are left.
  void finish();

  const VerbCounts& verbs() const { return verbs_; }

 private:
  const Plan& plan_;
  const Cluster& cluster_;
  Ledger& ledger_;
  VerbCounts verbs_;
  // `outbox web` serves the bulk verbs. Its proxy follows a promotion.
  Tripwire unused_tripwire_;
  Proxy proxy_;
  test::Web web_;
  int started_ = 0;
  std::vector<std::future<void>> playing_;  // last, so that its threads end first
};

}  // namespace outbox::faults
