#include <algorithm>
#include <thread>
#include <utility>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/framework/context.h"
#include "cli/framework/output.h"
#include "store/actions.h"

namespace outbox::cli {
namespace {

int run_wait(Context& context) {
  const std::string& key = context.required("KEY");
  const auto timeout = context.duration("timeout");
  const auto start = std::chrono::steady_clock::now();
  ReconnectingConnection reconnecting(context, context.connect());
  Json receipt;
  std::string state;
  for (Duration pause = 20ms;; pause = std::min<Duration>(pause * 2, 500ms)) {
    reconnecting.run([&](store::Connection& database) { receipt = store::known_receipt(database, key); });
    const std::string latest = is_unfinished(receipt) ? "unfinished" : receipt["state"].text();
    const bool changed = std::exchange(state, latest) != latest;
    if (state == "sent" || state == "failed" || state == "cancelled" || state == "expired") {
      print_receipt(context, receipt);
      return state == "sent" ? 0 : static_cast<int>(Failure::failed);
    }
    if (timeout && std::chrono::steady_clock::now() - start >= *timeout) break;
    if (changed && (state == "needs_approval" || state == "in_doubt" || state == "unfinished")) {
      print_notice("{} is {}: waiting for a person", key, state);
    }
    std::this_thread::sleep_for(pause);
  }
  if (!receipt.is_null()) print_receipt(context, receipt);
  print_notice("timed out: {} has not ended, and {}", key,
               state == "unfinished" ? "its work may still be done" : "may still be sent");
  return static_cast<int>(Failure::busy);
}

}  // namespace

Command wait_command() {
  return {
      .name = "wait",
      .summary = "Wait until an action has ended, and show its result",
      .details =
          "Exits 0 if it was sent; 1 if it failed, was cancelled or expired; 75 if the time ran out. An "
          "action that needs approval, is in doubt or is unfinished has not ended.",
      .arguments = {{"KEY", "The action's key"}},
      .options = {{"timeout", "DURATION", "Give up after this long. Default: never"}},
      .examples = {"outbox wait welcome-client-17 --timeout 15m",
                   "outbox wait post-17 --json | jq -r .result.body.url"},
      .run = run_wait,
  };
}

}  // namespace outbox::cli
