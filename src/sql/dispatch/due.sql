-- What the dispatcher reads to prepare calls. Nothing here takes a lock, since a frozen reader of a large result must hold
-- nobody up. The gate checks everything again.

-- The same for as long as a call may have to be repeated, also after a restore. Shaped like a version 4
-- UUID, which every provider accepts.
CREATE OR REPLACE FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT overlay(overlay(
           left(encode(sha256(convert_to(outbox_id::text || '/' || generation::text || '/' || key, 'UTF8')),
                       'hex'), 32)
           PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid::text
$$;

-- A destination's due actions, with its agents taking turns so that one's flood doesn't starve another. `cursors` is
-- [{"agent", "release_us", "id"}], and says where each agent's actions begin. `busy` lists the actions that the
-- dispatcher has in hand. The first action that doesn't fit in `most_bytes` comes without its payload, and ends the rows.
-- `more` says that the agent may have further actions due.
--
-- Under a rate, `room` is what that allows. The turns then go on from the agent that passed last, and an action in hand
-- counts as a turn, or else an agent that keeps many locked would always be next. Notifications need no room.
CREATE OR REPLACE FUNCTION outbox_private.due(target text, most integer, most_bytes bigint, room integer, busy bigint[],
                                              cursors jsonb)
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, agent text, history jsonb,
               provider_key text, payload jsonb, addresses jsonb, bytes integer, release_us bigint, more boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  share integer;
  last_agent text;
  turns_had jsonb;  -- by agent
BEGIN
  IF room IS NOT NULL THEN
    last_agent := (outbox_private.latest_pass(target)).agent;
    most := least(most, greatest(room, 1));
    SELECT jsonb_object_agg(had.agent, had.turns) INTO turns_had FROM (
      SELECT q.agent, count(*) AS turns FROM outbox_private.queue q
      WHERE q.id = ANY (busy) AND q.state <> 'sending' GROUP BY q.agent) had;
  END IF;
  share := (most - 1) / greatest(jsonb_array_length(cursors), 1) + 1;
  RETURN QUERY
    SELECT f.id, f.revision, f.generation, f.attempts, f.key COLLATE "default", f.agent COLLATE "default",
           CASE WHEN f.is_notification OR (SELECT true FROM outbox_private.retry t WHERE t.action_id = f.id) OR f.attempts > 0
                THEN outbox_private.history(outbox_private.read_action(f.id), f.attempts) END,
           outbox_private.provider_key((SELECT c.outbox_id FROM outbox_private.control c), f.key, f.generation),
           CASE WHEN f.bytes_before + f.bytes <= most_bytes THEN f.payload END, f.addresses, f.bytes,
           outbox_private.epoch_us(f.release_at), f.turn = share
    FROM (
      SELECT picked.*, r.payload, r.addresses, r.bytes, sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
      FROM (
        SELECT x.* FROM jsonb_to_recordset(cursors) h (agent text, release_us bigint, id bigint), LATERAL (
          SELECT q.id, q.revision, q.generation, q.attempts, q.key, q.agent, q.release_at, q.is_notification,
                 row_number() OVER (ORDER BY q.release_at, q.id ROWS UNBOUNDED PRECEDING) AS turn
          FROM outbox_private.queue q
          WHERE q.waits_for = 'sender' AND q.destination = target AND q.agent = h.agent
            AND (q.release_at, q.id) >= (to_timestamp(0) + h.release_us * interval '1 microsecond', h.id)
            AND q.release_at <= moment
            AND q.id NOT IN (SELECT unnest(busy)) AND (q.withheld_until IS NULL OR q.withheld_until <= moment)
            AND (outbox_private.is_digest(q.is_notification, h.agent)
                 OR (room IS DISTINCT FROM 0 OR h.agent = '(hook)' AND q.is_notification)
                    AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, h.agent)))
          ORDER BY q.release_at, q.id LIMIT share) x
        ORDER BY x.turn + coalesce((turns_had -> x.agent)::integer, 0), x.agent <= last_agent,
                 CASE WHEN room IS NULL THEN random() END, x.agent
        LIMIT most) picked,
      outbox_private.find_revision(picked.id, picked.revision) r) f
    WHERE f.bytes_before <= most_bytes;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.due(text, integer, bigint, integer, bigint[], jsonb) TO outbox_dispatcher;

-- Calls that their own dispatcher never reported on: those of earlier epochs that have no outcome, and those among
-- `tickets` whose outcome is only presumed. `attempts` and `history` are as they were before the pass.
CREATE OR REPLACE FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[])
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, agent text, history jsonb,
               destination text, ticket text, presumed boolean)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT a.id, a.revision, a.generation, t.number - 1, a.key, a.agent, outbox_private.history(a, t.number - 1),
         a.destination, t.ticket, t.presumed
  FROM (SELECT t.* FROM outbox_private.queue q JOIN outbox_private.attempt t ON t.action_id = q.id AND t.number = q.attempts
        WHERE q.state = 'sending' AND t.epoch < own_epoch
        UNION ALL
        SELECT * FROM outbox_private.attempt WHERE presumed AND ticket = ANY (tickets)) t,
       outbox_private.read_action(t.action_id) a
$$;
GRANT EXECUTE ON FUNCTION outbox_private.orphans(bigint, text[]) TO outbox_dispatcher;
