#include "store/bulk.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "store/arguments.h"
#include "store/reports.h"

namespace outbox::store {
namespace {

// begin_bulk() withholds for two minutes.
constexpr Duration kRenewalGap = 30s;

Json result_of(const Json& action, const BulkVerb& verb) {
  Json result =
      Json::object({{"key", action["key"]}, {"ok", false}, {"state", {}}, {"code", {}}, {"detail", {}}});
  try {
    const Json receipt = verb(action["key"].string(), as_seen(action));
    result.set("ok", true).set("state", receipt["state"]).set("detail", receipt["message"]);
    for (const char* name : {"warnings", "release_at", "flags", "blocked_by", "approvals", "awaits_notice"})
      result.set(name, receipt[name]);
    return result;
  } catch (const SqlError& error) {
    return result.set("code", error.sqlstate()).set("detail", error.what()).set("warnings", Json::array());
  }
}

}  // namespace

Json filter_for_verb(Connection& database, Json filter, std::string_view verb_name) {
  if (!filter["state"].is_null()) return filter;
  const Verb& named = verb_named(verb_name);
  const Verb& verb = named.built_on.empty() ? named : verb_named(named.built_on);
  Json states = database.json("SELECT to_jsonb(outbox.verb_states($1))", {verb.name});
  for (const std::string& skipped : verb.selector_skips) std::erase(states.items(), Json(skipped));
  // list() would take no states for all of them.
  if (states.items().empty()) throw Failed("no state allows " + verb.name);
  return filter.set("state", std::move(states));
}

Json soonest_first(Json filter) {
  const Json& states = filter["state"];
  const auto has_no_release = [](const Json& state) {
    return state == "sent" || state == "cancelled" || state == "expired";
  };
  if (!filter["order"].is_null()) return filter;
  if (states.is_array() ? std::ranges::any_of(states.items(), has_no_release) : has_no_release(states))
    return filter;
  return filter.set("order", "release");
}

Json keys_as_seen(const Json& rows) {
  Json actions = Json::array();
  for (const Json& row : rows.items())
    actions.push_back(
        Json::object({{"key", row["key"]}, {"revision", row["revision"]}, {"etag", row["etag"]}}));
  return actions;
}

Json select_actions(Connection& database, const Json& filter, const OptionalText& cursor,
                    const RowFilter& row_filter) {
  constexpr int kMostPages = 1000;
  Json::Array actions;
  // In the order of release, an action that is postponed meanwhile appears a second time.
  std::set<std::string> chosen;
  OptionalText next = cursor;
  for (int pages = 0; pages < kMostPages && std::ssize(actions) < kMostSelected; ++pages) {
    const Json page = list(database, filter, kMostSelected - static_cast<int>(actions.size()), next);
    const Json kept = row_filter(page["actions"]);
    for (const Json& action : kept.items()) {
      if (chosen.insert(action["key"].string()).second) actions.push_back(action);
    }
    next = page["next"].is_null() ? std::nullopt : OptionalText(page["next"].text());
    if (!next) break;
  }
  return Json::object(
      {{"count", actions.size()}, {"actions", actions}, {"more", next.has_value()}, {"next", next}});
}

Json begin_bulk(Connection& database, std::string_view verb, const Json& actions) {
  Json ordered = Json::array();
  for (auto from = actions.items().begin(); from != actions.items().end();) {
    const auto to = from + std::min<std::ptrdiff_t>(kMostSelected, actions.items().end() - from);
    const Json part = database.json("SELECT outbox.begin_bulk($1, $2::jsonb)",
                                    {std::string(verb), jsonb_argument("actions", Json::array({from, to}))});
    for (const Json& action : part.items()) ordered.push_back(action);
    from = to;
  }
  return ordered;
}

Json apply_to_each(const Json& actions, const BulkVerb& verb, const BulkHooks& hooks) {
  using Clock = std::chrono::steady_clock;
  Json::Array left = actions.items();
  Json::Array results;
  while (!left.empty()) {
    if (hooks.begin) left = hooks.begin(left).items();
    const auto renew_at = Clock::now() + kRenewalGap;
    auto action = left.begin();
    for (; action != left.end() && Clock::now() < renew_at; ++action) {
      results.push_back(result_of(*action, verb));
      if (hooks.report) hooks.report(results.back());
    }
    left.erase(left.begin(), action);
  }
  std::map<std::string, std::size_t> places;
  for (const Json& action : actions.items()) places.emplace(action["key"].string(), places.size());
  std::ranges::stable_sort(results, {},
                           [&](const Json& result) { return places.at(result["key"].string()); });
  const auto done = std::ranges::count_if(results, [](const Json& result) { return result["ok"] == true; });
  return Json::object({{"done", done}, {"refused", std::ssize(results) - done}, {"results", results}});
}

}  // namespace outbox::store
