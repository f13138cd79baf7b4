-- Who is calling, and what they may do. Everything else asks these, and never reads session_user.

-- The body is bound now, so a reader of the views can't change its meaning with a search_path.
CREATE OR REPLACE FUNCTION outbox_private.actor() RETURNS text
LANGUAGE sql STABLE RETURN session_user::text;

-- Whether the caller is an 'agent' or a 'reviewer'. The schema's owner, current_user here, is both.
CREATE OR REPLACE FUNCTION outbox_private.has_role(role text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN pg_has_role(session_user, 'outbox_' || role, 'MEMBER')
      OR pg_has_role(session_user, current_user, 'MEMBER');
END $$;

-- Returns the actor, who must have one of the roles.
CREATE OR REPLACE FUNCTION outbox_private.require_role(verb text, VARIADIC roles text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  role text;
BEGIN
  FOREACH role IN ARRAY roles LOOP
    IF outbox_private.has_role(role) THEN
      RETURN outbox_private.actor();
    END IF;
  END LOOP;
  RAISE insufficient_privilege USING MESSAGE = format('%s may not %s: that needs the role outbox_%s',
    outbox_private.quoted(outbox_private.actor()), verb, array_to_string(roles, ' or outbox_'));
END $$;

-- Whether the caller may see and cancel this agent's actions.
CREATE OR REPLACE FUNCTION outbox_private.oversees(agent text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT agent = outbox_private.actor() OR outbox_private.has_role('reviewer')
$$;
