-- The only code that writes an outbox's `action`, `queue` and `archive`. (The drill fills a copy of its own.)
--
-- It keeps these things true:
--   * Each action has exactly one row in `queue` or `archive`, and its state changes only as transitions.sql allows.
--   * A change, its event and the waking of its dependants commit together.
--   * A waiting action that anyone but the dispatcher has changed is armed again before it can leave. Arming runs after
--     that change has committed, so it sees what concurrent transactions have done.
--
-- Locks are taken in this order: `control`, then actions, then their revisions and attempts. An action's lock is that of
-- its row in `queue` or `archive`. The dispatcher passes over actions that are locked, so no open transaction stalls it.

-- Locks an action until the commit, and says whether it did. With `waiting` it waits for the lock, and fails only for an
-- action that doesn't exist.
CREATE OR REPLACE FUNCTION outbox_private.lock_row(wanted bigint, waiting boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT waiting THEN
    RETURN EXISTS (SELECT FROM outbox_private.queue WHERE id = wanted FOR UPDATE SKIP LOCKED)
           OR EXISTS (SELECT FROM outbox_private.archive WHERE id = wanted FOR UPDATE SKIP LOCKED);
  END IF;
  -- Whoever held the lock may have moved the row to the other table.
  WHILE EXISTS (SELECT FROM outbox_private.queue_or_archive WHERE id = wanted) LOOP
    IF EXISTS (SELECT FROM outbox_private.queue WHERE id = wanted FOR UPDATE)
       OR EXISTS (SELECT FROM outbox_private.archive WHERE id = wanted FOR UPDATE) THEN
      RETURN true;
    END IF;
  END LOOP;
  RETURN false;
END $$;

-- For a verb that decides on a locked action without changing it. A transaction with an older snapshot can't see that
-- decision, and a mere lock wouldn't stop it. After this, its own change of the action fails with 40001.
CREATE OR REPLACE FUNCTION outbox_private.touch_action(wanted bigint) RETURNS void
LANGUAGE sql AS $$ UPDATE outbox_private.action SET stops = stops WHERE id = wanted $$;

CREATE OR REPLACE FUNCTION outbox_private.is_archived(exact_state text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT exact_state IN ('sent', 'cancelled', 'expired') $$;

-- An action is listed for senders this long before its release. The cost of finding work then follows what is due.
CREATE OR REPLACE FUNCTION outbox_private.release_horizon() RETURNS timestamptz
LANGUAGE sql STABLE AS $$ SELECT statement_timestamp() + interval '2 seconds' $$;

-- The `waits_for` of a row that is about to be written.
CREATE OR REPLACE FUNCTION outbox_private.next_wait(q outbox_private.queue, by_dispatcher boolean) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN NOT outbox_private.is_waiting(q.state) THEN NULL
              WHEN NOT by_dispatcher THEN 'arming'
              WHEN q.waits_for IN ('arming', 'parent') THEN q.waits_for
              WHEN q.state = 'needs_approval' THEN NULL
              WHEN q.waits_for = 'notice' THEN 'notice'
              WHEN q.armed_at IS NULL OR q.unfilled IS NOT NULL THEN 'arming'
              WHEN q.release_at > outbox_private.release_horizon() THEN 'release'
              ELSE 'sender' END
$$;

-- Where a locked row lies, and its exact state. A batch finds each of its rows like this, and never by a join on the id: a
-- join that was planned while the table was empty reads the whole table for each row.
CREATE OR REPLACE FUNCTION outbox_private.find_in_queue(wanted bigint) RETURNS TABLE (place tid, state text)
LANGUAGE sql STABLE AS $$
  SELECT q.ctid, outbox_private.exact_state(q.state, q.doubt_since, q.flags) FROM outbox_private.queue q
  WHERE q.id = wanted LIMIT 1
$$;

-- Moves one row out of `archive`, or rewrites it there. Returns whether it was there, in a state that `t` allows.
CREATE OR REPLACE FUNCTION outbox_private.rewrite_archived(t outbox_private.transition, c outbox_private.queue) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  target text := outbox_private.exact_state(c.state, c.doubt_since, c.flags);
BEGIN
  DELETE FROM outbox_private.archive q WHERE q.id = c.id AND outbox_private.allows(t, q.state, target);
  IF FOUND AND outbox_private.is_archived(target) THEN
    INSERT INTO outbox_private.archive VALUES (c.*);
  ELSIF FOUND THEN
    INSERT INTO outbox_private.queue VALUES (c.*);
  END IF;
  RETURN FOUND;
END $$;

-- A dump that is loaded over its own outbox brings back the rows that have since moved between `queue` and `archive`. This
-- keeps the row that has come further, or in doubt the one that a person will see, and says whether it found any.
-- It looks at the `most` oldest rows of `queue`, or at all if that is null.
CREATE OR REPLACE FUNCTION outbox_private.drop_doubled_rows(most integer) RETURNS boolean
LANGUAGE sql AS $$
  WITH doubled AS (
    SELECT q.id, a.state = 'sent' OR a.erased_at IS NOT NULL
                 OR (a.attempts, a.generation, a.revision) > (q.attempts, q.generation, q.revision)
                 OR a.attempts = q.attempts
                    AND (SELECT x.cancelled_from IS NOT NULL FROM outbox_private.action x WHERE x.id = q.id) IS TRUE AS has_ended
    FROM (SELECT * FROM outbox_private.queue ORDER BY id LIMIT most) q,
         LATERAL (SELECT * FROM outbox_private.archive x WHERE x.id = q.id LIMIT 1) a
  ), from_queue AS (
    DELETE FROM outbox_private.queue WHERE id = ANY (ARRAY(SELECT id FROM doubled WHERE has_ended))
  ), from_archive AS (
    DELETE FROM outbox_private.archive WHERE id = ANY (ARRAY(SELECT id FROM doubled WHERE NOT has_ended))
  )
  SELECT EXISTS (TABLE doubled)
$$;

-- The members of an action's event's detail that `erase` blanks. The chain's format names them too (core/chain.cpp).
CREATE OR REPLACE FUNCTION outbox_private.erasable_members() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$ SELECT '{note, flags}'::text[] $$;

CREATE OR REPLACE FUNCTION outbox_private.salt_for(detail jsonb) RETURNS uuid
LANGUAGE sql AS $$ SELECT CASE WHEN detail ?| outbox_private.erasable_members() THEN gen_random_uuid() END $$;

-- Applies a transition to locked actions. `changed` has their rows as they are to be. Each gets the transition's event
-- with the detail at its place in `details`, or no event if that is null.
CREATE OR REPLACE FUNCTION outbox_private.apply_transition(transition_name text, changed outbox_private.queue[],
                                                           details jsonb[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  t outbox_private.transition;
  one outbox_private.queue;
  staying outbox_private.queue[];
  leaving outbox_private.queue[];
  written bigint[];
BEGIN
  IF coalesce(cardinality(changed), 0) = 0 THEN
    RETURN;
  END IF;
  SELECT * INTO STRICT t FROM outbox_private.transition x WHERE x.name = transition_name;
  FOREACH one IN ARRAY changed LOOP
    one.waits_for := outbox_private.next_wait(one, t.made_by = 'dispatcher');
    IF outbox_private.is_archived(outbox_private.exact_state(one.state, one.doubt_since, one.flags)) THEN
      leaving := array_append(leaving, one);
    ELSE
      staying := array_append(staying, one);
    END IF;
  END LOOP;

  IF staying IS NOT NULL THEN
    WITH updated AS (
      UPDATE outbox_private.queue q
      SET (state, waits_for, flags, release_at, revision, generation, attempts, judged_under, armed_at, has_parents,
           unfilled, expires_at, withheld_until, doubt_since, error, finished_at, settled_by, result, erased_at, quarantine_id)
        = (c.state, c.waits_for, c.flags, c.release_at, c.revision, c.generation, c.attempts, c.judged_under, c.armed_at,
           c.has_parents, c.unfilled, c.expires_at, c.withheld_until, c.doubt_since, c.error, c.finished_at, c.settled_by,
           c.result, c.erased_at, c.quarantine_id)
      FROM unnest(staying) c, outbox_private.find_in_queue(c.id) was
      WHERE q.ctid = was.place
        AND outbox_private.allows(t, was.state, outbox_private.exact_state(c.state, c.doubt_since, c.flags))
      RETURNING q.id)
    SELECT array_agg(id) INTO written FROM updated;
  END IF;
  IF leaving IS NOT NULL THEN
    WITH removed AS (
      DELETE FROM outbox_private.queue q USING unnest(leaving) c, outbox_private.find_in_queue(c.id) was
      WHERE q.ctid = was.place AND outbox_private.allows(t, was.state, c.state)
      RETURNING c.*
    ), archived AS (
      INSERT INTO outbox_private.archive TABLE removed
    )
    SELECT written || array_agg(id) INTO written FROM removed;
  END IF;
  IF cardinality(written) IS DISTINCT FROM cardinality(changed) THEN
    SELECT written || array_agg(c.id) FILTER (WHERE outbox_private.rewrite_archived(t, c)) INTO written
    FROM unnest(staying || leaving) c WHERE array_position(written, c.id) IS NULL;
    IF cardinality(written) IS DISTINCT FROM cardinality(changed) THEN
      RAISE EXCEPTION 'the transition "%" is not allowed for one of its actions', transition_name;
    END IF;
  END IF;

  IF array_remove(details, NULL) <> '{}' THEN
    -- A retry's event has the very reading that its delay runs from, which tells on which side of a clock step that lies.
    INSERT INTO outbox_private.event (at, action_id, key, run, type, actor, detail, salt)
    SELECT CASE t.name WHEN 'retry' THEN statement_timestamp() ELSE clock_timestamp() END,
           c.id, c.key, c.run, t.event, (SELECT outbox_private.actor()), c.unnest, outbox_private.salt_for(c.unnest)
    FROM unnest(changed, details) c WHERE c.unnest IS NOT NULL;
  END IF;
  -- Only the dispatcher can be sure that an action has no dependants: it may note one before a verb commits.
  IF t.targets <> '{}' AND (t.sources || t.targets) && '{sent, unfinished, failed, cancelled, expired}' THEN
    INSERT INTO outbox_private.wakeup SELECT id FROM unnest(written) id
    WHERE t.made_by <> 'dispatcher' OR (SELECT true FROM outbox_private.dependency w WHERE w.parent_id = id LIMIT 1);
  END IF;
END $$;

-- `a` may be null, for an event that concerns no single action.
CREATE OR REPLACE FUNCTION outbox_private.log_event(a outbox_private.full_action, event_type text,
                                                    event_detail jsonb DEFAULT '{}') RETURNS void
LANGUAGE sql AS $$
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail, salt)
  VALUES (a.id, a.key, event_type, outbox_private.actor(), a.run, jsonb_strip_nulls(event_detail),
          outbox_private.salt_for(event_detail))
$$;

-- apply_transition for one locked action, with its row in `action` too. A null `detail` logs no event. If the action has
-- flags beyond `old_flags`, the event 'flagged' follows.
CREATE OR REPLACE FUNCTION outbox_private.change_action(transition_name text, a outbox_private.full_action, detail jsonb,
                                                        old_flags jsonb DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  detail := jsonb_strip_nulls(detail || jsonb_build_object('via', outbox_private.acting_via()));
  PERFORM outbox_private.apply_transition(transition_name, ARRAY[outbox_private.queue_row(a)], ARRAY[detail]);
  UPDATE outbox_private.action
  SET (reason, not_before, after_keys, bind, agent_revision, stops, edited, reviewed, held_until, approved_flags,
       cancelled_from)
    = (a.reason, a.not_before, a.after_keys, a.bind, a.agent_revision, a.stops, a.edited, a.reviewed, a.held_until,
       a.approved_flags, CASE a.state WHEN 'cancelled' THEN a.cancelled_from END)
  WHERE id = a.id;
  PERFORM outbox_private.ask_for_recount(a.id);
  IF NOT old_flags @> a.flags THEN
    PERFORM outbox_private.log_event(a, 'flagged', jsonb_build_object('flags', a.flags));
  END IF;
END $$;

-- Spends the key of `a`, with `r` as its first revision. Returns the new id, or null if the key is spent already.
CREATE OR REPLACE FUNCTION outbox_private.insert_action(a outbox_private.full_action, r outbox_private.revision) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  new_id bigint;
BEGIN
  INSERT INTO outbox_private.action (created_at, key, run, key_parts, reason, not_before, after_keys, bind)
  VALUES (a.created_at, a.key, a.run, a.key_parts, a.reason, a.not_before, a.after_keys, a.bind)
  ON CONFLICT (key) DO NOTHING RETURNING id INTO new_id;
  IF FOUND THEN
    INSERT INTO outbox_private.queue (id, release_at, revision, generation, attempts, judged_under, is_notification,
                                      has_parents, key, run, destination, agent, state, waits_for, flags, unfilled, expires_at,
                                      quarantine_id)
    VALUES (new_id, a.release_at, 1, 1, 0, a.judged_under, a.is_notification, a.has_parents, a.key, a.run, a.destination,
            a.agent, a.state, 'arming', a.flags, a.bind, a.expires_at, (SELECT quarantine_id FROM outbox_private.control));
    INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, fingerprint, compared_at,
                                         has_twin, large_title, batch_fingerprints, subject_fingerprint, warnings)
    VALUES (new_id, 1, a.agent, r.payload, r.addresses, r.bytes, r.fingerprint, r.compared_at, r.has_twin, r.large_title,
            r.batch_fingerprints, r.subject_fingerprint, r.warnings);
  END IF;
  RETURN new_id;
END $$;

-- A blank action, with the values that every new one starts with.
CREATE OR REPLACE FUNCTION outbox_private.new_action() RETURNS outbox_private.full_action
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_populate_record(NULL::outbox_private.full_action, '{"state": "held", "flags": [], "revision": 1,
    "generation": 1, "attempts": 0, "stops": 0, "edited": false, "reviewed": false, "is_notification": false,
    "has_parents": false}')
$$;
