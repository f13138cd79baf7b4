// The handlers that only read.
#include "store/reports.h"

#include "core/text.h"
#include "store/destinations.h"
#include "web/handlers.h"

namespace outbox::web {
namespace {

int page_size(const Call& call) {
  return call.number("limit", 1, 1000).value_or(50);
}

// The parameters `names` as a filter for SQL. The one called `list` holds values between commas.
Json filter_from(const Call& call, const Names& names, const std::string& list) {
  Json filter = Json::object();
  for (const std::string& name : names) {
    if (const auto value = call.parameter(name)) filter.set(name, *value);
  }
  if (const auto values = call.parameter(list)) {
    Json items = Json::array();
    for (const std::string_view value : split(*values, ',')) items.push_back(trim(value));
    filter.set(list, std::move(items));
  }
  return filter;
}

}  // namespace

Json show_status(const Call& /*call*/, store::Connection& database) {
  return store::status(database);
}

Json list_destinations(const Call& /*call*/, store::Connection& database) {
  return Json::object({{"destinations", store::destinations(database)}});
}

Json list_actions(const Call& call, store::Connection& database) {
  Json filter = filter_from(call, {"destination", "agent", "run", "q", "order"}, "state");
  if (const auto attention = call.parameter("attention")) {
    if (*attention != "true" && *attention != "false") {
      throw Error(Failure::bad_input, "attention must be true or false");
    }
    filter.set("attention", *attention == "true");
  }
  return store::list(database, filter, page_size(call), call.parameter("cursor"));
}

Json show_action(const Call& call, store::Connection& database) {
  Json story = store::inspect(database, call.key());
  Json flat = story["action"];
  story.erase("action");
  for (auto& [name, value] : story.members()) flat.set(name, std::move(value));
  return flat;
}

}  // namespace outbox::web
