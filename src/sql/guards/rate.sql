-- The guard `rate` is {"count", "period_ms", "text"}. A destination's passes are numbered, and each must wait until
-- the one `count` before it is a period old. That age runs from the latest moment at which the call can have left
-- (its reply, or the end of its pass), so that a call which was slow to leave doesn't crowd the receiver later.
-- Moments here are in steady time.

CREATE OR REPLACE FUNCTION outbox_private.latest_pass(target text) RETURNS outbox_private.recent_pass
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT p FROM outbox_private.recent_pass p WHERE p.destination = target ORDER BY p.number DESC LIMIT 1);
END $$;

-- How many of `wanted` passes may be given now. If that is fewer, and time will tell, when the next may.
CREATE OR REPLACE FUNCTION outbox_private.rate_room(d outbox_private.destination, wanted integer, moment timestamptz,
                                                    OUT room integer, OUT next_at timestamptz)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  most integer := d.guards #> '{rate,count}';
  period interval := (d.guards #> '{rate,period_ms}')::bigint * interval '1 ms';
  oldest bigint := coalesce((outbox_private.latest_pass(d.name)).number, 0) + 1 - most;
BEGIN
  wanted := least(wanted, most);
  SELECT p.number - oldest, aged.at INTO room, next_at
  FROM outbox_private.recent_pass p, LATERAL (
    SELECT p.at + period + least(outbox_private.pass_lifetime(), (
      SELECT outbox_private.steady(t.finished_at) - p.at FROM outbox_private.attempt t
      WHERE t.action_id = p.action_id AND t.number = p.attempt AND NOT t.presumed)) AS at) aged
  WHERE p.destination = d.name AND p.number >= oldest AND p.number < oldest + wanted AND aged.at > moment
  ORDER BY p.number LIMIT 1;
  room := coalesce(room, wanted);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.rate_gate(d outbox_private.destination, a outbox_private.full_action,
                                                    moment timestamptz)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN (outbox_private.rate_room(d, 1, moment)).room > 0 THEN '[]'::jsonb END
$$;

CREATE OR REPLACE FUNCTION outbox_private.count_pass(d outbox_private.destination, a outbox_private.full_action,
                                                     moment timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  own_number bigint := coalesce((outbox_private.latest_pass(d.name)).number, 0) + 1;
BEGIN
  INSERT INTO outbox_private.recent_pass VALUES (d.name, own_number, moment, a.id, a.attempts + 1, a.agent);
  DELETE FROM outbox_private.recent_pass p
  WHERE p.destination = d.name AND p.number = own_number - (d.guards #> '{rate,count}')::integer;
END $$;

-- For the dispatcher, before it reads: {"room", "wait_ms"}. Actions `in_hand` that are yet to pass have first claim.
CREATE OR REPLACE FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moment timestamptz := outbox_private.steady_now();
  claimed integer := (SELECT count(*) FROM unnest(in_hand) h (id)
                      WHERE (SELECT q.waits_for = 'sender' AND NOT q.is_notification
                             FROM outbox_private.queue q WHERE q.id = h.id));
BEGIN
  RETURN coalesce((
    SELECT jsonb_build_object('room', greatest(r.room - claimed, 0),
                              'wait_ms', ceil(1000 * extract(epoch FROM r.next_at - moment)))
    FROM outbox_private.destination d, outbox_private.rate_room(d, wanted + claimed, moment) r
    WHERE d.name = target AND d.guards ? 'rate'), jsonb_build_object('room', wanted));
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.allowance(text, integer, bigint[]) TO outbox_dispatcher;

-- A sentence if the rate is used up until the action's release or beyond; otherwise null.
CREATE OR REPLACE FUNCTION outbox_private.rate_warning(d outbox_private.destination, a outbox_private.full_action)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN a.state <> 'needs_approval'
                   AND (outbox_private.rate_room(d, 1, clock_timestamp() - outbox_private.clock_lead())).next_at
                       > a.release_at - outbox_private.clock_lead()
              THEN format('Its destination has reached its rate of %s: it waits its turn.', d.guards #>> '{rate,text}') END;
END $$;
