-- Waiting for an action. Nothing here blocks: the command line, HTTP and MCP ask again until there is news.

-- Whether a wait is over: the action has ended, or a reviewer has sent it back to its agent.
CREATE OR REPLACE FUNCTION outbox_private.has_news(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT outbox_private.has_ended(a) OR outbox_private.is_sent_back(a.state, a.flags) $$;

-- The receipt, with "news". Only what the receipt shows counts, so another agent doesn't learn of a sending back.
CREATE OR REPLACE FUNCTION outbox.poll(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.receipt_action(key);
  receipt jsonb;
BEGIN
  IF a.id IS NULL THEN
    PERFORM outbox_private.unknown_key(key);
  END IF;
  receipt := outbox_private.receipt_of(a, 'This action');
  a.flags := receipt -> 'flags';
  RETURN receipt || jsonb_build_object('news', outbox_private.has_news(a));
END $$;
GRANT EXECUTE ON FUNCTION outbox.poll(text) TO outbox_agent, outbox_reviewer, outbox_web;

-- One poll for all the waiters of `outbox web`. Of [{"id", "secret", "key"}], it gives the ids that should poll again:
-- those with news, and all those of a secret that has lost a right. The keys are as receipts give them. A receipt costs far
-- more than a look at the row, so it is made only where the row has news.
CREATE OR REPLACE FUNCTION outbox.poll_many(waits jsonb) RETURNS SETOF bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller record;
BEGIN
  FOR caller IN SELECT w.secret, array_agg(w.id) AS ids, array_agg(w.key) AS keys
                FROM jsonb_to_recordset(waits) w (id bigint, secret text, key text) GROUP BY w.secret
  LOOP
    BEGIN
      PERFORM outbox.act_as(caller.secret);
      RETURN QUERY SELECT w.id FROM unnest(caller.ids, caller.keys) w (id, key)
                   WHERE (SELECT CASE WHEN outbox_private.has_news(a) THEN (outbox.poll(a.key) -> 'news')::boolean END
                          FROM outbox_private.full_action a WHERE a.key = w.key);
    EXCEPTION WHEN invalid_authorization_specification OR SQLSTATE 'OB002' THEN
      RETURN QUERY SELECT unnest(caller.ids);
    END;
  END LOOP;
END $$;
GRANT EXECUTE ON FUNCTION outbox.poll_many(jsonb) TO outbox_web;
