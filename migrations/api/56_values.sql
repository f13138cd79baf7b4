-- Stored values, and the clearing of values and steps whose time is up.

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

CREATE OR REPLACE FUNCTION outbox.recall(key text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  wanted text := outbox_private.checked_key(key);
BEGIN
  PERFORM outbox_private.require_role('recall', 'agent', 'reviewer');
  RETURN (SELECT m.value FROM outbox_private.memo m
          WHERE m.key = wanted AND NOT outbox_private.has_passed(m.expires_at));
END $$;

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

-- Deletes up to 1,000 expired rows or about 32 MiB from each table, passing over locked ones. Returns whether
-- it found any. With none due, it reads two index entries and writes nothing.
CREATE OR REPLACE FUNCTION outbox_private.clear_expired() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  due record;
  cleared bigint;
  any_cleared boolean := false;
BEGIN
  FOR due IN SELECT 'memo' AS source, 'value' AS content WHERE (SELECT min(expires_at) FROM outbox_private.memo) <= now()
             UNION ALL SELECT 'step', 'result' WHERE (SELECT min(expires_at) FROM outbox_private.step) <= now()
  LOOP
    EXECUTE format($sql$
      DELETE FROM outbox_private.%1$I WHERE key = ANY (ARRAY(
        SELECT key FROM (
          SELECT key, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS before
          FROM (SELECT key, coalesce(pg_column_size(%2$I), 0) AS bytes FROM outbox_private.%1$I
                WHERE expires_at <= now() ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED) oldest) sized
        WHERE before < 32 * 1024 * 1024))$sql$, due.source, due.content);
    GET DIAGNOSTICS cleared = ROW_COUNT;
    any_cleared := any_cleared OR cleared > 0;
  END LOOP;
  RETURN any_cleared;
END $$;
