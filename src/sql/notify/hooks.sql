-- Hooks tell a program what became of actions. The published `hooks` are [{"on", "destination", "agents"}].
--
-- A hook's call is queued by the transaction that marks its event as read, so each event gives one call.

CREATE OR REPLACE FUNCTION outbox_private.hooks() RETURNS jsonb
LANGUAGE sql STABLE AS $$ SELECT nullif(outbox_private.settings() -> 'hooks', '[]') $$;

-- The key follows from what happened, so a restored database that reads its log again finds it spent. A restore can also
-- log a send or an expiry a second time, so for those the event's id plays no part.
CREATE OR REPLACE FUNCTION outbox_private.hook_key(target text, a outbox_private.full_action, type text, event_id bigint)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT 'outbox:hook:' || left(encode(outbox_private.secret_hash(jsonb_build_array(
           s.salt, target, a.key, type,
           CASE type WHEN 'sent' THEN 0 WHEN 'expired' THEN (SELECT count(*) FROM outbox_private.event e
                                                         WHERE e.action_id = a.id AND e.type = 'expired' AND e.id <= event_id)
                     ELSE event_id END)::text), 'hex'), 32)
  FROM outbox_private.settings s
$$;

-- An edited payload is left out of the call if it is large, or if the destination refuses the call with it. A call that is
-- refused all the same is logged, and holds up nothing.
CREATE OR REPLACE FUNCTION outbox_private.queue_hook_call(target text, a outbox_private.full_action, type text,
                                                          event_id bigint, at timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  most_bytes integer;
  call_id bigint;
BEGIN
  FOREACH most_bytes IN ARRAY ARRAY[64 * 1024, 0] LOOP
    BEGIN
      call_id := outbox_private.queue_notification(
        outbox_private.hook_key(target, a, type, event_id), '(hook)', 'Tells a program what became of an action.', target,
        jsonb_build_object('type', type, 'event_id', event_id, 'at', outbox_private.utc(at),
                           'receipt', outbox_private.full_receipt(a, 'This action', NULL, false, true, most_bytes)));
      INSERT INTO outbox_private.mention
      SELECT call_id, 1, a.id, a.destination, a.revision, a.generation WHERE call_id IS NOT NULL;
      RETURN;
    EXCEPTION WHEN SQLSTATE 'OB001' OR SQLSTATE 'OB002' THEN
      CONTINUE;
    END;
  END LOOP;
  PERFORM outbox_private.log_event(a, 'hook_refused', jsonb_build_object('destination', target, 'event', event_id));
END $$;

-- Queues the calls that these events ask for. A person's verdict counts both as 'resolved' and as its outcome.
CREATE OR REPLACE FUNCTION outbox_private.queue_hook_calls(ids int8multirange) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  hooks CONSTANT jsonb := outbox_private.hooks();
  wanted record;
  a outbox_private.full_action;
BEGIN
  FOR wanted IN
    SELECT e.id, e.action_id, e.at, k.type, hook
    FROM outbox_private.events_in(ids, NULL) e, jsonb_array_elements(hooks) hook,
         LATERAL (SELECT e.type UNION SELECT outbox_private.counted_as(e.type, e.detail)) k (type)
    WHERE e.action_id IS NOT NULL AND hook -> 'on' ? k.type ORDER BY e.id
  LOOP
    a := outbox_private.read_action(wanted.action_id);
    IF NOT a.is_notification AND outbox_private.admits(wanted.hook, a.agent) THEN
      PERFORM outbox_private.queue_hook_call(wanted.hook ->> 'destination', a, wanted.type, wanted.id, wanted.at);
    END IF;
  END LOOP;
END $$;
