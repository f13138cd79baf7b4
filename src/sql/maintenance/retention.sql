-- `retain`: the dispatcher erases finished actions once they are old enough. It finds them by following the log at
-- that distance, so sending pays nothing for it. With nothing old enough, it writes nothing.
-- `retention_deferred` holds steady time.

-- Takes each `retain` from the config. A destination that gains one starts at the beginning of the log.
CREATE OR REPLACE FUNCTION outbox_private.publish_retention(destinations jsonb) RETURNS void
LANGUAGE sql AS $$
  WITH wanted AS (
    SELECT n.name, n.retain_ms * interval '1 ms' AS retain
    FROM jsonb_to_recordset(destinations) AS n (name text, retain_ms bigint) WHERE n.retain_ms IS NOT NULL
  ), dropped AS (
    DELETE FROM outbox_private.retention WHERE destination NOT IN (SELECT name FROM wanted)
  )
  INSERT INTO outbox_private.retention (destination, retain) SELECT * FROM wanted
  ON CONFLICT (destination) DO UPDATE SET retain = excluded.retain
$$;

-- The next stretch of the log that is older than `retain`, for destinations that are at the same place. It ends
-- before any event that an open transaction may still commit.
CREATE OR REPLACE FUNCTION outbox_private.aged_stretch(batch integer)
RETURNS TABLE (destinations text[], last_id bigint, action_ids bigint[]) LANGUAGE sql STABLE AS $$
  SELECT g.destinations, s.last_id, s.action_ids
  FROM (SELECT array_agg(destination) AS destinations, retain, read_to FROM outbox_private.retention
        GROUP BY retain, read_to) g,
  LATERAL (
    SELECT max(id) AS last_id, array_agg(action_id) FILTER (WHERE type NOT IN ('queued', 'erased')) AS action_ids
    FROM (SELECT e.id, e.action_id, e.type,
                 bool_and(outbox_private.elapsed(e.at) >= g.retain) OVER (ORDER BY e.id ROWS UNBOUNDED PRECEDING) AS aged
          FROM outbox_private.event e
          WHERE e.id > g.read_to AND e.id < (SELECT lower(unread) FROM outbox_private.progress)
            AND (SELECT outbox_private.elapsed(x.at) FROM outbox_private.event x WHERE x.id > g.read_to
                 ORDER BY x.id LIMIT 1) >= g.retain
          ORDER BY e.id LIMIT batch) e
    WHERE aged) s
  WHERE s.last_id IS NOT NULL ORDER BY random() LIMIT 1
$$;

-- Erases those of these actions that are old enough, up to 32 MiB of them. One that is locked, or that a waiting
-- template binds, is put off: for as long as it is overdue, from a second to an hour.
CREATE OR REPLACE FUNCTION outbox_private.erase_aged(ids bigint[], bound_keys text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.steady_now();
  erasable bigint[];
BEGIN
  WITH finished AS MATERIALIZED (
    SELECT a.id, outbox_private.steady(a.finished_at) + r.retain AS due_at,
           outbox_private.elapsed(a.finished_at) >= r.retain AND a.key <> ALL (bound_keys)
           AND (SELECT true FROM outbox_private.binding b JOIN outbox_private.queue c ON c.id = b.child_id
                WHERE b.parent_id = a.id AND c.unfilled IS NOT NULL AND c.finished_at IS NULL LIMIT 1) IS NULL
           -- Read again under the lock, since it may have been requeued just now.
           AND CASE WHEN outbox_private.lock_row(a.id, waiting => false)
                    THEN outbox_private.finish_time(a.id) = a.finished_at END IS TRUE AS free,
           (SELECT coalesce(sum(v.bytes), 0) FROM outbox_private.revision v WHERE v.action_id = a.id) AS bytes
    FROM unnest(ARRAY(SELECT DISTINCT unnest(ids))) id, outbox_private.read_action(id) a
    JOIN outbox_private.retention r ON r.destination = a.destination
    WHERE outbox_private.has_ended(a) AND a.erased_at IS NULL
  ), judged AS MATERIALIZED (
    SELECT *, free AND sum(bytes) FILTER (WHERE free) OVER (ROWS UNBOUNDED PRECEDING) - bytes < 32 * 1024 * 1024 AS goes
    FROM finished
  ), put_off AS (
    INSERT INTO outbox_private.retention_deferred (action_id, until)
    SELECT id, moment + CASE WHEN free THEN '0' ELSE least(greatest(moment - due_at, due_at - moment, '1 s'), '1 h') END
    FROM judged WHERE NOT goes
    ON CONFLICT DO NOTHING
  )
  SELECT array_agg(id) INTO erasable FROM judged WHERE goes;
  PERFORM outbox_private.erase_content(erasable, '{"cause": "retain"}');
END $$;

-- VOLATILE, so that it sees what has committed since the calling statement began.
CREATE OR REPLACE FUNCTION outbox_private.finish_time(wanted bigint) RETURNS timestamptz
LANGUAGE sql VOLATILE AS $$ SELECT q.finished_at FROM outbox_private.queue_or_archive q WHERE q.id = wanted $$;

-- One batch. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.apply_retention(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 1000;
  ids bigint[];
  stretch record;
  templates jsonb[];
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.retention) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT action_id FROM outbox_private.retention_deferred WHERE until <= outbox_private.steady_now()
               ORDER BY until LIMIT batch / 4);
  SELECT * INTO stretch FROM outbox_private.aged_stretch(batch) WHERE cardinality(ids) < batch / 4;
  IF ids = '{}' AND stretch.last_id IS NULL OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  -- `binding` lacks the templates that have yet to be armed. While more wait than can be looked at, nothing is erased.
  templates := ARRAY(SELECT q.unfilled FROM outbox_private.queue q
                     WHERE q.waits_for = 'arming' ORDER BY q.agent, q.id LIMIT batch);
  IF cardinality(templates) = batch THEN
    RETURN false;
  END IF;

  DELETE FROM outbox_private.retention_deferred WHERE action_id = ANY (ids);
  UPDATE outbox_private.retention SET read_to = stretch.last_id WHERE destination = ANY (stretch.destinations);
  PERFORM outbox_private.erase_aged(
    ids || ARRAY(SELECT id FROM outbox_private.queue_or_archive
                 WHERE id = ANY (stretch.action_ids) AND destination || '' = ANY (stretch.destinations)),
    ARRAY(SELECT unnest(outbox_private.bound_keys(t)) FROM unnest(templates) t));
  RETURN true;
END $$;
