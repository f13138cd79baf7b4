#include "store/health.h"

#include "core/text.h"

namespace outbox::store {
namespace {

std::vector<std::string> first_column(const std::vector<Values>& rows) {
  return texts_of(rows, [](const Values& row) { return row.front().value_or(""); });
}

}  // namespace

Server describe_server(Connection& connection) {
  const Json facts = connection.json(R"(
    SELECT json_build_object('database', current_database(), 'login', session_user,
      'version', split_part(current_setting('server_version'), ' ', 1),
      'encoding', current_setting('server_encoding'),
      'may_dispatch', coalesce(pg_has_role(to_regrole('outbox_dispatcher'), 'USAGE'), false),
      'read_only', current_setting('transaction_read_only')::boolean,
      'durable', current_setting('fsync')::boolean OR coalesce(current_setting('neon.timeline_id', true), '') <> ''))");
  return {.database = facts["database"].string(),
          .login = facts["login"].string(),
          .version = facts["version"].string(),
          .encoding = facts["encoding"].string(),
          .may_dispatch = facts["may_dispatch"].boolean(),
          .read_only = facts["read_only"].boolean(),
          .durable = facts["durable"].boolean()};
}

bool may_call_dispatch(Connection& connection) {
  // The right to use the schema says nothing: pg_read_all_data has it, and so have some services' admins.
  return connection.text(R"(
    SELECT pg_has_role(to_regrole('outbox_dispatcher'), 'USAGE') OR pg_has_role(nspowner, 'USAGE')
    FROM pg_namespace WHERE nspname = 'outbox_private')") == "t";
}

std::vector<RestoreSign> restore_signs(Connection& connection) {
  std::vector<RestoreSign> signs;
  for (const Values& row : connection.query("SELECT sign, problem FROM outbox_private.restore_signs()")) {
    signs.push_back({row.at(0).value_or(""), row.at(1)});
  }
  return signs;
}

std::vector<VacuumHolder> vacuum_holders(Connection& connection) {
  // A snapshot counts only in its own database, or from a standby. A transaction id counts anywhere, since
  // every new snapshot reaches back to it: so of two that are equally old, the one with the id is the cause.
  const Json found = connection.json(R"sql(
    WITH holders (what, remedy, transactions, since, is_cause) AS (
      SELECT format('the transaction of process %s (%s)', pid, concat_ws(', ', 'login ' || usename,
                    'database ' || datname, 'application ' || nullif(application_name, ''), state)),
             format('SELECT pg_terminate_backend(%s)', pid),
             greatest(age(backend_xid), CASE WHEN coalesce(datname = current_database(), true) THEN age(backend_xmin) END),
             xact_start, backend_xid IS NOT NULL
      FROM pg_stat_activity
      WHERE pid <> pg_backend_pid() AND usename IS NOT NULL AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
      UNION ALL
      SELECT format('the prepared transaction %L (login %s, database %s)', gid, owner, database),
             format('COMMIT PREPARED %L, or ROLLBACK PREPARED', gid), age(transaction), prepared, true
      FROM pg_prepared_xacts
      UNION ALL
      SELECT format('the replication slot %s (%s)', slot_name, CASE WHEN active THEN 'in use' ELSE 'not in use' END),
             format('end its standby''s long query, or SELECT pg_drop_replication_slot(%L)', slot_name),
             age(xmin), NULL, true
      FROM pg_replication_slots)
    SELECT coalesce(json_agg(h), '[]') FROM (
      SELECT what, remedy, transactions, extract(epoch FROM now() - since)::bigint AS seconds FROM holders o
      WHERE transactions IS NOT NULL
        AND (is_cause OR since < now() - interval '1 minute'
             OR NOT EXISTS (SELECT FROM holders c WHERE c.is_cause AND c.transactions = o.transactions))
      ORDER BY transactions DESC, is_cause DESC, since LIMIT 5) h)sql");
  std::vector<VacuumHolder> holders;
  for (const Json& row : found.items()) {
    holders.push_back({row["what"].string(), row["remedy"].string(), row["transactions"].integer()});
    if (!row["seconds"].is_null()) holders.back().open_for = std::chrono::seconds(row["seconds"].integer());
  }
  return holders;
}

Json dispatcher_overview(Connection& connection) {
  if (may_call_dispatch(connection)) {
    return connection.json("SELECT outbox_private.dispatcher_overview()");
  }
  if (connection.text(
          "SELECT pg_has_role('outbox_agent', 'USAGE') OR pg_has_role('outbox_reviewer', 'USAGE')") != "t") {
    return {};
  }
  return connection.json(R"(
    SELECT s || jsonb_build_object('waiting', jsonb_path_exists(s, '$.counts ? (@.held + @.retrying + @.sending > 0)'))
    FROM outbox.status() s)");
}

std::vector<std::string> agents_with_more_rights(Connection& connection, const Json& agents) {
  // Superusers have every role, and from PostgreSQL 16 on, so has the owner that made them: those are agents
  // only if they have queued something.
  return first_column(connection.query(R"sql(
    SELECT format('the agent %I %s', r.rolname, more.rights)
    FROM pg_roles r, pg_namespace n, LATERAL (SELECT CASE
      WHEN r.rolsuper THEN 'is a superuser'
      WHEN pg_has_role(r.oid, n.nspowner, 'MEMBER') THEN 'owns the outbox'
      ELSE 'also has ' || nullif(concat_ws(', ',
        CASE WHEN r.rolcreaterole THEN 'CREATEROLE' END, CASE WHEN r.rolreplication THEN 'REPLICATION' END,
        (SELECT string_agg(g.rolname, ', ' ORDER BY g.rolname) FROM pg_roles g
         WHERE (g.rolsuper OR g.rolname IN ('outbox_reviewer', 'outbox_dispatcher', 'outbox_web', 'outbox_bounces',
                  'pg_read_all_data', 'pg_write_all_data', 'pg_read_server_files', 'pg_write_server_files',
                  'pg_execute_server_program'))
           AND pg_has_role(r.oid, g.oid, 'MEMBER')),
        (SELECT 'rights on the tables in outbox_private' FROM pg_class c, aclexplode(c.relacl) acl
         WHERE c.relnamespace = n.oid AND (acl.grantee = 0 OR pg_has_role(r.oid, acl.grantee, 'MEMBER')) LIMIT 1)), '')
      END AS rights) more
    WHERE n.nspname = 'outbox_private' AND r.rolcanlogin AND more.rights IS NOT NULL
      AND has_database_privilege(r.oid, current_database(), 'CONNECT')
      AND ($1::jsonb ? r.rolname::text
           OR pg_has_role(r.oid, 'outbox_agent', 'MEMBER') AND NOT pg_has_role(r.oid, n.nspowner, 'MEMBER'))
    ORDER BY r.rolname LIMIT 20)sql",
                                       {agents.dump()}));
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
              retain_ms bigint, description text)),
    compared AS (
      SELECT name, w.kind IS NULL AS gone, p.kind IS NULL AS added,
             concat_ws(', ', CASE WHEN p.kind <> w.kind THEN 'kind' END,
                       CASE WHEN p.hold <> w.hold_ms * interval '1 ms' THEN 'hold' END,
                       CASE WHEN p.approval_required <> w.approval_required THEN 'approval' END,
                       CASE WHEN p.retain IS DISTINCT FROM w.retain_ms * interval '1 ms' THEN 'retain' END,
                       CASE WHEN p.description IS DISTINCT FROM w.description THEN 'description' END,
                       CASE WHEN p.shape <> w.shape THEN 'payload rules' END,
                       CASE WHEN p.guards <> w.guards THEN 'guards' END) AS changed
      FROM wanted w FULL JOIN (SELECT * FROM outbox.destinations WHERE NOT removed) p USING (name))
    SELECT name || CASE WHEN gone THEN ' is published but not in the config'
                        WHEN added THEN ' is not published'
                        ELSE ' differs in ' || changed END
    FROM compared WHERE gone OR added OR changed <> '' ORDER BY name)",
                                       {destinations.dump()}));
}

}  // namespace outbox::store
