#include "mcp/find_actions.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/timestamp.h"
#include "store/arguments.h"
#include "store/reports.h"

namespace outbox::mcp {
namespace {

constexpr std::size_t kMostFound = 20;
// Each page searches a bounded stretch. A few of them fit the shortest time that hosts give a tool.
constexpr int kMostPages = 4;

Timestamp time_of(const Json& text) {
  return try_parse_timestamp(text.text()).value_or(Timestamp::max());
}

// `since` is a time, or a length of time before `now`.
Timestamp earliest_wanted(const Json& since, const Json& now) {
  if (store::is_blank(since)) return Timestamp::min();
  const std::string text = store::text_argument("since", since);
  try {
    const auto time = try_parse_timestamp(text);
    // A list's times are in whole seconds.
    return std::chrono::floor<std::chrono::seconds>(time ? *time : time_of(now) - parse_duration(text));
  } catch (const Error&) {
    throw BadInput(
        "since must be a duration such as 7d, or a time with its zone such as 2026-07-24T09:00:00Z");
  }
}

Json filter_of(const std::string& agent, const Json& arguments) {
  Json filter = Json::object({{"agent", agent}});
  for (const char* name : {"destination", "state"}) {
    if (!store::is_blank(arguments[name])) filter.set(name, arguments[name]);
  }
  if (!store::is_blank(arguments["q"])) filter.set("words", arguments["q"]);
  store::jsonb_argument("arguments", filter);
  return filter;
}

// "Nothing found" under a misspelt name would be taken for leave to send again.
void require_destination(store::Connection& database, const Json& name) {
  if (name.is_null()) return;
  const Json known = database.json("SELECT jsonb_agg(name ORDER BY name) FROM outbox.destinations");
  if (std::ranges::count(known.items(), name) != 0) return;
  throw store::SqlError(
      "OB002", fmt::format("\"{}\" names no destination; there are: {}", utf8_prefix(name.text(), 80),
                           join(texts_of(known.items(), &Json::text), ", ")));
}

Json in_brief(const Json& action) {
  Json brief = Json::object();
  for (const char* name :
       {"key", "destination", "state", "summary", "amount", "reason", "created_at", "sent_at", "error"}) {
    if (action[name].is_string()) brief.set(name, utf8_prefix(action[name].string(), 1024));
  }
  Json codes;
  for (const Json& flag : action["flags"].items()) codes.push_back(flag["code"]);
  if (!codes.is_null()) brief.set("flags", codes);
  if (const Json& note = action["review"]["note"]; note.is_string()) {
    brief.set("note", utf8_prefix(note.string(), 1024));
  }
  return brief;
}

constexpr const char* kErasedCaveat = " Actions whose content has been erased are found only by their keys.";

std::string sum_up(std::size_t found, bool complete, const Json& searched_to) {
  if (complete) {
    return found == 0 ? "None of your actions matches."
                      : "These are all of your actions that match, newest first.";
  }
  return fmt::format(
      "The search was cut short{}, so older actions may match too. To go on, call again with the same "
      "arguments and this answer's next as cursor.",
      searched_to.is_null() ? "" : " at those queued at " + searched_to.text());
}

}  // namespace

Json find_actions(store::Connection& database, const std::string& agent, const Json& arguments) {
  const Json filter = filter_of(agent, arguments);
  require_destination(database, filter["destination"]);
  store::OptionalText cursor;
  if (!store::is_blank(arguments["cursor"])) cursor = store::text_argument("cursor", arguments["cursor"]);
  Json::Array found;
  Json searched_to;
  bool complete = false;
  for (int pages = 0; pages < kMostPages && !complete && found.size() < kMostFound; ++pages) {
    const Json page = store::list(database, filter, static_cast<int>(kMostFound - found.size()), cursor);
    const Timestamp earliest = earliest_wanted(arguments["since"], page["now"]);
    for (const Json& action : page["actions"].items()) {
      searched_to = action["created_at"];
      if (time_of(searched_to) >= earliest) found.push_back(in_brief(action));
    }
    if (!page["searched_to"].is_null()) searched_to = page["searched_to"];
    complete = page["next"].is_null() || time_of(searched_to) < earliest;
    cursor = page["next"].text();
  }
  return Json::object({{"message", sum_up(found.size(), complete, searched_to) +
                                       (filter["words"].is_null() ? "" : kErasedCaveat)},
                       {"actions", found},
                       {"complete", complete},
                       {"next", complete ? Json() : Json(cursor)}});
}

}  // namespace outbox::mcp
