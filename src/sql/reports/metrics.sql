-- What /metrics shows. Its work is bounded, however many actions wait or have finished.

-- For each destination, the release time of its most overdue action that no pause holds back. One that the dispatcher has
-- yet to arm or to list for senders counts too, or a dead dispatcher would look punctual.
CREATE OR REPLACE FUNCTION outbox_private.earliest_due() RETURNS TABLE (destination text, release_at timestamptz)
LANGUAGE sql STABLE AS $$
  SELECT q.destination, min(q.release_at)
  FROM (SELECT destination, agent, release_at, is_notification FROM outbox_private.ready_heads()
        UNION ALL
        SELECT destination, agent, release_at, is_notification
        FROM ((SELECT * FROM outbox_private.queue WHERE waits_for = 'arming' ORDER BY agent, id LIMIT 1000)
              UNION ALL
              SELECT x.* FROM outbox_private.destination d, LATERAL (
                SELECT * FROM outbox_private.queue
                WHERE waits_for = 'release' AND destination = d.name COLLATE "C" AND release_at <= now()
                ORDER BY release_at LIMIT 100) x) unlisted
        WHERE state <> 'needs_approval' AND NOT (has_parents AND waits_for = 'arming')) q
  WHERE outbox_private.is_digest(q.is_notification, q.agent)
     OR NOT EXISTS (SELECT FROM outbox_private.pauses_on(q.destination, q.agent))
  GROUP BY q.destination
$$;

-- Holds no key, payload or agent's name, so the web server may ask without a token. STABLE, so that the totals
-- and the log's tail come from one snapshot. The tail is cut by id: cut by count, a total could go down.
CREATE OR REPLACE FUNCTION outbox.metrics() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  tail int8multirange := p.unread * int8multirange(
    int8range(NULL, (SELECT max(lower(s)) + 10000 FROM unnest(p.unread) s)));
BEGIN
  RETURN jsonb_build_object(
    'totals', outbox_private.add_counts(p.totals, (
      SELECT jsonb_object_agg(kind, n) FROM (SELECT outbox_private.counted_as(type, detail), count(*)
                                             FROM outbox_private.events_in(tail, NULL) GROUP BY 1) k (kind, n))),
    -- Exact while a state is small. Otherwise the dispatcher's count, unless that is plainly behind.
    'depths', (SELECT jsonb_object_agg(c.state, (
                 SELECT coalesce(jsonb_object_agg(d.name, greatest(0, (seen.depths ->> d.name)::bigint,
                          CASE WHEN seen.stopped_at IS NOT NULL THEN (c.depths ->> d.name)::bigint END)), '{}')
                 FROM outbox_private.destination d))
               FROM outbox_private.queue_depth c, outbox_private.count_state(c.state, 0, (
                 SELECT CASE WHEN sum(value::bigint) >= 1000 THEN 100 ELSE 1000 END FROM jsonb_each_text(c.depths))) seen),
    'destinations', (SELECT coalesce(jsonb_object_agg(d.name, jsonb_build_object(
                       'overdue', greatest(0, round(extract(epoch FROM now() - due.release_at), 3)),
                       'awaiting_notice', outbox_private.count_untold(d.name),
                       'down', (d.down_since IS NOT NULL)::integer,
                       'down_until', round(extract(epoch FROM outbox_private.next_trial(d.down_until)), 3),
                       'down_as_asked', d.down_as_asked::integer,
                       'mailbox_down', (outbox_private.mailbox_problem(d.name, false) IS NOT NULL)::integer,
                       'lookup_wrong', (outbox_private.lookup_wrong(d.name) IS NOT NULL)::integer,
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, NULL))::integer)), '{}')
                     FROM outbox_private.destination d
                     LEFT JOIN outbox_private.earliest_due() due ON due.destination = d.name COLLATE "default"),
    'pauses', (SELECT count(*) FROM outbox_private.pause),
    'alive', outbox_private.dispatcher_alive()::integer,
    'heartbeat', (SELECT coalesce(round(extract(epoch FROM heartbeat_at), 3), 0) FROM outbox_private.control),
    'chain_broken', (outbox_private.chain_problem() IS NOT NULL)::integer,
    'chain_lag', outbox_private.chain_lag(),
    'digest_failing', EXISTS (SELECT FROM outbox_private.failing_digest())::integer,
    'notice_failing', (outbox_private.notice_problem(with_detail => false) IS NOT NULL)::integer);
END $$;
GRANT EXECUTE ON FUNCTION outbox.metrics() TO outbox_reviewer, outbox_web;
