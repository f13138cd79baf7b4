-- Where the dispatcher's scans begin.
--
-- Finished actions leave dead entries at the head of its indexes, and an old snapshot keeps them there. So a scan
-- that has become slow leaves a bookmark in the session, and resumes from it. What turns up behind a bookmark waits
-- for the next sweep from the start. While sweeps are quick, every scan is one.

-- How long to go by a bookmark after a sweep that took so long.
CREATE OR REPLACE FUNCTION outbox_private.sweep_gap(cost interval) RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT CASE WHEN cost > '2 ms' THEN least(20 * cost, '10 s') ELSE '0' END $$;

-- What a sweep may take for each agent, since no bookmark would save that.
CREATE OR REPLACE FUNCTION outbox_private.probe_time() RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT interval '20 microseconds' $$;

-- A scan's place, or null if it must sweep.
CREATE OR REPLACE FUNCTION outbox_private.bookmark(scan text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  mark jsonb := nullif(current_setting('outbox.scan_' || scan, true), '');
BEGIN
  RETURN CASE WHEN extract(epoch FROM clock_timestamp())
                   BETWEEN (mark -> 'from')::numeric AND (mark -> 'until')::numeric THEN mark -> 'place' END;
END $$;

-- `swept_from` is when the scan began, if it was a sweep. One slow sweep may be chance, so it takes two.
CREATE OR REPLACE FUNCTION outbox_private.leave_bookmark(scan text, place jsonb, swept_from timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  mark jsonb := coalesce(nullif(current_setting('outbox.scan_' || scan, true), ''), '{"gap": 0}');
  gap numeric := extract(epoch FROM outbox_private.sweep_gap(moment - swept_from));
BEGIN
  IF swept_from IS NOT NULL THEN
    IF gap = 0 AND mark -> 'gap' = '0' THEN
      RETURN;
    END IF;
    mark := jsonb_build_object('gap', gap, 'from', extract(epoch FROM moment),
                               'until', extract(epoch FROM moment) + least(gap, (mark -> 'gap')::numeric));
  END IF;
  PERFORM set_config('outbox.scan_' || scan, (mark || jsonb_build_object('place', place))::text, false);
END $$;

-- The id of each agent's first action that has to be armed, by agent.
CREATE OR REPLACE FUNCTION outbox_private.unarmed_heads() RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  late_commits CONSTANT integer := 200;  -- ids commit out of order
  places jsonb := outbox_private.bookmark('arm');
  began timestamptz;
  heads jsonb;
BEGIN
  IF places IS NULL THEN
    began := clock_timestamp();
    WITH RECURSIVE seen (agent, id) AS (
      SELECT '' COLLATE "C", 0::bigint
      UNION ALL
      SELECT next.* FROM seen s, LATERAL (
        SELECT a.agent, a.id FROM outbox_private.action a
        WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL AND a.agent > s.agent
        ORDER BY a.agent, a.id LIMIT 1) next)
    SELECT jsonb_object_agg(agent, id), jsonb_object_agg(agent, id - late_commits),
           began + count(*) * outbox_private.probe_time()
    INTO heads, places, began FROM seen WHERE agent <> '';
  ELSE
    -- Asked as a range: given an equality, the planner may walk all history by id.
    SELECT jsonb_strip_nulls(jsonb_object_agg(p.key, h.id)),
           jsonb_object_agg(p.key, coalesce(h.id, (SELECT max(id) FROM outbox_private.action)) - late_commits)
    INTO heads, places
    FROM jsonb_each(places) p LEFT JOIN LATERAL (
      SELECT a.id FROM outbox_private.action a
      WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL
        AND (a.agent, a.id) >= (p.key, p.value::bigint) AND a.agent <= p.key
      ORDER BY a.agent, a.id LIMIT 1) h ON true;
  END IF;
  PERFORM outbox_private.leave_bookmark('arm', coalesce(places, '{}'), began);
  RETURN coalesce(heads, '{}');
END $$;

-- Whether a template has to be looked at. A "no" that was slow to find stands until the next sweep.
CREATE OR REPLACE FUNCTION outbox_private.templates_wait() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  began timestamptz := clock_timestamp();
BEGIN
  IF outbox_private.bookmark('fill') IS NOT NULL THEN
    RETURN false;
  ELSIF (SELECT min(a.agent) FROM outbox_private.action a
         WHERE a.unfilled IS NOT NULL AND a.stage = 'new' AND a.state IN ('held', 'needs_approval')) IS NOT NULL THEN
    RETURN true;
  END IF;
  PERFORM outbox_private.leave_bookmark('fill', 'true', began);
  RETURN false;
END $$;

-- The earliest `expires_at` that has passed, if any.
CREATE OR REPLACE FUNCTION outbox_private.first_expiry(moment timestamptz) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
  place timestamptz := outbox_private.bookmark('expiry') #>> '{}';
  began timestamptz := CASE WHEN place IS NULL THEN clock_timestamp() END;
  earliest timestamptz;
BEGIN
  SELECT min(a.expires_at) INTO earliest FROM outbox_private.action a
  WHERE a.expires_at BETWEEN coalesce(place, '-infinity') AND moment
    AND a.state IN ('held', 'needs_approval', 'retrying') AND a.doubt_since IS NULL;
  PERFORM outbox_private.leave_bookmark('expiry', to_jsonb(coalesce(earliest, moment)), began);
  RETURN earliest;
END $$;

-- The destinations that have something due, or null if it has become slow to find out.
CREATE OR REPLACE FUNCTION outbox_private.due_destinations() RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  names text[];
BEGIN
  IF outbox_private.bookmark('destinations') IS NOT NULL THEN
    RETURN NULL;
  END IF;
  WITH RECURSIVE head AS (
    (SELECT a.destination, a.agent, a.release_at FROM outbox_private.action a
     WHERE a.stage = 'ready' AND a.state IN ('held', 'retrying')
     ORDER BY a.destination, a.agent, a.release_at LIMIT 1)
    UNION ALL
    SELECT next.* FROM head h, LATERAL (
      SELECT a.destination, a.agent, a.release_at FROM outbox_private.action a
      WHERE a.stage = 'ready' AND a.state IN ('held', 'retrying') AND (a.destination, a.agent) > (h.destination, h.agent)
      ORDER BY a.destination, a.agent, a.release_at LIMIT 1) next
  )
  SELECT ARRAY(SELECT DISTINCT destination FROM head WHERE release_at <= moment) INTO names;
  PERFORM outbox_private.leave_bookmark('destinations', 'true', moment);
  RETURN names;
END $$;

-- queue_heads, from a bookmark for each agent. That moves past the `busy` actions, so that one which stays locked
-- doesn't hold it back, but never up to the present, where newly armed ones appear.
CREATE OR REPLACE FUNCTION outbox_private.resumed_heads(target text, busy bigint[], moment timestamptz)
RETURNS SETOF outbox_private.queue_head LANGUAGE plpgsql AS $$
DECLARE
  scan text := 'due_' || md5(target);
  places jsonb := outbox_private.bookmark(scan);
  began timestamptz;
  heads outbox_private.queue_head[];
BEGIN
  IF places IS NULL THEN
    began := clock_timestamp();
    heads := ARRAY(SELECT q FROM outbox_private.queue_heads(target) q);
    began := began + cardinality(heads) * outbox_private.probe_time();
  ELSE
    heads := ARRAY(
      SELECT (p.agent, h.release_at, h.id, h.own)::outbox_private.queue_head
      FROM jsonb_populate_recordset(NULL::outbox_private.queue_head, places) p LEFT JOIN LATERAL (
        SELECT a.release_at, a.id, a.own FROM outbox_private.action a
        WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
          AND a.agent = p.agent AND (a.release_at, a.id) >= (p.release_at, p.id) AND a.id NOT IN (SELECT unnest(busy))
        ORDER BY a.release_at, a.id LIMIT 1) h ON true);
  END IF;
  PERFORM outbox_private.leave_bookmark(scan, coalesce(jsonb_agg(jsonb_build_object(
    'agent', h.agent, 'release_at', least(h.release_at, moment - interval '100 ms'), 'id', coalesce(h.id, 0))), '[]'), began)
  FROM unnest(heads) h;
  RETURN QUERY SELECT * FROM unnest(heads);
END $$;
