-- Moves the stored deadlines by each step of the clock, once each: those of sessions, steps, values and actions. The
-- dispatcher does so in batches, holding the control row, before it sends again. No batch waits for a row that
-- someone else has locked. A row whose own times show that it was written after the step is left alone.

-- What is left to move: 'all' while the gate must stay shut, 'locked' if only actions that were locked, or null.
CREATE OR REPLACE FUNCTION outbox_private.left_to_move() RETURNS text
LANGUAGE sql AS $$
  SELECT CASE WHEN EXISTS (SELECT FROM outbox_private.clock_step WHERE moving IS NOT NULL) THEN 'all'
              WHEN EXISTS (SELECT FROM outbox_private.unmoved) THEN 'locked' END
$$;

-- How far a step moves a deadline that was set at this reading: by its size if that came before it, and not at all
-- if after. If it can't be told, the answer is the one that leaves the deadline later.
CREATE OR REPLACE FUNCTION outbox_private.shift_of(reading timestamptz, s outbox_private.clock_step) RETURNS interval
LANGUAGE plpgsql AS $$
DECLARE
  shift interval := (SELECT max(CASE WHEN x.next_step <= s.id THEN s.size ELSE '0' END)
                     FROM outbox_private.clock_stretch x WHERE x.readings @> reading);
  jumped bigint;
BEGIN
  IF shift IS NOT NULL THEN
    RETURN shift;
  END IF;
  -- Steps in quick succession are seen as one, which seems to have jumped over the readings between them.
  jumped := (SELECT max(x.id) FROM outbox_private.clock_step x WHERE reading BETWEEN x.since AND x.since + x.size);
  RETURN CASE WHEN jumped > s.id THEN '0'
              WHEN jumped = s.id THEN extract(epoch FROM upper(s.earlier) + s.size - reading) * interval '1 second'
              ELSE s.size END;
END $$;

-- The latest `release_at` that any change to the action since a step can have set.
CREATE OR REPLACE FUNCTION outbox_private.release_set_since(a outbox_private.full_action, d outbox_private.destination,
                                                            s outbox_private.clock_step) RETURNS timestamptz
LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT max(CASE e.type WHEN 'retrying' THEN a.release_at
                                 WHEN 'held' THEN coalesce((e.detail ->> 'until')::timestamptz + '1 second', e.at)
                                 ELSE outbox_private.window_end(d, e.at) END)
          FROM (SELECT * FROM outbox_private.event WHERE action_id = a.id ORDER BY id DESC LIMIT 20) e
          WHERE outbox_private.shift_of(e.at, s) <> s.size);
END $$;

-- An action's `release_at` after a step. It is the latest of several times, of which `not_before` and `held_until`
-- stay where they are. The log tells which of the others were set after the step.
CREATE OR REPLACE FUNCTION outbox_private.moved_release(a outbox_private.full_action, d outbox_private.destination,
                                                        s outbox_private.clock_step) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.checked_now();
  moved timestamptz := a.release_at + s.size;
  fixed timestamptz := coalesce(greatest(a.not_before, a.held_until), '-infinity');
  latest record;
BEGIN
  IF s.size > '0' AND a.release_at <= s.since THEN
    RETURN a.release_at;  -- it was due already
  END IF;
  SELECT e.type, outbox_private.shift_of(e.at, s) AS shift INTO latest
  FROM outbox_private.event e WHERE e.action_id = a.id ORDER BY e.id DESC LIMIT 1;
  IF latest.shift <> s.size AND latest.type IN ('queued', 'approved', 'retrying') THEN
    moved := a.release_at + latest.shift;  -- these set it outright
  ELSIF latest.shift <> s.size THEN
    fixed := greatest(fixed, outbox_private.release_set_since(a, d, s));
  END IF;

  IF a.release_at <= fixed THEN
    -- A window from before the step may lie under the fixed time.
    RETURN greatest(a.release_at, least(moved, outbox_private.window_end(d, moment)));
  ELSIF d.guards ? 'review_hours' AND a.attempts = 0 AND NOT a.is_notification AND moved > moment THEN
    -- The hours stay where they are, and the window gets what it may have had left of them.
    moved := greatest(outbox_private.review_end(d, moment, least(moved - moment, d.hold)),
                      CASE WHEN a.reviewed THEN moved END);
  END IF;
  RETURN greatest(moved, fixed);
END $$;

-- Moves the deadlines of these actions, and leaves in `unmoved` those that are locked or await an earlier step.
CREATE OR REPLACE FUNCTION outbox_private.move_actions(ids bigint[], s outbox_private.clock_step) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  free bigint[] := ARRAY(
    SELECT id FROM unnest(ids) id
    WHERE NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = id AND u.step_id < s.id)
      AND outbox_private.lock_row(id, waiting => false));
  a outbox_private.full_action;
  moved outbox_private.queue[];
BEGIN
  FOR a IN
    SELECT x.* FROM unnest(free) id, outbox_private.read_action(id) x WHERE x.finished_at IS NULL OR x.state = 'cancelled'
  LOOP
    a.release_at := outbox_private.moved_release(a, outbox_private.destination_of(a), s);
    IF a.withheld_until IS NOT NULL THEN
      a.withheld_until := a.withheld_until + outbox_private.shift_of(a.withheld_until - outbox_private.withholding_time(), s);
    END IF;
    moved := array_append(moved, outbox_private.queue_row(a));
  END LOOP;
  PERFORM outbox_private.apply_transition('reschedule', moved);
  UPDATE outbox_private.attempt SET repeat_until = repeat_until + s.key_shift
  WHERE action_id = ANY (free) AND repeat_until IS NOT NULL AND s.key_shift <> '0';

  DELETE FROM outbox_private.unmoved WHERE action_id = ANY (free) AND step_id = s.id;
  INSERT INTO outbox_private.unmoved SELECT id, s.id FROM (SELECT unnest(ids) EXCEPT SELECT unnest(free)) rest (id)
  ON CONFLICT DO NOTHING;
END $$;

-- Moves the next batch of the table `s.moving`. Returns its last key, or null if the table is done. A session, step or
-- value that is locked is being written anew, and is passed over.
CREATE OR REPLACE FUNCTION outbox_private.move_batch(s outbox_private.clock_step, batch integer) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  ids bigint[];
  keys text[];
BEGIN
  CASE s.moving
  WHEN 'session' THEN
    UPDATE outbox_private.session SET expires_at = expires_at + outbox_private.shift_of(opened_at, s)
    WHERE hash = ANY (ARRAY(SELECT hash FROM outbox_private.session FOR UPDATE SKIP LOCKED));
  WHEN 'step' THEN
    keys := ARRAY(SELECT key FROM outbox_private.step WHERE key > coalesce(s.moved_to, '') ORDER BY key LIMIT batch);
    WITH timed AS MATERIALIZED (
      SELECT key, outbox_private.shift_of(coalesce(finished_at, extended_at, began_at), s) AS shift
      FROM outbox_private.step WHERE key = ANY (keys) AND (state = 'running' OR expires_at IS NOT NULL)
      FOR UPDATE SKIP LOCKED)
    UPDATE outbox_private.step x SET lease_until = x.lease_until + t.shift, expires_at = x.expires_at + t.shift
    FROM timed t WHERE x.key = t.key;
  WHEN 'memo' THEN
    keys := ARRAY(SELECT key FROM outbox_private.memo WHERE key > coalesce(s.moved_to, '') ORDER BY key LIMIT batch);
    UPDATE outbox_private.memo SET expires_at = expires_at + outbox_private.shift_of(stored_at, s) WHERE key = ANY (ARRAY(
      SELECT key FROM outbox_private.memo WHERE key = ANY (keys) AND expires_at IS NOT NULL FOR UPDATE SKIP LOCKED));
  WHEN 'action' THEN
    -- By id across both tables, so that one which is cancelled or comes back meanwhile is still met once.
    ids := ARRAY(
      SELECT id FROM (
        (SELECT id FROM outbox_private.queue WHERE id > coalesce(s.moved_to::bigint, 0) ORDER BY id LIMIT batch)
        UNION ALL
        (SELECT id FROM outbox_private.archive WHERE state = 'cancelled' AND id > coalesce(s.moved_to::bigint, 0)
         ORDER BY id LIMIT batch)) waiting
      WHERE id <= s.last_action ORDER BY id LIMIT batch);
    PERFORM outbox_private.move_actions(ids, s);
    keys := ids;
  END CASE;
  RETURN keys[batch];
END $$;

-- One batch of the earliest step that has any left, or else the actions that were locked. Returns left_to_move(), or
-- null if the caller is no longer the active dispatcher.
CREATE OR REPLACE FUNCTION outbox_private.move_deadlines(own_epoch bigint) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch CONSTANT integer := 1000;
  tables CONSTANT text[] := '{session, step, memo, action}';
  s outbox_private.clock_step;
  reached text;
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_lazily();
  SELECT * INTO s FROM outbox_private.clock_step WHERE moving IS NOT NULL ORDER BY id LIMIT 1;
  IF FOUND THEN
    reached := outbox_private.move_batch(s, batch);
    UPDATE outbox_private.clock_step
    SET moved_to = reached, moving = tables[array_position(tables, moving) + (reached IS NULL)::integer] WHERE id = s.id;
    UPDATE outbox_private.control SET heartbeat_at = statement_timestamp();
  ELSE
    FOR s IN SELECT * FROM outbox_private.clock_step WHERE id IN (SELECT step_id FROM outbox_private.unmoved) ORDER BY id
    LOOP
      PERFORM outbox_private.move_actions(ARRAY(
        SELECT u.action_id FROM outbox_private.unmoved u
        WHERE u.step_id = s.id AND outbox_private.lock_row(u.action_id, waiting => false) LIMIT batch), s);
    END LOOP;
  END IF;
  RETURN outbox_private.left_to_move();
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.move_deadlines(bigint) TO outbox_dispatcher;

-- The latest release for an action that is armed for the first time, or null for no limit. One that was queued before a
-- step backwards may have been committed only after the deadlines were moved. It waits no longer than a window from now,
-- unless someone has postponed it.
CREATE OR REPLACE FUNCTION outbox_private.late_commit_release(wanted bigint, window_end timestamptz) RETURNS timestamptz
LANGUAGE sql AS $$
  SELECT greatest(window_end, a.not_before) FROM outbox_private.action a
  WHERE a.id = wanted AND a.created_at > clock_timestamp() + interval '1 second' AND NOT a.reviewed
    AND NOT EXISTS (SELECT FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'held')
    AND NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = a.id)
$$;
