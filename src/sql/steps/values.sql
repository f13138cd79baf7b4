-- Values that agents store for later runs.

CREATE OR REPLACE FUNCTION outbox.remember(key text, value jsonb, ttl interval DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s' AS $$
DECLARE
  m outbox_private.memo;
BEGIN
  m.agent := outbox_private.require_role('remember', 'agent');
  m.key := outbox_private.checked_key(key);
  IF value IS NULL THEN
    PERFORM outbox_private.bad_input('value', 'is missing');
  END IF;
  PERFORM outbox_private.bounded_bytes('value', value), outbox_private.check_span('ttl', ttl),
          outbox_private.commit_durably();
  m.stored_at := clock_timestamp();
  m.expires_at := m.stored_at + ttl;
  INSERT INTO outbox_private.memo VALUES (m.key, remember.value, m.agent, m.stored_at, m.expires_at)
  ON CONFLICT ON CONSTRAINT memo_pkey DO UPDATE
  SET value = excluded.value, agent = excluded.agent, stored_at = excluded.stored_at, expires_at = excluded.expires_at;
  RETURN jsonb_build_object('key', m.key, 'expires_at', outbox_private.utc(m.expires_at));
END $$;
GRANT EXECUTE ON FUNCTION outbox.remember(text, jsonb, interval) TO outbox_agent, outbox_web;

CREATE OR REPLACE FUNCTION outbox.recall(key text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  wanted text := outbox_private.checked_key(key);
BEGIN
  PERFORM outbox_private.require_role('recall', 'agent', 'reviewer');
  RETURN (SELECT m.value FROM outbox_private.memo m
          WHERE m.key = wanted COLLATE "C" AND NOT outbox_private.has_passed(m.expires_at));
END $$;
GRANT EXECUTE ON FUNCTION outbox.recall(text) TO outbox_agent, outbox_reviewer, outbox_web;

-- jsonb keeps members in an order of its own, so its text is the same however the request was written.
CREATE OR REPLACE FUNCTION outbox.request_key(name text, request jsonb) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  name := outbox_private.normal_key(name);
  PERFORM outbox_private.check_name('name', name), outbox_private.bounded_bytes('request', request);
  IF length(name) > 190 THEN
    PERFORM outbox_private.bad_input('name', 'must have at most 190 characters, to leave room for the hash');
  ELSIF request IS NULL THEN
    PERFORM outbox_private.bad_input('request', 'is missing');
  END IF;
  RETURN name || ':' || encode(sha256(convert_to(request::text, 'UTF8')), 'hex');
END $$;
GRANT EXECUTE ON FUNCTION outbox.request_key(text, jsonb) TO outbox_agent, outbox_reviewer, outbox_web;
