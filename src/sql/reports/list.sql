-- Listing and counting actions.

-- The states that a filter asks for, or null for all.
CREATE OR REPLACE FUNCTION outbox_private.wanted_states(wanted jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  known CONSTANT text[] := outbox_private.all_states();
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(wanted, 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  RETURN nullif(states, '{}');
END $$;

-- Skips through the index as sent_agents does.
CREATE OR REPLACE FUNCTION outbox_private.sent_destinations() RETURNS SETOF text
LANGUAGE sql STABLE SET enable_sort = off AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT destination FROM outbox_private.archive WHERE state = 'sent' ORDER BY destination LIMIT 1)
    UNION ALL
    SELECT next.destination FROM seen, LATERAL (
      SELECT destination FROM outbox_private.archive WHERE state = 'sent' AND destination > name
      ORDER BY destination LIMIT 1) next)
  SELECT name FROM seen
$$;

-- The stretches of index that together hold a filter's actions, newest first, and the share of a full stretch that each
-- gets in a search. "= ANY" keeps the column in the ordering, which then only its own index has.
CREATE OR REPLACE FUNCTION outbox_private.routes(states text[], destination text, agent text, run text, attention boolean)
RETURNS TABLE (source text, condition text, ordering text, share real) LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF run IS NOT NULL THEN
    RETURN QUERY SELECT 'full_action', format('a.run = ANY (%L)', ARRAY[run]), 'a.run DESC, a.id DESC', 1::real;
  ELSIF attention THEN
    RETURN QUERY SELECT 'queue', 'outbox_private.queued_for_person(a.state, a.flags)', 'a.id DESC', 1::real;
  ELSIF num_nonnulls(states, destination, agent) = 0 THEN
    RETURN QUERY SELECT 'queue_or_archive', 'true', 'a.id DESC', 1::real;
  ELSE
    states := coalesce(states, outbox_private.all_states());
    RETURN QUERY SELECT CASE WHEN s IN ('cancelled', 'expired') THEN 'archive' ELSE 'queue' END,
                        format('a.state = ANY (%L)', ARRAY[s]), 'a.state DESC, a.id DESC',
                        (CASE WHEN s = 'held' OR cardinality(states) = 1 THEN 1 ELSE 0.15 END)::real
                 FROM (SELECT DISTINCT unnest(states)) d (s);
    IF 'sent' = ANY (states) AND agent IS NOT NULL THEN
      RETURN QUERY SELECT 'archive', format('a.state = ''sent'' AND a.agent = ANY (%L)', ARRAY[agent]),
                          'a.agent DESC, a.id DESC', 0.5::real;
    ELSIF 'sent' = ANY (states) THEN
      RETURN QUERY SELECT 'archive', format('a.state = ''sent'' AND a.destination = ANY (%L)', ARRAY[d]),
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
    'a.state = ANY (' || quote_literal(states) || ')',
    'outbox_private.needs_person(a.state, a.flags) = ' || (filter ->> 'attention'));
  IF filter ->> 'order' = 'release' THEN
    walks := ARRAY[outbox_private.walk(
      concat('outbox_private.queue a WHERE a.state <> ''sent''',
             ' AND (a.release_at, -a.id) > (' || quote_literal(release) || ', ' || -after_id || ')'),
      'a.release_at, -a.id', 'a.release_at', test, stretch, walked)];
    walks[1] := format('SELECT id, outbox_private.epoch_us(rank) AS rank, hit, last FROM %s w', walks[1]);
  ELSE
    walks := ARRAY(
      SELECT outbox_private.walk(concat('outbox_private.', r.source, ' a WHERE ', r.condition, ' AND a.id < ' || after_id),
                                 r.ordering, '0::bigint', test,
                                 CASE WHEN q IS NULL THEN stretch ELSE ceil(stretch * r.share) END::integer, walked)
      FROM outbox_private.routes(states, destination, coalesce(own, agent), run, (filter ->> 'attention')::boolean) r);
  END IF;
  SELECT * INTO ids, next, cut FROM outbox_private.merge_walks(walks, walked);
  IF q IS NOT NULL THEN
    SELECT * INTO ids, stopped_at FROM outbox_private.search_among(ids, q, wanted);
    IF stopped_at IS NOT NULL THEN
      SELECT CASE filter ->> 'order' WHEN 'release' THEN outbox_private.epoch_us(a.release_at) ELSE 0 END || ':' || a.id
      INTO next FROM outbox_private.read_action(stopped_at) a;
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
                FROM unnest(page.ids) WITH ORDINALITY p (id, place), outbox_private.read_action(p.id) a),
    'searched_to', (SELECT outbox_private.utc(CASE filter ->> 'order' WHEN 'release' THEN a.release_at ELSE a.created_at END)
                    FROM outbox_private.full_action a WHERE page.cut AND a.id = split_part(page.next, ':', 2)::bigint));
END $$;
GRANT EXECUTE ON FUNCTION outbox.list(jsonb, integer, text) TO outbox_agent, outbox_reviewer, outbox_web;

CREATE OR REPLACE FUNCTION outbox.count(filter jsonb DEFAULT '{}') RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_build_object('count', cardinality(ids), 'exact', next IS NULL)
  FROM outbox_private.find(filter, outbox_private.most_counted(), NULL)
$$;
GRANT EXECUTE ON FUNCTION outbox.count(jsonb) TO outbox_agent, outbox_reviewer, outbox_web;
