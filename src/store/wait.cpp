#include "store/wait.h"

#include <array>

#include "store/arguments.h"

namespace outbox::store {

Json poll(Connection& database, const std::string& key, const OptionalText& secret) {
  constexpr std::array<Parameter, 1> kKey{{{"key", text_argument, "?::text", true}}};
  return call_by_name(database, "poll", kKey, Json::object({{"key", key}}), secret);
}

std::vector<std::int64_t> poll_many(Connection& database, const Json& waits) {
  const Json over = database.json("SELECT jsonb_agg(id) FROM outbox.poll_many($1) id", {waits.dump()});
  std::vector<std::int64_t> ids;
  for (const Json& id : over.items()) ids.push_back(id.integer());
  return ids;
}

}  // namespace outbox::store
