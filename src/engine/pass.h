// The gate as one sender meets it, for one attempt.
#pragma once

#include <functional>
#include <optional>

#include "core/sender.h"
#include "engine/desk.h"
#include "engine/journal.h"

namespace outbox::engine {

class Pass : public Gate {
 public:
  // `still_wanted` is asked first, and may keep the request from reaching the database.
  Pass(Desk& desk, Journal& journal, const Sender& sender, store::PassRequest request,
       std::function<bool(const Digest&)> still_wanted)
      : desk_(desk),
        journal_(journal),
        sender_(sender),
        request_(std::move(request)),
        still_wanted_(std::move(still_wanted)) {}

  bool pass(const Digest& digest) override;

  // Nothing if the sender never asked.
  std::optional<Verdict> verdict() const { return verdict_; }
  const std::string& ticket() const { return request_.ticket; }

 private:
  Verdict obtain(const Digest& digest);

  Desk& desk_;
  Journal& journal_;
  const Sender& sender_;
  store::PassRequest request_;
  std::function<bool(const Digest&)> still_wanted_;
  std::optional<Verdict> verdict_;
};

}  // namespace outbox::engine
