-- The dispatcher sums each run up as it reads the log, so agents' transactions share no row.

CREATE OR REPLACE FUNCTION outbox_private.is_run_event(run text, type text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT run IS NOT NULL AND type IN ('queued', 'replaced', 'skipped', 'step_begun', 'step_done', 'step_failed', 'step_skipped')
$$;

-- A duplicate run is one that asked for something that was already queued, done or under way.
CREATE OR REPLACE FUNCTION outbox_private.is_duplicate_run(counts jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(counts ?| '{skipped, step_skipped}', false) $$;

-- The runs that these unread events belong to, as they stand with them, and what each adds to the totals.
CREATE OR REPLACE FUNCTION outbox_private.runs_with(ids int8multirange, most integer)
RETURNS TABLE (name text, last_id bigint, first_at timestamptz, last_at timestamptz, counts jsonb, is_new boolean,
               newly_duplicate boolean) LANGUAGE sql STABLE AS $$
  SELECT n.run, greatest(r.last_id, n.last_id), least(r.first_at, n.first_at), greatest(r.last_at, n.last_at),
         CASE WHEN r.name IS NULL THEN n.counts ELSE outbox_private.add_counts(r.counts, n.counts) END, r.name IS NULL,
         outbox_private.is_duplicate_run(n.counts) AND NOT outbox_private.is_duplicate_run(r.counts)
  FROM (SELECT run, max(last_id) AS last_id, min(first_at) AS first_at, max(last_at) AS last_at,
               jsonb_object_agg(type, events) AS counts
        FROM (SELECT e.run, e.type, max(e.id) AS last_id, min(e.at) AS first_at, max(e.at) AS last_at, count(*) AS events
              FROM outbox_private.events_in(ids, most) e WHERE outbox_private.is_run_event(e.run, e.type)
              GROUP BY 1, 2) by_type
        GROUP BY run) n
  LEFT JOIN LATERAL (SELECT * FROM outbox_private.run known WHERE known.name = n.run LIMIT 1) r ON true
$$;

-- Adds events that the dispatcher has just read. Returns what to add to the log's totals.
CREATE OR REPLACE FUNCTION outbox_private.count_runs(ids int8multirange, most integer) RETURNS jsonb
LANGUAGE sql AS $$
  WITH changed AS MATERIALIZED (
    SELECT * FROM outbox_private.runs_with(ids, most)
  ), stored AS (
    INSERT INTO outbox_private.run SELECT name, last_id, first_at, last_at, counts FROM changed
    ON CONFLICT (name) DO UPDATE
    SET last_id = excluded.last_id, first_at = excluded.first_at, last_at = excluded.last_at, counts = excluded.counts
  )
  SELECT jsonb_strip_nulls(jsonb_build_object('runs', nullif(count(*) FILTER (WHERE is_new), 0),
                                              'duplicate_runs', nullif(count(*) FILTER (WHERE newly_duplicate), 0)))
  FROM changed
$$;
