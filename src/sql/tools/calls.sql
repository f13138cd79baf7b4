-- A queued call of a tool, as `outbox mcp --wrap` follows it.

-- The tool's answer, uncut. For a call that didn't end as sent, it is the last attempt's.
CREATE OR REPLACE FUNCTION outbox_private.tool_result(a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN a.state = 'sent'
              THEN coalesce((SELECT r.result FROM outbox_private.reply r WHERE r.action_id = a.id), a.result)
              WHEN a.state IN ('failed', 'in_doubt')
              THEN (SELECT t.result FROM outbox_private.attempt t WHERE t.action_id = a.id ORDER BY t.number DESC LIMIT 1) END
$$;

-- poll()'s receipt, with these members:
-- - "erased", and "hidden", which says that the action is another agent's and the receipt holds only its state;
-- - "due_in_ms", until its release, or null unless only time holds it back;
-- - "window_ms", for how long after its end the same call is a duplicate, or null if that is for ever;
-- - "sent_back", the decision that waits for an answer, or null;
-- - "result", which for a tool's call is tool_result().
CREATE OR REPLACE FUNCTION outbox.poll_call(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  receipt jsonb := outbox.poll(key);
  a outbox_private.full_action := outbox_private.receipt_action(key);
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  receipt := receipt || jsonb_build_object(
    'erased', a.erased_at IS NOT NULL, 'hidden', NOT outbox_private.may_see(a), 'sent_back', NULL,
    'window_ms', CASE WHEN outbox_private.content_stem(a.key) IS NOT NULL
                      THEN (extract(epoch FROM outbox_private.content_window(d)) * 1000)::bigint END,
    'due_in_ms', CASE WHEN a.state IN ('held', 'retrying') AND NOT d.removed
                           AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent))
                      THEN greatest(0, ceil(extract(epoch FROM a.release_at - clock_timestamp()) * 1000))::bigint END);
  IF NOT outbox_private.may_see(a) OR NOT d.shape @> '{"format": "tool"}' THEN
    RETURN receipt;
  END IF;
  RETURN receipt || jsonb_build_object(
    'result', outbox_private.tool_result(a),
    'sent_back', CASE WHEN outbox_private.is_sent_back(a.state, a.flags) THEN outbox_private.latest_decision(a, 'sent_back') END);
END $$;
GRANT EXECUTE ON FUNCTION outbox.poll_call(text) TO outbox_agent;
