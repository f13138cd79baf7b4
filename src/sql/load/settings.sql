-- The public functions run in other people's sessions, so each brings the settings that its meaning depends on. Above all,
-- hashes and content keys are made from text, and bytea_output would change them. Outbox's own programs set the same for
-- their connections, in store/connection.cpp.
DO $$
BEGIN
  EXECUTE (
    SELECT string_agg(format(
             'ALTER FUNCTION %s SET bytea_output = hex SET DateStyle = ISO SET IntervalStyle = postgres SET array_nulls = on '
             'SET standard_conforming_strings = on SET transform_null_equals = off', oid::regprocedure), '; ')
    FROM pg_proc
    WHERE pronamespace = 'outbox'::regnamespace AND prosecdef AND ctid <> ALL (current_setting('outbox.old_functions')::tid[]));
END $$;
