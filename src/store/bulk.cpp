#include "store/bulk.h"

#include <limits>

#include "store/arguments.h"
#include "store/reports.h"

namespace outbox::store {
namespace {

// Replacing can multiply a payload's size: `room` is how many bytes it may still gain.
void replace_in_strings(Json& value, const std::string& old_text, const std::string& new_text,
                        std::int64_t& room) {
  if (value.is_array()) {
    for (Json& item : value.items()) replace_in_strings(item, old_text, new_text, room);
  } else if (value.is_object()) {
    for (auto& [name, member] : value.members()) {
      if (name != "content_base64") replace_in_strings(member, old_text, new_text, room);
    }
  } else if (value.is_string()) {
    const std::string& text = value.string();
    std::string replaced;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(old_text, from)) != std::string::npos;
         from = at + old_text.size()) {
      room -= std::ssize(new_text) - std::ssize(old_text);
      if (room < 0) throw SqlError("OB001", "payload would grow past 25 MiB");
      replaced.append(text, from, at - from).append(new_text);
    }
    value = replaced.append(text, from);
  }
}

std::optional<int> chosen_revision(const Json& action) {
  const Json& revision = action["revision"];
  if (revision.is_null()) return std::nullopt;
  if (revision.integer() < 1 || revision.integer() > std::numeric_limits<int>::max())
    throw Error(Failure::bad_input, "revision must be a whole number from 1");
  return static_cast<int>(revision.integer());
}

}  // namespace

Json filter_for_verb(Json filter, std::string_view verb) {
  if (!filter["state"].is_null()) return filter;
  Json::Array states{"held", "needs_approval", "retrying"};
  if (verb == "hold") states = {"held", "retrying"};
  if (verb == "requeue") states = {"failed", "cancelled", "expired"};
  if (verb == "uncancel") states = {Json("cancelled")};
  if (verb == "resolve") states = {Json("in_doubt")};
  if (verb == "erase") states = {"sent", "failed", "cancelled", "expired"};
  if (verb == "cancel") states.emplace_back("failed");
  return filter.set("state", std::move(states));
}

Json select_actions(Connection& database, const Json& filter) {
  constexpr int kMostPages = 1000;
  Json actions = Json::array();
  OptionalText cursor;
  for (int pages = 0; pages < kMostPages && std::ssize(actions.items()) < kMostSelected; ++pages) {
    const Json page =
        list(database, filter, kMostSelected - static_cast<int>(actions.items().size()), cursor);
    for (const Json& action : page["actions"].items())
      actions.push_back(Json::object({{"key", action["key"]}, {"revision", action["revision"]}}));
    cursor = page["next"].is_null() ? std::nullopt : OptionalText(page["next"].text());
    if (!cursor) break;
  }
  return Json::object(
      {{"count", actions.items().size()}, {"actions", actions}, {"more", cursor.has_value()}});
}

Json apply_to_each(const Json& actions, const BulkVerb& verb,
                   const std::function<void(const Json&)>& report) {
  if (!actions.is_array() || std::ssize(actions.items()) > kMostSelected)
    throw Error(Failure::bad_input, "actions must be an array of at most 10,000");
  std::vector<std::pair<std::string, std::optional<int>>> chosen;
  for (const Json& action : actions.items())
    chosen.emplace_back(text_argument("key", action["key"]), chosen_revision(action));

  Json results = Json::array();
  std::size_t done = 0;
  for (const auto& [key, revision] : chosen) {
    Json result = Json::object({{"key", key}, {"ok", false}, {"state", {}}, {"code", {}}, {"detail", {}}});
    try {
      const Json receipt = verb(key, revision);
      result.set("ok", true).set("state", receipt["state"]).set("detail", receipt["message"]);
      ++done;
    } catch (const SqlError& error) {
      result.set("code", error.sqlstate()).set("detail", error.what());
    }
    if (report) report(result);
    results.push_back(std::move(result));
  }
  return Json::object({{"done", done}, {"refused", chosen.size() - done}, {"results", results}});
}

Json replace_text(Connection& database, const std::string& key, const std::string& old_text,
                  const std::string& new_text, std::optional<int> revision) {
  if (text_argument("old", old_text).empty()) throw Error(Failure::bad_input, "the text to replace is empty");
  const Json action = inspect(database, key)["action"];
  Json payload = action["payload"];
  std::int64_t room = std::int64_t{25} * 1024 * 1024;
  replace_in_strings(payload, old_text, new_text, room);
  const int current = static_cast<int>(action["revision"].integer());
  if (revision && *revision != current)
    throw SqlError("OB004", key + " has changed: it is at revision " + std::to_string(current));
  if (payload == action["payload"]) throw SqlError("OB001", "payload doesn't hold the text to replace");
  return edit(database, key, payload, current);
}

}  // namespace outbox::store
