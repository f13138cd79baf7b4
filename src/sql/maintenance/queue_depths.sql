-- How many actions each destination has in each unfinished state, counted a batch at a time for the metrics.

-- Counts, by destination, the next `most` actions in a state. `stopped_at` is null if that was all of them.
CREATE OR REPLACE FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer,
                                                      OUT depths jsonb, OUT stopped_at bigint)
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_object_agg(destination, n), '{}'), CASE WHEN sum(n) = most THEN max(last_id) END
  FROM (SELECT destination, count(*) AS n, max(id) AS last_id
        FROM (SELECT q.id, q.destination FROM outbox_private.queue q
              WHERE (q.state, q.id) > (wanted, after_id) AND q.state <= wanted ORDER BY q.state, q.id LIMIT most) batch
        GROUP BY destination) counted
$$;

-- Goes on with each count that is under way, and starts those that are out of date.
CREATE OR REPLACE FUNCTION outbox_private.count_queue(own_epoch bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  log_totals jsonb := (SELECT totals FROM outbox_private.progress);
  c outbox_private.queue_depth;
  batch record;
BEGIN
  FOR c IN
    SELECT * FROM outbox_private.queue_depth
    WHERE counted_to > 0 OR began_with IS DISTINCT FROM log_totals
                            AND began_at NOT BETWEEN now() - interval '15 seconds' AND now()
  LOOP
    EXIT WHEN NOT outbox_private.lock_for_job(own_epoch);
    batch := outbox_private.count_state(c.state, c.counted_to, 10000);
    c.partial := outbox_private.add_counts(c.partial, batch.depths);
    UPDATE outbox_private.queue_depth
    SET began_at = CASE counted_to WHEN 0 THEN now() ELSE began_at END,
        began_with = CASE counted_to WHEN 0 THEN log_totals ELSE began_with END,
        depths = CASE WHEN batch.stopped_at IS NULL THEN c.partial ELSE depths END,
        partial = CASE WHEN batch.stopped_at IS NULL THEN '{}' ELSE c.partial END,
        counted_to = coalesce(batch.stopped_at, 0)
    WHERE state = c.state;
  END LOOP;
END $$;
