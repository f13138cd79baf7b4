-- Outbox's own actions: digests, which tell people, and hooks' calls, which tell programs. They are sent like any other
-- action, but no hold, approval or guard applies to them, and none is ever about another.

-- Adds a notification. Returns its id, or null if its key is spent.
CREATE OR REPLACE FUNCTION outbox_private.queue_notification(new_key text, sender text, why text, target text,
                                                             new_payload jsonb) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action := outbox_private.new_action();
  r outbox_private.revision;
BEGIN
  a.key := new_key;
  a.destination := target;
  a.agent := sender;
  a.reason := why;
  a.is_notification := true;
  a.created_at := now();
  a.release_at := now();
  r := outbox_private.checked_revision(outbox_private.without_guards(outbox_private.find_destination(target, false)), a,
                                       new_payload, 'enqueue');
  r.has_twin := false;
  a.id := outbox_private.insert_action(a, r);
  PERFORM outbox_private.log_event(a, 'queued', jsonb_build_object('destination', target)) WHERE a.id IS NOT NULL;
  RETURN a.id;
END $$;

-- The notifications that may quote these actions.
CREATE OR REPLACE FUNCTION outbox_private.notifications_about(ids bigint[]) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
  SELECT DISTINCT m.notification_id FROM outbox_private.mention m WHERE m.action_id = ANY (ids)
$$;

-- For the reader of the log: `erased` were erased, and `ended` may be notifications that waited for that.
CREATE OR REPLACE FUNCTION outbox_private.note_erasures(erased bigint[], ended bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.pending_erasure
  SELECT id FROM outbox_private.notifications_about(erased) id WHERE (outbox_private.read_action(id)).erased_at IS NULL
  ON CONFLICT DO NOTHING;
  IF EXISTS (SELECT FROM outbox_private.pending_erasure) THEN
    UPDATE outbox_private.pending_erasure SET may_have_ended = true WHERE action_id = ANY (ended);
  END IF;
END $$;

-- Erases a batch of the notifications that quote an erased action, and have ended. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.erase_notifications(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 250;
  ids bigint[] := ARRAY(SELECT action_id FROM outbox_private.pending_erasure WHERE may_have_ended ORDER BY action_id LIMIT batch);
  ended bigint[];
BEGIN
  IF ids = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.lock_row(id, waiting => false));
  ended := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.has_ended(outbox_private.read_action(id)));
  PERFORM outbox_private.erase_content(ended, '{"cause": "quoted"}');
  DELETE FROM outbox_private.pending_erasure WHERE action_id = ANY (ended);
  UPDATE outbox_private.pending_erasure SET may_have_ended = false WHERE action_id = ANY (ids);
  RETURN cardinality(ids) = batch;
END $$;
