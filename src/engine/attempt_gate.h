// The Gate that a sender gets for one attempt. It grants at most one pass, and only once the database has
// committed it, the journal says that the call is leaving, and the pass is still fresh.
#pragma once

#include <functional>
#include <optional>

#include "core/sender.h"
#include "engine/gate_queue.h"
#include "engine/journal.h"

namespace outbox::engine {

class AttemptGate : public Gate {
 public:
  // `still_wanted` is asked first, and may keep the request from reaching the database.
  AttemptGate(GateQueue& gate_queue, Journal& journal, const Sender& sender, store::PassRequest request,
              std::function<bool(const CallHash&)> still_wanted)
      : gate_queue_(gate_queue),
        journal_(journal),
        sender_(sender),
        request_(std::move(request)),
        still_wanted_(std::move(still_wanted)) {}

  bool pass(const CallHash& call_hash) override;

  // Nothing if the sender never asked.
  std::optional<Verdict> verdict() const { return verdict_; }
  const std::string& ticket() const { return request_.ticket; }

 private:
  Verdict obtain(const CallHash& call_hash);

  GateQueue& gate_queue_;
  Journal& journal_;
  const Sender& sender_;
  store::PassRequest request_;
  std::function<bool(const CallHash&)> still_wanted_;
  std::optional<Verdict> verdict_;
};

}  // namespace outbox::engine
