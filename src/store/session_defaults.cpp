#include "store/session_defaults.h"

namespace outbox::store {

std::vector<HarmfulDefault> harmful_defaults(Connection& connection) {
  // A stored value is as it was written, such as "500ms" or "true".
  const auto rows = connection.query(R"sql(
    WITH rule (name, pattern, is_fatal, effect) AS (VALUES
      ('default_transaction_read_only', '^(on|t|y|1)', true, 'nothing can be queued, reviewed or sent'),
      ('session_replication_role', '^replica$', false, 'writes to the view outbox.actions are refused'),
      ('statement_timeout', '^[1-9][0-9]{0,2} *(ms)?$', false, 'a large payload or a report may take longer, and fail')
    ), outbox_role AS (
      SELECT oid FROM pg_roles
      WHERE rolname IN ('outbox_agent', 'outbox_reviewer', 'outbox_dispatcher', 'outbox_web', 'outbox_bounces')
    ), found (name, value, login, in_database, source) AS (
      SELECT s.name, s.setting, session_user, s.source IN ('database', 'database user'), s.source FROM pg_settings s
      UNION ALL
      SELECT 'role', current_setting('role'), session_user, coalesce(bool_or(d.setdatabase <> 0), false), 'user'
      FROM pg_db_role_setting d, pg_options_to_table(d.setconfig) o
      WHERE o.option_name = 'role' AND d.setrole = (SELECT oid FROM pg_roles WHERE rolname = session_user)
      UNION ALL
      SELECT o.option_name, o.option_value, r.rolname, d.setdatabase <> 0, 'user'
      FROM pg_db_role_setting d JOIN pg_roles r ON r.oid = d.setrole, pg_options_to_table(d.setconfig) o
      WHERE d.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        AND r.rolname <> session_user AND r.rolcanlogin AND NOT r.rolsuper
        AND EXISTS (SELECT FROM outbox_role x WHERE pg_has_role(r.oid, x.oid, 'MEMBER'))
    ), harmful AS (
      SELECT f.*, r.is_fatal, r.effect FROM found f JOIN rule r ON r.name = f.name AND f.value ~* r.pattern
      UNION ALL
      SELECT f.*, true, 'that role has no rights in Outbox' FROM found f JOIN pg_roles r ON r.rolname = f.value
      WHERE f.name = 'role' AND NOT (SELECT has_schema_privilege(r.oid, oid, 'USAGE') FROM pg_namespace WHERE nspname = 'outbox')
    )
    SELECT format('%s is %s for the login %I', name, value, login), effect,
           CASE WHEN name = 'role' THEN format('Grant %I the login''s role in Outbox, or: ', value) ELSE '' END
           || CASE WHEN source = 'database' THEN format('ALTER DATABASE %I RESET %s', current_database(), name)
                   WHEN source = 'global' THEN 'ALTER ROLE ALL RESET ' || name
                   WHEN source IN ('user', 'database user')
                   THEN format('ALTER ROLE %I%s RESET %s', login,
                               CASE WHEN in_database THEN format(' IN DATABASE %I', current_database()) END, name)
                   WHEN source = 'client' THEN 'Take it out of PGOPTIONS, or out of the options in the URL.'
                   ELSE 'Change it in the server''s configuration.' END,
           is_fatal AND login = session_user
    FROM harmful ORDER BY login <> session_user, login, name LIMIT 50)sql");
  std::vector<HarmfulDefault> found;
  found.reserve(rows.size());
  for (const Values& row : rows) {
    found.push_back({row[0].value_or(""), row[1].value_or(""), row[2].value_or(""), row[3] == "t"});
  }
  return found;
}

}  // namespace outbox::store
