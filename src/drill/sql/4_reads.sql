-- A wrapped server's reads. The copy's dispatcher has only stand-ins, so the drill takes the requests in its place, and asks
-- production's. A tool that the copied list shows to be a write never becomes a request.

CREATE TABLE drill.unanswered_read (
  id          bigint GENERATED ALWAYS AS IDENTITY,
  destination text NOT NULL,
  tool        text,  -- null for the list of tools
  error       text NOT NULL
);

CREATE OR REPLACE FUNCTION outbox_private.waiting_reads(own_epoch bigint) RETURNS jsonb
LANGUAGE sql AS $$ SELECT NULL::jsonb $$;

-- `tools` is what outbox.tools() gave.
CREATE FUNCTION drill.take_tools(target text, tools json) RETURNS void LANGUAGE sql AS $$
  SELECT outbox_private.record_tools(target, (SELECT coalesce(json_agg(t -> 'tool'), '[]') FROM json_array_elements(tools) t))
$$;

-- Production ends each request in its own time, so here they hardly expire.
CREATE FUNCTION drill.take_reads() RETURNS TABLE (id uuid, destination text, tool text, arguments json) LANGUAGE sql AS $$
  UPDATE outbox_private.read_request r
  SET epoch = (SELECT c.epoch FROM outbox_private.control c), expires_at = r.asked_at + interval '1 day'
  WHERE r.outcome = 'waiting' AND r.epoch IS NULL
  RETURNING r.id, r.destination, r.tool, r.arguments
$$;

-- Passes on production's outcome. If that can't list the tools now, its last list serves.
CREATE FUNCTION drill.answer_read(id uuid, target text, tool text, outcome text, result json, error text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF outcome = 'failed' AND tool IS NULL AND EXISTS (SELECT FROM outbox_private.tool t WHERE t.destination = target) THEN
    outcome := 'answered';
  ELSIF outcome = 'failed' THEN
    INSERT INTO drill.unanswered_read (destination, tool, error) VALUES (target, tool, error);
  END IF;
  PERFORM FROM outbox_private.read_request r WHERE r.id = answer_read.id FOR UPDATE;
  PERFORM outbox_private.answer_reads(ARRAY[id], outcome, result, error);
END $$;
