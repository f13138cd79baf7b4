#include "storm.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>

#include "fleet.h"
#include "people.h"
#include "receivers.h"
#include "scenes.h"

namespace outbox::faults {
namespace {

using Stopwatch = std::chrono::steady_clock;

enum class Fault : std::uint8_t { kill, freeze, cut, database_crash, promotion, lost_tail, clock_step };

// How long a fault waits for traffic before it strikes anyway.
constexpr Duration kLongestAim = 2s;
// A lookup's "no" assumes that no call is delayed past 6 s, the timeout and the settle time.
constexpr Duration kLongestFreeze = 4s;
constexpr Duration kTwoStandbyLooks = 600ms;
// So that a step can do its harm before the next takes it back.
constexpr Duration kLeastStepGap = 1s;
constexpr int kTimedCrashes = 10;

Duration time_since(Stopwatch::time_point start) {
  return std::chrono::ceil<Duration>(Stopwatch::now() - start);
}

class Storm {
 public:
  explicit Storm(const Plan& plan)
      : plan_(plan),
        random_(plan.seed),
        ledger_(plan),
        cluster_(plan.clock_steps > 0),
        receivers_(plan, ledger_, tripwire_),
        fleet_(cluster_, tripwire_, receivers_.destinations(), plan.shared_journal),
        people_(plan, cluster_, ledger_),
        scenes_(plan, cluster_, ledger_) {}

  Verdict run() {
    const auto start = Stopwatch::now();
    if (!plan_.sabotage.empty())
      store::Connection(cluster_.url("postgres", cluster_.port())).script(plan_.sabotage);
    const std::vector<Fault> faults = schedule();
    // A promotion takes three shares of the traffic.
    share_ = plan_.actions / (static_cast<int>(faults.size()) + 2 * plan_.promotions + 2) + 1;
    allowed_ = share_;
    for (std::size_t turn = 0; turn < faults.size(); ++turn) {
      const Fault fault = faults[turn];
      if (fault == Fault::database_crash || fault == Fault::promotion) {
        scenes_.wait();
      } else {
        scenes_.play_up_to(static_cast<int>(turn * plan_.rounds / faults.size()) + std::min(plan_.rounds, 1));
      }
      let_traffic_flow();
      inflict(fault);
      people_.check();
    }
    people_.finish();
    scenes_.finish();
    // Bad replies go on until most calls have arrived.
    std::ignore = test::eventually([&] { return ledger_.effects() >= plan_.actions / 4 * 3; });
    receivers_.behave();
    drain();
    people_.finish_payments();
    if (plan_.uses(Route::dependant)) drain();
    people_.note_doubts();
    std::vector<std::string> wrong = check_log();
    if (const auto problem = check_chain()) wrong.push_back(*problem);
    if (plan_.time_takeovers) time_takeovers();
    fleet_.stop();

    Verdict verdict = judge(plan_, ledger_, admin_);
    for (const std::string& rule : wrong) {
      verdict.breaches.try_emplace(rule);
      verdict.evidence += rule + '\n';
    }
    print_figures(verdict, time_since(start));
    return verdict;
  }

 private:
  int below(int bound) { return std::uniform_int_distribution(0, bound - 1)(random_); }

  std::vector<Fault> schedule() {
    std::vector<Fault> faults(plan_.kills, Fault::kill);
    faults.insert(faults.end(), plan_.freezes, Fault::freeze);
    faults.insert(faults.end(), plan_.cuts, Fault::cut);
    faults.insert(faults.end(), plan_.database_crashes, Fault::database_crash);
    faults.insert(faults.end(), plan_.promotions, Fault::promotion);
    faults.insert(faults.end(), plan_.lost_tails, Fault::lost_tail);
    faults.insert(faults.end(), plan_.clock_steps, Fault::clock_step);
    std::shuffle(faults.begin(), faults.end(), random_);
    return faults;
  }

  void await_arrival(int action, Duration limit) {
    const int before = ledger_.effects();
    const auto start = Stopwatch::now();
    while ((ledger_.effects() == before || ledger_.furthest() < action) && time_since(start) < limit) {
      std::this_thread::sleep_for(1ms);
    }
  }

  // Releases a share of the actions, and returns while calls are arriving. The agent stays two shares ahead,
  // so that some are always in their window.
  void let_traffic_flow() {
    people_.allow(allowed_ += share_);
    await_arrival(allowed_ - 2 * share_ - below(share_), kLongestAim);
  }

  // Half of the faults land at a random time, and the others go round the boundaries.
  void aim(const std::function<void()>& fault) {
    if (below(2) == 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(below(10'000)));
      return fault();
    }
    const int moment = aimed_++ % kMoments;
    if (tripwire_.strike_at(static_cast<Moment>(moment), 2 * kHold, fault)) ++hits_.at(moment);
  }

  void inflict(Fault fault) {
    int place = 0;
    switch (fault) {
      case Fault::kill:
        aim([&] { fleet_.kill(place = fleet_.active()); });
        return fleet_.start(place);
      case Fault::freeze:
        aim([&] { fleet_.signal(place = fleet_.active(), SIGSTOP); });
        return thaw_after_takeover(place);
      case Fault::cut:
        return aim([&] { fleet_.cut(fleet_.active()); });
      case Fault::database_crash:
        aim([&] { cluster_.crash(); });
        return cluster_.start();
      case Fault::promotion:
        return promote_lagging_replica();
      case Fault::lost_tail:
        tripwire_.strike_at(Moment::call_arrived, kLongestAim, [&] {
          fleet_.kill_and_cut_journal(place = fleet_.active(), below(3) == 0 ? below(1000) : 0);
        });
        return fleet_.start(place);
      case Fault::clock_step:
        aim([&] { step_clock(); });
        return std::this_thread::sleep_for(kLeastStepGap);
    }
  }

  // Forwards by 2 minutes to 3 hours, which is more than any length of time that the run waits out, and the
  // next time back by as much: see SteppedClock for why it goes no further. For half of the steps the active
  // dispatcher stands still, so that the standby sees them first.
  void step_clock() {
    last_step_ = last_step_ > 0ms ? -last_step_ : 2min + Duration(below(178 * 60'000));
    const int place = fleet_.active();
    const bool unwatched = clock_steps_++ % 4 < 2;
    if (unwatched) fleet_.signal(place, SIGSTOP);
    ledger_.note_clock_step();
    cluster_.step_clock(last_step_);
    ledger_.note_clock_step();
    if (!unwatched) return;
    std::this_thread::sleep_for(kTwoStandbyLooks);
    fleet_.signal(place, SIGCONT);
  }

  std::string epoch() { return admin_.text("SELECT epoch FROM outbox_private.control"); }

  // Backdates the heartbeat, as the passing of time would.
  void thaw_after_takeover(int place) {
    const Duration linger(below(300));
    const std::string frozen = epoch();
    const auto replaced = [&] {
      return admin_
          .query(
              "UPDATE outbox_private.control SET heartbeat_at = now() - interval '1 hour' "
              "WHERE epoch = $1 RETURNING 1",
              {frozen})
          .empty();
    };
    if (test::eventually(replaced, kLongestFreeze)) ++takeovers_from_frozen_;
    std::this_thread::sleep_for(linger);
    fleet_.signal(place, SIGCONT);
  }

  void promote_lagging_replica() {
    cluster_.add_replica();
    cluster_.stop_replication();
    // The replica is to miss some actions' whole lives.
    const int first_missed = allowed_;
    people_.allow(allowed_ += 2 * share_);
    await_arrival(first_missed + share_ / 2, 5 * kLongestAim);
    people_.see_through([&] { cluster_.fail_over(); });
  }

  // Gives up once nothing has moved for a long time. The verdict then names what is stuck.
  void drain() {
    const auto unfinished = [&] {
      return admin_.text(R"(
        SELECT count(*) FROM outbox.actions WHERE CASE WHEN state = 'held' AND destination = 'dependant'
          THEN outbox.receipt(key) -> 'blocked_by' = '[]' ELSE state IN ('held', 'retrying', 'sending') END)");
    };
    std::string left = unfinished();
    while (left != "0" && test::eventually([&] { return unfinished() != left; })) {
      std::this_thread::sleep_for(200ms);
      left = unfinished();
    }
    if (const auto pause = admin_.text("SELECT to_jsonb(p) FROM outbox_private.pause p"); !pause.empty()) {
      throw std::runtime_error("sending paused without cause: " + pause);
    }
  }

  // What is wrong with the run as a whole.
  std::vector<std::string> check_log() {
    const auto logged = [&](const std::string& condition) {
      return std::stoi(admin_.text("SELECT count(*) FROM outbox.events WHERE " + condition));
    };
    std::vector<std::string> wrong;
    if (!plan_.interrupts_dispatchers() && logged("type = 'took_over'") > 1) {
      wrong.emplace_back("a dispatcher took over without cause");
    }
    const auto exposed = [&] {
      return logged("type = 'lookup_wrong' AND detail ->> 'destination' = 'blind'") > 0;
    };
    if (plan_.uses(Route::blind) && !test::eventually(exposed)) {
      wrong.emplace_back("nobody was told that the lookup is wrong");
    }
    return wrong;
  }

  // Only a promotion may cost the chain a head.
  std::optional<std::string> check_chain() {
    const auto all_chained = [&] {
      return admin_.query("SELECT FROM outbox_private.events_in(outbox_private.unchained_ids(), 1)").empty();
    };
    if (!test::eventually(all_chained)) return "the log wasn't chained to its end";
    const auto verified = test::run_outbox({"log", "--verify", "--json", "--config", fleet_.config(),
                                            "--database", cluster_.url("postgres", cluster_.port())});
    const Json report = Json::parse(verified.out);
    if (verified.status == 0 || (plan_.promotions > 0 && report["problem_count"] == Json(0)))
      return std::nullopt;
    return "the log doesn't verify: " + verified.out;
  }

  Duration time_takeover(int signal) {
    fleet_.await_standby();
    const int place = fleet_.active();
    const std::string before = epoch();
    const auto start = Stopwatch::now();
    fleet_.signal(place, signal);
    if (!test::eventually([&] { return epoch() != before && fleet_.active() != place; })) {
      throw std::runtime_error("the standby didn't take over");
    }
    const Duration taken = time_since(start);
    fleet_.kill(place);
    fleet_.start(place);
    return taken;
  }

  void time_takeovers() {
    Duration slowest{};
    for (int turn = 0; turn < kTimedCrashes; ++turn) slowest = std::max(slowest, time_takeover(SIGKILL));
    std::cout << fmt::format("Takeover: {} ms after a crash (slowest of {}), {} ms after a freeze\n",
                             slowest.count(), kTimedCrashes, time_takeover(SIGSTOP).count());
  }

  void print_figures(const Verdict& verdict, Duration taken) const {
    std::cout
        << fmt::format("{} actions in {} s: {} kills, {} freezes ({} past a takeover), {} cut connections\n",
                       plan_.all_actions(), taken.count() / 1000, plan_.kills, plan_.freezes,
                       takeovers_from_frozen_, plan_.cuts)
        << fmt::format(
               "{} more kills cut the end off a journal; {} steps of the clock; {} PostgreSQL crashes\n",
               fleet_.cut_journals(), plan_.clock_steps, plan_.database_crashes)
        << fmt::format("{} promotions left {} actions for a person, and {} lost ones were enqueued again\n",
                       plan_.promotions, people_.restored(), people_.forgotten())
        << fmt::format("{} faults landed on a boundary, at least {} on each of the {}\n",
                       std::accumulate(hits_.begin(), hits_.end(), 0),
                       *std::min_element(hits_.begin(), hits_.end()), kMoments)
        << fmt::format("{} duplicate enqueues; {} cancels, edits and approvals in time, {} too late\n",
                       people_.duplicates(), people_.verbs_in_time(), people_.verbs_too_late())
        << fmt::format("{} rounds of scenes with two reviewers: {} verbs accepted, {} refused\n",
                       plan_.rounds, scenes_.verbs().accepted.load(), scenes_.verbs().refused.load())
        << fmt::format(
               "At most {} calls to one destination were left unknown at once, of {} that may be in flight\n",
               verdict.most_unknown, kConcurrency)
        << tables_of(verdict.tallies);
    if (plan_.lost_tails >= 3 && fleet_.cut_journals() == 0)
      throw std::runtime_error("no journal had a call to lose");
    // Otherwise a change to the dispatcher's statements could blind the proxy unnoticed.
    if (aimed_ >= 3 * kMoments && (hits_.front() == 0 || hits_.back() == 0)) {
      throw std::runtime_error("the proxy never saw the gate, or never saw the record");
    }
  }

  const Plan& plan_;
  std::mt19937_64 random_;
  Tripwire tripwire_;
  Ledger ledger_;
  Cluster cluster_;
  Session admin_{cluster_, "postgres"};
  Receivers receivers_;
  Fleet fleet_;
  People people_;
  Scenes scenes_;
  int share_ = 0;
  int allowed_ = 0;
  int aimed_ = 0;
  int clock_steps_ = 0;
  Duration last_step_{};
  int takeovers_from_frozen_ = 0;
  std::array<int, kMoments> hits_{};
};

}  // namespace

Verdict run_storm(const Plan& plan) {
  std::cout << "Seed " << plan.seed << '\n' << std::flush;
  return Storm(plan).run();
}

}  // namespace outbox::faults
