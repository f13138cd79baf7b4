#include "engine/pass.h"

#include "os/clock.h"

namespace outbox::engine {

bool Pass::pass(const CallHash& digest) {
  if (verdict_) return false;  // a second call would be a repeat
  verdict_ = Verdict::unconfirmed;
  try {
    verdict_ = obtain(digest);
  } catch (const std::exception&) {
    return false;
  }
  return verdict_ == Verdict::passed;
}

Verdict Pass::obtain(const CallHash& digest) {
  if (!still_wanted_(digest)) return Verdict::refused;
  const os::Instant asked = os::BootClock::now();
  request_.digest = digest.hash;
  const Verdict verdict = gate_queue_.ask(sender_, request_, kLongestGateWait);
  if (verdict != Verdict::passed) return verdict;

  // Last of all, the clock: a process that was frozen meanwhile may have been replaced, and its call settled.
  // Counted from before the request, the pass always ends here before SQL's pass_lifetime() does.
  const bool usable =
      journal_.note_leaving(request_.ticket) && os::BootClock::now() - asked < kLongestGateWait;
  return usable ? Verdict::passed : Verdict::unconfirmed;
}

}  // namespace outbox::engine
