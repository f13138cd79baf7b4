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

-- The same, less those that are hidden from the caller. To find them it looks at a thousand of each type at most.
CREATE OR REPLACE FUNCTION outbox_private.visible_run_events(wanted text, types text[], most integer, hidden text[])
RETURNS SETOF outbox_private.event LANGUAGE sql STABLE AS $$
  SELECT e.* FROM unnest(types) t, LATERAL (
    SELECT * FROM outbox_private.run_events(wanted, ARRAY[t], CASE WHEN hidden = '{}' THEN most ELSE 1000 END) x
    WHERE hidden = '{}'
       OR NOT outbox_private.is_hidden_event(x.action_id, x.type, x.detail, (SELECT outbox_private.actor()), hidden)
    LIMIT most) e
$$;

-- A run's events by type, up to `most` of each, for a caller from whom something is hidden. Null if they may see none.
CREATE OR REPLACE FUNCTION outbox_private.visible_run_counts(wanted text, most integer, hidden text[]) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_object_agg(type, n) FROM (
    SELECT type, count(*) AS n FROM outbox_private.visible_run_events(
      wanted, '{queued, replaced, skipped, step_begun, step_done, step_failed, step_skipped}', most, hidden) GROUP BY 1) t
$$;

-- A run's latest stages, actions and skips, oldest first. An action belongs to the stage that began last
-- among those of its run that were open when it was queued.
CREATE OR REPLACE FUNCTION outbox_private.run_details(wanted text, most integer, hidden text[]) RETURNS jsonb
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
    SELECT * FROM outbox_private.visible_run_events(wanted, '{queued, replaced}', most, hidden) ORDER BY id DESC LIMIT most
  ), skip AS MATERIALIZED (
    SELECT * FROM outbox_private.visible_run_events(wanted, '{skipped, step_skipped}', most, hidden) ORDER BY id DESC LIMIT most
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

-- How many of the events that the dispatcher has yet to read are taken into account.
CREATE OR REPLACE FUNCTION outbox_private.most_unread() RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT 20000 $$;

-- Up to `most` runs after the cursor that the caller may see, with the latest activity first: the one named `wanted`, or
-- those whose name holds every word of `q`. It looks at a bounded stretch of runs, and `next` goes on from there.
CREATE OR REPLACE FUNCTION outbox_private.find_runs(wanted text, q text, most integer, after text,
                                                    OUT runs outbox_private.run[], OUT next text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  below CONSTANT bigint := coalesce(split_part(after, ':', 2)::bigint, 9223372036854775807);
  words CONSTANT text[] := outbox_private.search_words(q);
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  stretch CONSTANT integer := CASE WHEN q IS NOT NULL THEN 20000 WHEN hidden <> '{}' THEN most + 100 ELSE most END;
  hidden_left integer := 100;  -- it takes longer to tell that a run is hidden than to compare its name
  looked_at integer := 0;
  r outbox_private.run;
BEGIN
  runs := '{}';
  FOR r IN
    WITH fresh AS MATERIALIZED (
      SELECT n.* FROM outbox_private.progress p, outbox_private.runs_with(p.unread, outbox_private.most_unread()) n)
    (SELECT name, last_id, first_at, last_at, counts FROM fresh
     WHERE last_id < below AND (wanted IS NULL OR name = wanted) ORDER BY last_id DESC LIMIT stretch + 1)
    UNION ALL
    (SELECT * FROM outbox_private.run WHERE last_id < below AND wanted IS NULL AND name NOT IN (SELECT name FROM fresh)
     ORDER BY last_id DESC LIMIT stretch + 1)
    UNION ALL
    SELECT * FROM outbox_private.run WHERE last_id < below AND name = wanted AND name NOT IN (SELECT name FROM fresh)
    ORDER BY last_id DESC
  LOOP
    IF looked_at = stretch OR hidden_left = 0 THEN
      RETURN;
    ELSIF q IS NULL OR outbox_private.words_missing(words, r.name) = '{}' THEN
      IF hidden <> '{}' AND outbox_private.visible_run_counts(r.name, 1, hidden) IS NULL THEN
        hidden_left := hidden_left - 1;
      ELSIF cardinality(runs) = most THEN
        RETURN;
      ELSE
        runs := array_append(runs, r);
      END IF;
    END IF;
    looked_at := looked_at + 1;
    next := '0:' || r.last_id;
  END LOOP;
  next := NULL;
END $$;

-- A run has resumed a job if it did new work, and also skipped something or took over a step that was cut off.
CREATE OR REPLACE FUNCTION outbox_private.run_json(r outbox_private.run, most integer, hidden text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  details CONSTANT jsonb := outbox_private.run_details(r.name, most, hidden);
BEGIN
  IF hidden <> '{}' THEN
    r.counts := outbox_private.visible_run_counts(r.name, 1000, hidden);
  END IF;
  RETURN details || jsonb_build_object(
    'run', r.name, 'began_at', outbox_private.utc(r.first_at), 'last_at', outbox_private.utc(r.last_at),
    'duplicate', outbox_private.is_duplicate_run(r.counts),
    'resumed', r.counts ?| '{step_begun, queued, replaced}'
               AND (outbox_private.is_duplicate_run(r.counts) OR details @? '$.stages[*] ? (@.previous == "abandoned")'),
    'counts', jsonb_build_object('stages', outbox_private.sum_of(r.counts, 'step_begun'),
                                 'actions', outbox_private.sum_of(r.counts, 'queued', 'replaced'),
                                 'skips', outbox_private.sum_of(r.counts, 'skipped', 'step_skipped')));
END $$;

-- The latest activity first. `exact` is false while the dispatcher is too far behind with the log.
CREATE OR REPLACE FUNCTION outbox.runs(run text DEFAULT NULL, page_size integer DEFAULT 20, cursor text DEFAULT NULL,
                                       q text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most_unread CONSTANT integer := outbox_private.most_unread();
  wanted CONSTANT text := nullif(run, '');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  unread record;
  page record;
BEGIN
  PERFORM outbox_private.require_role('read the runs', 'reviewer'), outbox_private.check_paging(page_size, runs.cursor);
  page := outbox_private.find_runs(wanted, outbox_private.filter_text(jsonb_build_object('q', q), 'q'),
                                   coalesce(page_size, 20), runs.cursor);
  SELECT coalesce(sum(n), 0) < most_unread AS exact, outbox_private.add_counts(p.totals, jsonb_object_agg(type, n)) AS totals
  INTO unread FROM (SELECT e.type, count(*) AS n FROM outbox_private.events_in(p.unread, most_unread) e GROUP BY 1) t;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(statement_timestamp()), 'exact', unread.exact, 'next', page.next,
    'totals', (SELECT jsonb_build_object(
      'runs', outbox_private.sum_of(p.totals, 'runs') + count(*) FILTER (WHERE is_new),
      'duplicate_runs', outbox_private.sum_of(p.totals, 'duplicate_runs') + count(*) FILTER (WHERE newly_duplicate),
      'effects_prevented', outbox_private.sum_of(unread.totals, 'skipped'),
      'steps_skipped', outbox_private.sum_of(unread.totals, 'step_skipped'))
      FROM outbox_private.runs_with(p.unread, most_unread)),
    'runs', ARRAY(SELECT outbox_private.run_json(r, CASE WHEN wanted IS NULL THEN 50 ELSE 1000 END, hidden)
                  FROM unnest(page.runs) r));
END $$;
GRANT EXECUTE ON FUNCTION outbox.runs(text, integer, text, text) TO outbox_reviewer, outbox_web;
