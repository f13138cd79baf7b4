#include "store/wait.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/framework/context.h"
#include "cli/framework/output.h"

namespace outbox::cli {
namespace {

// A later decision, such as an edit, takes the note's place in `review`. The agent's message still has it.
void print_sent_back(const Json& receipt) {
  const Json& review = receipt["review"];
  print_notice("{} was sent back: {}", receipt["key"].text(),
               (review["verb"] == "send_back" ? review["note"] : receipt["message"]).text());
}

int run_wait(Context& context) {
  const std::string& key = context.required("KEY");
  const auto timeout = context.duration("timeout");
  const auto start = std::chrono::steady_clock::now();
  ReconnectingConnection reconnecting(context, context.connect());
  Json receipt;
  std::string state;
  for (Duration pause = 20ms;; pause = std::min<Duration>(pause * 2, 500ms)) {
    reconnecting.run([&](store::Connection& database) { receipt = store::poll(database, key); });
    const std::string latest = is_unfinished(receipt) ? "unfinished" : receipt["state"].text();
    const bool changed = std::exchange(state, latest) != latest;
    if (receipt["news"] == true) {
      print_receipt(context, receipt);
      if (state == "needs_approval") print_sent_back(receipt);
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
      .summary = "Wait until an action has ended or was sent back, and show its receipt",
      .details =
          "Exits 0 if it was sent; 1 if it failed, was cancelled, expired or was sent back; 75 if the time "
          "ran "
          "out. An action that needs approval, is in doubt or is unfinished has not ended. One that was sent "
          "back waits for `outbox enqueue --if-different replace` under the same key.",
      .arguments = {{"KEY", "The action's key"}},
      .options = {{"timeout", "DURATION", "Give up after this long. Default: never"}},
      .examples = {"outbox wait welcome-client-17 --timeout 15m",
                   "outbox wait post-17 --json | jq -r .result.body.url"},
      .run = run_wait,
  };
}

}  // namespace outbox::cli
