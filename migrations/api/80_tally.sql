-- The dispatcher reads the log in bounded batches, to keep totals and to learn what needs a person. Agents'
-- transactions do nothing for it. With nothing new, it writes nothing.
--
-- It goes by id and remembers the holes. A horizon of transaction ids would stand still behind any open
-- transaction, and mean nothing once a dump is loaded elsewhere.

-- Adds two objects of numbers.
CREATE OR REPLACE FUNCTION outbox_private.summed(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT coalesce(a, '{}') || coalesce(jsonb_object_agg(key, value::bigint + coalesce((a ->> key)::bigint, 0)), '{}')
  FROM jsonb_each_text(b)
$$;

-- What an event counts as: its type, but a person's verdict as the outcome that it gave.
CREATE OR REPLACE FUNCTION outbox_private.counted_as(type text, detail jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN type <> 'resolved' THEN type WHEN detail ->> 'verdict' = 'sent' THEN 'sent' ELSE 'failed' END
$$;

CREATE OR REPLACE FUNCTION outbox_private.events_in(ids int8multirange, most integer)
RETURNS TABLE (id bigint, action_id bigint, type text, detail jsonb, run text, at timestamptz) LANGUAGE sql STABLE AS $$
  SELECT e.* FROM unnest(ids) span, LATERAL (
    SELECT x.id, x.action_id, x.type, x.detail, x.run, x.at FROM outbox_private.event x
    WHERE x.id >= lower(span) AND x.id < coalesce(upper(span), 9223372036854775807) ORDER BY x.id LIMIT most) e
  LIMIT most
$$;

-- These events by the minute.
CREATE OR REPLACE FUNCTION outbox_private.tally_of(ids int8multirange) RETURNS SETOF outbox_private.tally
LANGUAGE sql STABLE AS $$
  SELECT date_bin('1 minute', at, to_timestamp(0)), min(id), max(id),
         count(*) FILTER (WHERE kind = 'sent'), count(*) FILTER (WHERE kind = 'skipped'),
         count(*) FILTER (WHERE kind = 'cancelled'), count(*) FILTER (WHERE kind = 'failed')
  FROM (SELECT id, at, outbox_private.counted_as(type, detail) AS kind FROM outbox_private.events_in(ids, NULL)) e
  GROUP BY 1
$$;

CREATE OR REPLACE FUNCTION outbox_private.tally_minutes(ids int8multirange) RETURNS void
LANGUAGE sql AS $$
  INSERT INTO outbox_private.tally AS t SELECT * FROM outbox_private.tally_of(ids)
  ON CONFLICT (minute) DO UPDATE
  SET first_id = least(t.first_id, excluded.first_id), last_id = greatest(t.last_id, excluded.last_id),
      sent = t.sent + excluded.sent, skipped = t.skipped + excluded.skipped,
      cancelled = t.cancelled + excluded.cancelled, failed = t.failed + excluded.failed
$$;

-- The open transactions that may hold an event's id: each locks the table before it draws one. A prepared
-- transaction changes its name, so all of those go by one.
CREATE OR REPLACE FUNCTION outbox_private.log_writers() RETURNS text[]
LANGUAGE sql AS $$
  SELECT ARRAY(SELECT CASE WHEN l.pid IS NULL THEN 'prepared' ELSE l.virtualtransaction END FROM pg_locks l
               WHERE l.relation = 'outbox_private.event'::regclass AND l.mode = 'RowExclusiveLock'
                 AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database()))
$$;

-- `raised` may need a person anew, and `settled` may need none any more. Outbox's own actions are never news.
CREATE OR REPLACE FUNCTION outbox_private.note_news(raised bigint[], settled bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM outbox_private.news n WHERE n.action_id = ANY (settled)
    AND NOT (SELECT outbox_private.needs_person(a) FROM outbox_private.action a WHERE a.id = n.action_id);
  INSERT INTO outbox_private.news (action_id)
  SELECT a.id FROM outbox_private.action a WHERE a.id = ANY (raised) AND NOT a.own AND outbox_private.needs_person(a)
  ON CONFLICT (action_id) DO UPDATE SET number = excluded.number;
END $$;

-- Reads one batch, for a caller that is the only reader. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.read_batch(holes_are_final boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 5000;
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  got record;
BEGIN
  WITH e AS MATERIALIZED (SELECT * FROM outbox_private.events_in(p.unread, batch))
  SELECT count(*) = batch AS more,
         CASE WHEN count(*) = max(id) - min(id) + 1 THEN int8multirange(int8range(min(id), max(id), '[]'))
              ELSE (SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM e) END AS ids,
         (SELECT jsonb_object_agg(kind, n) FROM (SELECT outbox_private.counted_as(type, detail), count(*)
                                                 FROM e GROUP BY 1) k (kind, n)) AS totals,
         array_agg(action_id) FILTER (WHERE type = 'queued') AS queued,
         array_agg(action_id) FILTER (WHERE type = 'queued' AND at > now() + interval '1 second') AS ahead,
         array_agg(action_id) FILTER (WHERE type IN ('flagged', 'failed', 'in_doubt', 'restored', 'requeued', 'unfinished')
                                         OR type = 'held' AND NOT detail ? 'until') AS raised,
         array_agg(action_id) FILTER (WHERE type IN ('approved', 'cancelled', 'expired', 'resolved', 'requeued'))
           AS settled,
         array_agg('down ' || (detail ->> 'destination')) FILTER (WHERE type = 'destination_up') AS recovered
  INTO got FROM e;
  PERFORM outbox_private.tally_minutes(got.ids);
  PERFORM outbox_private.cap_late_commits(got.ahead) WHERE got.ahead IS NOT NULL;
  PERFORM outbox_private.arm_possible_twins(got.queued) WHERE EXISTS (
    SELECT FROM outbox_private.destination d WHERE d.guards ? 'lookalike' AND outbox_private.gate_can_arm(d));

  -- One look spares a look at each new action. For the range, see count_state.
  IF (SELECT a.id FROM outbox_private.action a WHERE a.state BETWEEN 'needs_approval' AND 'needs_approval'
      ORDER BY a.state DESC, a.id DESC LIMIT 1)
     >= (SELECT min(id) FROM unnest(got.queued) id) THEN
    got.raised := got.raised || got.queued;
  END IF;
  PERFORM outbox_private.note_news(got.raised, got.settled);
  DELETE FROM outbox_private.news WHERE trouble = ANY (got.recovered);

  got.totals := coalesce(got.totals, '{}') || outbox_private.tally_runs(got.ids, batch);

  p.unread := p.unread - got.ids;
  IF holes_are_final AND NOT got.more THEN
    p.unread := p.unread - int8multirange(int8range(NULL, p.holes_below));
    p.holes_below := NULL;
  END IF;
  IF p.holes_below IS NULL AND NOT p.unread @> range_merge(p.unread) THEN
    p.holes_below := (SELECT max(lower(span)) FROM unnest(p.unread) span);
    p.hole_writers := outbox_private.log_writers();
  END IF;
  UPDATE outbox_private.progress SET unread = p.unread, holes_below = p.holes_below, hole_writers = p.hole_writers,
                                     totals = outbox_private.summed(totals, got.totals);
  RETURN got.more;
END $$;

-- Reads a batch if there is one, as the active dispatcher. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.read_log(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  holes_are_final boolean := false;
BEGIN
  -- Asked first, so that the read below sees whatever those transactions committed.
  IF p.holes_below IS NOT NULL THEN
    holes_are_final := NOT outbox_private.log_writers() && (p.hole_writers || '{prepared}');
  END IF;
  IF NOT (holes_are_final OR EXISTS (SELECT FROM outbox_private.events_in(p.unread, 1)))
     OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  RETURN outbox_private.read_batch(holes_are_final);
END $$;

-- Counts, by destination, the next `most` actions in a state. `stopped_at` is null if that was all of them.
-- The state is asked for as a range: given an equality, the planner may walk all history by id instead.
CREATE OR REPLACE FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer,
                                                      OUT depths jsonb, OUT stopped_at bigint)
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_object_agg(destination, n), '{}'), CASE WHEN sum(n) = most THEN max(last_id) END
  FROM (SELECT destination, count(*) AS n, max(id) AS last_id
        FROM (SELECT a.id, a.destination FROM outbox_private.action a
              WHERE (a.state, a.id) > (wanted, after_id) AND a.state <= wanted AND a.state <> 'sent'
              ORDER BY a.state, a.id LIMIT most) batch
        GROUP BY destination) counted
$$;

-- Goes on with each count that is under way, and starts those that are out of date.
CREATE OR REPLACE FUNCTION outbox_private.take_census(own_epoch bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  log_totals jsonb := (SELECT totals FROM outbox_private.progress);
  c outbox_private.census;
  batch record;
BEGIN
  FOR c IN
    SELECT * FROM outbox_private.census
    WHERE counted_to > 0 OR began_with IS DISTINCT FROM log_totals
                            AND began_at NOT BETWEEN now() - interval '15 seconds' AND now()
  LOOP
    EXIT WHEN NOT outbox_private.lock_as_dispatcher(own_epoch);
    batch := outbox_private.count_state(c.state, c.counted_to, 10000);
    c.partial := outbox_private.summed(c.partial, batch.depths);
    UPDATE outbox_private.census
    SET began_at = CASE counted_to WHEN 0 THEN now() ELSE began_at END,
        began_with = CASE counted_to WHEN 0 THEN log_totals ELSE began_with END,
        depths = CASE WHEN batch.stopped_at IS NULL THEN c.partial ELSE depths END,
        partial = CASE WHEN batch.stopped_at IS NULL THEN '{}' ELSE c.partial END,
        counted_to = coalesce(batch.stopped_at, 0)
    WHERE state = c.state;
  END LOOP;
END $$;
