-- The log in pages, and summed up for a chart. Both lean on `event_count`, which spares `event` an index on time.

-- These events' outcomes by the minute, less those that are hidden from the caller.
CREATE OR REPLACE FUNCTION outbox_private.visible_counts(ids int8multirange, start timestamptz, hidden text[])
RETURNS TABLE (minute timestamptz, sent bigint, skipped bigint, cancelled bigint, failed bigint) LANGUAGE sql STABLE AS $$
  SELECT date_bin('1 minute', e.at, to_timestamp(0)), count(*) FILTER (WHERE kind = 'sent'),
         count(*) FILTER (WHERE kind = 'skipped'), count(*) FILTER (WHERE kind = 'cancelled'),
         count(*) FILTER (WHERE kind = 'failed')
  FROM (SELECT x.*, outbox_private.charted_as(x.type, x.detail, x.key) AS kind FROM outbox_private.events_in(ids, NULL) x) e,
       LATERAL (SELECT id, destination, agent FROM outbox_private.queue_or_archive x WHERE x.id = e.action_id LIMIT 1) q
  WHERE e.at >= start AND kind IN ('sent', 'skipped', 'cancelled', 'failed')
    AND (q.agent = (SELECT outbox_private.actor()) OR NOT outbox_private.is_hidden(q.id, q.destination, q.agent, hidden))
  GROUP BY 1
$$;

-- The stored counts cover every destination, so a reviewer from whom one is hidden gets those of the latest events alone.
CREATE OR REPLACE FUNCTION outbox.activity(since interval DEFAULT '24 hours', buckets integer DEFAULT 24) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  unread int8multirange := (SELECT p.unread FROM outbox_private.progress p);
  recent int8multirange := int8multirange(int8range((SELECT max(id) - 99999 FROM outbox_private.event), NULL));
  exact boolean := NOT EXISTS (SELECT FROM outbox_private.events_in(unread - recent, 1));
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  step interval;
  start timestamptz;
BEGIN
  PERFORM outbox_private.require_role('read the activity', 'reviewer');
  IF since IS NULL OR since NOT BETWEEN '1 minute' AND '366 days' THEN
    PERFORM outbox_private.bad_input('since', 'must be from a minute to 366 days');
  ELSIF buckets IS NULL OR buckets NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('buckets', 'must be from 1 to 1,000');
  END IF;
  step := ceil(extract(epoch FROM since) / buckets / 60) * interval '1 minute';
  start := date_bin('1 minute', statement_timestamp(), to_timestamp(0)) + interval '1 minute' - step * buckets;
  IF hidden <> '{}' THEN
    exact := coalesce((SELECT e.at < start FROM outbox_private.event e WHERE e.id < lower(recent)
                       ORDER BY e.id DESC LIMIT 1), true);
  END IF;
  RETURN jsonb_build_object('step_seconds', extract(epoch FROM step)::bigint, 'exact', exact, 'buckets', (
    SELECT jsonb_agg(jsonb_build_object('at', outbox_private.utc(at), 'sent', coalesce(sent, 0),
             'skipped', coalesce(skipped, 0), 'cancelled', coalesce(cancelled, 0), 'failed', coalesce(failed, 0)) ORDER BY at)
    FROM generate_series(start, start + step * (buckets - 1), step) at
    LEFT JOIN (SELECT date_bin(step, minute, start) AS at, sum(sent) AS sent, sum(skipped) AS skipped,
                      sum(cancelled) AS cancelled, sum(failed) AS failed
               FROM (SELECT minute, sent, skipped, cancelled, failed
                     FROM (TABLE outbox_private.event_count
                           UNION ALL SELECT * FROM outbox_private.counts_by_minute(unread * recent)) c WHERE hidden = '{}'
                     UNION ALL SELECT * FROM outbox_private.visible_counts(recent, start, hidden) WHERE hidden <> '{}') t
               WHERE minute >= start GROUP BY 1) sums USING (at)));
END $$;
GRANT EXECUTE ON FUNCTION outbox.activity(interval, integer) TO outbox_reviewer, outbox_web;

-- The stretches of the log that can hold events of this time: what is tallied for it, and what isn't yet.
CREATE OR REPLACE FUNCTION outbox_private.log_routes(since timestamptz, until timestamptz) RETURNS SETOF text
LANGUAGE sql STABLE AS $$
  SELECT 'true' WHERE since IS NULL AND until IS NULL
  UNION ALL
  SELECT 'a.id >= ' || lower(unread) FROM outbox_private.progress WHERE num_nonnulls(since, until) > 0
  UNION ALL
  SELECT format('a.id BETWEEN %s AND %s', min(first_id),
                least(max(last_id), (SELECT lower(unread) - 1 FROM outbox_private.progress)))
  FROM outbox_private.event_count
  WHERE num_nonnulls(since, until) > 0
    AND minute BETWEEN coalesce(since - interval '1 minute', '-infinity') AND coalesce(until, 'infinity')
  HAVING count(*) > 0
$$;

CREATE OR REPLACE FUNCTION outbox.log(filter jsonb DEFAULT '{}', page_size integer DEFAULT 50,
                                      cursor text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  visible text := outbox_private.event_condition();
  wanted_key text := outbox_private.normal_key(outbox_private.filter_text(filter, 'key'));
  wanted_id bigint := outbox_private.action_id(wanted_key);  -- a step's key has none
  q text := outbox_private.search_text(filter);
  since timestamptz := outbox_private.filter_time(filter, 'since');
  until timestamptz := outbox_private.filter_time(filter, 'until');
  types text[] := outbox_private.lines_of('filter.type', coalesce(nullif(filter -> 'type', 'null'), '[]'));
  test text;
  stretch integer := CASE WHEN filter ->> 'words' IS NOT NULL THEN 5000
                          WHEN q IS NULL AND visible IS NULL THEN 100000 ELSE 15000 END;
  walked integer;
  page record;
  stopped_at bigint;
BEGIN
  PERFORM outbox_private.require_role('read the log', 'agent', 'reviewer'),
          outbox_private.check_members('filter', filter,
                                       '{key, type, actor, run, q, words, since, until, run_contains, actor_contains}'),
          outbox_private.check_paging(page_size, log.cursor);
  page_size := coalesce(page_size, 50);
  walked := CASE WHEN q IS NULL THEN page_size ELSE stretch END;
  test := concat_ws(' AND ', 'true', outbox_private.equals('actor', outbox_private.filter_text(filter, 'actor')),
    outbox_private.equals('key', CASE WHEN wanted_id IS NULL THEN wanted_key END),
    outbox_private.equals('run', outbox_private.filter_text(filter, 'run')),
    'a.type = ANY (' || quote_literal(nullif(types, '{}')) || ')',
    'a.at >= ' || quote_literal(since), 'a.at < ' || quote_literal(until),
    outbox_private.contains('run', outbox_private.filter_text(filter, 'run_contains')),
    outbox_private.contains('actor', outbox_private.filter_text(filter, 'actor_contains')), visible);
  page := outbox_private.merge_walks(ARRAY(
    SELECT outbox_private.walk(
      concat('outbox_private.event a WHERE ', condition, ' AND a.id < ' || split_part(log.cursor, ':', 2)),
      ordering, '0::bigint', test, stretch, walked)
    FROM (SELECT r, 'a.id DESC' FROM outbox_private.log_routes(since, until) r WHERE wanted_id IS NULL
          UNION ALL
          SELECT format('a.action_id = ANY (%L)', ARRAY[wanted_id]), 'a.action_id DESC, a.id DESC'
          WHERE wanted_id IS NOT NULL) route (condition, ordering)), walked);
  IF q IS NOT NULL THEN
    SELECT * INTO page.ids, stopped_at FROM outbox_private.search_among('events', page.ids, filter, page_size);
    page.next := coalesce('0:' || stopped_at, page.next);
    page.cut := page.next IS NOT NULL AND cardinality(page.ids) < page_size;
  END IF;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'events', (SELECT coalesce(jsonb_agg(outbox_private.event_json(e) || jsonb_build_object('summary',
                        CASE WHEN e.action_id IS NULL THEN NULL
                             WHEN visible IS NULL OR outbox_private.may_see(outbox_private.read_action(e.action_id))
                             THEN outbox_private.latest_summary(e.action_id) END) ORDER BY e.id DESC), '[]')
               FROM outbox_private.event e WHERE e.id = ANY (page.ids)),
    'searched_to', (SELECT outbox_private.utc(e.at) FROM outbox_private.event e
                    WHERE page.cut AND e.id = split_part(page.next, ':', 2)::bigint));
END $$;
GRANT EXECUTE ON FUNCTION outbox.log(jsonb, integer, text) TO outbox_agent, outbox_reviewer, outbox_web;
