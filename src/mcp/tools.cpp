#include "mcp/tools.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_input.h"
#include "core/text.h"
#include "mcp/catalog.h"
#include "mcp/find_actions.h"
#include "mcp/schema.h"
#include "store/arguments.h"
#include "store/ledger.h"
#include "store/tools.h"
#include "store/verbs.h"
#include "store/wait.h"

namespace outbox::mcp {
namespace {

constexpr const char* kInstructions =
    "Outbox makes this job safe to run twice. Send through the enqueue tools: each key is sent at most once, "
    "after a time in which a person may review it. The outcome \"duplicate\" is a success, so never try "
    "again under a new key. find_actions tells what you have sent before. A review may take hours, so don't "
    "wait for one without end. Put slow or costly stages between begin_step and finish_step, and a later run "
    "will skip them.";

Json usable_destinations(store::Connection& database) {
  return database.json(R"(
    SELECT jsonb_agg(to_jsonb(d) || jsonb_build_object('hold_ms', (extract(epoch FROM d.hold) * 1000)::bigint)
                     ORDER BY d.name)
    FROM outbox.destinations d WHERE d.may_enqueue)");
}

Json destinations_with_tools(store::Connection& database) {
  Json destinations = usable_destinations(database);
  for (Json& destination : destinations.items()) {
    if (destination["shape"]["format"] != "tool") continue;
    destination.set("tools", store::tools(database, destination["name"].string()));
  }
  return destinations;
}

const Json* tool_named(const Json::Array& tools, const std::string& name) {
  const auto found = std::ranges::find_if(tools, [&](const Json& tool) { return tool["name"] == name; });
  return found == tools.end() ? nullptr : &*found;
}

// Checks only the names. Values are for the store and SQL to judge, as in every other interface.
void check_argument_names(const Json& tool, const Json& arguments) {
  const Json& schema = tool["inputSchema"];
  const auto known = texts_of(schema["properties"].members(), &Json::Object::value_type::first);
  for (const auto& [name, value] : arguments.members()) {
    if (schema["properties"].find(name) != nullptr) continue;
    throw BadInput("unknown argument \"{}\"; {} takes {}{}", utf8_prefix(name, 60), tool["name"].text(),
                   join(known, ", "),
                   schema["properties"]["payload"].is_null() ? "" : ". The content goes in payload");
  }
  for (const Json& name : schema["required"].items()) {
    if (arguments.find(name.string()) == nullptr) throw BadInput(name.string() + " is missing");
  }
}

// Models often write a structure as a string of JSON. SQL decodes a payload itself.
void decode_structure(Json& arguments, const char* name) {
  if (!arguments[name].is_string()) return;
  auto decoded = json_in_string(name, arguments[name].string());
  if (decoded) arguments.set(name, std::move(*decoded));
}

Json enqueue_through(store::Connection& database, const std::string& name, Json& arguments) {
  const Json destinations = usable_destinations(database);
  std::vector<std::string> others;
  for (const Json& destination : destinations.items()) {
    others.push_back(std::string(kEnqueuePrefix) + destination["name"].string());
    if (others.back() != name) continue;
    check_argument_names(enqueue_tool(destination), arguments);
    decode_structure(arguments, "after_keys");
    decode_structure(arguments, "bind");
    return store::enqueue(database, arguments.set("destination", destination["name"]));
  }
  throw store::SqlError(
      "OB002", fmt::format("\"{}\" names no destination that you may use; you have {}", utf8_prefix(name, 80),
                           others.empty() ? "none" : join(others, ", ")));
}

Json known_receipt(store::Connection& database, const Json& arguments) {
  return store::known_receipt(database, store::text_argument("key", arguments["key"]));
}

std::string name_of(store::Connection& database, const Caller& caller) {
  return caller.name ? *caller.name : database.text("SELECT session_user");
}

// A longer timeout is shortened rather than refused, since a model takes an error for a reason to try
// another way.
Json poll_receipt(store::Connection& database, const Json& arguments, std::optional<store::Wait>& wait) {
  const Json& asked = arguments["timeout"];
  const Duration timeout = store::is_blank(asked) ? kUsualWait : store::duration_argument("timeout", asked);
  Json receipt = store::poll(database, store::text_argument("key", arguments["key"]));
  if (receipt["news"] == true) return receipt;
  wait = {receipt["key"].string(), std::min(timeout, kLongestWait)};
  return receipt.set("message",
                     receipt["message"].text() +
                         " There is no news yet, and a person may take hours. Don't queue it again or "
                         "keep waiting: go on, and ask action_status later or in your next run.");
}

// SQL would let a reviewer or the owner cancel anyone's action. A model with such a login gets no such power.
Json cancel_own(store::Connection& database, const Json& arguments, const Caller& caller) {
  const std::string key = known_receipt(database, arguments)["key"].string();
  if (database
          .text("SELECT 1 FROM outbox.actions WHERE key = $1 AND agent = $2",
                {key, name_of(database, caller)})
          .empty()) {
    throw store::SqlError("42501", fmt::format("\"{}\" belongs to another agent", key));
  }
  return store::apply_verb(database, "cancel", key, store::is_blank(arguments["note"]) ? Json() : arguments);
}

}  // namespace

std::string OwnTools::instructions() {
  return fmt::format("{} {}", kInstructions, kSentBackLesson);
}

Reply OwnTools::list() {
  Json::Array tools = enqueue_tools(caller_.run(destinations_with_tools).items());
  tools.insert(tools.end(), fixed_tools().begin(), fixed_tools().end());
  if (types_ == SchemaTypes::single) {
    for (Json& tool : tools) keep_single_types(member_of(tool, "inputSchema"));
  }
  return {Json::object({{"tools", std::move(tools)}})};
}

Reply OwnTools::call(const std::string& name, Json arguments) {
  const Json* tool = tool_named(fixed_tools(), name);
  if (tool == nullptr && !name.starts_with(kEnqueuePrefix)) throw UnknownTool(name);
  std::optional<store::Wait> wait;
  Json value = caller_.run([&](store::Connection& database) {
    if (tool == nullptr) return enqueue_through(database, name, arguments);
    check_argument_names(*tool, arguments);
    if (name == "action_status") return known_receipt(database, arguments);
    if (name == "wait_for_action") return poll_receipt(database, arguments, wait);
    if (name == "find_actions") return find_actions(database, name_of(database, caller_), arguments);
    if (name == "cancel_action") return cancel_own(database, arguments, caller_);
    return store::call_ledger(database, name, arguments);
  });
  // A key is returned without JSON's quotes, which a model would take for part of it.
  Reply reply{text_result(name == "request_key" ? value.text() : value.dump(), false)};
  if (value.is_object()) reply.result.set("structuredContent", std::move(value));
  if (wait) {
    reply.deferral = {.poll = [this, name, arguments] { return call(name, arguments); },
                      .timeout = wait->timeout,
                      .required = false,
                      .action_key = wait->key};
  }
  return reply;
}

}  // namespace outbox::mcp
