#include "store/health.h"

namespace outbox::store {
namespace {

std::vector<std::string> first_column(const std::vector<Values>& rows) {
  std::vector<std::string> column;
  column.reserve(rows.size());
  for (const Values& row : rows) column.push_back(row.front().value_or(""));
  return column;
}

}  // namespace

Server describe_server(Connection& connection) {
  const Json facts = connection.json(R"(
    SELECT json_build_object('database', current_database(), 'login', session_user,
      'version', split_part(current_setting('server_version'), ' ', 1),
      'read_only', current_setting('transaction_read_only')::boolean,
      'fsync', current_setting('fsync')::boolean))");
  return {.database = facts["database"].string(),
          .login = facts["login"].string(),
          .version = facts["version"].string(),
          .read_only = facts["read_only"].boolean(),
          .fsync = facts["fsync"].boolean()};
}

std::vector<std::string> other_outboxes(Connection& connection) {
  // Every grant to a role is recorded in a catalog that the whole cluster shares.
  return first_column(connection.query(R"(
    SELECT DISTINCT d.datname FROM pg_shdepend s JOIN pg_database d ON d.oid = s.dbid
    WHERE s.refclassid = 'pg_authid'::regclass AND s.refobjid = to_regrole('outbox_dispatcher')
      AND d.datname <> current_database() AND NOT d.datistemplate
    ORDER BY 1 LIMIT 20)"));
}

std::vector<std::string> unpublished_changes(Connection& connection, const Json& destinations) {
  return first_column(connection.query(R"(
    WITH wanted AS (
      SELECT * FROM jsonb_to_recordset($1::jsonb)
        AS n (name text, kind text, hold_ms bigint, approval_required boolean, shape jsonb, guards jsonb,
              retain_ms bigint)),
    compared AS (
      SELECT name, w.kind IS NULL AS gone, p.kind IS NULL AS added,
             concat_ws(', ', CASE WHEN p.kind <> w.kind THEN 'kind' END,
                       CASE WHEN p.hold <> w.hold_ms * interval '1 ms' THEN 'hold' END,
                       CASE WHEN p.approval_required <> w.approval_required THEN 'approval' END,
                       CASE WHEN p.retain IS DISTINCT FROM w.retain_ms * interval '1 ms' THEN 'retain' END,
                       CASE WHEN p.shape <> w.shape THEN 'payload rules' END,
                       CASE WHEN p.guards <> w.guards THEN 'guards' END) AS changed
      FROM wanted w FULL JOIN (SELECT * FROM outbox.destinations WHERE NOT removed) p USING (name))
    SELECT name || CASE WHEN gone THEN ' is published but not in the config'
                        WHEN added THEN ' is not published'
                        ELSE ' differs in ' || changed END
    FROM compared WHERE gone OR added OR changed <> '' ORDER BY name)",
                                       {destinations.dump()}));
}

Json latest_sent(Connection& connection, const std::string& destination) {
  return connection.json("SELECT coalesce(outbox_private.latest_sent($1), 'null')", {destination});
}

}  // namespace outbox::store
