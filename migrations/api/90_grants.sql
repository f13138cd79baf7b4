-- Who may use what. Runs last, and starts from nothing: PostgreSQL lets everyone execute a new function.
REVOKE ALL ON SCHEMA outbox, outbox_private
  FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
REVOKE ALL ON ALL TABLES IN SCHEMA outbox, outbox_private
  FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
REVOKE ALL ON ALL SEQUENCES IN SCHEMA outbox, outbox_private
  FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA outbox, outbox_private
  FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

GRANT USAGE ON SCHEMA outbox TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
GRANT SELECT ON outbox.schema_version TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
GRANT USAGE ON SCHEMA outbox_private TO outbox_dispatcher;

-- Only reviewers may update or delete: either right would also let an agent LOCK the tables.
GRANT SELECT ON outbox.actions, outbox.revisions, outbox.attempts, outbox.events, outbox.destinations
  TO outbox_agent, outbox_reviewer, outbox_web;
-- `outbox check` compares them with the config.
GRANT SELECT ON outbox.destinations TO outbox_dispatcher;
GRANT SELECT ON outbox.steps TO outbox_agent, outbox_reviewer, outbox_web;
GRANT INSERT ON outbox.actions TO outbox_agent;
GRANT UPDATE, DELETE ON outbox.actions TO outbox_reviewer;

-- Functions go by name, so that a signature is written only once.
DO $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s', p.oid::regprocedure, g.roles)
    FROM (VALUES
      ('outbox_dispatcher', 'outbox_private',
       '{identify, has_forgotten, write_back, quarantine}'),
      ('outbox_dispatcher', 'outbox_private',
       '{publish_unless_active, take_over, step_down, survey, rest, due, orphans, exchange, mark_destination}'),
      ('outbox_dispatcher', 'outbox_private', '{republish, latest_sent, allowance, who_is_at_work}'),
      ('outbox_dispatcher', 'outbox_private', '{lookup_wrong, distrust_lookup, trust_lookups}'),
      ('outbox_dispatcher', 'outbox_private',
       '{read_clock, keep_clock_origin, record_clock_step, move_deadlines, on_time, if_on_time, epoch_us}'),
      ('outbox_agent, outbox_reviewer, outbox_web', 'outbox', '{currency_exponents}'),
      ('outbox_web', 'outbox', '{act_as, open_session, close_session}'),
      -- These check the role again, so outbox_web gets only what the token that it presents has.
      ('outbox_agent, outbox_web', 'outbox', '{enqueue}'),
      ('outbox_agent, outbox_reviewer, outbox_web', 'outbox', '{receipt, cancel, begin_bulk, status, list, count, inspect, log}'),
      ('outbox_reviewer, outbox_web', 'outbox', '{edit, approve, hold, requeue, resolve, erase, pause, resume, activity}'),
      ('outbox_dispatcher', 'outbox_private', '{take_stock, check_digest}'),
      ('outbox_reviewer, outbox_web', 'outbox', '{metrics, uncancel}'),
      ('outbox_agent, outbox_web', 'outbox', '{begin_step, finish_step, fail_step, extend_step, remember}'),
      ('outbox_agent, outbox_reviewer, outbox_web', 'outbox', '{recall, request_key}'),
      ('outbox_reviewer, outbox_web', 'outbox', '{reset_step, runs}'),
      ('outbox_agent, outbox_reviewer', 'outbox', '{drill_destinations}'),  -- tells an agent which role it lacks
      ('outbox_reviewer', 'outbox', '{drill_actions, drill_steps, drill_values}'),
      -- The views call these with their reader's rights.
      ('outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web', 'outbox_private',
       '{actor, has_role, is_acting, bearer, may_read, step_state, has_passed, vouched_now, admits, is_shown}'),
      ('outbox_agent, outbox_reviewer, outbox_web', 'outbox_private',
       '{etag, twin_fate, correction_number, is_known_to_have_arrived}')
    ) AS g (roles, schema, names)
    JOIN pg_proc p ON p.pronamespace = g.schema::regnamespace AND p.proname = ANY (g.names::name[])
  LOOP
    EXECUTE statement;
  END LOOP;
END $$;
