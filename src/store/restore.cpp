#include "store/restore.h"

#include "core/outcome.h"

namespace outbox::store {
namespace {

std::string call_rows(std::span<const JournalCall> calls, bool with_replies) {
  Json rows = Json::array();
  for (const JournalCall& call : calls) {
    rows.push_back(Json::object({{"ticket", call.ticket},
                                 {"key", call.key},
                                 {"destination", call.destination},
                                 {"agent", call.agent},
                                 {"generation", call.generation},
                                 {"number", call.number},
                                 {"at_ms", call.at_ms},
                                 {"reference", call.reference.empty() ? Json() : Json(call.reference)},
                                 {"delivered", call.outcome.fact == Fact::delivered},
                                 {"arrived", call.outcome.arrived},
                                 {"unfinished", call.outcome.unfinished}}));
    if (!with_replies) continue;
    Json& row = rows.items().back();
    row.set("error", call.outcome.error).set("result", call.outcome.result);
    row.set("whole_result", call.outcome.whole_result);
  }
  return storable_json(rows).dump();
}

}  // namespace

Identity identify(Connection& connection) {
  const Json identity = connection.json("SELECT outbox_private.identify()");
  return {identity["outbox_id"].string(), identity["cluster_identity"].string(),
          identity["restoring"].boolean(), identity["beat"].integer()};
}

void notice_new_outbox(Connection& connection) {
  connection.query("SELECT outbox_private.notice_new_outbox()");
}

bool has_forgotten(Connection& connection, std::span<const JournalCall> calls) {
  return connection.text("SELECT outbox_private.has_forgotten($1)", {call_rows(calls, false)}) == "t";
}

void write_back(Connection& connection, std::span<const JournalCall> calls) {
  connection.query("SELECT outbox_private.write_back($1)", {call_rows(calls, true)});
}

std::optional<std::string> quarantine(Connection& connection) {
  return connection.query("SELECT outbox_private.quarantine()").at(0).at(0);
}

}  // namespace outbox::store
