-- The text of src/sql/schema/tables.sql, in a database that has had the numbered migrations and schema/objects.sql.
SELECT $head$-- Generated: what the numbered migrations leave, as table_objects() describes it. Don't edit it. Whenever it is out of date,
-- the test Schema.TheListOfTablesIsWhatTheMigrationsLeave fails, and writes the new one.
CREATE OR REPLACE FUNCTION outbox_private.migrated_objects()
RETURNS TABLE (kind text, parent text, name text, shape text, definition text) LANGUAGE sql STABLE AS $objects$ VALUES
$head$ || string_agg(format('(%L, %L, %L, %L, %L)', kind, parent, name, shape, definition), E',\n'
                     ORDER BY parent COLLATE "C", kind COLLATE "C", name COLLATE "C") || E'\n$objects$;'
FROM outbox_private.table_objects()
