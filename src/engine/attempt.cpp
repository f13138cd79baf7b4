#include "engine/attempt.h"

#include "core/crypto.h"
#include "core/error.h"
#include "core/policy.h"
#include "engine/chance.h"
#include "os/clock.h"

namespace outbox::engine {
namespace {

// Counted from before the request, so it always ends before SQL's pass_lifetime() does.
constexpr Duration kPassLifetime = kLongestGateWait;

class DeskGate : public Gate {
 public:
  DeskGate(Desk& desk, store::PassRequest request) : desk_(desk), request_(std::move(request)) {}

  bool pass(const Digest& digest) override {
    if (verdict_) return false;  // a second call would be a repeat
    verdict_ = Verdict::unconfirmed;
    try {
      const os::Instant asked = os::BootClock::now();
      request_.digest = digest.hash;
      const Verdict verdict = desk_.ask(request_, kLongestGateWait);
      // A process that was frozen meanwhile may have been replaced, and its call settled by someone else.
      if (verdict != Verdict::passed || os::BootClock::now() - asked < kPassLifetime) verdict_ = verdict;
    } catch (const std::exception&) {
      return false;
    }
    return verdict_ == Verdict::passed;
  }

  // Nothing if the sender never asked.
  std::optional<Verdict> verdict() const { return verdict_; }
  const std::string& ticket() const { return request_.ticket; }

 private:
  Desk& desk_;
  store::PassRequest request_;
  std::optional<Verdict> verdict_;
};

Outcome send_guarded(Sender& sender, const Action& action, DeskGate& gate) {
  std::string problem = "the sender failed";
  try {
    return sender.send(action, gate);
  } catch (const std::exception& error) {
    problem = error.what();
  } catch (...) {  // a sender never stops the daemon
  }
  return {.fact = gate.verdict() == Verdict::passed ? Fact::unknown : Fact::try_later, .error = problem};
}

}  // namespace

std::optional<store::Report> attempt(store::DueAction due, const Destination& destination, Desk& desk) {
  store::Report report{.action = due.action};
  Action action{.key = due.action.key, .id = due.provider_key, .destination = destination.name};
  try {
    action.payload = Json::parse(std::exchange(due.payload, {}));
    if (!due.addresses.empty()) action.addresses = Json::parse(due.addresses);
  } catch (const Error& error) {
    report.outcome = {.fact = Fact::rejected, .error = std::string("The payload is ") + error.what()};
    report.step = next_step(report.outcome, due.action.history, destination, chance());
    return report;
  }

  DeskGate gate(desk, {.action = due.action,
                       .ticket = to_hex(random_bytes(8)),
                       .provider_key = action.id,
                       .reference = destination.sender->reference(action)});
  report.outcome = send_guarded(*destination.sender, action, gate);
  if (gate.verdict() == Verdict::refused) return std::nullopt;
  if (gate.verdict()) report.ticket = gate.ticket();

  if (gate.verdict() == Verdict::unconfirmed) {
    report.outcome = {.fact = Fact::try_later,
                      .error = "Nothing was sent: the database confirmed the pass too late."};
    report.step = step_after_unused_pass(due.action.history);
  } else {
    report.step = next_step(report.outcome, due.action.history, destination, chance());
  }
  return report;
}

}  // namespace outbox::engine
