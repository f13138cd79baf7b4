-- How a dispatcher deals with a step of the clock (engine/clock_watch.h). Each of its statements that judges time
-- brings what the clock should read, and has no effect if it doesn't. The dispatcher then records the step here,
-- and moves the deadlines (deadlines.sql).

CREATE OR REPLACE FUNCTION outbox_private.epoch_us(moment timestamptz) RETURNS bigint
LANGUAGE sql STABLE RETURN (extract(epoch FROM moment) * 1000000)::bigint;
GRANT EXECUTE ON FUNCTION outbox_private.epoch_us(timestamptz) TO outbox_dispatcher;

-- Whether the statement began within `expected`, in microseconds since 1970. Null expects nothing.
CREATE OR REPLACE FUNCTION outbox_private.on_time(expected int8range) RETURNS boolean
LANGUAGE sql STABLE RETURN coalesce(expected @> outbox_private.epoch_us(statement_timestamp()), true);
GRANT EXECUTE ON FUNCTION outbox_private.on_time(int8range) TO outbox_dispatcher;

-- Returns `answer`, or rolls the statement back: if it didn't begin on time, or if the clock says that it ran backwards or
-- for longer than its timeout.
CREATE OR REPLACE FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) RETURNS anyelement
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT outbox_private.on_time(expected)
     OR clock_timestamp() - statement_timestamp() NOT BETWEEN '0' AND '12 seconds' THEN
    RAISE assert_failure USING MESSAGE = 'the clock is not where the dispatcher expects it';
  END IF;
  RETURN answer;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.if_on_time(int8range, anyelement) TO outbox_dispatcher;

CREATE OR REPLACE FUNCTION outbox_private.read_clock() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT jsonb_build_object(
            'now', outbox_private.epoch_us(clock_timestamp()), 'heartbeat', outbox_private.epoch_us(c.heartbeat_at),
            'lead', (extract(epoch FROM outbox_private.clock_lead()) * 1000000)::bigint, 'beat', c.beat,
            'steps', (SELECT coalesce(max(id), 0) FROM outbox_private.clock_step), 'origin', c.clock_origin,
            'left', outbox_private.left_to_move())
          FROM outbox_private.control c);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.read_clock() TO outbox_dispatcher;

-- Leaves the active dispatcher's measure of the clock for a successor. With `untimed`, nobody can say whether the
-- clock was stepped before this epoch.
CREATE OR REPLACE FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean)
RETURNS boolean LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.control c
  SET clock_origin = origin, timed_epoch = CASE WHEN untimed THEN own_epoch ELSE c.timed_epoch END,
      timed_since = CASE WHEN untimed THEN outbox_private.steady_now() ELSE c.timed_since END
  WHERE c.epoch = own_epoch RETURNING true
$$;
GRANT EXECUTE ON FUNCTION outbox_private.keep_clock_origin(bigint, jsonb, boolean) TO outbox_dispatcher;

-- For how long a call is sure to have been settling.
CREATE OR REPLACE FUNCTION outbox_private.settling_for(t outbox_private.attempt) RETURNS interval
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN least(outbox_private.elapsed(t.passed_at),
               (SELECT outbox_private.steady_now() - c.timed_since FROM outbox_private.control c
                WHERE t.epoch < c.timed_epoch AND t.passed_at IS NOT NULL));
END $$;

-- Records a step that came after the reading `since_us`, and says whether it did. A standby may do so only when the
-- active dispatcher is gone, since the standby's own machine may be what stood still. A null `key_shift_us` ends
-- all key windows.
CREATE OR REPLACE FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint,
                                                            key_shift_us bigint, since_us bigint, noticed_us bigint)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most_kept CONSTANT integer := 100;
  tick CONSTANT interval := '1 microsecond';
  s outbox_private.clock_step;
  previous outbox_private.clock_step;
  ended timestamptz := to_timestamp((noticed_us - size_us) / 1e6);  -- what the clock would have read, unstepped
BEGIN
  PERFORM outbox_private.require_dispatcher();
  s.size := size_us * tick;
  SELECT least(greatest(c.heartbeat_at, to_timestamp(since_us / 1e6)), ended) INTO s.since
  FROM outbox_private.control c
  WHERE c.dispatcher = witness
     OR NOT (outbox_private.is_fresh_heartbeat(c.heartbeat_at + s.size) AND outbox_private.dispatcher_connected())
  FOR NO KEY UPDATE;
  SELECT * INTO previous FROM outbox_private.clock_step ORDER BY id DESC LIMIT 1;
  IF s.since IS NULL OR coalesce(previous.id, 0) <> steps_seen THEN
    RETURN false;
  END IF;

  PERFORM outbox_private.commit_durably();
  INSERT INTO outbox_private.clock_step (id, size, total, key_shift, since, earlier, last_action, moving)
  VALUES (steps_seen + 1, s.size, coalesce(previous.total, '0') + s.size, coalesce(key_shift_us * tick, '-100 years'),
          s.since, tstzrange(previous.since + previous.size,
                             greatest(previous.since + previous.size, ended), '[]'),
          (SELECT coalesce(max(id), 0) FROM outbox_private.action), 'session');
  UPDATE outbox_private.control SET heartbeat_at = heartbeat_at + s.size;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('clock_stepped', session_user, jsonb_build_object('seconds', round(size_us / 1e6, 3), 'dispatcher', witness));

  -- The oldest stretch that is kept stands for all before it.
  DELETE FROM outbox_private.clock_step
  WHERE id <= steps_seen + 1 - most_kept AND moving IS NULL
    AND id < ALL (SELECT u.step_id FROM outbox_private.unmoved u);
  UPDATE outbox_private.clock_step SET earlier = tstzrange(NULL, upper(earlier), '[]')
  WHERE id = (SELECT min(id) FROM outbox_private.clock_step) AND NOT lower_inf(earlier);
  RETURN true;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.record_clock_step(text, bigint, bigint, bigint, bigint, bigint)
TO outbox_dispatcher;
