#include "mcp/catalog.h"

#include <fmt/core.h>

#include "mcp/schema.h"

namespace outbox::mcp {
namespace {

Json text_property(std::string_view description) {
  return schema_of("string", description);
}

std::vector<ToolText> action_tools() {
  const Json key = text_property("The key that the action was queued under.");
  return {
      {.name = "action_status",
       .description = fmt::format(
           "Tells where a queued action stands, what a reviewer decided or changed (review) and, once it is "
           "sent, the receiver's reply (result). A held action goes out by itself, so there is no need to "
           "wait for it. {}",
           kSentBackLesson),
       .effect = Effect::reads,
       .required = {{"key", key}}},
      {.name = "wait_for_action",
       .description =
           "Like action_status, but first waits until the action has ended or was sent back (news is "
           "true), or until the timeout (news is false, which is no failure). Use it only if your next "
           "step needs the outcome, and never in an endless loop: a review may take hours.",
       .effect = Effect::reads,
       .required = {{"key", key}},
       .optional = {{"timeout",
                     text_property(fmt::format(
                         "How long to wait, such as 30s. Default: {}; at most {}. If your host cuts "
                         "the call off, nothing has changed: use the default.",
                         format_duration(kUsualWait), format_duration(kLongestWait)))}}},
      {.name = "find_actions",
       .description =
           "Lists the actions that you queued in this or any earlier run, newest first, with their "
           "reviewers' notes. Use it before you write to someone, to see what you have already sent "
           "them. If complete is false, older actions may match too.",
       .effect = Effect::reads,
       .optional =
           {{"q", text_property("Words to find in the recipients, payload, key or reason, in any letter "
                                "case: an address, an invoice number. No wildcards.")},
            {"destination", text_property("Only this destination's, as in its enqueue tool's name.")},
            {"state", text_property("Only those in this state, such as sent, held, failed or cancelled. "
                                    "One that was sent back is in needs_approval. Default: all.")},
            {"since", text_property("Only those queued since a time with its zone, or within a duration "
                                    "such as 7d.")},
            {"cursor", text_property("The next of an answer that wasn't complete, to go on from there.")}}},
      {.name = "cancel_action",
       .description = "Cancels an action that you queued, if it has not left yet. Its key stays used: "
                      "queueing it again sends nothing.",
       .effect = Effect::overwrites,
       .required = {{"key", key}},
       .optional = {{"note", text_property("Why, for the log.")}}},
  };
}

std::vector<ToolText> step_tools() {
  const Json key = text_property("Names the stage and its work, the same in every run: research-post-17.");
  const Json token = schema_of("integer", "The token that begin_step gave.");
  const Json lease = text_property("How long other runs must keep off, such as 90s or 2h. Default: 15m.");
  return {
      {.name = "begin_step",
       .description = "Call this before a stage of a job that should be done only once. Outcome go: do the "
                      "work, then call finish_step or fail_step with the token; if previous is abandoned, "
                      "part of it may have been done. Outcome done: skip the work and use result. Outcome "
                      "busy: another run is doing it, so don't.",
       .idempotent = false,
       .required = {{"key", key}},
       .optional = {{"run", text_property("A label for this run of the job.")},
                    {"lease", lease},
                    {"ttl", text_property("How long it counts as done, such as 24h. Default: for ever.")},
                    {"once",
                     schema_of(
                         "boolean",
                         "True for work that must not be repeated after a crash. If an earlier run was cut "
                         "off, the outcome is abandoned: don't do the work, and tell a person.")}}},
      {.name = "finish_step",
       .description = "Marks a step as done, and stores its result for later runs.",
       .required = {{"key", key}, {"token", token}},
       .optional = {{"result", any_value_schema("Any JSON value that later stages need.")}}},
      {.name = "fail_step",
       .description = "Gives up a step that you began, so that a later run can do it.",
       .required = {{"key", key}, {"token", token}},
       .optional = {{"error", text_property("What went wrong.")}}},
      {.name = "extend_step",
       .description = "Renews the lease of a step that is taking long. If this is refused, stop the work: "
                      "another run may have taken it over.",
       .idempotent = false,
       .required = {{"key", key}, {"token", token}},
       .optional = {{"lease", lease}}},
  };
}

std::vector<ToolText> value_tools() {
  const Json key = text_property("Names the value, as in summary-task-771, or comes from request_key.");
  return {
      {.name = "remember",
       .description = "Stores a value for later runs, in place of any that the key had.",
       .effect = Effect::overwrites,
       .required = {{"key", key}, {"value", any_value_schema("Any JSON value.")}},
       .optional = {{"ttl", text_property("How long to keep it, such as 24h. Default: for ever.")}}},
      {.name = "recall",
       .description = "Gives the value that was stored under a key, or null. Try it before costly work.",
       .effect = Effect::reads,
       .required = {{"key", key}}},
      {.name = "request_key",
       .description = "Makes a key for remember and recall from a request. The same request always gives the "
                      "same key, whatever the order of its members.",
       .effect = Effect::reads,
       .required = {{"name", text_property("The kind of request, as in web-search.")},
                    {"request", any_value_schema("Any JSON value: all that the answer depends on.")}}},
  };
}

}  // namespace

Json tool_from(const ToolText& text) {
  Json properties = Json::object(text.required);
  Json required = Json::array();
  for (const auto& property : text.required) required.push_back(property.first);
  for (const auto& [name, schema] : text.optional) properties.set(name, schema);
  const Json schema = Json::object({{"type", "object"},
                                    {"properties", properties},
                                    {"required", required},
                                    {"additionalProperties", false}});
  const Json hints =
      Json::object({{"readOnlyHint", text.effect == Effect::reads},
                    {"destructiveHint", text.effect == Effect::overwrites || text.effect == Effect::sends},
                    {"idempotentHint", text.idempotent},
                    {"openWorldHint", text.effect == Effect::sends}});
  return Json::object({{"name", text.name},
                       {"description", text.description},
                       {"inputSchema", schema},
                       {"annotations", hints}});
}

const Json::Array& fixed_tools() {
  static const Json::Array all = [] {
    Json::Array tools;
    for (const auto& group : {action_tools(), step_tools(), value_tools()}) {
      for (const ToolText& text : group) tools.push_back(tool_from(text));
    }
    return tools;
  }();
  return all;
}

}  // namespace outbox::mcp
