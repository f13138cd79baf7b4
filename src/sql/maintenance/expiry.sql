-- Clears the stored values and the steps whose time is up.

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
