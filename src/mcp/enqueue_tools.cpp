// A tool for each destination. What they have in common is explained once, in the first of them, and not only
// in the server's instructions, which some hosts never show. The others point there. A host may also load one
// tool alone, so each keeps the rule on keys, in short.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "mcp/catalog.h"
#include "mcp/schema.h"

namespace outbox::mcp {
namespace {

constexpr const char* kKeyLesson =
    "The key names the piece of work, so build it only from facts that would be the same if this job ran "
    "again: what, for whom and for which period, as in \"weekly-digest-2026-07-24-client-17\". Never put the "
    "current time, a random id or your own wording in it, and never change it to try again.";
constexpr const char* kShortKeyLesson =
    "Use the same key in every run. Never put the current time or a random id in it.";
constexpr const char* kDuplicateLesson =
    "The outcome \"duplicate\" is a success: this work was queued before, and is not sent again.";

// For the names of a wrapped server's tools, which may be hundreds.
constexpr std::size_t kMostToolListBytes = 2000;

Json bind_schema() {
  const Json binding = Json::parse(R"({
    "type": "object", "required": ["key", "pointer"],
    "properties": {"key": {"type": "string"}, "pointer": {"type": "string"},
                   "equals": {"type": ["string", "number", "boolean"]}}})");
  return schema_of("object",
                   R"(Uses the result of an earlier action of yours. {"link": {"key": "post-17", )"
                   R"("pointer": "/body/url"}} waits until post-17 is sent, and puts that part of its )"
                   "result in place of {{link}} in the payload's strings. With equals, this action goes "
                   "only if that part has that value, and the name need not be used.")
      .set("additionalProperties", binding);
}

Json::Object enqueue_options(bool explained) {
  Json::Object options{
      {"reason",
       schema_of("string", "Why this should be sent, in a sentence for the person who reviews it.")},
      {"run", schema_of("string", "A label for this run of the job, which groups its steps and actions.")},
      {"not_before",
       schema_of("string", "Send no earlier than this time, with its zone: 2026-07-24T09:00:00Z.")},
      {"expires_at", schema_of("string", "Never send after this time, with its zone.")},
      {"after_keys", schema_of("array", "Keys of queued actions that must be sent first.")
                         .set("items", schema_of("string"))},
      {"bind", explained ? bind_schema() : schema_of("object")},
      {"if_different",
       schema_of("string",
                 "If the key is known with another payload: ignore (the default) keeps the first, error "
                 "refuses, and replace updates your own action if a reviewer sent it back, or if it still "
                 "waits and no person has touched it.")
           .set("enum", Json::array({"ignore", "error", "replace"}))},
  };
  if (explained) return options;
  for (auto& option : options) option.second.erase("description");
  return options;
}

std::string describe_release(const Json& destination) {
  if (destination["approval_required"] == true) return "once a person approves it";
  const std::chrono::milliseconds hold(destination["hold_ms"].integer());
  if (hold.count() == 0) return "without a wait for review";
  return fmt::format("after {} in which a person may edit or cancel it", format_duration(hold));
}

std::string describe_action(const Json& destination) {
  const Json& format = destination["shape"]["format"];
  const bool is_mail = destination["kind"] == "smtp" || format == "resend";
  const std::string purpose(trim(destination["description"].text()));
  return fmt::format("{}Queues one {}{}, to be sent {}.", purpose.empty() ? "" : purpose + "\n\n",
                     is_mail ? "email" : "call", format == "tool" ? " of another MCP server's tool" : "",
                     describe_release(destination));
}

// "create_issue(repo, title, body?)". The entry is another server's, so it may have any form.
std::string tool_signature(const Json& tool) {
  const Json* properties = tool.at_pointer("/inputSchema/properties");
  const Json* required = tool.at_pointer("/inputSchema/required");
  std::vector<std::string> names;
  if (properties != nullptr && properties->is_object()) {
    for (const auto& [name, schema] : properties->members()) {
      const bool needed = required != nullptr && required->is_array() &&
                          std::ranges::count(required->items(), Json(name)) != 0;
      names.push_back(needed ? name : name + "?");
    }
  }
  return fmt::format("{}({})", tool["name"].text(), join(names, ", "));
}

// With their arguments while there is room for all, and otherwise by name.
std::string describe_writes(const Json& tools) {
  std::vector<std::string> signatures;
  std::vector<std::string> names;
  for (const Json& entry : tools.items()) {
    if (entry["is_read"] == true) continue;
    signatures.push_back(tool_signature(entry["tool"]));
    names.push_back(entry["tool"]["name"].text());
  }
  std::string list = join(signatures, ", ");
  if (list.size() > kMostToolListBytes) list = join(names, ", ");
  if (list.size() > kMostToolListBytes)
    list = list.substr(0, list.rfind(", ", kMostToolListBytes)) + " and more";
  return list;
}

// Writes the tools in order, and remembers which of them has explained what.
class EnqueueTools {
 public:
  Json next(const Json& destination) {
    ToolText text{.name = std::string(kEnqueuePrefix) + destination["name"].string(),
                  .description = describe_action(destination),
                  .effect = Effect::sends,
                  .optional = enqueue_options(explains_options_.empty())};
    add_key(destination, text);
    if (explains_options_.empty()) {
      explains_options_ = text.name;
      text.description += fmt::format(" {} {}", kDuplicateLesson, kSentBackLesson);
    } else {
      text.description += fmt::format(" The rest is as in {}.", explains_options_);
    }
    Json payload = payload_schema(destination["shape"]);
    if (explains_options_ == text.name && payload["description"].is_null())
      add_sentence(payload, "What to send.");
    if (destination["kind"] == "smtp") share_mail_members(text.name, payload);
    if (const std::string writes = describe_writes(destination["tools"]); !writes.empty()) {
      add_sentence(payload, fmt::format("The tools that change something: {}.", writes));
    }
    text.required.emplace_back("payload", std::move(payload));
    return tool_from(text);
  }

 private:
  void add_key(const Json& destination, ToolText& text) {
    if (destination["guards"]["key_template"].is_string()) {
      text.description += " Outbox builds its key from the payload, and the receipt gives it.";
      text.optional.emplace_back("key", schema_of("string", "Not needed."));
      return;
    }
    const bool explained = std::exchange(keys_explained_, true);
    text.description += fmt::format(" {}", explained ? kShortKeyLesson : kKeyLesson);
    const auto keyed_tools =
        texts_of(destination["shape"]["tools"]["keys"].members(), &Json::Object::value_type::first);
    Json key =
        schema_of("string", explained ? "" : "The same in every run of this work; up to 255 characters.");
    if (!keyed_tools.empty())
      add_sentence(key, fmt::format("Needed, except for {}.", join(keyed_tools, ", ")));
    (keyed_tools.empty() ? text.required : text.optional).emplace_back("key", std::move(key));
  }

  // Only mail has members that mean the same everywhere: two APIs may each have an `amount` in another unit.
  void share_mail_members(const std::string& tool, Json& payload) {
    if (explains_mail_.empty()) {
      explains_mail_ = tool;
      mail_members_ = payload["properties"];
      return;
    }
    for (auto& [name, schema] : member_of(payload, "properties", Json::object()).members()) {
      if (schema["description"] == mail_members_[name]["description"]) schema.erase("description");
    }
    add_sentence(payload, fmt::format("A member without a description is as in {}.", explains_mail_));
  }

  std::string explains_options_;
  std::string explains_mail_;
  Json mail_members_;
  bool keys_explained_ = false;
};

}  // namespace

Json::Array enqueue_tools(const Json::Array& destinations) {
  EnqueueTools writer;
  Json::Array tools;
  for (const Json& destination : destinations) tools.push_back(writer.next(destination));
  return tools;
}

Json enqueue_tool(const Json& destination) {
  return EnqueueTools().next(destination);
}

}  // namespace outbox::mcp
