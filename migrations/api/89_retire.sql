-- Drops the functions that this migration's transaction hasn't written: a changed signature leaves the old one
-- beside the new. A function of the owner's own may stay in the schema outbox, under a name of its own. One that a
-- table's check calls belongs to the numbered migrations.
--
-- It runs after every definition, and before the grants, which touch all functions. A change of result type or
-- of an argument's name needs a DROP in a numbered migration, as does a new signature that a view calls.
DO $$
DECLARE
  stale text;
BEGIN
  WITH known AS (
    SELECT oid, proname, pronamespace, xmin = pg_current_xact_id()::xid AS written FROM pg_proc
    WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace) AND prokind = 'f')
  SELECT string_agg(oid::regprocedure::text, ', ') INTO stale FROM known
  WHERE NOT written
    AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.refobjid = known.oid AND d.classid = 'pg_constraint'::regclass)
    AND (pronamespace = 'outbox_private'::regnamespace
         OR (pronamespace, proname) IN (SELECT pronamespace, proname FROM known WHERE written));
  IF stale IS NOT NULL THEN
    EXECUTE 'DROP FUNCTION ' || stale;
  END IF;
END $$;
