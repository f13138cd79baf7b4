#include "mcp/wrap/wrapped_tools.h"

#include <fmt/core.h>

#include "mcp/wrap/argument_check.h"
#include "mcp/wrap/queued_call.h"
#include "mcp/wrap/read_request.h"
#include "mcp/wrap/relayed.h"
#include "os/log.h"
#include "store/tools.h"

namespace outbox::mcp {
namespace {

// How long tools/list waits for a fresh list if there is an earlier one, and if there is none. A host asks
// only once, so either is better than an error.
constexpr Duration kFreshListWait = 3s;
constexpr Duration kFirstListWait = 25s;

// Each wait here ends by a limit of its own, and sets its own pace.
Deferral poll_soon(std::function<Reply()> poll, bool required) {
  return {
      .poll = std::move(poll), .timeout = 2 * kLongestWrapWait, .poll_interval = 5ms, .required = required};
}

Reply failed_read(std::string_view cause) {
  return {text_result(fmt::format("Outbox got no answer to this call, which only reads: {}", cause), true)};
}

}  // namespace

struct WrappedTools::Listing {
  Listing(const Caller& caller, const std::string& destination)
      : request(caller, destination, std::nullopt, {}) {}

  ReadRequest request;
  os::Instant began = os::BootClock::now();
  os::Instant ask_at = began;
  bool has_none_stored = false;
  std::string problem = "the server is slow to answer";
};

struct WrappedTools::Call {
  Call(const Caller& caller, const std::string& destination, const std::string& name, Json arguments)
      : tool(name), request(caller, destination, name, std::move(arguments)) {}

  std::string tool;
  ReadRequest request;
  os::Instant began = os::BootClock::now();
  QueuedCall queued;
  bool is_worth_waiting = false;
  PollPace pace;
};

std::string WrappedTools::instructions() {
  return "These tools are behind Outbox. A call that only reads is answered at once. Any other is queued, so "
         "that a person can review it, and then runs once. Being queued is not an error: never do the same "
         "in "
         "another way, or with reworded arguments. Calling again with exactly the same arguments runs "
         "nothing, "
         "and gives the first call's result. Reads do not show the effect of a call that has not run yet.";
}

Reply WrappedTools::list() {
  return advance(std::make_shared<Listing>(caller_, wrapping_.destination));
}

Reply WrappedTools::advance(const std::shared_ptr<Listing>& listing) {
  const os::Instant now = os::BootClock::now();
  try {
    const Json answer = now < listing->ask_at ? Json() : listing->request.poll();
    const bool is_fresh = answer["outcome"] == "answered";
    const bool has_failed = answer["outcome"] == "failed";
    if (has_failed) {
      listing->problem = answer["error"].text();
      listing->ask_at = now + 1s;
    }
    const bool is_late = now > listing->began + kFreshListWait && !listing->has_none_stored;
    if (is_fresh || has_failed || is_late) {
      const Json tools = caller_.run(
          [&](store::Connection& database) { return store::tools(database, wrapping_.destination); });
      listing->has_none_stored = tools.items().empty();
      if (is_fresh) return {advertise(tools)};
      if (!listing->has_none_stored) {
        log::warning("offering the tools of {} as they were last listed: {}", wrapping_.destination,
                     listing->problem);
        return {advertise(tools)};
      }
    }
  } catch (const store::ConnectionError&) {
    listing->problem = "its database can't be reached";
    listing->ask_at = now + 1s;
    listing->has_none_stored = true;
  }
  if (now > listing->began + kFirstListWait) {
    throw Failed("Outbox doesn't know the tools of {}: {}", wrapping_.destination, listing->problem);
  }
  return {.deferral = poll_soon([this, listing] { return advance(listing); }, true)};
}

Json WrappedTools::advertise(const Json& tools) {
  with_output_schema_.clear();
  Json entries = Json::array();
  for (const Json& tool : tools.items()) {
    Json entry = relayed_tool(tool["tool"], tool["is_read"] == true);
    if (!entry["outputSchema"].is_null()) with_output_schema_.insert(entry["name"].string());
    entries.push_back(std::move(entry));
  }
  return Json::object({{"tools", std::move(entries)}});
}

Reply WrappedTools::call(const std::string& name, Json arguments) {
  return advance_read(std::make_shared<Call>(caller_, wrapping_.destination, name, std::move(arguments)));
}

// Every call begins as a read, since only the other side knows which it is.
Reply WrappedTools::advance_read(const std::shared_ptr<Call>& call) {
  Json answer;
  try {
    answer = call->request.poll();
  } catch (const store::ConnectionError& error) {
    log::warning("{}", error.what());
    throw Failed(
        "Outbox's database can't be reached, so this call got no answer and was not queued. Call again "
        "later with the same arguments, and do not do the same in another way.");
  }
  if (answer.is_null()) return {.deferral = poll_soon([this, call] { return advance_read(call); }, true)};
  if (answer["outcome"] == "answered") return {relayed_result(answer["result"])};
  if (answer["outcome"] != "write") return failed_read(answer["error"].text());
  try {
    queue(*call, answer["input_schema"]);
  } catch (const store::ConnectionError& error) {
    log::warning("{}", error.what());
    throw Failed(
        "Outbox lost its database, so this call may or may not be queued. Call again later with exactly "
        "the same arguments, which can't run it twice, and do not do the same in another way.");
  }
  return advance_write(call);
}

void WrappedTools::queue(Call& call, const Json& input_schema) {
  Json payload = Json::object({{"tool", call.tool}});
  payload.set("arguments", call.request.take_arguments());
  Json action = Json::object({{"destination", wrapping_.destination}, {"run", wrapping_.run}});
  action.set("payload", std::move(payload));
  QueuedCall& queued = call.queued;
  queued.receipt = caller_.run([&](store::Connection& database) {
    queued.submitted = store::submit(database, action);
    const std::string key = queued.submitted["key"].string();
    Json receipt = store::poll_call(database, key);
    // A template may give a changed call the key of the one that was sent back, and then this is the answer.
    const bool is_answer = queued.submitted["differs"] == true && !receipt["sent_back"].is_null();
    // A refusal rolls the transaction back. A duplicate gets none, even under a schema that has changed
    // since: the model would correct the arguments, and the work would run again.
    if (is_answer || queued.submitted["outcome"] != "duplicate")
      check_tool_arguments(input_schema, action["payload"]["arguments"]);
    if (!is_answer) return receipt;
    queued.submitted = store::enqueue(database, action.set("key", key).set("if_different", "replace"));
    return store::poll_call(database, key);
  });
  call.is_worth_waiting = may_end_within(queued, wrapping_.wait);
}

Reply WrappedTools::advance_write(const std::shared_ptr<Call>& call) {
  QueuedCall& queued = call->queued;
  const os::Instant now = os::BootClock::now();
  const os::Instant deadline = call->began + wrapping_.wait;
  try {
    if (call->is_worth_waiting && (call->pace.is_due() || now >= deadline)) {
      queued.receipt = caller_.run([&](store::Connection& database) {
        return store::poll_call(database, queued.receipt["key"].string());
      });
      call->is_worth_waiting = may_end_within(queued, std::chrono::ceil<Duration>(deadline - now));
    }
  } catch (const Error&) {
    // The call is safely queued, so what is known of it stands. An error would invite a second try.
  }
  Reply reply{queued_call_result(queued)};
  // The tool was a read when the host listed it. The host would drop Outbox's words unless they are an error.
  if (with_output_schema_.contains(call->tool) && reply.result["structuredContent"].is_null()) {
    reply.result.set("isError", true);
  }
  if (call->is_worth_waiting && now < deadline) {
    reply.deferral = poll_soon([this, call] { return advance_write(call); }, false);
  }
  return reply;
}

}  // namespace outbox::mcp
