-- Which dispatcher is the active one. An advisory lock and a heartbeat decide who works. The epoch, which the gate checks,
-- decides who may send, so safety never rests on the advisory lock.
--
-- Whatever a dispatcher does to an unfinished action begins by locking `control`. The writes of an old and a new
-- dispatcher therefore never interleave.

-- Makes the caller the active dispatcher and returns {"epoch", "beat"}, or null if another is alive. Each
-- holder takes a new random lock, so neither a frozen session nor a stranger can sit on the next one's.
CREATE OR REPLACE FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint,
                                                    trust_failover boolean, settings jsonb DEFAULT '{}') RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  seen outbox_private.control;
  new_lock integer := 1 + floor(random() * 2147483646);
BEGIN
  PERFORM outbox_private.require_dispatcher();
  SELECT * INTO seen FROM outbox_private.control;
  IF seen.dispatcher IS DISTINCT FROM candidate AND outbox_private.dispatcher_alive() THEN
    RETURN NULL;
  END IF;
  PERFORM FROM outbox_private.control WHERE epoch = seen.epoch FOR NO KEY UPDATE;
  IF NOT FOUND OR NOT pg_try_advisory_lock(new_lock::bigint) THEN
    RETURN NULL;
  END IF;

  PERFORM outbox_private.commit_durably();
  PERFORM outbox_private.check_continuity(known_beat, trust_failover);
  UPDATE outbox_private.control
  SET epoch = epoch + 1, dispatcher = candidate, backend_pid = pg_backend_pid(), lock_key = new_lock,
      active_since = clock_timestamp(), heartbeat_at = outbox_private.checked_now(), beat = beat + 1
  RETURNING * INTO seen;
  PERFORM outbox_private.publish(destinations, settings);
  -- A restart may be the cure for any outage but a rest that the receiver has asked for.
  PERFORM outbox_private.end_outage(d.name) FROM outbox_private.destination d
  WHERE (d.down_as_asked AND d.down_until > outbox_private.steady_now()) IS NOT TRUE;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('took_over', session_user, jsonb_build_object('dispatcher', candidate, 'epoch', seen.epoch));
  RETURN jsonb_build_object('epoch', seen.epoch, 'beat', seen.beat);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.take_over(text, jsonb, bigint, boolean, jsonb) TO outbox_dispatcher;

CREATE OR REPLACE FUNCTION outbox_private.step_down(own_epoch bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.control SET dispatcher = NULL WHERE epoch = own_epoch
$$;
GRANT EXECUTE ON FUNCTION outbox_private.step_down(bigint) TO outbox_dispatcher;

-- Whether this session may send. An epoch alone could recur in a restored database.
CREATE OR REPLACE FUNCTION outbox_private.is_active(c outbox_private.control, own_epoch bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT c.epoch = own_epoch AND c.backend_pid = pg_backend_pid() AND c.quarantined_to IS NULL
         AND (c.cluster_identity ->> 'tables')::oid = to_regclass('outbox_private.control')
$$;

-- Locks the control row, and says whether this session may send. A beat other than `own_beat` means that the rows went
-- back in time, and another origin that a dump's rows are being loaded.
CREATE OR REPLACE FUNCTION outbox_private.lock_as_dispatcher(own_epoch bigint, own_beat bigint DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  c outbox_private.control;
BEGIN
  SELECT * INTO c FROM outbox_private.control FOR NO KEY UPDATE;
  RETURN coalesce(outbox_private.is_active(c, own_epoch) AND c.beat = coalesce(own_beat, c.beat), false)
         AND NOT EXISTS (SELECT FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id);
END $$;

-- Publishes a reloaded config, if this session is still the active dispatcher. Says whether it is.
CREATE OR REPLACE FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb, settings jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.publish(destinations, settings);
  RETURN true;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.republish(bigint, jsonb, jsonb) TO outbox_dispatcher;

-- Takes or drops the lock that notify_dispatcher() looks for, and says whether it is now held.
CREATE OR REPLACE FUNCTION outbox_private.set_idle(idle boolean) RETURNS boolean
LANGUAGE sql AS $$
  SELECT CASE WHEN idle THEN pg_try_advisory_lock(1869968482, 0)
              ELSE NOT pg_advisory_unlock(1869968482, 0) END
$$;
GRANT EXECUTE ON FUNCTION outbox_private.set_idle(boolean) TO outbox_dispatcher;
