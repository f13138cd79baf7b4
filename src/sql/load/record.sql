-- Records what a migration has left: the version, the functions, views and triggers, and each object's
-- grants. The record is a pair of functions, so that it travels with the schema and never with the rows.
DO $$
BEGIN
  EXECUTE format('CREATE OR REPLACE FUNCTION outbox_private.recorded_version() RETURNS integer RETURN %s',
                 (SELECT version FROM outbox.schema_version));
  EXECUTE format(
    'CREATE OR REPLACE FUNCTION outbox_private.recorded_objects() '
    'RETURNS TABLE (kind text, name text, grants text[], shape text, body text) LANGUAGE sql STABLE AS %L', (
    SELECT 'VALUES ' || string_agg(format('(%L, %L, %L::text[], %L, %L)', kind, name, grants, shape, body), E',\n' ORDER BY kind, name)
    FROM (
      SELECT o.kind, o.name, outbox_private.managed_grants(o.owner, o.acl, o.column_acl) AS grants, h.shape, h.body
      FROM outbox_private.owned_objects() o LEFT JOIN outbox_private.code_hashes(o.kind, o.id) h ON true
      WHERE CASE o.kind
        WHEN 'SCHEMA' THEN true
        WHEN 'FUNCTION' THEN o.id = ANY (current_setting('outbox.own_functions')::oid[])
        WHEN 'SEQUENCE' THEN o.id IN (
          SELECT pg_get_serial_sequence(format('outbox_private.%I', e.parent), e.name)::regclass
          FROM outbox_private.migrated_objects() e WHERE e.definition LIKE '%AS IDENTITY')
        ELSE o.name = 'outbox.schema_version'
          OR o.name IN (SELECT format('outbox_private.%I', e.parent || e.name) FROM outbox_private.migrated_objects() e
                        WHERE e.kind IN ('table', 'type'))
          OR o.id IN (SELECT ev_class FROM pg_rewrite WHERE age(xmin) <= 0)  -- a view that this transaction has written
        END
      UNION ALL
      SELECT 'TRIGGER', name, NULL, NULL, NULL FROM outbox_private.own_triggers() name
      UNION ALL
      SELECT 'SERVER', (current_setting('server_version_num')::integer / 10000)::text, NULL, NULL, NULL) recorded));
END $$;
REVOKE ALL ON FUNCTION outbox_private.recorded_version(), outbox_private.recorded_objects() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.recorded_version(), outbox_private.recorded_objects() TO CURRENT_USER;
