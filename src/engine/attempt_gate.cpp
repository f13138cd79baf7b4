#include "engine/attempt_gate.h"

#include "os/clock.h"

namespace outbox::engine {

bool AttemptGate::pass(const CallHash& call_hash) {
  if (verdict_) return false;  // a second call would be a repeat
  verdict_ = Verdict::unconfirmed;
  try {
    verdict_ = obtain(call_hash);
  } catch (const std::exception&) {
    return false;
  }
  return verdict_ == Verdict::passed;
}

Verdict AttemptGate::obtain(const CallHash& call_hash) {
  if (!still_wanted_(call_hash)) return Verdict::refused;
  const os::Instant asked = os::BootClock::now();
  request_.call_hash = call_hash.hash;
  const Verdict verdict = gate_queue_.ask(sender_, request_, kLongestGateWait);
  if (verdict != Verdict::passed) return verdict;

  // The clock is checked last: a process that was frozen meanwhile may have been replaced, and its call
  // settled. The time counts from before the request, so the pass expires here before SQL's pass_lifetime()
  // ends.
  const bool usable =
      journal_.note_leaving(request_.ticket) && os::BootClock::now() - asked < kLongestGateWait;
  return usable ? Verdict::passed : Verdict::unconfirmed;
}

}  // namespace outbox::engine
