-- Whether a person has been told of an action, by a digest or a card. With guards.window_starts, which is then 'notified',
-- its window doesn't begin before that.
--
-- The event 'notified' is the record. It names the text that was told of, so it needs no lock on the action: after a
-- replace, a fill or a requeue it simply no longer matches.

-- The first notice of the action's present text, as {"at", "via"}; null if there is none. A reviewer's edit needs no new one.
CREATE OR REPLACE FUNCTION outbox_private.notice_of(a outbox_private.full_action, via text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_build_object('at', outbox_private.utc(e.at), 'via', e.detail -> 'via')
          FROM outbox_private.event e
          WHERE e.action_id = a.id AND e.type = 'notified' AND e.detail ->> 'via' = coalesce(via, e.detail ->> 'via')
            AND (e.detail -> 'revision')::integer >= a.agent_revision AND (e.detail -> 'generation')::integer = a.generation
          ORDER BY e.id LIMIT 1);
END $$;

-- Whether the destination's rule keeps the action's window from beginning.
CREATE OR REPLACE FUNCTION outbox_private.lacks_notice(d outbox_private.destination, a outbox_private.full_action)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN d.guards ? 'window_starts' AND NOT a.is_notification AND outbox_private.notice_of(a) IS NULL;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.awaits_notice(d outbox_private.destination, a outbox_private.full_action)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT a.state = 'held' AND a.armed_at IS NULL AND a.unfilled IS NULL AND outbox_private.lacks_notice(d, a)
$$;

CREATE OR REPLACE FUNCTION outbox_private.notice_warning(d outbox_private.destination, a outbox_private.full_action)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN outbox_private.awaits_notice(d, a) THEN 'Its review window begins once a person has been told of it.' END
$$;

-- Records that a message about this text has been delivered. Returns false if the action has another text by now, or
-- one that is yet to be filled in.
CREATE OR REPLACE FUNCTION outbox_private.note_notice(wanted bigint, told_revision integer, told_generation integer,
                                                      via text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(wanted);
BEGIN
  IF (a.revision, a.generation, a.unfilled) IS DISTINCT FROM (told_revision, told_generation, NULL::jsonb) THEN
    RETURN false;
  ELSIF outbox_private.is_waiting(a.state) AND outbox_private.notice_of(a, via) IS NULL THEN
    PERFORM outbox_private.log_event(a, 'notified',
                                     jsonb_build_object('via', via, 'revision', a.revision, 'generation', a.generation));
    INSERT INTO outbox_private.new_notice SELECT a.id WHERE (outbox_private.destination_of(a)).guards ? 'window_starts';
  END IF;
  RETURN true;
END $$;

-- Sends a batch of actions back to arming: those that a person has been told of, and those whose destination no longer
-- asks for that. One that is locked waits for the next batch. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.start_windows(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 1000;
  ids bigint[] := ARRAY(
    SELECT action_id FROM outbox_private.new_notice
    UNION ALL
    SELECT x.id FROM outbox_private.destination d, LATERAL (
      SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'notice' AND q.destination = d.name COLLATE "C" LIMIT batch) x
    WHERE NOT d.guards ? 'window_starts'
    LIMIT batch);
BEGIN
  IF ids = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.lock_row(id, waiting => false));
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q WHERE q.id = ANY (ids) AND q.waits_for = 'notice'));
  DELETE FROM outbox_private.new_notice WHERE action_id = ANY (ids);
  RETURN cardinality(ids) = batch;
END $$;

-- How many of a destination's actions wait for that, up to 10,000.
CREATE OR REPLACE FUNCTION outbox_private.count_untold(target text) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT count(*) FROM (SELECT FROM outbox_private.queue q WHERE q.waits_for = 'notice' AND q.destination = target COLLATE "C"
                        LIMIT outbox_private.most_counted()) untold
$$;

-- The latest digest, if it has failed, is in doubt or is a minute late.
CREATE OR REPLACE FUNCTION outbox_private.failing_digest() RETURNS SETOF outbox_private.full_action
LANGUAGE sql STABLE AS $$
  SELECT a.* FROM outbox_private.progress p, outbox_private.read_action(p.digest_id) a
  WHERE a.state NOT IN ('sent', 'cancelled')
    AND (a.state IN ('failed', 'in_doubt') OR a.created_at < now() - interval '1 minute')
$$;

-- Why people aren't being told, in sentences; null if nothing is known to be wrong. Only a reviewer gets the receiver's words.
CREATE OR REPLACE FUNCTION outbox_private.notice_problem(with_detail boolean) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT nullif(concat_ws(' ',
    (SELECT concat(format('The latest digest to %s has not been delivered.', a.destination),
                   CASE WHEN with_detail THEN ' ' || coalesce(a.error, (outbox_private.destination_of(a)).down_error) END)
     FROM outbox_private.failing_digest() a WHERE outbox_private.settings() ? 'links'),
    outbox_private.chat_problems(with_detail)), '')
$$;
