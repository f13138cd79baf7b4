-- Tokens for the HTTP API, and browsers' sessions. Secrets are made here and returned once, so none is ever
-- part of a statement's text. base/access.sql says what presenting one does.

-- 244 random bits.
CREATE OR REPLACE FUNCTION outbox_private.new_secret(prefix text) RETURNS text
LANGUAGE sql AS $$
  SELECT prefix || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '')
$$;

CREATE OR REPLACE FUNCTION outbox_private.require_owner(verb text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF outbox_private.is_acting() OR NOT pg_has_role(session_user, current_user, 'MEMBER') THEN
    RAISE insufficient_privilege USING MESSAGE = format('only the schema''s owner may %s', verb);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox.create_token(name text, role text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  secret text := outbox_private.new_secret('obt_');
BEGIN
  name := outbox_private.normal_key(name);
  PERFORM outbox_private.require_owner('create a token'), outbox_private.check_name('name', name),
          outbox_private.commit_durably();
  IF role IS NULL OR role NOT IN ('agent', 'reviewer') THEN
    PERFORM outbox_private.bad_input('role', 'must be agent or reviewer');
  ELSIF name IN ('(link)', '(hook)') THEN
    PERFORM outbox_private.bad_input('name', outbox_private.quoted(name) || ' is a name that Outbox itself uses in the log');
  END IF;
  INSERT INTO outbox_private.token (hash, name, role) VALUES (outbox_private.secret_hash(secret), name, role)
  ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    PERFORM outbox_private.bad_input('name', outbox_private.quoted(name) || ' already has a token: revoke that first');
  END IF;
  PERFORM outbox_private.log_event(NULL, 'token_created', jsonb_build_object('name', name, 'role', role));
  RETURN secret;
END $$;

CREATE OR REPLACE FUNCTION outbox.list_tokens() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_owner('list tokens');
  RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object(
            'name', t.name, 'role', t.role, 'created_at', outbox_private.utc(t.created_at),
            'sessions', (SELECT count(*) FROM outbox_private.session s
                         WHERE s.token_hash = t.hash AND s.expires_at > now())) ORDER BY t.name), '[]')
          FROM outbox_private.token t);
END $$;

CREATE OR REPLACE FUNCTION outbox.revoke_token(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  gone outbox_private.token;
BEGIN
  PERFORM outbox_private.require_owner('revoke a token'), outbox_private.commit_durably();
  DELETE FROM outbox_private.token t WHERE t.name = outbox_private.normal_key(revoke_token.name) RETURNING * INTO gone;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'no token has the name ' || outbox_private.quoted(name);
  END IF;
  DELETE FROM outbox_private.session s WHERE s.token_hash = gone.hash;
  PERFORM outbox_private.log_event(NULL, 'token_revoked', jsonb_build_object('name', gone.name, 'role', gone.role));
END $$;

CREATE OR REPLACE FUNCTION outbox.act_as(secret text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.act_via(NULL, secret);
  RETURN to_jsonb(outbox_private.bearer());
END $$;
GRANT EXECUTE ON FUNCTION outbox.act_as(text) TO outbox_web;

-- Takes only a token: a session that could open another would never expire.
CREATE OR REPLACE FUNCTION outbox.open_session(token text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  secret text := outbox_private.new_secret('obs_');
  presented bytea := outbox_private.secret_hash(token);
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.hash = presented) THEN
    PERFORM outbox_private.unknown_secret();
  END IF;
  DELETE FROM outbox_private.session WHERE hash IN (
    SELECT s.hash FROM outbox_private.session s WHERE s.token_hash = presented ORDER BY s.expires_at DESC OFFSET 99);
  INSERT INTO outbox_private.session VALUES (outbox_private.secret_hash(secret), presented, now() + interval '7 days');
  RETURN secret;
END $$;
GRANT EXECUTE ON FUNCTION outbox.open_session(text) TO outbox_web;

CREATE OR REPLACE FUNCTION outbox.close_session(secret text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.commit_durably();
  DELETE FROM outbox_private.session s WHERE s.hash = outbox_private.secret_hash(secret);
END $$;
GRANT EXECUTE ON FUNCTION outbox.close_session(text) TO outbox_web;
