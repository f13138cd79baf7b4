-- An agent's `replace` is refused once a reviewer has decided, or the action has stopped waiting for its first try.
-- What it offered is kept and shown, since the agent may know that the text is wrong. A reviewer's edit answers it.

CREATE OR REPLACE FUNCTION outbox_private.has_correction(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT (a.reviewed OR a.attempts > 0 OR a.state <> 'held')
         AND outbox_private.correction_number(a.id, a.revision) IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION outbox_private.shown_correction(a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('at', outbox_private.utc(c.at), 'by', a.agent, 'payload', c.payload)
  FROM outbox_private.correction c
  WHERE c.action_id = a.id AND c.number = outbox_private.correction_number(a.id, a.revision)
$$;

-- Keeps a payload that the action's own agent offered, and returns whether it did. A rerun that offers the same
-- again adds nothing, and a looping agent gets to add 20 for each revision.
CREATE OR REPLACE FUNCTION outbox_private.keep_correction(a outbox_private.full_action, offered jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF offered IN (outbox_private.shown_correction(a) -> 'payload',
                 (SELECT r.payload FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision))
     OR (SELECT count(*) FROM outbox_private.correction c WHERE c.action_id = a.id AND c.revision = a.revision) >= 20
     OR EXISTS (SELECT FROM outbox_private.correction c WHERE c.action_id = a.id AND c.payload = offered
                AND c.revision < a.revision) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.payload_bytes(offered, false);
  INSERT INTO outbox_private.correction (action_id, revision, payload) VALUES (a.id, a.revision, offered);
  RETURN true;
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN false;  -- a duplicate is never an error
END $$;
