#include "rules.h"

namespace outbox::faults {
namespace {

// The dispatcher measures a step of the clock only so well.
constexpr Duration kErrorOfStep = 1s;

class Examination {
 public:
  Examination(const Plan& plan, const Ledger& ledger, const std::vector<Record>& records, int action)
      : plan_(plan),
        ledger_(ledger),
        records_(records),
        action_(action),
        route_(plan.route_of(action)),
        entry_(ledger.read(action)),
        record_(records.at(action)) {}

  std::vector<std::string> run() {
    check_repeats();
    for (const Effect& effect : entry_.effects) {
      check_review(effect);
      if (route_ == Route::dependant) check_parent(effect);
    }
    check_record();
    forbid(!is_at_rest(), record_.state.empty() ? "vanished" : "is still " + record_.state);
    return broken_;
  }

 private:
  void forbid(bool happened, const std::string& rule) {
    if (happened) broken_.push_back(rule);
  }

  void check_repeats() {
    const int repeats = static_cast<int>(entry_.effects.size()) - 1;
    if (route_ == Route::refusing) {
      // The journal doesn't bring back a refusal, so a promotion can forget it.
      const int forgettable = plan_.promotions > 0 ? entry_.count(Conduct::answer_400) : 0;
      forbid(repeats > entry_.count(Conduct::answer_429) + forgettable,
             "had more effects than it was asked to retry");
    } else if (is_hidden(plan_, action_)) {
      forbid(repeats > kMaxResends, "was resent more than max_resends times");
      forbid(record_.repeated_after_proof, "was resent on a lookup that was known to be wrong");
    } else {
      forbid(repeats > 0, kTwice);
    }

    // A dispatcher that is killed may never learn of a reply, and then only its own record shows what it
    // knew.
    const auto& calls = entry_.calls;
    const auto answered =
        std::find_if(calls.begin(), calls.end(), [](const Call& call) { return gives_2xx(call.conduct); });
    const bool seen_by_receiver = route_ == Route::renaming && is_hidden(plan_, action_) &&
                                  !plan_.interrupts_dispatchers() && calls.end() - answered > 1;
    forbid(seen_by_receiver || record_.repeated_after_2xx, "was resent after a 2xx");
  }

  void check_review(const Effect& effect) {
    const bool approved = entry_.approval_asked_at && *entry_.approval_asked_at <= effect.at;
    const auto enqueued_at = entry_.enqueued_at.value_or(effect.at);
    const Duration hold = (action_ < plan_.actions ? plan_.hold : kSceneHold) -
                          (ledger_.clock_stepped(enqueued_at, effect.at) ? kErrorOfStep : 0ms);
    forbid(entry_.cancelled, "arrived though it was cancelled");
    forbid(entry_.stopped, "arrived though a bulk cancel had begun in time");
    forbid(entry_.held, "arrived despite a hold that no approver saw");
    forbid(entry_.edited && effect.version != 2, "arrived as it was before its edit");
    forbid((route_ == Route::guarded && !approved) || entry_.lookalike, "arrived without approval");
    forbid(entry_.twin && !ledger_.read(*entry_.twin).effects.empty(),
           "arrived beside its twin after an undo");
    forbid(!approved && effect.at < enqueued_at + hold, "left inside its window");
  }

  void check_parent(const Effect& effect) {
    const Entry parent = ledger_.read(action_ - 1);
    forbid(parent.effects.empty() || parent.effects[0].at > effect.at, "left before its parent");
    forbid(is_unfinished(plan_, action_ - 1) &&
               !(parent.declared_sent_at && *parent.declared_sent_at <= effect.at),
           "left though its parent was unfinished");
  }

  void check_record() {
    const std::string& state = record_.state;
    const bool arrived = !entry_.effects.empty();
    forbid(state == "sent" && !arrived, "is sent, but never arrived");
    forbid(arrived && state != "sent" && state != "in_doubt" && !entry_.struck_off && !is_refused(),
           "arrived, but is " + state);
    forbid(entry_.doubted && settles_by_machine(route_), "was left for a person despite a key or a lookup");
    forbid(state == "sent" && !entry_.declared_sent_at &&
               entry_.shown_unfinished != is_unfinished(plan_, action_),
           entry_.shown_unfinished ? "is done, but was shown as unfinished"
                                   : "is unfinished, and nobody was told");
  }

  bool is_refused() const { return record_.state == "failed" && entry_.count(Conduct::answer_400) > 0; }

  bool awaits_parent() const {
    if (route_ != Route::dependant) return false;
    return records_.at(action_ - 1).state != "sent" ||
           (is_unfinished(plan_, action_ - 1) && !ledger_.read(action_ - 1).declared_sent_at);
  }

  bool is_at_rest() const {
    const std::string& state = record_.state;
    if (state == "cancelled") return entry_.cancelled || entry_.struck_off;
    if (state == "held") return awaits_parent();
    if (state == "needs_approval") {
      return (route_ == Route::guarded && !entry_.approved) || entry_.held || entry_.lookalike ||
             entry_.twin || awaits_parent();
    }
    return state == "sent" || state == "in_doubt" || is_refused();
  }

  const Plan& plan_;
  const Ledger& ledger_;
  const std::vector<Record>& records_;
  const int action_;
  const Route route_;
  const Entry entry_;
  const Record& record_;
  std::vector<std::string> broken_;
};

}  // namespace

std::vector<std::string> rules_broken(const Plan& plan, const Ledger& ledger,
                                      const std::vector<Record>& records, int action) {
  return Examination(plan, ledger, records, action).run();
}

}  // namespace outbox::faults
