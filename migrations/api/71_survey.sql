-- The dispatcher's rounds: filling, arming, unblocking and expiry. Each takes a bounded batch, and skips actions
-- that others have locked, so that nobody's open transaction can stall it.

-- Sends the children of woken parents back to arming.
CREATE OR REPLACE FUNCTION outbox_private.wake_waiters(batch integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WITH child AS MATERIALIZED (
    SELECT w.parent_id, w.child_id
    FROM outbox_private.wake k
    JOIN outbox_private.waiter w USING (parent_id),
    LATERAL (SELECT FROM outbox_private.action a WHERE a.id = w.child_id FOR NO KEY UPDATE SKIP LOCKED) locked
    LIMIT batch
  ), forgotten AS (
    DELETE FROM outbox_private.waiter w USING child c
    WHERE w.parent_id = c.parent_id AND w.child_id = c.child_id
  )
  UPDATE outbox_private.action a SET stage = 'new' FROM child c WHERE a.id = c.child_id AND a.stage = 'blocked';

  DELETE FROM outbox_private.wake WHERE ctid = ANY (ARRAY(
    SELECT k.ctid FROM outbox_private.wake k
    WHERE NOT EXISTS (SELECT FROM outbox_private.waiter w WHERE w.parent_id = k.parent_id)
    LIMIT batch));
END $$;

-- Notes what an action awaits, and returns its flags, for ten parents at most: null if it awaits nothing.
CREATE OR REPLACE FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  parent record;
  flags jsonb;
BEGIN
  FOR parent IN SELECT id, key, state FROM outbox_private.unsent_parents(after_keys) LOOP
    INSERT INTO outbox_private.waiter VALUES (parent.id, child) ON CONFLICT DO NOTHING;
    flags := coalesce(flags, '[]');
    IF parent.state IN ('failed', 'cancelled', 'expired') AND jsonb_array_length(flags) < 10 THEN
      flags := flags || outbox_private.flag('parent_not_sent', format(
        'It waits for %s, which is %s. Requeue that action, or cancel this one.', parent.key, parent.state));
    END IF;
  END LOOP;
  RETURN flags;
END $$;

-- `flags` and `added`, without repeats and without what only an earlier look at the parents found. The order of `flags`
-- stays, or the etag would change.
CREATE OR REPLACE FUNCTION outbox_private.merged_flags(flags jsonb, added jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f
          WHERE f ->> 'code' <> 'parent_not_sent' OR added @> jsonb_build_array(f))
         || (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(added) f WHERE NOT flags @> jsonb_build_array(f));
END $$;

-- Starts the window of locked actions that it sees for the first time, and looks at their parents. Returns
-- whether more is likely to be due at once. Parents, and payloads that a guard must read, count towards the batch,
-- since this holds the control row. An approval covers only the flags that the action had then.
CREATE OR REPLACE FUNCTION outbox_private.arm_these(picked bigint[], batch integer DEFAULT 1000) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  judging text[] := ARRAY(SELECT name FROM outbox_private.destination WHERE outbox_private.judges_payloads(guards));
  busy boolean;
BEGIN
  PERFORM outbox_private.count_intake(picked) WHERE EXISTS (
    SELECT FROM outbox_private.destination d WHERE d.name >= '' AND d.guards ? 'pause_agent_above');
  WITH fresh AS MATERIALIZED (
    SELECT a.id, a.destination, a.armed, a.after_keys, a.flags, a.revision, a.approved_flags
    FROM unnest(picked) AS turn (id), LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = turn.id OFFSET 0) a
  ), affordable AS MATERIALIZED (
    SELECT f.* FROM (
      SELECT *, sum(cardinality(after_keys)) OVER so_far AS parents_so_far, sum(bytes) OVER so_far - bytes AS bytes_before
      FROM (SELECT f.*, CASE WHEN f.destination = ANY (judging) THEN (
                          SELECT r.bytes FROM outbox_private.revision r
                          WHERE r.action_id = f.id AND r.revision = f.revision) END AS bytes
            FROM fresh f OFFSET 0) sized
      WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) f
    WHERE (f.after_keys IS NULL OR f.parents_so_far <= 5 * batch) AND (f.bytes IS NULL OR f.bytes_before < 1024 * batch)
  ), judged AS MATERIALIZED (
    SELECT f.id, f.flags AS old_flags,
           CASE WHEN NOT f.armed THEN outbox_private.window_end(d, clock_timestamp()) END AS window_end,
           CASE WHEN f.armed THEN '[]' ELSE outbox_private.approval_flags(d) END
           || CASE WHEN f.bytes IS NOT NULL OR (d.guards ? 'lookalike' AND EXISTS (
                     SELECT FROM outbox_private.shares_content(f.id, f.revision)))
                   THEN outbox_private.fresh_flags(d, f.id, f.revision, f.flags || coalesce(f.approved_flags, '[]'))
                   ELSE '[]' END AS approval,
           CASE WHEN f.after_keys IS NOT NULL THEN outbox_private.await_parents(f.id, f.after_keys) END AS parents
    FROM affordable f JOIN outbox_private.destination d ON d.name = f.destination COLLATE "default"
  ), armed AS (
    UPDATE outbox_private.action a
    SET armed = true,
        release_at = greatest(a.release_at, j.window_end),
        state = CASE WHEN j.approval <> '[]' THEN 'needs_approval' ELSE a.state END,
        stage = CASE WHEN j.parents IS NULL THEN 'ready' ELSE 'blocked' END,
        flags = CASE WHEN a.flags = '[]' THEN j.approval || coalesce(j.parents, '[]')
                     ELSE outbox_private.merged_flags(a.flags, j.approval || coalesce(j.parents, '[]')) END
    FROM judged j WHERE a.id = j.id
    RETURNING a.id, a.key, a.run, a.release_at, a.flags, j.old_flags
  ), logged AS (
    INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
    SELECT id, key, run, 'flagged', session_user, jsonb_build_object('flags', flags)
    FROM armed WHERE NOT old_flags @> flags
  )
  SELECT count(*) = batch OR count(*) < (SELECT count(*) FROM fresh) OR min(release_at) <= clock_timestamp()
  INTO busy FROM armed;
  RETURN coalesce(busy, false);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.arm(batch integer, heads jsonb DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN outbox_private.arm_these(outbox_private.next_to_arm(batch, coalesce(heads, outbox_private.unarmed_heads())), batch);
END $$;

-- Arms those of these new actions that are left to the gate and may have a twin. A pause, a rate or a backlog can
-- keep them from the gate until the twin is cancelled or erased.
CREATE OR REPLACE FUNCTION outbox_private.arm_possible_twins(queued bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  picked bigint[] := ARRAY(
    SELECT a.id FROM (SELECT q.id FROM unnest(queued) q (id), outbox_private.shares_content(q.id, 1) OFFSET 0) shared,
    LATERAL (SELECT x.id FROM outbox_private.action x
             WHERE x.id = shared.id AND NOT x.armed AND x.stage = 'ready' AND x.state = 'held'
             FOR NO KEY UPDATE SKIP LOCKED) a);
BEGIN
  PERFORM outbox_private.arm_these(picked) WHERE picked <> '{}';
END $$;

CREATE OR REPLACE FUNCTION outbox_private.expire(batch integer, earliest timestamptz, moment timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WITH overdue AS MATERIALIZED (
    SELECT a.id FROM outbox_private.action a
    WHERE a.expires_at BETWEEN earliest AND moment
      AND a.state IN ('held', 'needs_approval', 'retrying') AND a.doubt_since IS NULL
    ORDER BY a.expires_at LIMIT batch FOR NO KEY UPDATE SKIP LOCKED
  ), expired AS (
    UPDATE outbox_private.action a SET state = 'expired', finished_at = moment
    FROM overdue o WHERE a.id = o.id
    RETURNING a.id, a.key, a.run
  ), woken AS (
    INSERT INTO outbox_private.wake SELECT id FROM expired
  )
  INSERT INTO outbox_private.event (action_id, key, run, type, actor)
  SELECT id, key, run, 'expired', session_user FROM expired;
END $$;

-- One round, and the heartbeat. Returns {"busy", "beat", "due"}: whether to come again soon, the beat to bring then,
-- and due_destinations(). Null if the caller is no longer the active dispatcher. With nothing to do it writes nothing.
CREATE OR REPLACE FUNCTION outbox_private.survey(own_epoch bigint, own_beat bigint) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch CONSTANT integer := 1000;
  moment timestamptz := clock_timestamp();
  todo record;
  busy boolean := false;
BEGIN
  SELECT c.heartbeat_at NOT BETWEEN moment - interval '2 seconds' AND moment AS heartbeat,
         EXISTS (SELECT FROM outbox_private.wake) AS waking,
         heads <> '{}' AS arming, heads, outbox_private.templates_wait() AS filling,
         earliest IS NOT NULL AS expiry, earliest
  INTO todo
  FROM outbox_private.control c, outbox_private.unarmed_heads() heads, outbox_private.first_expiry(moment) earliest
  WHERE outbox_private.is_active(c, own_epoch) AND c.beat = own_beat;
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF (todo.heartbeat OR todo.waking OR todo.arming OR todo.filling OR todo.expiry) IS NOT TRUE THEN
    RETURN jsonb_build_object('busy', false, 'beat', own_beat, 'due', outbox_private.due_destinations());
  ELSIF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN NULL;
  END IF;

  IF todo.heartbeat OR todo.expiry THEN
    PERFORM outbox_private.commit_durably();
  ELSE
    -- If a crash loses this, windows only start again; and a pass flushes all that came before it.
    PERFORM set_config('synchronous_commit', 'off', true);
  END IF;
  IF todo.heartbeat THEN
    UPDATE outbox_private.control SET heartbeat_at = moment, beat = beat + 1 RETURNING beat INTO own_beat;
  END IF;
  IF todo.expiry THEN
    PERFORM outbox_private.expire(batch, todo.earliest, moment);
  END IF;
  IF todo.waking THEN
    PERFORM outbox_private.wake_waiters(batch);
  END IF;
  IF todo.waking OR todo.filling THEN
    busy := outbox_private.fill_templates();
    busy := outbox_private.arm(batch) OR busy;
  ELSIF todo.arming THEN
    busy := outbox_private.arm(batch, todo.heads);
  END IF;
  RETURN jsonb_build_object('busy', busy, 'beat', own_beat, 'due', outbox_private.due_destinations());
END $$;
