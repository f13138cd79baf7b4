-- Who is calling, and what they may do. Everything else asks these, and never reads session_user.
--
-- `act_as` puts a secret into the setting outbox.secret until the transaction ends. Anyone can write a
-- setting, so it holds no verdict: each use checks the login and the secret again. outbox.via says what kind of secret it
-- is: empty for a token or a session, 'link' for a link's, or a chat's name for the id of one of its users.

CREATE OR REPLACE FUNCTION outbox_private.is_acting() RETURNS boolean
LANGUAGE sql STABLE RETURN coalesce(current_setting('outbox.secret', true), '') <> '';
GRANT EXECUTE ON FUNCTION outbox_private.is_acting() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.secret_hash(secret text) RETURNS bytea
LANGUAGE sql STABLE RETURN sha256(convert_to(secret, 'UTF8'));

CREATE OR REPLACE FUNCTION outbox_private.unknown_secret() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE invalid_authorization_specification USING MESSAGE = 'the token or session is unknown, revoked or expired';
END $$;

CREATE OR REPLACE FUNCTION outbox_private.acting_via() RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN outbox_private.is_acting() THEN nullif(current_setting('outbox.via', true), '') END;

-- Presents a secret until the transaction ends. An empty one would mean "as myself".
CREATE OR REPLACE FUNCTION outbox_private.act_via(via text, secret text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('outbox.via', coalesce(via, ''), true),
          set_config('outbox.secret', coalesce(nullif(secret, ''), 'none'), true);
END $$;

-- The owner of the secret that was presented.
CREATE OR REPLACE FUNCTION outbox_private.bearer(OUT name text, OUT role text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  secret text := current_setting('outbox.secret', true);
  via text := outbox_private.acting_via();
  presented bytea := outbox_private.secret_hash(secret);
BEGIN
  IF NOT (pg_has_role(session_user, 'outbox_web', 'MEMBER') OR pg_has_role(session_user, current_user, 'MEMBER')) THEN
    RAISE insufficient_privilege USING MESSAGE = 'acting for another needs the role outbox_web';
  END IF;
  IF via = 'link' THEN
    SELECT '(link)', 'reviewer' INTO name, role WHERE (outbox_private.find_link(secret)).digest_id IS NOT NULL;
  ELSIF via IS NOT NULL THEN
    SELECT t.name, t.role INTO name, role FROM outbox_private.token t
    WHERE t.role = 'reviewer' AND t.name = outbox_private.settings() -> 'chats' -> via -> 'reviewers' ->> secret;
  ELSE
    SELECT t.name, t.role INTO name, role FROM outbox_private.token t WHERE t.hash = presented;
  END IF;
  IF NOT FOUND AND via IS NULL THEN
    SELECT t.name, t.role INTO name, role
    FROM outbox_private.session s JOIN outbox_private.token t ON t.hash = s.token_hash
    WHERE s.hash = presented AND NOT outbox_private.has_passed(s.expires_at);
  END IF;
  IF NOT FOUND THEN
    PERFORM outbox_private.unknown_secret();
  END IF;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.bearer() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

-- The body is bound now, so a reader of the views can't change its meaning with a search_path.
CREATE OR REPLACE FUNCTION outbox_private.actor() RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN outbox_private.is_acting() THEN (outbox_private.bearer()).name ELSE session_user::text END;
GRANT EXECUTE ON FUNCTION outbox_private.actor() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

-- Whether the login is an 'agent' or a 'reviewer'. The schema's owner, current_user here, is both.
CREATE OR REPLACE FUNCTION outbox_private.login_has_role(role text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT pg_has_role(session_user, 'outbox_' || role, 'MEMBER') OR pg_has_role(session_user, current_user, 'MEMBER')
$$;

-- The same for the caller, who may be acting for another.
CREATE OR REPLACE FUNCTION outbox_private.has_role(role text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF outbox_private.is_acting() THEN
    RETURN (outbox_private.bearer()).role = role;
  END IF;
  RETURN outbox_private.login_has_role(role);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.has_role(text) TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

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

-- For each function of the dispatcher's that writes without being the active session. The grant isn't enough: a restore with
-- --no-acl lets everyone execute it.
CREATE OR REPLACE FUNCTION outbox_private.require_dispatcher() RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT outbox_private.login_has_role('dispatcher') THEN
    RAISE insufficient_privilege USING MESSAGE = 'dispatching needs the role outbox_dispatcher';
  END IF;
END $$;

-- True, or a refusal. outbox_web may select from the views, but only for someone else.
CREATE OR REPLACE FUNCTION outbox_private.may_read() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF current_setting('session_replication_role') = 'replica' THEN
    PERFORM outbox_private.refuse_view_write();
  END IF;
  RETURN outbox_private.require_role('read actions', 'agent', 'reviewer') IS NOT NULL;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.may_read() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;
