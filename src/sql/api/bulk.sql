-- Prepares one verb on many actions. The verb itself is then called for each, in a transaction of its own.

CREATE OR REPLACE FUNCTION outbox_private.withholding_time() RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT interval '2 minutes' $$;

-- Keeps these actions from the gate for that time, or until a cancel, hold or edit reaches them. A reviewer first
-- locks `control`, as the gate does, so that none slips out meanwhile. An agent may not, and withholds only its own, to
-- cancel them.
CREATE OR REPLACE FUNCTION outbox_private.withhold(verb text, keys text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  q outbox_private.queue;
  chosen outbox_private.queue[];
  caller text := outbox_private.actor();
  is_reviewer boolean := outbox_private.has_role('reviewer');
  hidden text[] := outbox_private.hidden_destinations();
BEGIN
  PERFORM outbox_private.commit_durably();
  IF is_reviewer THEN
    PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  END IF;
  FOR q IN
    SELECT * FROM outbox_private.queue x
    WHERE x.id = ANY (ARRAY(SELECT a.id FROM outbox_private.action a WHERE a.key = ANY (keys)))
      AND (is_reviewer AND NOT outbox_private.is_hidden(x.id, x.destination, x.agent, hidden)
           OR x.agent = caller AND verb = 'cancel')
      AND outbox_private.is_waiting(x.state) AND x.doubt_since IS NULL
    FOR UPDATE SKIP LOCKED
  LOOP
    q.withheld_until := clock_timestamp() + outbox_private.withholding_time();
    chosen := array_append(chosen, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('withhold', chosen);
END $$;

-- `actions` is [{"key", "revision", "etag"}]. Returns them in the order in which to act, and with the etags to pass.
--
-- A verb that stops actions withholds them all at once, and starts with those that are due first. If a lookalike and its twin
-- are both chosen, acting on one would make the other's etag stale, so it gets an etag that ignores the twin. The etags for
-- `resolve` are marked, since choosing many actions doesn't show that anyone has read the attempts of each.
CREATE OR REPLACE FUNCTION outbox.begin_bulk(verb text, actions jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stopping boolean := outbox_private.only_stops(verb) OR verb IN ('replace', 'edit', 'send_back');
BEGIN
  PERFORM outbox_private.require_role('act on several actions', 'agent', 'reviewer');
  IF jsonb_typeof(actions) IS DISTINCT FROM 'array' OR actions @? 'strict $[*] ? (@.type() != "object")' THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of {"key", "revision", "etag"}');
  ELSIF jsonb_array_length(actions) > 10000 THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of at most 10,000');
  END IF;
  IF stopping AND (verb = 'cancel' OR outbox_private.has_role('reviewer')) THEN
    PERFORM outbox_private.withhold(verb, ARRAY(SELECT outbox_private.normal_key(item ->> 'key')
                                                FROM jsonb_array_elements(actions) item));
  END IF;
  RETURN (
    WITH chosen AS MATERIALIZED (
      SELECT c.item, c.place, a.key, a.release_at, a.state, outbox_private.twin_key(a.flags) AS twin,
             count(*) OVER (PARTITION BY outbox_private.twin_key(a.flags)) AS copies,
             CASE WHEN a.flags @? '$[*].twin' THEN c.item ->> 'etag' = outbox_private.etag(a) END AS is_fresh
      FROM jsonb_array_elements(actions) WITH ORDINALITY c (item, place)
      LEFT JOIN LATERAL outbox_private.read_key(outbox_private.normal_key(c.item ->> 'key')) a
        ON ((SELECT outbox_private.sees_all()) OR a.agent = (SELECT outbox_private.actor()) OR outbox_private.may_see(a)))
    SELECT coalesce(jsonb_agg(
             CASE WHEN verb = 'resolve' AND item ->> 'etag' IS NOT NULL
                  THEN item || jsonb_build_object('etag', outbox_private.as_selected(item ->> 'etag'))
                  WHEN is_fresh AND twin IN (SELECT key FROM chosen)
                  THEN item || jsonb_build_object('etag', outbox_private.without_twin_state(item ->> 'etag'))
                  WHEN is_fresh AND copies > 1
                  THEN item || jsonb_build_object('etag', outbox_private.without_copy_state(item ->> 'etag')) ELSE item END
             ORDER BY CASE WHEN stopping AND state IN ('held', 'retrying') THEN release_at END, place), '[]')
    FROM chosen);
END $$;
GRANT EXECUTE ON FUNCTION outbox.begin_bulk(text, jsonb) TO outbox_agent, outbox_reviewer, outbox_web;
