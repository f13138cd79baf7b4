-- A database that went back in time has forgotten both sends and cancellations. Once that is noticed, all
-- sending pauses, each unfinished action goes to a person, and the dispatcher's journal is written back.

-- The signs of a restore that can be seen now, by name.
CREATE OR REPLACE FUNCTION outbox_private.cluster_identity() RETURNS jsonb
LANGUAGE sql AS $$
  SELECT jsonb_object_agg(sign, value) FROM outbox_private.restore_signs() WHERE problem IS NULL
$$;

CREATE OR REPLACE FUNCTION outbox_private.identify() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'the database is a read-only replica';
  END IF;
  -- pg_restore gives a table its key only after its rows, and those must not arrive after the quarantine.
  IF EXISTS (SELECT FROM unnest('{action, queue, archive, attempt, revision, control}'::text[]) AS t (name)
             WHERE NOT EXISTS (SELECT FROM pg_index WHERE indrelid = to_regclass('outbox_private.' || t.name))) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'the database is still being restored';
  END IF;
  -- A sign that can't be seen just now counts as unchanged.
  RETURN (SELECT jsonb_build_object('outbox_id', c.outbox_id, 'restoring', c.quarantined_to IS NOT NULL, 'beat', c.beat,
                                    'cluster_identity', left(encode(sha256(convert_to(signs::text, 'UTF8')), 'hex'), 32))
          FROM outbox_private.control c,
          LATERAL (SELECT coalesce(c.cluster_identity, '{}') || outbox_private.cluster_identity()) known (signs));
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.identify() TO outbox_dispatcher;

-- Pauses everything, and shuts the gate until quarantine() has been through the actions. The caller holds
-- the control row.
CREATE OR REPLACE FUNCTION outbox_private.notice_restore(sign text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  advice CONSTANT text := format(
    'The database may have gone back in time (%s), and forgotten sends and cancellations. Check each action '
    'flagged "restored" against its receiver, and whether agents will queue forgotten work again; then resume.', sign);
BEGIN
  UPDATE outbox_private.control SET quarantined_to = 0, quarantine_id = DEFAULT WHERE quarantined_to IS NULL;
  IF FOUND THEN
    INSERT INTO outbox_private.pause (actor, reason, automatic) VALUES (session_user, advice, true)
    ON CONFLICT (destination, agent)
    DO UPDATE SET id = excluded.id, reason = excluded.reason, at = excluded.at, automatic = true;
    INSERT INTO outbox_private.event (type, actor, detail)
    VALUES ('paused', session_user, jsonb_build_object('reason', advice));
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.notice_doubled_rows() RETURNS void
LANGUAGE sql AS $$ SELECT outbox_private.notice_restore('a dump was loaded over its rows') $$;

-- Outbox removes no action. Whoever does may load older rows next, and leave every other sign as it was, so these tables
-- count as new ones. An event would be in the way of that load, so the pause is left to the next takeover.
CREATE OR REPLACE FUNCTION outbox_private.forget_tables() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE outbox_private.control SET cluster_identity = cluster_identity || '{"tables": 0}' WHERE cluster_identity -> 'tables' <> '0';
  RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER deleted AFTER DELETE ON outbox_private.action FOR EACH ROW EXECUTE FUNCTION outbox_private.forget_tables();
CREATE OR REPLACE TRIGGER emptied AFTER TRUNCATE ON outbox_private.action EXECUTE FUNCTION outbox_private.forget_tables();
CREATE OR REPLACE TRIGGER emptied AFTER TRUNCATE ON outbox_private.queue EXECUTE FUNCTION outbox_private.forget_tables();
CREATE OR REPLACE TRIGGER emptied AFTER TRUNCATE ON outbox_private.archive EXECUTE FUNCTION outbox_private.forget_tables();
-- Also with session_replication_role = replica, which is a habit when loading rows.
ALTER TABLE outbox_private.action ENABLE ALWAYS TRIGGER deleted, ENABLE ALWAYS TRIGGER emptied;
ALTER TABLE outbox_private.queue ENABLE ALWAYS TRIGGER emptied;
ALTER TABLE outbox_private.archive ENABLE ALWAYS TRIGGER emptied;

-- For a dispatcher that has served another outbox in this database. Only the first to come pauses the new one.
CREATE OR REPLACE FUNCTION outbox_private.notice_new_outbox() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM FROM outbox_private.control WHERE epoch = 0 FOR NO KEY UPDATE;
  IF FOUND THEN
    PERFORM outbox_private.commit_durably();
    PERFORM outbox_private.notice_restore('a new outbox has replaced the one that was here, and knows no spent key');
  END IF;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.notice_new_outbox() TO outbox_dispatcher;

-- Compares the database with what it and the journal last knew of it. Only a sign that is known and can be seen says
-- anything. One that is hidden keeps its last value, to be compared when it shows again.
CREATE OR REPLACE FUNCTION outbox_private.check_continuity(known_beat bigint, trust_failover boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  here jsonb := outbox_private.cluster_identity();
  c outbox_private.control;
  changed text[];
BEGIN
  SELECT * INTO c FROM outbox_private.control;
  changed := ARRAY(SELECT key FROM jsonb_each(here) WHERE value <> c.cluster_identity -> key);
  IF changed && '{database, tables, cluster}' THEN
    PERFORM outbox_private.notice_restore('it was loaded from a dump, copied or moved');
  ELSIF 'branch' = ANY (changed) THEN
    PERFORM outbox_private.notice_restore('it is another branch, or its branch was restored');
  ELSIF 'timeline' = ANY (changed) AND NOT trust_failover THEN
    PERFORM outbox_private.notice_restore('a replica was promoted, or a backup recovered');
  ELSIF c.beat < known_beat THEN
    PERFORM outbox_private.notice_restore('it is behind the dispatcher''s journal');
  ELSIF EXISTS (SELECT FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id) THEN
    PERFORM outbox_private.notice_restore('its rows were loaded from a dump of another outbox');
  ELSIF EXISTS (SELECT FROM outbox_private.queue q WHERE q.state = 'sending' AND q.quarantine_id <> c.quarantine_id) THEN
    -- Such a row comes neither to arming nor to the gate.
    PERFORM outbox_private.notice_restore('more of a dump''s rows were loaded');
  ELSIF c.epoch = 0 THEN
    -- Some of a dump's tables in a freshly migrated outbox: the control row is new, and the history is not.
    PERFORM outbox_private.notice_restore('its rows were loaded from a dump')
    WHERE EXISTS (SELECT FROM outbox_private.event WHERE type = 'took_over');
  END IF;
  -- Rows that came back are among the oldest, so an ordinary takeover needn't go through a long queue.
  IF outbox_private.drop_doubled_rows(1000) THEN
    PERFORM outbox_private.notice_doubled_rows();
  END IF;
  PERFORM outbox_private.drop_doubled_rows(NULL) FROM outbox_private.control WHERE quarantined_to IS NOT NULL;
  DELETE FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id;
  INSERT INTO outbox_private.origin VALUES (c.outbox_id) ON CONFLICT DO NOTHING;
  -- After a restore, a hidden sign's old value would report the same restore again.
  UPDATE outbox_private.control
  SET cluster_identity = CASE WHEN quarantined_to IS NULL THEN coalesce(cluster_identity, '{}') || here ELSE here END,
      beat = greatest(beat, known_beat);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.with_restored_flag(flags jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN flags @> '[{"code": "restored"}]' THEN flags ELSE flags || outbox_private.flag('restored',
    'The database went back in time: this may already have been sent or cancelled. Check the receiver first.') END
$$;

-- Hands locked actions to a person. The caller holds the control row.
CREATE OR REPLACE FUNCTION outbox_private.quarantine_rows(rows outbox_private.queue[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  latest CONSTANT uuid := (SELECT c.quarantine_id FROM outbox_private.control c);
  q outbox_private.queue;
  flagged outbox_private.queue[];
  details jsonb[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    q.flags := outbox_private.with_restored_flag(q.flags);
    q.quarantine_id := latest;
    IF q.finished_at IS NULL THEN
      q.doubt_since := coalesce(q.doubt_since, CASE q.state WHEN 'sending' THEN clock_timestamp() END);
      q.state := CASE WHEN q.doubt_since IS NULL THEN 'needs_approval' ELSE 'in_doubt' END;
    END IF;
    flagged := array_append(flagged, q);
    details := array_append(details, CASE WHEN q.finished_at IS NULL THEN jsonb_build_object('flags', q.flags) END);
  END LOOP;
  PERFORM outbox_private.apply_transition('quarantine', flagged, details);
END $$;

-- Hands the next batch of unfinished actions to a person. Returns the pause's reason, or null once there is
-- nothing left to do. It waits for locks: no action may slip through.
CREATE OR REPLACE FUNCTION outbox_private.quarantine() RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch CONSTANT integer := 10000;
  done_to bigint;
  locked bigint[];
BEGIN
  PERFORM outbox_private.require_dispatcher();
  SELECT quarantined_to INTO done_to FROM outbox_private.control WHERE quarantined_to IS NOT NULL FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_durably();
  UPDATE outbox_private.attempt t SET outcome = 'unknown', presumed = true, finished_at = clock_timestamp()
  WHERE t.action_id > done_to AND t.action_id <= done_to + batch AND t.outcome IS NULL;

  -- A row that commits after this statement has begun isn't locked, so it must not be written. Arming or the gate finds it.
  SELECT array_agg(x.id) FILTER (WHERE outbox_private.lock_row(x.id, waiting => true)) INTO locked
  FROM outbox_private.queue_or_archive x
  WHERE x.id > done_to AND x.id <= done_to + batch AND (x.state <> 'sent' OR outbox_private.is_unfinished(x.state, x.flags));
  -- One that has ended may have been requeued and sent in the time that was lost. Its flag waits for the next requeue, or
  -- for whoever resolves it.
  PERFORM outbox_private.quarantine_rows(ARRAY(
    SELECT ROW(x.*)::outbox_private.queue FROM outbox_private.queue_or_archive x
    WHERE x.id = ANY (locked) AND (x.state <> 'sent' OR outbox_private.is_unfinished(x.state, x.flags))
      AND (x.finished_at IS NULL OR x.erased_at IS NULL)));

  UPDATE outbox_private.control
  SET quarantined_to = (SELECT min(id) - 1 FROM outbox_private.action WHERE id > done_to + batch);
  RETURN coalesce((SELECT reason FROM outbox_private.pause WHERE destination IS NULL AND agent IS NULL), '');
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.quarantine() TO outbox_dispatcher;

-- Whether the database lacks this call. An action that is sent and done can have had no later call, but an unfinished one
-- may have been voided and sent again.
CREATE OR REPLACE FUNCTION outbox_private.is_forgotten(call outbox_private.journal_entry) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT EXISTS (
    SELECT FROM outbox_private.read_key(call.key) a
    WHERE (a.state = 'sent' AND NOT outbox_private.is_unfinished(a.state, a.flags)
           OR EXISTS (SELECT FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.ticket = call.ticket)));
END $$;

-- Whether the database lacks any of these calls, which all left.
CREATE OR REPLACE FUNCTION outbox_private.has_forgotten(calls jsonb) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
                 WHERE outbox_private.is_forgotten(c))
$$;
GRANT EXECUTE ON FUNCTION outbox_private.has_forgotten(jsonb) TO outbox_dispatcher;

-- Puts a forgotten call back as an open attempt, on an action that is in doubt. If the action itself is
-- gone, its key is spent again, with no payload.
CREATE OR REPLACE FUNCTION outbox_private.restore_call(call outbox_private.journal_entry) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  passed timestamptz := least(to_timestamp(call.at_ms / 1000.0), clock_timestamp());
  a outbox_private.full_action := outbox_private.new_action();
  r outbox_private.revision;
  was_gone boolean;
BEGIN
  INSERT INTO outbox_private.destination (name, kind, hold, approval_required, shape, removed)
  VALUES (call.destination, 'unknown', '0', true, '{}', true) ON CONFLICT DO NOTHING;
  a.key := call.key; a.destination := call.destination; a.agent := call.agent; a.created_at := passed; a.release_at := passed;
  a.is_notification := call.agent IN ('(outbox)', '(hook)');
  r.bytes := 0; r.has_twin := false;
  was_gone := outbox_private.insert_action(a, r) IS NOT NULL;

  PERFORM outbox_private.lock_row(outbox_private.action_id(call.key), waiting => true);
  a := outbox_private.read_key(call.key);
  IF a.state = 'sent' AND NOT outbox_private.is_unfinished(a.state, a.flags) THEN
    RETURN;
  END IF;
  a.flags := outbox_private.with_restored_flag(CASE a.state WHEN 'sent' THEN '[]' ELSE a.flags END);
  a.state := 'in_doubt';
  a.doubt_since := coalesce(a.doubt_since, passed);
  a.erased_at := CASE WHEN was_gone THEN clock_timestamp() ELSE a.erased_at END;
  a.finished_at := NULL;
  a.settled_by := NULL;
  a.attempts := greatest(a.attempts + 1, call.number);
  a.generation := greatest(a.generation, call.generation);
  a.error := 'The dispatcher''s journal shows a call that the database had forgotten.';
  PERFORM outbox_private.change_action('restore', a, jsonb_build_object('attempt', a.attempts));
  INSERT INTO outbox_private.attempt
    (action_id, number, revision, epoch, ticket, provider_key, reference, passed_at, finished_at, outcome, presumed)
  SELECT a.id, a.attempts, a.revision, 0, call.ticket, outbox_private.provider_key(c.outbox_id, a.key, call.generation),
         call.reference, passed, clock_timestamp(), 'unknown', true
  FROM outbox_private.control c;
  PERFORM outbox_private.rearm_content_twins(a.key);
END $$;

-- Writes back those of the journal's calls that the database has forgotten, and the deliveries that it
-- doesn't know of. Doing it twice is harmless.
CREATE OR REPLACE FUNCTION outbox_private.write_back(calls jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  forgotten outbox_private.journal_entry;
  deliveries outbox_private.report[];
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  FOR forgotten IN
    SELECT c.* FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
    WHERE outbox_private.is_forgotten(c)
  LOOP
    PERFORM outbox_private.notice_restore('it lacks calls that the dispatcher''s journal has');
    PERFORM outbox_private.restore_call(forgotten);
  END LOOP;

  UPDATE outbox_private.attempt t SET arrived = true
  FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
  WHERE c.arrived AND t.action_id = outbox_private.action_id(c.key) AND t.ticket = c.ticket AND NOT t.arrived;

  -- An action's latest call first, since the first delivery that is recorded gives it its result.
  FOR deliveries IN
    SELECT array_agg(jsonb_populate_record(NULL::outbox_private.report, jsonb_build_object(
             'id', a.id, 'attempts', t.number - 1, 'ticket', t.ticket, 'result', c.result, 'unfinished', c.unfinished,
             'error', c.error, 'whole_result', c.whole_result)))
    FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c,
    outbox_private.read_key(c.key) a
    JOIN outbox_private.attempt t ON t.action_id = a.id
    WHERE c.delivered AND a.state <> 'sent' AND t.ticket = c.ticket
    GROUP BY a.attempts - t.number ORDER BY a.attempts - t.number
  LOOP
    PERFORM outbox_private.lock_row(r.id, waiting => true) FROM unnest(deliveries) r;
    PERFORM outbox_private.record_deliveries(deliveries);
  END LOOP;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.write_back(jsonb) TO outbox_dispatcher;
