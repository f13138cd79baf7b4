-- For record.sql: the functions that this load has written.
SELECT set_config('outbox.own_functions', ARRAY(
  SELECT oid FROM pg_proc WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace)
    AND ctid <> ALL (current_setting('outbox.old_functions')::tid[]))::text, true);

-- No public function gains by JIT: each reads a bounded part of a table, but the planner's estimate grows with the whole.
-- Among ten million actions, metrics() took 700 ms with it and 5 ms without.
DO $$
BEGIN
  EXECUTE (SELECT string_agg(format('ALTER FUNCTION %s SET jit = off', oid::regprocedure), '; ') FROM pg_proc
           WHERE pronamespace = 'outbox'::regnamespace AND ctid <> ALL (current_setting('outbox.old_functions')::tid[]));
END $$;

-- Drops the functions that this load hasn't written, since a changed signature leaves the old one beside the new. The
-- owner's own functions may stay in the schema outbox, under names of their own. One that a table's check calls belongs
-- to the numbered migrations.
--
-- A change of result type or of an argument's name needs a DROP in a numbered migration, as does a new signature that a
-- view calls.
DO $$
DECLARE
  stale text;
  dependants text;
BEGIN
  WITH known AS (
    SELECT oid, proname, pronamespace, ctid <> ALL (current_setting('outbox.old_functions')::tid[]) AS written
    FROM pg_proc WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace) AND prokind = 'f')
  SELECT string_agg(oid::regprocedure::text, ', ') INTO stale FROM known
  WHERE NOT written AND proname NOT IN ('recorded_version', 'recorded_objects')  -- record.sql writes those next
    AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.refobjid = known.oid AND d.classid = 'pg_constraint'::regclass)
    AND (pronamespace = 'outbox_private'::regnamespace
         OR (pronamespace, proname) IN (SELECT pronamespace, proname FROM known WHERE written));
  IF stale IS NOT NULL THEN
    EXECUTE 'DROP FUNCTION ' || stale;
  END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependants = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING HINT = 'Drop what depends on it, migrate, and create that again',
    MESSAGE = 'a function that this version replaces is in use: ' || replace(dependants, E'\n', '; ');
END $$;

-- PostgreSQL lets everyone execute a new function.
DO $$
BEGIN
  EXECUTE (SELECT format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', string_agg(id::regprocedure::text, ', '))
           FROM unnest(current_setting('outbox.own_functions')::oid[]) id);
END $$;
