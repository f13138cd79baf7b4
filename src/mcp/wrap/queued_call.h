// What a model is told of a call that was queued. It knows nothing of Outbox, so the words say whether the
// tool has run and what to do next, and never name a key or a setting. Nothing here does I/O.
#pragma once

#include "core/duration.h"
#include "core/json.h"

namespace outbox::mcp {

struct QueuedCall {
  // From submit: "outcome" and "differs" say how this call came to the action.
  Json submitted;
  // From poll_call: where the action stands now.
  Json receipt;
};

// Whether the tool's result can be expected within `time`.
bool may_end_within(const QueuedCall& call, Duration time);

// The tool's own result if there is one. Outbox's words, if any are due, are a last block of text, and
// `_meta.outbox` has the same for programs. Only a call that will never succeed is an error.
Json queued_call_result(const QueuedCall& call);

}  // namespace outbox::mcp
