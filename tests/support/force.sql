-- Lets a test put an action into any state, past the table of transitions: UPDATE forced_action SET ... WHERE key = ...
CREATE VIEW public.forced_action AS TABLE outbox_private.full_action;

CREATE FUNCTION public.force_action() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action;
  q outbox_private.queue;
BEGIN
  PERFORM outbox_private.lock_row(OLD.id, waiting => true);
  -- The dispatcher may have changed it since the statement began.
  a := jsonb_populate_record(outbox_private.read_action(OLD.id), (
    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(to_jsonb(NEW)) WHERE value <> to_jsonb(OLD) -> key));
  q := outbox_private.queue_row(a);
  q.waits_for := outbox_private.next_wait(q, by_dispatcher => true);
  UPDATE outbox_private.action
  SET (key, created_at, reason, not_before) = (a.key, a.created_at, a.reason, a.not_before) WHERE id = a.id;
  DELETE FROM outbox_private.queue WHERE id = a.id;
  DELETE FROM outbox_private.archive WHERE id = a.id;
  IF outbox_private.is_archived(outbox_private.exact_state(q.state, q.doubt_since, q.flags)) THEN
    INSERT INTO outbox_private.archive VALUES (q.*);
  ELSE
    INSERT INTO outbox_private.queue VALUES (q.*);
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER force_action INSTEAD OF UPDATE ON public.forced_action FOR EACH ROW EXECUTE FUNCTION public.force_action();
