-- Which agents may use a destination. guards.agents lists their names; without it, all may.

CREATE OR REPLACE FUNCTION outbox_private.admits(guards jsonb, agent text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(guards -> 'agents' ? agent, true);
GRANT EXECUTE ON FUNCTION outbox_private.admits(jsonb, text)
TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

-- The destination, or a refusal if it is closed to this agent.
CREATE OR REPLACE FUNCTION outbox_private.open_to(agent text, d outbox_private.destination)
RETURNS outbox_private.destination LANGUAGE plpgsql AS $$
BEGIN
  IF NOT outbox_private.admits(d.guards, agent) THEN
    RAISE insufficient_privilege USING HINT = 'An operator can add it to that setting',
      MESSAGE = format('%s may not send to %s: it is not among that destination''s agents',
                       outbox_private.quoted(agent), d.name);
  END IF;
  RETURN d;
END $$;

-- Whether the caller is told of a destination. Whoever reviews or dispatches is told of all.
CREATE OR REPLACE FUNCTION outbox_private.is_shown(guards jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN outbox_private.admits(guards, outbox_private.actor()) OR outbox_private.has_role('reviewer')
       OR outbox_private.has_role('dispatcher');
GRANT EXECUTE ON FUNCTION outbox_private.is_shown(jsonb) TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
