#include "store/reports.h"

#include <algorithm>

namespace outbox::store {

Json status(Connection& database) {
  return database.json("SELECT outbox.status()");
}

Json list(Connection& database, const Json& filter, int limit, const OptionalText& cursor) {
  constexpr int kPageSize = 200;
  Json actions = Json::array();
  for (OptionalText next = cursor;; limit -= kPageSize) {
    Json page = database.json("SELECT outbox.list($1::jsonb, $2::integer, $3)",
                              {filter.dump(), std::to_string(std::min(limit, kPageSize)), next});
    for (const Json& action : page["actions"].items()) actions.push_back(action);
    if (page["next"].is_null() || limit <= kPageSize) {
      page.set("actions", std::move(actions));
      return page;
    }
    next = page["next"].text();
  }
}

Json inspect(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.inspect($1)", {key});
}

}  // namespace outbox::store
