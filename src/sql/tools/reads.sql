-- Reads, as their asker sees them: it leaves a request, and polls for the answer. Nothing here blocks or needs a session.
--
-- A read is no action, and has no event. Its row is deleted when its outcome is fetched, and else soon after it expires.
-- What ask_read() takes for a read is only passed on: the dispatcher decides, in tools/relay.sql.

-- How long a request waits to be taken, and an outcome to be fetched.
CREATE OR REPLACE FUNCTION outbox_private.read_patience() RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT interval '30 seconds' $$;

-- The outcome for a tool that isn't a read, with the schema of its arguments if that is known.
CREATE OR REPLACE FUNCTION outbox_private.write_outcome(target text, tool_name text) RETURNS json
LANGUAGE sql STABLE AS $$
  SELECT json_build_object('outcome', 'write', 'input_schema', (
    SELECT t.input_schema FROM outbox_private.tool t WHERE t.destination = target AND t.name = tool_name))
$$;

-- The outcome of a request that got no result. A tool that nothing marks as a read counts as a write, and can be queued.
CREATE OR REPLACE FUNCTION outbox_private.unanswered(target text, tool_name text, error text) RETURNS json
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN tool_name IS NULL OR outbox_private.is_read(d.shape -> 'tools', tool_name, t.annotations)
              THEN json_build_object('outcome', 'failed', 'error', error)
              ELSE outbox_private.write_outcome(target, tool_name) END
  FROM outbox_private.destination d LEFT JOIN outbox_private.tool t ON t.destination = d.name AND t.name = tool_name
  WHERE d.name = target
$$;

-- Asks the dispatcher to call a tool that only reads or, with no tool, to list the tools again. Returns as fetch_read()
-- does, or {"outcome": "busy"} if the caller has too many requests open.
CREATE OR REPLACE FUNCTION outbox.ask_read(destination text, tool text DEFAULT NULL, arguments json DEFAULT NULL) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most_open CONSTANT integer := 32;
  d outbox_private.destination := outbox_private.tool_destination(destination);
  asker text := outbox_private.actor();
  request_id uuid;
BEGIN
  IF tool IS NOT NULL THEN
    PERFORM outbox_private.check_name('tool', tool);
    IF outbox_private.is_configured_write(d.shape -> 'tools', tool)
       OR EXISTS (SELECT FROM outbox_private.tool t WHERE t.destination = d.name AND t.name = ask_read.tool
                    AND NOT outbox_private.is_read(d.shape -> 'tools', t.name, t.annotations)) THEN
      RETURN outbox_private.write_outcome(d.name, tool);
    END IF;
  END IF;
  IF json_typeof(arguments) <> 'object' THEN
    PERFORM outbox_private.bad_input('arguments', 'must be an object');
  ELSIF octet_length(arguments::text) > 1024 * 1024 THEN
    RETURN outbox_private.unanswered(d.name, tool, 'the arguments of a read may have at most 1 MiB');
  ELSIF NOT outbox_private.dispatcher_alive() THEN
    RETURN outbox_private.unanswered(d.name, tool, 'no dispatcher is running; an operator has to start `outbox run`');
  ELSIF (SELECT count(*) FROM outbox_private.read_request r WHERE r.destination = d.name AND r.agent = asker) >= most_open THEN
    RETURN json_build_object('outcome', 'busy');
  END IF;

  INSERT INTO outbox_private.read_request (destination, agent, by_reviewer, tool, arguments, asked_at, expires_at)
  VALUES (d.name, asker, outbox_private.may_review_destination(d.name), ask_read.tool, coalesce(ask_read.arguments, '{}'),
          outbox_private.steady_now(), outbox_private.steady_now() + outbox_private.read_patience())
  RETURNING id INTO request_id;
  PERFORM pg_notify('outbox_reads', '');
  RETURN json_build_object('outcome', 'waiting', 'id', request_id);
END $$;
GRANT EXECUTE ON FUNCTION outbox.ask_read(text, text, json) TO outbox_agent, outbox_reviewer;

-- Forgets a request of the caller's. A call that has begun runs to its end, and its answer is dropped.
CREATE OR REPLACE FUNCTION outbox.cancel_read(id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  DELETE FROM outbox_private.read_request r WHERE r.id = cancel_read.id AND r.agent = outbox_private.actor()
$$;
GRANT EXECUTE ON FUNCTION outbox.cancel_read(uuid) TO outbox_agent, outbox_reviewer;

-- Why a request that waits will get no answer; null if it still may.
CREATE OR REPLACE FUNCTION outbox_private.why_abandoned(r outbox_private.read_request) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  IF outbox_private.steady_now() < r.asked_at + interval '1 second' THEN
    RETURN NULL;  -- most reads are over by then, and are spared the look at the server's locks
  END IF;
  RETURN CASE
    WHEN (SELECT d.removed FROM outbox_private.destination d WHERE d.name = r.destination)
      THEN 'its destination is no longer configured'
    WHEN r.epoch <> (SELECT c.epoch FROM outbox_private.control c) OR NOT outbox_private.dispatcher_alive()
      THEN 'the dispatcher stopped before it had an answer'
    WHEN r.expires_at <= outbox_private.steady_now()
      THEN CASE WHEN r.epoch IS NULL THEN 'the server is too busy or too slow to take it' ELSE 'no answer came in time' END
  END;
END $$;

-- One of {"outcome": "waiting", "id"}, {"outcome": "answered", "result"}, {"outcome": "write", "input_schema"} and
-- {"outcome": "failed", "error"}. Any but the first is given once. Another's request is like one that is gone.
CREATE OR REPLACE FUNCTION outbox.fetch_read(id uuid) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  r outbox_private.read_request;
  outcome json;
BEGIN
  SELECT * INTO r FROM outbox_private.read_request x WHERE x.id = fetch_read.id AND x.agent = outbox_private.actor();
  IF NOT FOUND THEN
    RETURN json_build_object('outcome', 'failed', 'error', 'the request has expired, or was lost in a restart of the database');
  END IF;
  IF r.outcome = 'waiting' THEN
    r.error := outbox_private.why_abandoned(r);
    IF r.error IS NULL THEN
      RETURN json_build_object('outcome', 'waiting', 'id', r.id);
    END IF;
  END IF;
  outcome := CASE r.outcome WHEN 'answered' THEN json_build_object('outcome', 'answered', 'result', r.result)
                            WHEN 'write' THEN outbox_private.write_outcome(r.destination, r.tool)
                            ELSE outbox_private.unanswered(r.destination, r.tool, r.error) END;
  PERFORM outbox.cancel_read(r.id);
  RETURN outcome;
END $$;
GRANT EXECUTE ON FUNCTION outbox.fetch_read(uuid) TO outbox_agent, outbox_reviewer;
