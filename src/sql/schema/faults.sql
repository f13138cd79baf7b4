-- How the outbox differs from a sound one. `migrate`, `check` and the dispatcher all go by these functions.
--
-- Each fault has a `severity`: 'unsafe' if nothing may be sent, 'broken' if something fails or may be slow, and else
-- 'warning'. `mend` is the SQL that removes it: empty if loading src/sql does, and null if nothing can without loss.
-- Mends run in the order of `step`, and those of step 1 before src/sql is loaded. An operator's own indexes, triggers, views and grants to read are no faults.

CREATE OR REPLACE FUNCTION outbox_private.table_faults()
RETURNS TABLE (step integer, severity text, problem text, object text, mend text) LANGUAGE sql STABLE AS $$
  WITH actual AS MATERIALIZED (SELECT * FROM outbox_private.table_objects()),
  compared AS (
    SELECT e.*, format('outbox_private.%I', e.parent) AS relation, a.shape AS found_shape, a.definition AS found
    FROM outbox_private.migrated_objects() e LEFT JOIN actual a USING (kind, parent, name)
    WHERE e.kind = 'table' OR e.parent = '' OR e.parent IN (SELECT parent FROM actual WHERE kind = 'table'))
  SELECT 0, 'unsafe', CASE WHEN found IS NULL THEN format('a %s is missing', kind) ELSE 'a column has another type' END,
         concat_ws('.', relation, nullif(name, '')) || CASE WHEN found IS NULL THEN '' ELSE format(' (not %s)', shape) END, NULL
  FROM compared WHERE kind IN ('table', 'column') AND found_shape IS DISTINCT FROM shape
  UNION ALL
  SELECT 3, 'unsafe', 'a column lacks its default, its identity or NOT NULL', relation || '.' || name,
         string_agg(format('ALTER TABLE %s ALTER %I %s', relation, name, part), ';' ORDER BY place)
  FROM compared, string_to_table(definition, '; ') WITH ORDINALITY p (part, place)
  WHERE kind = 'column' AND found <> definition AND part <> ALL (string_to_array(found, '; ')) GROUP BY relation, name
  UNION ALL
  SELECT 3, 'unsafe', format('a %s is missing or changed', kind), 'outbox_private.' || name, CASE kind
           WHEN 'type' THEN format('DROP TYPE IF EXISTS outbox_private.%1$I; CREATE TYPE outbox_private.%1$I AS (%2$s)', name, definition)
           ELSE definition END
  FROM compared WHERE kind IN ('type', 'function') AND found IS DISTINCT FROM definition
  UNION ALL
  SELECT 4, 'unsafe', 'a constraint is missing or changed', format('%s on %s', name, relation),
         format('ALTER TABLE %1$s DROP CONSTRAINT IF EXISTS %2$I, ADD CONSTRAINT %2$I %3$s', relation, name, definition)
  FROM compared
  WHERE kind = 'constraint' AND (parent, definition) NOT IN (SELECT parent, definition FROM actual WHERE kind = 'constraint')
  UNION ALL
  SELECT 4, CASE WHEN definition LIKE 'CREATE UNIQUE%' THEN 'unsafe' ELSE 'broken' END, 'an index is missing, invalid or changed',
         'outbox_private.' || name, format('DROP INDEX IF EXISTS outbox_private.%I; %s', name, definition)
  FROM compared WHERE kind = 'index' AND found IS DISTINCT FROM definition
  UNION ALL
  SELECT 5, 'broken', 'a table has no replica identity, which a publication needs', relation,
         format('ALTER TABLE %s REPLICA IDENTITY %s', relation, definition)
  FROM compared WHERE kind = 'replica identity' AND found IS NULL
  UNION ALL
  -- Only the owner reads the private tables, and row-level security binds an owner only if it is forced.
  SELECT 2, 'unsafe', 'row-level security hides rows from Outbox', oid::regclass::text,
         format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass)
         || CASE WHEN oid = to_regclass('outbox.schema_version') THEN ', DISABLE ROW LEVEL SECURITY' ELSE '' END
  FROM pg_class
  WHERE relrowsecurity AND (oid = to_regclass('outbox.schema_version') OR relforcerowsecurity AND
                            relnamespace = 'outbox_private'::regnamespace AND relname IN (SELECT parent FROM compared))
$$;

-- Compares with the record. With `thorough`, also the text of each function and view, which only the owner can change, and
-- which a drill changes on purpose. Another version of PostgreSQL may print the same text differently.
CREATE OR REPLACE FUNCTION outbox_private.code_faults(thorough boolean)
RETURNS TABLE (step integer, severity text, problem text, object text, mend text) LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF to_regprocedure('outbox_private.recorded_objects()') IS NULL THEN
    RETURN QUERY VALUES (6, 'unsafe', 'a function or a view is missing', 'outbox_private.recorded_objects', '');
    RETURN;
  END IF;
  RETURN QUERY
  WITH recorded AS MATERIALIZED (SELECT * FROM outbox_private.recorded_objects()),
  compared AS MATERIALIZED (
    SELECT r.*, o.id, o.owner, o.acl || o.column_acl AS acl, outbox_private.managed_grants(o.owner, o.acl, o.column_acl) AS granted,
           (SELECT nspowner FROM pg_namespace WHERE nspname = 'outbox') AS schema_owner
    FROM recorded r LEFT JOIN outbox_private.owned_objects() o USING (kind, name) WHERE r.grants IS NOT NULL)
  SELECT 6, 'unsafe', 'a function or a view is missing', c.name, '' FROM compared c WHERE c.id IS NULL AND c.body IS NOT NULL
  UNION ALL
  SELECT 6, 'unsafe', 'a trigger is missing or disabled', r.name, ''
  FROM recorded r WHERE r.kind = 'TRIGGER' AND r.name NOT IN (SELECT outbox_private.own_triggers())
  UNION ALL
  SELECT 1, CASE WHEN server.same THEN 'broken' ELSE 'warning' END,
         CASE WHEN server.same THEN 'a function or a view was replaced'
              ELSE 'a function or a view reads differently under this version of PostgreSQL' END, c.name,
         CASE WHEN h.shape = c.shape OR NOT server.same THEN ''
              ELSE format('DROP %s %s', replace(c.kind, 'TABLE', 'VIEW'), c.name) END
  FROM compared c, outbox_private.code_hashes(c.kind, c.id) h,
       (SELECT r.name::integer = current_setting('server_version_num')::integer / 10000 FROM recorded r
        WHERE r.kind = 'SERVER') server (same)
  WHERE thorough AND h.body <> c.body
  UNION ALL
  -- store/schema_owner.cpp mends this, since it takes more than the owner's rights. A table's sequences follow it.
  SELECT 0, 'unsafe', 'an object has another owner than the schema outbox', c.name, ''
  FROM compared c WHERE c.owner <> c.schema_owner AND c.kind <> 'SEQUENCE'
  UNION ALL
  -- Even an owner can lose its rights, and the migration needs them.
  SELECT 1, 'broken', 'a grant is missing', c.name,
         CASE WHEN c.granted @> ARRAY(
                SELECT g FROM unnest(c.grants) g WHERE g LIKE 'owner %') THEN ''
              ELSE format('GRANT ALL ON %s %s TO CURRENT_USER', c.kind, c.name) END
  FROM compared c WHERE c.id IS NOT NULL AND NOT c.grants <@ c.granted
  UNION ALL
  SELECT 6, CASE WHEN bool_and(g ~ '^\S+ (SELECT|USAGE)') THEN 'broken' ELSE 'unsafe' END,
         'PUBLIC or one of Outbox''s roles has a right that it must not have', c.name, ''
  FROM compared c, unnest(c.granted) g WHERE g <> ALL (c.grants) AND g NOT LIKE 'owner %' GROUP BY c.name
  UNION ALL
  -- Others may read, and may call the public functions, which ask for a role themselves.
  SELECT 1, 'warning', format('%s has a right with which it can get around review', a.grantee::regrole), c.name,
         format('REVOKE %s ON %s %s FROM %s CASCADE', string_agg(DISTINCT a.privilege_type, ', '), c.kind, c.name, a.grantee::regrole)
  FROM compared c, aclexplode(nullif(c.acl, '{}')) a
  WHERE a.grantee NOT IN (0, c.owner) AND NOT outbox_private.is_own_role(a.grantee)
    AND (a.privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER', 'CREATE')
         OR a.privilege_type = 'EXECUTE' AND c.name LIKE 'outbox\_private.%')
  GROUP BY c.kind, c.name, a.grantee;
END $$;

-- What a partial dump, a subscription or a crash leaves wrong in the rows. It needs sound tables.
CREATE OR REPLACE FUNCTION outbox_private.row_faults()
RETURNS TABLE (step integer, severity text, problem text, object text, mend text) LANGUAGE plpgsql STABLE AS $$
DECLARE
  e record;
  relation text;
  answer boolean;
  highest text;
BEGIN
  severity := 'unsafe';
  FOR e IN SELECT * FROM outbox_private.migrated_objects() m WHERE m.name = 'only_row' OR m.definition LIKE '%AS IDENTITY' LOOP
    relation := format('outbox_private.%I', e.parent);
    IF e.name = 'only_row' THEN
      EXECUTE format('SELECT NOT EXISTS (TABLE %s)', relation) INTO answer;
      step := 8; problem := 'a table lacks its one row'; object := relation;
      mend := format('INSERT INTO %s DEFAULT VALUES', relation);
      IF e.parent = 'control' AND EXISTS (SELECT FROM outbox_private.action) THEN
        mend := mend || '; SELECT outbox_private.notice_restore(''it has lost its identity'')';
      END IF;
    ELSE
      step := 7; problem := 'a sequence is behind its table'; object := pg_get_serial_sequence(relation, e.name);
      -- Alerts are deleted, but the digests remember how far their numbers have come.
      highest := format('greatest((SELECT max(%I) FROM %s), %s)', e.name, relation,
                        CASE e.parent WHEN 'pending_alert' THEN '(SELECT told_to FROM outbox_private.progress)' ELSE '0' END);
      EXECUTE format('SELECT %s >= last_value + is_called::integer FROM %s', highest, object) INTO answer;
      mend := format('SELECT setval(%L, %s)', object, highest);
    END IF;
    IF answer THEN
      RETURN NEXT;
    END IF;
  END LOOP;

  -- Nothing tells whether a crash has already emptied it, of a pause for example.
  RETURN QUERY
  SELECT 9, 'unsafe', 'a table is unlogged, so a crash would empty it', c.oid::regclass::text,
         format('ALTER TABLE %s SET LOGGED; SELECT outbox_private.notice_restore(''a table was unlogged'')', c.oid::regclass)
  FROM outbox_private.migrated_objects() m JOIN pg_class c ON c.relname = m.parent::name
  WHERE m.definition = 'SET LOGGED' AND c.relnamespace = 'outbox_private'::regnamespace AND c.relpersistence = 'u';

  RETURN QUERY
  SELECT 8, 'broken', 'a table lacks its rows', 'outbox_private.queue_depth',
         'INSERT INTO outbox_private.queue_depth (state) '
         'SELECT unnest(''{held, needs_approval, sending, retrying, in_doubt, failed}''::text[])'
  WHERE NOT EXISTS (SELECT FROM outbox_private.queue_depth);

  -- Each action has a row in `action`, in `revision`, and in `queue` or `archive`. A dump leaves out whole tables.
  RETURN QUERY
  WITH sample AS ((SELECT id FROM outbox_private.action ORDER BY id LIMIT 200)
                  UNION ALL (SELECT id FROM outbox_private.action ORDER BY id DESC LIMIT 200)),
  filled (name, has_rows) AS (VALUES
    ('action', EXISTS (SELECT FROM outbox_private.action)), ('revision', EXISTS (SELECT FROM outbox_private.revision)),
    ('queue', (SELECT max(id) FROM outbox_private.queue) IS NOT NULL), ('archive', EXISTS (SELECT FROM outbox_private.archive)))
  SELECT 0, 'unsafe', 'a table has lost its rows', 'outbox_private.' || f.name, NULL FROM filled f
  WHERE NOT f.has_rows AND CASE WHEN f.name IN ('action', 'revision') THEN (SELECT bool_or(x.has_rows) FROM filled x)
    ELSE EXISTS (SELECT FROM sample s WHERE (SELECT true FROM outbox_private.queue q WHERE q.id = s.id) IS NULL
                                        AND (SELECT true FROM outbox_private.archive a WHERE a.id = s.id) IS NULL) END
  UNION
  -- One clashing row keeps all of a dump's rows out of a table.
  SELECT 0, 'unsafe', 'a table has lost its rows', 'outbox_private.action', NULL
  FROM (SELECT id FROM outbox_private.queue ORDER BY id LIMIT 200) q
  WHERE (SELECT true FROM outbox_private.action a WHERE a.id = q.id) IS NULL;
END $$;

-- All of them, for `check` and the dispatcher.
CREATE OR REPLACE FUNCTION outbox_private.faults(thorough boolean)
RETURNS TABLE (step integer, severity text, problem text, object text, mend text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = on SET enable_hashjoin = on SET enable_sort = on AS $$
BEGIN
  RETURN QUERY SELECT * FROM outbox_private.table_faults() UNION ALL SELECT * FROM outbox_private.code_faults(thorough);
  BEGIN
    RETURN QUERY SELECT * FROM outbox_private.row_faults();
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR null_value_not_allowed THEN
    IF NOT FOUND THEN  -- or else one of the faults above is the cause
      RAISE;
    END IF;
  END;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.faults(boolean) TO outbox_dispatcher;
