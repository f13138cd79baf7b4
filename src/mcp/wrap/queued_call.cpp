#include "mcp/wrap/queued_call.h"

#include <fmt/core.h>

#include "core/text.h"
#include "mcp/tool_set.h"
#include "mcp/wrap/relayed.h"

namespace outbox::mcp {
namespace {

using Sentences = std::vector<std::string>;

constexpr std::size_t kMostEditedBytes = 4000;

constexpr const char* kNoOtherWay = "Do not do the same in another way, or with reworded arguments.";

std::string how_to_ask(const Json& receipt) {
  const Json& window = receipt["window_ms"];
  return fmt::format(
      "Go on with other work. To get the result later, call this tool again with exactly the same arguments: "
      "{}that only reports on this call, and does not run it twice.",
      window.is_null()
          ? ""
          : fmt::format("until {} after its end, ", format_duration(Duration(window.integer()))));
}

bool has_tool_result(const Json& receipt) {
  const Json& result = receipt["result"];
  return result.is_object() && (result["content"].is_array() || result.find("structuredContent") != nullptr);
}

bool is_repeated(const QueuedCall& call) {
  return call.submitted["outcome"] == "duplicate";
}

// Others' words are quoted as JSON strings, so that they can't pass for Outbox's.
void add_quoted(Sentences& words, std::string_view lead, const Json& text) {
  if (!text.text().empty()) words.push_back(fmt::format("{}: {}.", lead, Json(text.text()).dump()));
}

void describe_repeat(const QueuedCall& call, Sentences& words) {
  if (!is_repeated(call)) return;
  if (call.receipt["hidden"] == true) {
    words.emplace_back(
        "Nothing ran this time: another agent has made this call before, and only it is shown the result.");
  } else if (call.submitted["differs"] == true) {
    words.emplace_back(
        "Nothing ran this time, and these arguments were not used: an earlier call with other arguments "
        "counts "
        "as the same work. All of this answer is about that earlier call.");
  } else {
    words.emplace_back(
        "Nothing ran this time: the same call was made before, and this answer is about that one.");
  }
}

void describe_edit(const Json& receipt, Sentences& words) {
  if (receipt["edited"] != true) return;
  words.emplace_back(
      "A reviewer edited the call. Do not undo their change, or call again in the edited form.");
  const Json& payload = receipt["review"]["payload"];
  if (const std::string text = payload.dump(); !payload.is_null() && text.size() <= kMostEditedBytes) {
    words.push_back(fmt::format("As edited, it is {}.", text));
  }
}

void describe_wait(const Json& receipt, Sentences& words) {
  const Json& state = receipt["state"];
  const Json& due_in = receipt["due_in_ms"];
  if (state == "sending") {
    words.emplace_back("The call is running now, and has no result yet.");
  } else if (state == "needs_approval") {
    words.emplace_back("The call is queued, and has not run yet: a person must approve it first.");
  } else if (state == "retrying") {
    words.emplace_back(
        "The call is queued. A try to run it did not succeed, and Outbox will try again by itself.");
  } else if (due_in == 0) {
    words.emplace_back(
        "The call is queued, and has not run yet. It is due, and runs as soon as Outbox can run it.");
  } else {
    const auto seconds =
        std::chrono::ceil<std::chrono::seconds>(Duration(due_in.is_null() ? 0 : due_in.integer()));
    words.push_back(
        fmt::format("The call is queued, and has not run yet. Unless a reviewer stops it, it will run, no "
                    "earlier than {}{}.",
                    receipt["release_at"].text(),
                    due_in.is_null() ? "" : fmt::format(" (in {})", format_duration(seconds))));
  }
  for (const Json& warning : receipt["warnings"].items()) words.push_back(warning.text());
  words.insert(words.end(), {"This is not an error.", kNoOtherWay, how_to_ask(receipt)});
}

void describe_success(const Json& receipt, Sentences& words) {
  if (has_tool_result(receipt)) return;
  words.emplace_back("The call has run.");
  if (receipt["erased"] == true) {
    words.emplace_back("Its result is no longer kept.");
  } else if (receipt["hidden"] != true) {
    words.emplace_back("The tool's own answer is not known.");
  }
  words.emplace_back(kNoOtherWay);
}

// Returns whether the call will never succeed.
bool describe_standing(const Json& receipt, Sentences& words) {
  const Json& state = receipt["state"];
  if (state == "sent") {
    describe_success(receipt, words);
    return false;
  }
  if (!receipt["sent_back"].is_null()) {
    words.emplace_back("The call has not run, and waiting will not run it: a reviewer sent it back.");
    add_quoted(words, "Their note", receipt["sent_back"]["note"]);
    words.emplace_back(
        "If the note asks for a change, call this same tool with the changed arguments. "
        "Otherwise tell the user. Do not do the same in another way.");
    return false;
  }
  if (state == "in_doubt") {
    words.emplace_back(
        has_tool_result(receipt)
            ? "The tool reported an error, but the call may have had its effect. A person will find out."
            : "The call may or may not have had its effect. A person will find out.");
    if (!has_tool_result(receipt)) add_quoted(words, "The cause", receipt["error"]);
    words.insert(words.end(), {kNoOtherWay, how_to_ask(receipt)});
    return has_tool_result(receipt);
  }
  // Only a content key leaves a corrected call room to run.
  if (state == "failed" && has_tool_result(receipt) && !receipt["window_ms"].is_null()) {
    words.emplace_back(
        "The call failed, and had no effect. If the error shows a mistake in the arguments, correct that and "
        "call this same tool. Otherwise tell the user. Do not do the same in another way.");
    return true;
  }
  if (state == "cancelled") {
    words.emplace_back("The call was cancelled, and will not run.");
    if (receipt["review"]["verb"] == "cancel") add_quoted(words, "The note", receipt["review"]["note"]);
  } else if (state == "expired") {
    words.emplace_back("The call expired before it could run, and will not run.");
  } else if (state == "failed") {
    words.emplace_back("The call failed, and only a person can have it tried again.");
    if (!has_tool_result(receipt)) add_quoted(words, "The cause", receipt["error"]);
  } else {
    describe_wait(receipt, words);
    return false;
  }
  words.insert(words.end(), {kNoOtherWay, "Tell the user."});
  return true;
}

}  // namespace

bool may_end_within(const QueuedCall& call, Duration time) {
  const Json& due_in = call.receipt["due_in_ms"];
  return time > 0s &&
         (call.receipt["state"] == "sending" || (!due_in.is_null() && Duration(due_in.integer()) < time));
}

Json queued_call_result(const QueuedCall& call) {
  const Json& receipt = call.receipt;
  Sentences words;
  describe_repeat(call, words);
  describe_edit(receipt, words);
  const bool is_error = describe_standing(receipt, words);

  Json result = has_tool_result(receipt) ? relayed_result(receipt["result"]) : Json::object();
  if (is_error || !has_tool_result(receipt)) result.set("isError", is_error);
  if (!words.empty()) {
    Json content = result["content"];
    content.push_back(text_result("Outbox: " + join(words, " "), false)["content"].items().front());
    result.set("content", std::move(content));
  }
  Json meta = result["_meta"].is_object() ? result["_meta"] : Json::object();
  meta.set("outbox", Json::object({{"key", receipt["key"]},
                                   {"outcome", call.submitted["outcome"]},
                                   {"state", receipt["state"]},
                                   {"release_at", receipt["release_at"]},
                                   {"differs", call.submitted["differs"]},
                                   {"edited", receipt["edited"]}}));
  result.set("_meta", std::move(meta));
  return result;
}

}  // namespace outbox::mcp
