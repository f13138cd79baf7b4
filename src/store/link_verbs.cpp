#include "store/link_verbs.h"

namespace outbox::store {

Json link_list(Connection& database, const std::string& secret) {
  return database.json("SELECT outbox.link_list($1)", {secret});
}

Json link_show(Connection& database, const std::string& secret, int place) {
  return database.json("SELECT outbox.link_show($1, $2)", {secret, std::to_string(place)});
}

Json link_decide(Connection& database, const std::string& secret, int place, const LinkDecision& decision) {
  return database.json("SELECT outbox.link_decide($1, $2, $3, $4, nullif($5, ''))",
                       {secret, std::to_string(place), decision.verb, decision.etag, decision.note});
}

}  // namespace outbox::store
