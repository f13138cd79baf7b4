-- Listing and counting at a cost that doesn't grow with the tables. A call walks a bounded stretch of the
-- indexes that suit its filter. If that ends before the page is full, the cursor goes on from there.

-- A query for one walk over the table `a`: its rows that pass `test` (hits), then the row where the stretch ended.
CREATE OR REPLACE FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer,
                                               wanted integer) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('(SELECT *, false AS last FROM (SELECT a.id, %3$s AS rank, %4$s AS hit FROM %1$s ORDER BY %2$s LIMIT %5$s) s '
                'WHERE hit UNION ALL (SELECT a.id, %3$s, false, true FROM %1$s ORDER BY %2$s OFFSET %5$s - 1 LIMIT 1) '
                'LIMIT %6$s)', source, ordering, rank, test, stretch, wanted + 1)
$$;

-- Merges walks by rank and falling id, as far as all of them have come. `next` is "rank:id", or null at the
-- end; `cut` says that a stretch ended first. The settings keep each walk on the index that has its order.
CREATE OR REPLACE FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text,
                                                      OUT cut boolean)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_incremental_sort = off SET jit = off AS $$
DECLARE
  step record;
BEGIN
  ids := '{}'; cut := false;
  IF cardinality(walks) > 0 THEN
    FOR step IN EXECUTE format('SELECT * FROM (%s) w ORDER BY rank, id DESC, last', array_to_string(walks, ' UNION ALL ')) LOOP
      IF cardinality(ids) = wanted THEN
        RETURN;
      ELSIF step.hit THEN
        ids := array_append(ids, step.id);
      END IF;
      next := step.rank || ':' || step.id;
      IF step.last THEN
        cut := cardinality(ids) < wanted;
        RETURN;
      END IF;
    END LOOP;
  END IF;
  next := NULL;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_paging(page_size integer, cursor text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF page_size NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('page_size', 'must be from 1 to 1,000');
  ELSIF check_paging.cursor !~ '^(0|[1-9][0-9]{0,16}|[12][0-9]{17}):[0-9]{1,18}$' THEN
    PERFORM outbox_private.bad_input('cursor', 'must be the "next" of an earlier page');
  END IF;
END $$;

-- A member of a filter, or null if it is absent or empty.
CREATE OR REPLACE FUNCTION outbox_private.filter_text(filter jsonb, name text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('string', 'null') OR length(filter ->> name) > 1000 THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be a string of at most 1,000 characters');
  END IF;
  RETURN CASE WHEN name = 'q' THEN nullif(filter ->> name, '') ELSE filter ->> name END;
END $$;

-- A condition that `column_name` equals `value`; null if `value` is.
CREATE OR REPLACE FUNCTION outbox_private.equals(column_name text, value text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT 'a.' || column_name || ' = ' || quote_literal(value) $$;

-- A time as a rank, which a cursor can hold.
CREATE OR REPLACE FUNCTION outbox_private.time_rank(at timestamptz) RETURNS bigint
LANGUAGE sql STABLE AS $$ SELECT (extract(epoch FROM at) * 1000000)::bigint $$;

-- Skips through the index as sent_agents does.
CREATE OR REPLACE FUNCTION outbox_private.sent_destinations() RETURNS SETOF text
LANGUAGE sql STABLE SET enable_sort = off AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT destination FROM outbox_private.action WHERE state = 'sent' ORDER BY destination LIMIT 1)
    UNION ALL
    SELECT next.destination FROM seen, LATERAL (
      SELECT destination FROM outbox_private.action WHERE state = 'sent' AND destination > name
      ORDER BY destination LIMIT 1) next)
  SELECT name FROM seen
$$;

-- The stretches of index that together hold a filter's actions, newest first, and the share of a full stretch
-- that each gets in a search. "= ANY" keeps the column in the ordering, which then only its own index has.
CREATE OR REPLACE FUNCTION outbox_private.routes(states text[], destination text, agent text, run text,
                                                 attention boolean)
RETURNS TABLE (condition text, ordering text, share real) LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF run IS NOT NULL THEN
    RETURN QUERY SELECT format('a.run = ANY (%L)', ARRAY[run]), 'a.run DESC, a.id DESC', 1::real;
  ELSIF attention THEN
    RETURN QUERY SELECT 'outbox_private.needs_person(a)', 'a.id DESC', 1::real;
  ELSIF num_nonnulls(states, destination, agent) = 0 THEN
    RETURN QUERY SELECT 'true', 'a.id DESC', 1::real;
  ELSE
    states := coalesce(states, outbox_private.all_states());
    RETURN QUERY SELECT format('a.state <> ''sent'' AND a.state = ANY (%L)', ARRAY[s]), 'a.state DESC, a.id DESC',
                        (CASE WHEN s = 'held' OR cardinality(states) = 1 THEN 1 ELSE 0.15 END)::real
                 FROM (SELECT DISTINCT unnest(states)) d (s) WHERE s <> 'sent';
    IF 'sent' = ANY (states) AND agent IS NOT NULL THEN
      RETURN QUERY SELECT format('a.state = ''sent'' AND a.agent = ANY (%L)', ARRAY[agent]),
                          'a.agent DESC, a.id DESC', 0.5::real;
    ELSIF 'sent' = ANY (states) THEN
      RETURN QUERY SELECT format('a.state = ''sent'' AND a.destination = ANY (%L)', ARRAY[d]),
                          'a.destination DESC, a.id DESC', (0.5 / count(*) OVER ())::real
                   FROM outbox_private.sent_destinations() d WHERE destination IS NULL OR d = destination;
    END IF;
  END IF;
END $$;

-- The caller's actions that match, as merge_walks answers.
CREATE OR REPLACE FUNCTION outbox_private.find(filter jsonb, wanted integer, after text, OUT ids bigint[],
                                               OUT next text, OUT cut boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  caller text := outbox_private.require_role('list actions', 'agent', 'reviewer');
  own text := CASE WHEN NOT outbox_private.has_role('reviewer') THEN caller END;
  states text[] := outbox_private.wanted_states(filter -> 'state');
  destination text := outbox_private.filter_text(filter, 'destination');
  agent text := outbox_private.filter_text(filter, 'agent');
  run text := outbox_private.filter_text(filter, 'run');
  q text := outbox_private.filter_text(filter, 'q');
  stretch integer := CASE WHEN q IS NULL THEN 120000 ELSE 2000 END;
  walked integer := CASE WHEN q IS NULL THEN wanted ELSE stretch END;  -- a search goes through all that the walks give
  after_id bigint := split_part(after, ':', 2);
  release timestamptz := to_timestamp(0) + (split_part(after, ':', 1) || ' microseconds')::interval;
  test text;
  walks text[];
  stopped_at bigint;
BEGIN
  PERFORM outbox_private.check_members('filter', filter, '{state, destination, agent, run, q, attention, order}');
  IF jsonb_typeof(filter -> 'attention') NOT IN ('boolean', 'null') THEN
    PERFORM outbox_private.bad_input('filter.attention', 'must be true or false');
  ELSIF filter ->> 'order' NOT IN ('newest', 'release') THEN
    PERFORM outbox_private.bad_input('filter.order', 'must be newest or release');
  ELSIF filter ->> 'order' = 'release' AND states && '{sent, cancelled, expired}' THEN
    PERFORM outbox_private.bad_input('filter.order', 'can''t be release for sent, cancelled or expired actions');
  END IF;
  test := concat_ws(' AND ', 'true', outbox_private.equals('agent', own), outbox_private.equals('agent', agent),
    outbox_private.equals('destination', destination), outbox_private.equals('run', run),
    'a.state = ANY (' || quote_literal(states) || ')', 'outbox_private.needs_person(a) = ' || (filter ->> 'attention'));
  IF filter ->> 'order' = 'release' THEN
    walks := ARRAY[outbox_private.walk(
      concat('outbox_private.action a WHERE (a.finished_at IS NULL OR a.state = ''failed'')',
             ' AND (a.release_at, -a.id) > (' || quote_literal(release) || ', ' || -after_id || ')'),
      'a.release_at, -a.id', 'a.release_at', test, stretch, walked)];
    walks[1] := format('SELECT id, outbox_private.time_rank(rank) AS rank, hit, last FROM %s w', walks[1]);
  ELSE
    walks := ARRAY(
      SELECT outbox_private.walk(concat('outbox_private.action a WHERE ', r.condition, ' AND a.id < ' || after_id),
                                 r.ordering, '0::bigint', test,
                                 CASE WHEN q IS NULL THEN stretch ELSE ceil(stretch * r.share) END::integer, walked)
      FROM outbox_private.routes(states, destination, coalesce(own, agent), run, (filter ->> 'attention')::boolean) r);
  END IF;
  SELECT * INTO ids, next, cut FROM outbox_private.merge_walks(walks, walked);
  IF q IS NOT NULL THEN
    SELECT * INTO ids, stopped_at FROM outbox_private.search_among(ids, q, wanted);
    IF stopped_at IS NOT NULL THEN
      SELECT CASE filter ->> 'order' WHEN 'release' THEN outbox_private.time_rank(a.release_at) ELSE 0 END || ':' || a.id
      INTO next FROM outbox_private.action a WHERE a.id = stopped_at;
    END IF;
    cut := next IS NOT NULL AND cardinality(ids) < wanted;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox.list(filter jsonb DEFAULT '{}', page_size integer DEFAULT 50,
                                       cursor text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  page record;
BEGIN
  PERFORM outbox_private.check_paging(page_size, list.cursor);
  page := outbox_private.find(filter, coalesce(page_size, 50), list.cursor);
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'actions', (SELECT coalesce(jsonb_agg(outbox_private.outline(a) ORDER BY p.place), '[]')
                FROM unnest(page.ids) WITH ORDINALITY p (id, place) JOIN outbox_private.action a USING (id)),
    'searched_to', (SELECT outbox_private.utc(CASE filter ->> 'order' WHEN 'release' THEN a.release_at ELSE a.created_at END)
                    FROM outbox_private.action a WHERE page.cut AND a.id = split_part(page.next, ':', 2)::bigint));
END $$;

CREATE OR REPLACE FUNCTION outbox.count(filter jsonb DEFAULT '{}') RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_build_object('count', cardinality(ids), 'exact', next IS NULL)
  FROM outbox_private.find(filter, outbox_private.most_counted(), NULL)
$$;
