-- The active dispatcher's background jobs. Each call is one bounded batch in a transaction of its own, so one job's error
-- stops no other. With nothing to do, a job locks and writes nothing.
--
-- A job that writes locks `progress`, and never `control`, so `pause` and the gate don't wait for it.

-- Locks `progress`, and says whether this session is the active dispatcher.
CREATE OR REPLACE FUNCTION outbox_private.lock_for_job(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.commit_lazily() FROM outbox_private.progress FOR NO KEY UPDATE;
  RETURN EXISTS (SELECT FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch));
END $$;

-- Returns whether the job may have more to do. `notify` is for notify/digests.sql, and may be null.
CREATE OR REPLACE FUNCTION outbox_private.run_maintenance(job text, own_epoch bigint, notify jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  CASE job
  WHEN 'counters' THEN
    IF outbox_private.read_log(own_epoch) THEN
      RETURN true;
    END IF;
    PERFORM outbox_private.count_queue(own_epoch);
  WHEN 'digests' THEN
    PERFORM outbox_private.note_problems(own_epoch, notify), outbox_private.note_delivered_digest(own_epoch);
    RETURN outbox_private.send_digest(own_epoch, notify);
  WHEN 'windows' THEN
    RETURN outbox_private.start_windows(own_epoch);
  WHEN 'bounces' THEN
    RETURN outbox_private.follow_up_bounces(own_epoch);
  WHEN 'expiry' THEN
    -- The relay sweeps sooner, but runs only while a destination has tools.
    RETURN outbox_private.clear_expired() OR outbox_private.sweep_reads(interval '1 minute');
  WHEN 'retention' THEN
    RETURN outbox_private.erase_notifications(own_epoch) OR outbox_private.apply_retention(own_epoch);
  END CASE;
  RETURN false;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.run_maintenance(text, bigint, jsonb) TO outbox_dispatcher;
