-- What the dispatcher reads. Nothing here takes a lock: a frozen reader of a large result must hold nobody up.

-- Each agent's earliest ready action for a destination, by skipping through the index.
CREATE OR REPLACE FUNCTION outbox_private.queue_heads(target text)
RETURNS SETOF outbox_private.queue_head LANGUAGE sql STABLE AS $$
  WITH RECURSIVE queue AS (
    (SELECT a.agent, a.release_at, a.id, a.own FROM outbox_private.action a
     WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
     ORDER BY a.agent, a.release_at, a.id LIMIT 1)
    UNION ALL
    SELECT next.* FROM queue q, LATERAL (
      SELECT a.agent, a.release_at, a.id, a.own FROM outbox_private.action a
      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
        AND a.agent > q.agent
      ORDER BY a.agent, a.release_at, a.id LIMIT 1) next
  )
  SELECT * FROM queue
$$;

-- The ids of a destination's due actions, taking its agents in turn so that one's flood doesn't starve
-- another. `busy` lists those that the dispatcher already has in hand. Under a rate, `room` is what that allows,
-- and the turns go on from the agent that passed last; digests need no room. There a busy action that hasn't
-- passed has had its turn, or else an agent that keeps many locked would always be next.
CREATE OR REPLACE FUNCTION outbox_private.due_ids(target text, most integer, busy bigint[], moment timestamptz,
                                                  room integer DEFAULT NULL)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  last_agent text;
  turns_had jsonb;  -- by agent
BEGIN
  IF room IS NOT NULL THEN
    last_agent := (outbox_private.latest_pass(target)).agent;
    most := least(most, greatest(room, 1));
    SELECT jsonb_object_agg(had.agent, had.turns) INTO turns_had FROM (
      SELECT a.agent, count(*) AS turns
      FROM unnest(busy) b (id), LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = b.id OFFSET 0) a
      WHERE a.destination = target AND a.state IN ('held', 'retrying') GROUP BY a.agent) had;
  END IF;
  RETURN ARRAY(
    WITH open AS MATERIALIZED (
      SELECT q.* FROM outbox_private.resumed_heads(target, busy, moment) q
      WHERE q.release_at <= moment
        AND (q.own OR room IS DISTINCT FROM 0 AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, q.agent)))
    )
    SELECT due.id FROM open q, LATERAL (
      SELECT a.id, row_number() OVER (ORDER BY a.release_at, a.id ROWS UNBOUNDED PRECEDING) AS turn
      FROM outbox_private.action a
      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
        AND a.agent = q.agent AND (a.release_at, a.id) >= (q.release_at, q.id) AND a.release_at <= moment
        AND a.id NOT IN (SELECT unnest(busy)) AND (a.withheld_until IS NULL OR a.withheld_until <= moment)
      ORDER BY a.release_at, a.id LIMIT most) due
    ORDER BY due.turn + coalesce((turns_had -> q.agent)::integer, 0),
             q.agent COLLATE "C" <= last_agent, CASE WHEN room IS NULL THEN random() END, q.agent COLLATE "C"
    LIMIT most);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.whole_ms(length interval) RETURNS numeric
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(floor(1000 * extract(epoch FROM length)), 0) $$;

CREATE OR REPLACE FUNCTION outbox_private.ms_since(moment timestamptz) RETURNS numeric
LANGUAGE sql STABLE AS $$ SELECT outbox_private.whole_ms(outbox_private.elapsed(moment)) $$;

-- Whether an action in doubt may be sent again under its key, as the call with this digest.
CREATE OR REPLACE FUNCTION outbox_private.may_repeat(a outbox_private.action, call_digest text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN coalesce((SELECT a.repeatable AND t.digest = call_digest
                          AND least(t.repeat_until, a.expires_at) > outbox_private.checked_now()
                          AND t.repeat_until IS NOT NULL
                   FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.number = a.doubt_from), false);
END $$;

-- What core/policy.h needs to know of an action's attempts, up to number `last`.
CREATE OR REPLACE FUNCTION outbox_private.history(a outbox_private.action, last integer) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  known jsonb := jsonb_build_object('failures', a.failures, 'failing_ms', outbox_private.ms_since(a.failing_since),
                                    'questions', a.questions, 'resends', a.resends, 'refused_ms', outbox_private.ms_since((
                                      SELECT t.passed_at FROM outbox_private.attempt t
                                      WHERE t.action_id = a.id AND t.number = a.refused_from)),
                                    'unconditional',
                                    a.own OR outbox_private.is_waived(a, outbox_private.only_if_flag(a, '')));
BEGIN
  IF a.doubt_since IS NULL OR a.doubt_from > last THEN
    RETURN known;
  END IF;
  RETURN known || (
    SELECT jsonb_build_object(
             'doubt', true, 'digest', min(t.digest), 'repeatable', outbox_private.may_repeat(a, min(t.digest)),
             'reference', min(t.reference),
             'first_pass_ms', outbox_private.whole_ms(max(outbox_private.elapsed(t.passed_at))),
             'settling_ms', coalesce(max(t.settling_ms), 0),
             'last_pass_ms', outbox_private.whole_ms(min(outbox_private.settling_for(t))),
             'arrived', outbox_private.is_known_to_have_arrived(a),
             'lookup_wrong', outbox_private.lookup_wrong(a.destination) IS NOT NULL,
             'lookup_digest', CASE WHEN count(DISTINCT coalesce(t.lookup_digest, '')) = 1 THEN min(t.lookup_digest) END)
    FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number BETWEEN a.doubt_from AND last
      -- A late report may have cleared the first attempt since. Its key and its age still stand.
      AND (t.outcome = 'unknown' OR t.number = a.doubt_from));
END $$;

-- `wants` is [{"destination", "actions", "bytes", "room"}]. The first action that doesn't fit in `bytes` ends a
-- destination's rows, and comes without its payload.
CREATE OR REPLACE FUNCTION outbox_private.due(wants jsonb, busy bigint[])
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, destination text,
               agent text, history jsonb, provider_key text, payload jsonb, addresses jsonb, bytes integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  own_id uuid := (SELECT c.outbox_id FROM outbox_private.control c);
  want record;
  ids bigint[];
BEGIN
  FOR want IN
    SELECT w.* FROM jsonb_to_recordset(wants) AS w (destination text, actions integer, bytes bigint, room integer)
  LOOP
    ids := outbox_private.due_ids(want.destination, want.actions, busy, moment, want.room);
    CONTINUE WHEN ids = '{}';
    RETURN QUERY
      SELECT f.id, f.revision, f.generation, f.attempts, f.key COLLATE "default", want.destination,
             f.agent COLLATE "default", f.history,
             outbox_private.provider_key(own_id, f.key, f.generation),
             CASE WHEN f.bytes_before + f.bytes <= want.bytes THEN f.payload END, f.addresses, f.bytes
      FROM (SELECT a.id, a.revision, a.generation, a.attempts, a.key, a.agent, r.payload, r.addresses, r.bytes,
                   CASE WHEN a.attempts + a.questions > 0 OR a.own OR a.approved_flags IS NOT NULL
                        THEN outbox_private.history(a, a.attempts) END AS history,
                   sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
            FROM unnest(ids) AS picked (id)
            JOIN outbox_private.action a ON a.id = picked.id
            JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.revision) f
      WHERE f.bytes_before <= want.bytes;
  END LOOP;
END $$;

-- Calls that their own dispatcher never reported on: those of earlier epochs that have no outcome, and those
-- among `tickets` whose outcome is only presumed. `attempts` and `history` are as they were before the pass.
CREATE OR REPLACE FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[])
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, destination text,
               agent text, history jsonb, ticket text, presumed boolean)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT a.id, a.revision, a.generation, t.number - 1, a.key, a.destination, a.agent,
         outbox_private.history(a, t.number - 1), t.ticket, t.presumed
  FROM (SELECT t.* FROM outbox_private.action a,
        LATERAL (SELECT * FROM outbox_private.attempt WHERE action_id = a.id AND number = a.attempts OFFSET 0) t
        WHERE a.state = 'sending' AND t.epoch < own_epoch
        UNION ALL
        SELECT * FROM outbox_private.attempt WHERE presumed AND ticket = ANY (tickets)) t,
  outbox_private.action a WHERE a.id = t.action_id
$$;
