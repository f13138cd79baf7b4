-- Runs, from the log: the sums that the dispatcher keeps, and the events that it has yet to read.

-- A run's latest events of each of these types. Among 150,000 actions, a page of runs took 57 ms with the switch, and
-- 72 ms without it.
CREATE OR REPLACE FUNCTION outbox_private.run_events(wanted text, types text[], most integer)
RETURNS SETOF outbox_private.event LANGUAGE sql STABLE SET enable_sort = off AS $$
  SELECT e.* FROM unnest(types) t, LATERAL (
    SELECT * FROM outbox_private.event x
    WHERE outbox_private.is_run_event(x.run, x.type) AND x.run = wanted AND x.type BETWEEN t AND t
    ORDER BY x.type DESC, x.id DESC LIMIT most) e
$$;

-- A run's latest stages, actions and skips, oldest first. An action belongs to the stage that began last
-- among those of its run that were open when it was queued.
CREATE OR REPLACE FUNCTION outbox_private.run_details(wanted text, most integer) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  WITH stage AS MATERIALIZED (
    SELECT b.id, b.key, b.at, b.actor, b.detail, f.id AS end_id, f.at AS ended_at, f.detail ->> 'error' AS error,
           coalesce(substr(f.type, 6), (
             SELECT 'running' FROM outbox_private.step s
             WHERE s.key = b.key AND s.begun_id = b.id AND s.state = 'running'
               AND NOT outbox_private.has_passed(s.lease_until)),
             'abandoned') AS state
    FROM outbox_private.run_events(wanted, '{step_begun}', most) b
    LEFT JOIN outbox_private.run_events(wanted, '{step_done, step_failed}', 2 * most) f
           ON (f.detail ->> 'begun')::bigint = b.id
  ), queued AS MATERIALIZED (
    SELECT * FROM outbox_private.run_events(wanted, '{queued, replaced}', most) ORDER BY id DESC LIMIT most
  ), skip AS MATERIALIZED (
    SELECT * FROM outbox_private.run_events(wanted, '{skipped, step_skipped}', most) ORDER BY id DESC LIMIT most
  )
  SELECT jsonb_build_object(
    'agents', ARRAY(SELECT actor FROM stage UNION SELECT actor FROM queued UNION SELECT actor FROM skip ORDER BY 1),
    'stages', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                 'key', key, 'state', state, 'attempt', detail -> 'attempt', 'previous', detail -> 'previous',
                 'began_at', outbox_private.utc(at), 'ended_at', outbox_private.utc(ended_at), 'error', error,
                 'seconds', round(extract(epoch FROM ended_at - at), 3)) ORDER BY id), '[]') FROM stage),
    'actions', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                  'key', q.key, 'destination', a.destination, 'state', a.state, 'at', outbox_private.utc(q.at),
                  'unfinished', outbox_private.is_unfinished(a.state, a.flags),
                  'stage', (SELECT s.key FROM stage s WHERE s.id < q.id AND (s.end_id IS NULL OR s.end_id > q.id)
                            ORDER BY s.id DESC LIMIT 1)) ORDER BY q.id), '[]')
                FROM queued q, outbox_private.read_action(q.action_id) a),
    'skips', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                'key', key, 'kind', CASE type WHEN 'skipped' THEN 'action' ELSE 'step' END,
                'because', coalesce(detail ->> 'because', 'duplicate'), 'at', outbox_private.utc(at)) ORDER BY id), '[]')
              FROM skip))
$$;

CREATE OR REPLACE FUNCTION outbox_private.sum_of(counts jsonb, VARIADIC types text[]) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(sum((counts ->> t)::bigint), 0)::bigint FROM unnest(types) t $$;

-- The latest activity first. `exact` is false while the dispatcher is too far behind with the log.
CREATE OR REPLACE FUNCTION outbox.runs(run text DEFAULT NULL, page_size integer DEFAULT 20, cursor text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most_unread CONSTANT integer := 20000;
  wanted text := nullif(run, '');
  shown integer := CASE WHEN wanted IS NULL THEN 50 ELSE 1000 END;
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  below bigint;
  unread record;
BEGIN
  PERFORM outbox_private.require_role('read the runs', 'reviewer'), outbox_private.check_paging(page_size, runs.cursor);
  page_size := coalesce(page_size, 20);
  below := coalesce(split_part(runs.cursor, ':', 2)::bigint, 9223372036854775807);
  SELECT coalesce(sum(n), 0) < most_unread AS exact, outbox_private.add_counts(p.totals, jsonb_object_agg(type, n)) AS totals
  INTO unread FROM (SELECT e.type, count(*) AS n FROM outbox_private.events_in(p.unread, most_unread) e GROUP BY 1) t;
  RETURN (
    WITH fresh AS MATERIALIZED (
      SELECT * FROM outbox_private.runs_with(p.unread, most_unread)
    ), page AS MATERIALIZED (
      SELECT *, row_number() OVER (ORDER BY last_id DESC) AS place FROM (
        (SELECT name, last_id, first_at, last_at, counts FROM fresh
         WHERE last_id < below AND (wanted IS NULL OR name = wanted) ORDER BY last_id DESC LIMIT page_size + 1)
        UNION ALL
        (SELECT * FROM outbox_private.run
         WHERE last_id < below AND (wanted IS NULL OR name = wanted) AND name NOT IN (SELECT name FROM fresh)
         ORDER BY last_id DESC LIMIT page_size + 1)) candidates
    )
    SELECT jsonb_build_object(
      'now', outbox_private.utc(statement_timestamp()), 'exact', unread.exact,
      'next', (SELECT '0:' || last_id FROM page WHERE place = page_size AND (SELECT count(*) FROM page) > page_size),
      'totals', (SELECT jsonb_build_object(
        'runs', outbox_private.sum_of(p.totals, 'runs') + count(*) FILTER (WHERE is_new),
        'duplicate_runs', outbox_private.sum_of(p.totals, 'duplicate_runs') + count(*) FILTER (WHERE newly_duplicate),
        'effects_prevented', outbox_private.sum_of(unread.totals, 'skipped'),
        'steps_skipped', outbox_private.sum_of(unread.totals, 'step_skipped')) FROM fresh),
      'runs', (SELECT coalesce(jsonb_agg(outbox_private.run_details(name, shown) || jsonb_build_object(
        'run', name, 'began_at', outbox_private.utc(first_at), 'last_at', outbox_private.utc(last_at),
        'duplicate', outbox_private.is_duplicate_run(counts),
        'counts', jsonb_build_object('stages', outbox_private.sum_of(counts, 'step_begun'),
                                     'actions', outbox_private.sum_of(counts, 'queued', 'replaced'),
                                     'skips', outbox_private.sum_of(counts, 'skipped', 'step_skipped')))
        ORDER BY place), '[]') FROM page WHERE place <= page_size)));
END $$;
GRANT EXECUTE ON FUNCTION outbox.runs(text, integer, text) TO outbox_reviewer, outbox_web;
