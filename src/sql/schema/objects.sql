-- What the catalog really holds of the two schemas. faults.sql compares it with what it should hold, which is this same
-- description of a sound outbox: tables.sql has it for the numbered migrations, and load/record.sql writes it for src/sql.

-- Tables and their parts, types, and the functions that checks call. `shape` can't be changed without loss, and
-- `definition` is SQL from which the rest can be rebuilt. The settings fix how PostgreSQL prints it.
CREATE OR REPLACE FUNCTION outbox_private.table_objects()
RETURNS TABLE (kind text, parent text, name text, shape text, definition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off SET DateStyle = ISO
SET IntervalStyle = postgres SET TimeZone = UTC SET bytea_output = hex SET standard_conforming_strings = on AS $$
  WITH relation AS (
    SELECT oid, relname::text, relkind, relpersistence, relreplident FROM pg_class
    WHERE relnamespace = 'outbox_private'::regnamespace AND relkind IN ('r', 'c')
  ), attribute AS (
    SELECT r.relname, r.relkind, a.attrelid, a.attnum, a.attname::text, a.attnotnull, a.attidentity,
           format_type(a.atttypid, a.atttypmod) AS type
    FROM relation r JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped)
  SELECT 'table', relname, '', '', CASE relpersistence WHEN 'u' THEN 'SET UNLOGGED' ELSE 'SET LOGGED' END
  FROM relation WHERE relkind = 'r'
  UNION ALL
  SELECT 'column', a.relname, a.attname, a.type, concat_ws('; ', CASE WHEN a.attnotnull THEN 'SET NOT NULL' END,
           'SET DEFAULT ' || pg_get_expr(d.adbin, d.adrelid),
           'ADD GENERATED ' || CASE a.attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END || ' AS IDENTITY')
  FROM attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum) WHERE a.relkind = 'r'
  UNION ALL
  SELECT 'type', '', relname, '', string_agg(format('%I %s', attname, type), ', ' ORDER BY attnum)
  FROM attribute WHERE relkind = 'c' GROUP BY relname
  UNION ALL
  SELECT 'constraint', r.relname, c.conname, '', pg_get_constraintdef(c.oid)
  FROM relation r JOIN pg_constraint c ON c.conrelid = r.oid LEFT JOIN pg_index i ON i.indexrelid = c.conindid
  WHERE c.contype IN ('p', 'u', 'c') AND i.indisvalid IS NOT FALSE
  UNION ALL
  SELECT 'index', r.relname, c.relname, '', pg_get_indexdef(c.oid)
  FROM relation r JOIN pg_index i ON i.indrelid = r.oid JOIN pg_class c ON c.oid = i.indexrelid
  WHERE i.indisvalid AND NOT EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = r.oid AND k.conindid = c.oid)
  UNION ALL
  SELECT 'replica identity', r.relname, '', '', CASE r.relreplident WHEN 'f' THEN 'FULL' ELSE 'DEFAULT' END FROM relation r
  WHERE r.relreplident = 'f' OR EXISTS (
    SELECT FROM pg_index i
    WHERE i.indrelid = r.oid AND CASE r.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)
  UNION ALL
  SELECT 'function', '', p.proname, '', pg_get_functiondef(p.oid) FROM pg_proc p
  WHERE p.pronamespace = 'outbox_private'::regnamespace AND p.oid IN (
    SELECT d.refobjid FROM relation r JOIN pg_constraint c ON c.conrelid = r.oid
    JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_constraint'::regclass, c.oid, 'pg_proc'::regclass))
$$;

-- Whatever has an owner and grants. `kind` and `name` are as GRANT takes them, and a column's grants count as its table's.
CREATE OR REPLACE FUNCTION outbox_private.owned_objects()
RETURNS TABLE (kind text, name text, id oid, owner oid, acl aclitem[], column_acl aclitem[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
  SELECT 'SCHEMA', nspname::text, oid, nspowner, coalesce(nspacl, acldefault('n', nspowner)), NULL::aclitem[]
  FROM pg_namespace WHERE nspname IN ('outbox', 'outbox_private')
  UNION ALL
  SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, oid::regclass::text, oid, relowner,
         CASE WHEN relkind <> 'c' THEN coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)) END,
         (SELECT array_agg(item) FROM pg_attribute a, unnest(a.attacl) item WHERE a.attrelid = c.oid AND NOT a.attisdropped)
  FROM pg_class c
  WHERE relnamespace IN (to_regnamespace('outbox'), 'outbox_private'::regnamespace) AND relkind IN ('r', 'v', 'S', 'c')
  UNION ALL
  -- The space keeps a search for calls from taking this name for one.
  SELECT 'FUNCTION', format('%s.%I (%s)', pronamespace::regnamespace, proname, oidvectortypes(proargtypes)), oid, proowner,
         coalesce(proacl, acldefault('f', proowner)), NULL
  FROM pg_proc WHERE pronamespace IN (to_regnamespace('outbox'), 'outbox_private'::regnamespace) AND prokind = 'f'
$$;

CREATE OR REPLACE FUNCTION outbox_private.is_own_role(role oid) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT pg_get_userbyid(role) IN ('outbox_agent', 'outbox_reviewer', 'outbox_dispatcher', 'outbox_web', 'outbox_bounces')
$$;

-- The grants that Outbox decides, as "GRANTEE PRIVILEGE": those to the owner, to PUBLIC and to its own roles. MAINTAIN is
-- left out, since only newer servers have it.
CREATE OR REPLACE FUNCTION outbox_private.managed_grants(owner oid, acl aclitem[], column_acl aclitem[]) RETURNS text[]
LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT concat_ws(' ', who, a.privilege_type, CASE WHEN a.is_grantable THEN 'grantable' END, l.level)
    FROM (VALUES (acl, NULL), (column_acl, 'of a column')) l (items, level), aclexplode(nullif(l.items, '{}')) a,
         coalesce(CASE a.grantee WHEN owner THEN 'owner' WHEN 0 THEN 'PUBLIC' END, pg_get_userbyid(a.grantee)) who
    WHERE (a.grantee IN (owner, 0) OR outbox_private.is_own_role(a.grantee)) AND a.privilege_type <> 'MAINTAIN'
    ORDER BY 1)
$$;

-- Hashes of a function or a view: `shape` is the part that CREATE OR REPLACE can't change.
CREATE OR REPLACE FUNCTION outbox_private.code_hashes(kind text, id oid, OUT shape text, OUT body text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off SET DateStyle = ISO
SET IntervalStyle = postgres SET TimeZone = UTC SET bytea_output = hex SET standard_conforming_strings = on AS $$
  SELECT left(encode(sha256(convert_to(shape, 'UTF8')), 'hex'), 12), left(encode(sha256(convert_to(body, 'UTF8')), 'hex'), 12)
  FROM (
    SELECT pg_get_function_arguments(id) || pg_get_function_result(id), pg_get_functiondef(id) WHERE kind = 'FUNCTION'
    UNION ALL
    SELECT (SELECT string_agg(attname || format_type(atttypid, atttypmod), ',' ORDER BY attnum) FROM pg_attribute WHERE attrelid = id),
           concat(replace(pg_get_viewdef(id), '( VALUES', '(VALUES'), reloptions)  -- a dump adds that space
    FROM pg_class WHERE kind = 'TABLE' AND oid = id AND relkind = 'v') code (shape, body)
$$;

-- The enabled triggers that call a function of Outbox's.
CREATE OR REPLACE FUNCTION outbox_private.own_triggers() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
  SELECT format('%I on %s', t.tgname, t.tgrelid::regclass) FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
  WHERE p.pronamespace = 'outbox_private'::regnamespace AND t.tgenabled IN ('O', 'A')
$$;

-- Leaves the caller's objects with all of their owner's rights, and none for PUBLIC or Outbox's roles.
CREATE OR REPLACE FUNCTION outbox_private.revoke_grants() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE (SELECT string_agg(format('REVOKE ALL ON %1$s %2$s FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, '
                                    'outbox_web, outbox_bounces CASCADE; GRANT ALL ON %1$s %2$s TO CURRENT_USER', kind, name), ';')
           FROM outbox_private.owned_objects() WHERE kind <> 'TYPE' AND pg_get_userbyid(owner) = current_user);
END $$;
