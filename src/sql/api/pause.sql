-- Pause and resume. Both verbs lock only `control`, as the gate does, so no agent can delay them, and nothing
-- passes the gate once a pause has committed.

-- Any reviewer may pause anything, and lift a pause that names no destination. One that does is for its reviewers to lift.
CREATE OR REPLACE FUNCTION outbox_private.may_resume(destination text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN destination IS NULL THEN outbox_private.has_role('reviewer')
              ELSE outbox_private.may_review_destination(destination) END
$$;

-- The pauses that concern the caller. After a restore, a person who looks too early would find only some of the flags.
CREATE OR REPLACE FUNCTION outbox_private.pause_list() RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_agg(to_jsonb(p) - 'automatic' || jsonb_build_object(
           'at', outbox_private.utc(p.at), 'may_resume', outbox_private.may_resume(p.destination), 'reason',
           CASE WHEN p.automatic AND p.agent IS NULL AND c.quarantined_to IS NOT NULL
                THEN 'The dispatcher is still flagging actions: wait until this no longer says so. ' || p.reason
                ELSE p.reason END) ORDER BY p.at), '[]')
  FROM outbox_private.pause p, outbox_private.control c
  WHERE p.agent IS NULL OR p.agent = outbox_private.actor() OR outbox_private.has_role('reviewer')
$$;

CREATE OR REPLACE FUNCTION outbox_private.pause_scope(destination text, agent text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT concat('everything', ' from ' || agent, ' to ' || destination)
$$;

-- Returns the reviewer, with `control` locked.
CREATE OR REPLACE FUNCTION outbox_private.begin_pause_change(verb text, destination text, agent text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  reviewer text := outbox_private.require_role(verb, 'reviewer');
BEGIN
  IF destination IS NOT NULL THEN
    PERFORM outbox_private.find_destination(destination, even_if_removed => true);
  END IF;
  IF agent IS NOT NULL THEN
    PERFORM outbox_private.check_name('agent', agent);
  END IF;
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  RETURN reviewer;
END $$;

CREATE OR REPLACE FUNCTION outbox.pause(destination text DEFAULT NULL, agent text DEFAULT NULL,
                                        reason text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reviewer text := outbox_private.begin_pause_change('pause', destination, agent);
  known outbox_private.pause;
  added text := concat('Also paused by ', reviewer, ': ' || reason);
  is_news boolean := true;
BEGIN
  PERFORM outbox_private.check_note('reason', reason);
  INSERT INTO outbox_private.pause (destination, agent, actor, reason) VALUES (destination, agent, reviewer, reason)
  ON CONFLICT DO NOTHING RETURNING * INTO known;
  IF NOT FOUND THEN
    -- Whoever resumes must have seen this caller's wish too.
    SELECT * INTO known FROM outbox_private.pause p
    WHERE (p.destination, p.agent) IS NOT DISTINCT FROM (pause.destination, pause.agent);
    is_news := (known.actor <> reviewer OR reason <> coalesce(known.reason, '')) IS TRUE
               AND strpos(coalesce(known.reason, ''), added) = 0;
    UPDATE outbox_private.pause p
    SET id = DEFAULT, reason = CASE WHEN is_news THEN left(concat_ws('; ', p.reason, added), 20000) ELSE p.reason END
    WHERE p.id = known.id;
    known.id := NULL;
  END IF;
  IF is_news THEN
    PERFORM outbox_private.log_event(NULL, 'paused',
      jsonb_build_object('destination', destination, 'agent', agent, 'reason', reason));
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'pause', known.id, 'message', concat(
    'Paused ', outbox_private.pause_scope(destination, agent), '. Calls that are already leaving will finish.',
    CASE WHEN agent IS NOT NULL AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname::text = agent COLLATE "C")
              AND NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.name = agent)
         THEN ' No login or token has that name: check its spelling.' END));
END $$;
GRANT EXECUTE ON FUNCTION outbox.pause(text, text, text) TO outbox_reviewer, outbox_web;

-- Lifts the pause with this id alone, or else every pause that lies within the arguments and that the caller may lift. A
-- wider one stays.
CREATE OR REPLACE FUNCTION outbox.resume(destination text DEFAULT NULL, agent text DEFAULT NULL, pause text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  is_scoped constant boolean := destination IS NOT NULL OR agent IS NOT NULL;
  lifted boolean;
BEGIN
  PERFORM outbox_private.begin_pause_change('resume', destination, agent);
  IF pause IS NOT NULL THEN
    SELECT p.destination, p.agent INTO destination, agent FROM outbox_private.pause p
    WHERE p.id::text = pause AND (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent);
    IF NOT FOUND THEN
      RAISE SQLSTATE 'OB004' USING HINT = 'Look at the pauses again first',
        MESSAGE = concat('nothing was resumed: no pause', CASE WHEN is_scoped THEN ' of that destination or agent' END,
                         ' has that id. It may have been lifted, or set again, since you looked');
    END IF;
  END IF;
  IF NOT outbox_private.may_resume(destination) THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s may not resume %s: it is not among that destination''s reviewers',
                                                        outbox_private.quoted(outbox_private.actor()), destination);
  END IF;
  WITH gone AS (
    DELETE FROM outbox_private.pause p
    WHERE (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent) AND (pause IS NULL OR p.id::text = pause)
      AND outbox_private.may_resume(p.destination)
    RETURNING p.*
  ), noted AS (
    INSERT INTO outbox_private.resumed
    SELECT g.agent, clock_timestamp() FROM gone g WHERE g.agent IS NOT NULL AND g.destination IS NULL
    ON CONFLICT ON CONSTRAINT resumed_pkey DO UPDATE SET at = excluded.at
  )
  SELECT count(*) > 0 INTO lifted FROM gone;
  IF lifted THEN
    PERFORM outbox_private.log_event(NULL, 'resumed', jsonb_build_object('destination', destination, 'agent', agent));
    PERFORM outbox_private.notify_dispatcher();
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'message', concat(
    CASE WHEN lifted THEN 'Resumed.'
         WHEN EXISTS (SELECT FROM outbox_private.pause p
                      WHERE resume.destination IS NULL AND NOT outbox_private.may_resume(p.destination)
                        AND (resume.agent IS NULL OR p.agent = resume.agent))
         THEN 'Only a destination''s own reviewers may lift its pause.' ELSE 'There was no such pause.' END,
    (SELECT ' Still paused: ' || string_agg(outbox_private.pause_scope(p.destination, p.agent), '; ' ORDER BY p.at)
            || '.' FROM outbox_private.pause p)));
END $$;
GRANT EXECUTE ON FUNCTION outbox.resume(text, text, text) TO outbox_reviewer, outbox_web;
