-- Takes back every right of PUBLIC and of Outbox's roles, so that the grants beside the definitions are all there is.
-- What somebody else owns in these schemas is left alone.
SELECT outbox_private.revoke_grants();

GRANT USAGE ON SCHEMA outbox TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web, outbox_bounces;
GRANT SELECT ON outbox.schema_version TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web, outbox_bounces;
GRANT USAGE ON SCHEMA outbox_private TO outbox_dispatcher;

-- Notes where each function's catalog row lies. end.sql drops those whose row hasn't been written since.
SELECT set_config('outbox.old_functions', ARRAY(
  SELECT ctid FROM pg_proc WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace))::text, true);

-- A function's body may name one that is yet to be defined. The tests check every body.
SET LOCAL check_function_bodies = off;
