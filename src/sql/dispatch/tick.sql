-- The scheduler's tick: the heartbeat, and all that moves actions towards the gate. Each part takes a bounded batch. With
-- nothing to do it locks and writes nothing.
--
-- While an old snapshot holds vacuum back, rows that have moved on leave dead entries at the head of each index. So every
-- scan starts at a cursor, which the dispatcher keeps. A tick without a cursor is a sweep: it starts each scan from the
-- beginning, and so finds whatever has turned up behind the cursors.

-- Each agent's first action that has to be armed, as {agent: id}, by skipping through the index.
CREATE OR REPLACE FUNCTION outbox_private.arming_heads() RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH RECURSIVE head (agent, id) AS (
      SELECT '' COLLATE "C", 0::bigint
      UNION ALL
      SELECT next.* FROM head h, LATERAL (
        SELECT q.agent, q.id FROM outbox_private.queue q WHERE q.waits_for = 'arming' AND q.agent > h.agent
        ORDER BY q.agent, q.id LIMIT 1) next)
    SELECT coalesce(jsonb_object_agg(agent, id), '{}') FROM head WHERE id > 0);
END $$;

-- The first action that waits for a sender, for each destination and agent.
CREATE OR REPLACE FUNCTION outbox_private.ready_heads()
RETURNS TABLE (destination text, agent text, release_at timestamptz, id bigint, is_notification boolean)
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE head (destination, agent, release_at, id, is_notification) AS (
    SELECT '' COLLATE "C", '' COLLATE "C", NULL::timestamptz, 0::bigint, false
    UNION ALL
    SELECT next.* FROM head h, LATERAL (
      SELECT q.destination, q.agent, q.release_at, q.id, q.is_notification FROM outbox_private.queue q
      WHERE q.waits_for = 'sender' AND (q.destination, q.agent) > (h.destination, h.agent)
      ORDER BY q.destination, q.agent, q.release_at, q.id LIMIT 1) next)
  SELECT * FROM head WHERE id > 0
$$;

-- Locks up to about `batch` actions that await arming, an equal share for each agent in `heads`, and returns them with the
-- agents taking turns. A template that a bulk stop has chosen waits, since its fill would make that stop stale.
CREATE OR REPLACE FUNCTION outbox_private.next_to_arm(heads jsonb, batch integer) RETURNS outbox_private.queue[]
LANGUAGE plpgsql AS $$
DECLARE
  share CONSTANT integer := greatest(batch / greatest((SELECT count(*) FROM jsonb_object_keys(heads)), 1), 1);
BEGIN
  RETURN ARRAY(
    SELECT x.q FROM jsonb_each_text(heads) h (agent, id), LATERAL (
      SELECT q, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS turn FROM (
        SELECT q FROM outbox_private.queue q
        WHERE q.waits_for = 'arming' AND (q.agent, q.id) >= (h.agent, h.id::bigint) AND q.agent <= h.agent
          AND (q.unfilled IS NULL OR q.withheld_until IS NULL OR q.withheld_until <= statement_timestamp())
        ORDER BY q.agent, q.id LIMIT share FOR UPDATE SKIP LOCKED) locked) x
    ORDER BY x.turn LIMIT batch);
END $$;

-- Lists for senders the actions whose release has come near. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.release_scheduled(since timestamptz, batch integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  near outbox_private.queue[] := ARRAY(
    SELECT x.q FROM outbox_private.destination d, LATERAL (
      SELECT q FROM outbox_private.queue q
      WHERE q.waits_for = 'release' AND q.destination = d.name COLLATE "C"
        AND q.release_at BETWEEN since AND outbox_private.release_horizon()
      ORDER BY q.release_at LIMIT batch FOR UPDATE SKIP LOCKED) x
    LIMIT batch);
BEGIN
  PERFORM outbox_private.apply_transition('reschedule', near);
  RETURN cardinality(near) = batch;
END $$;

-- Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.expire(since timestamptz, batch integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  q outbox_private.queue;
  overdue outbox_private.queue[] := '{}';
BEGIN
  FOR q IN
    SELECT * FROM outbox_private.queue x
    WHERE x.expires_at BETWEEN since AND statement_timestamp() AND x.finished_at IS NULL AND x.doubt_since IS NULL
      AND x.state <> 'sending'
    ORDER BY x.expires_at LIMIT batch FOR UPDATE SKIP LOCKED
  LOOP
    q.state := 'expired';
    q.finished_at := statement_timestamp();
    overdue := array_append(overdue, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('expire', overdue, array_fill('{}'::jsonb, ARRAY[cardinality(overdue)]));
  RETURN cardinality(overdue) = batch;
END $$;

-- After a change of rules, sends the next batch of the queue back to arming, so that reviewers soon see what the new rules
-- make of each action. One that is locked now is left to the gate. Returns whether there is more.
CREATE OR REPLACE FUNCTION outbox_private.apply_new_rules(after_id bigint, batch integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT q.id FROM outbox_private.queue q WHERE q.id > after_id ORDER BY q.id LIMIT batch);
BEGIN
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q
    WHERE q.id = ANY (ids) AND outbox_private.is_waiting(q.state) AND q.judged_under IS DISTINCT FROM (
      SELECT d.rules_version FROM outbox_private.destination d WHERE d.name = q.destination COLLATE "default")
    FOR UPDATE SKIP LOCKED));
  UPDATE outbox_private.control SET rules_checked_to = ids[batch];
  RETURN ids[batch] IS NOT NULL;
END $$;

-- One tick. `cursor` is from the tick before, or null to sweep. Null if the caller is no longer the active dispatcher, or
-- else {"beat", "busy", "cursor"}, where `busy` asks for the next tick soon. A sweep adds "ready", the rows of ready_heads()
-- as arrays with the time in microseconds, and "scan_us", the time that it spent looking.
CREATE OR REPLACE FUNCTION outbox_private.scheduler_tick(own_epoch bigint, own_beat bigint, cursor jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch CONSTANT integer := 1000;
  late_commits CONSTANT integer := 200;  -- ids commit out of order, so the cursor of arming stays this far behind
  began timestamptz := clock_timestamp();
  heads jsonb := coalesce(cursor -> 'arming', outbox_private.arming_heads());
  todo record;
  scanned interval;
  picked outbox_private.queue[];
  busy boolean := false;
  answer jsonb;
BEGIN
  SELECT c.heartbeat_at NOT BETWEEN began - interval '2 seconds' AND began AS heartbeat, c.rules_checked_to,
         EXISTS (SELECT FROM outbox_private.wakeup) AS waking,
         (SELECT min(x.release_at) FROM outbox_private.destination d, LATERAL (
            SELECT q.release_at FROM outbox_private.queue q
            WHERE q.waits_for = 'release' AND q.destination = d.name COLLATE "C"
              AND q.release_at BETWEEN coalesce((cursor ->> 'release')::timestamptz, '-infinity')
                                   AND outbox_private.release_horizon()
            ORDER BY q.release_at LIMIT 1) x) AS first_release,
         (SELECT q.expires_at FROM outbox_private.queue q
          WHERE q.expires_at BETWEEN coalesce((cursor ->> 'expiry')::timestamptz, '-infinity') AND began
            AND q.finished_at IS NULL AND q.doubt_since IS NULL AND q.state <> 'sending'
          ORDER BY q.expires_at LIMIT 1) AS first_expiry
  INTO todo FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch) AND c.beat = own_beat;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  scanned := clock_timestamp() - began;

  IF todo.heartbeat OR todo.waking OR heads <> '{}'
     OR num_nonnulls(todo.rules_checked_to, todo.first_release, todo.first_expiry) > 0 THEN
    IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
      RETURN NULL;
    ELSIF todo.heartbeat OR todo.first_expiry IS NOT NULL THEN
      PERFORM outbox_private.commit_durably();
    ELSE
      PERFORM outbox_private.commit_lazily();
    END IF;
    IF todo.heartbeat THEN
      UPDATE outbox_private.control SET heartbeat_at = began, beat = beat + 1 RETURNING beat INTO own_beat;
    END IF;
    IF todo.first_expiry IS NOT NULL THEN
      busy := outbox_private.expire(todo.first_expiry, batch);
    END IF;
    IF todo.first_release IS NOT NULL THEN
      busy := outbox_private.release_scheduled(todo.first_release, batch) OR busy;
    END IF;
    IF todo.rules_checked_to IS NOT NULL THEN
      busy := outbox_private.apply_new_rules(todo.rules_checked_to, batch) OR busy;
    END IF;
    IF todo.waking THEN
      busy := outbox_private.wake_dependants(batch) OR busy;
      heads := coalesce(cursor -> 'arming', outbox_private.arming_heads());
    END IF;
    IF heads <> '{}' THEN
      picked := outbox_private.arm(outbox_private.next_to_arm(heads, batch));
      busy := busy OR picked <> '{}';
      SELECT heads || coalesce(jsonb_object_agg(agent, greatest(last_id - late_commits, (heads -> agent)::bigint)), '{}')
      INTO heads FROM (SELECT q.agent, max(q.id) AS last_id FROM unnest(picked) q GROUP BY 1) reached;
    END IF;
  END IF;

  answer := jsonb_build_object('beat', own_beat, 'busy', busy, 'cursor', jsonb_build_object(
    'arming', heads, 'release', coalesce(todo.first_release, began), 'expiry', coalesce(todo.first_expiry, began)));
  IF cursor IS NULL THEN
    began := clock_timestamp();
    SELECT answer || jsonb_build_object(
             'ready', coalesce(jsonb_agg(
               jsonb_build_array(h.destination, h.agent, outbox_private.epoch_us(h.release_at), h.id)), '[]'),
             'scan_us', (1000000 * extract(epoch FROM scanned + (clock_timestamp() - began)))::bigint)
    INTO answer FROM outbox_private.ready_heads() h;
  END IF;
  RETURN answer;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.scheduler_tick(bigint, bigint, jsonb) TO outbox_dispatcher;
