-- Reads, as the active dispatcher sees them. It calls these on a connection that isn't the gate's.
--
-- Nothing here locks `control`, and a request that its asker has locked is passed over, so neither the gate nor an agent can
-- hold up the other.

-- Whether the dispatcher of this epoch is the active one. Unlike is_active(), it holds in any of its sessions.
CREATE OR REPLACE FUNCTION outbox_private.is_current_epoch(own_epoch bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT EXISTS (SELECT FROM outbox_private.control c WHERE c.epoch = own_epoch) $$;

-- Deletes a few of the requests that expired `ago` or earlier, and says whether there were any.
CREATE OR REPLACE FUNCTION outbox_private.sweep_reads(ago interval) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM outbox_private.read_request WHERE id = ANY (ARRAY(
    SELECT r.id FROM outbox_private.read_request r WHERE r.expires_at < (SELECT outbox_private.steady_now() - ago)
    LIMIT 4 FOR UPDATE SKIP LOCKED));
  RETURN FOUND;
END $$;

-- The requests that nobody has taken, oldest first: {DESTINATION: [{"id", "is_list"}]}. The sweep leaves an asker the time to
-- learn why its request has expired.
CREATE OR REPLACE FUNCTION outbox_private.waiting_reads(own_epoch bigint) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.sweep_reads(interval '2 seconds');
  RETURN (
    SELECT jsonb_object_agg(destination, requests) FROM (
      SELECT r.destination, jsonb_agg(jsonb_build_object('id', r.id, 'is_list', r.tool IS NULL) ORDER BY r.asked_at) AS requests
      FROM (SELECT x.id, x.destination, x.tool, x.asked_at FROM outbox_private.read_request x
            WHERE x.outcome = 'waiting' AND x.epoch IS NULL AND x.expires_at > (SELECT outbox_private.steady_now())
              AND outbox_private.is_current_epoch(own_epoch)
            ORDER BY x.asked_at LIMIT 1000 FOR KEY SHARE SKIP LOCKED) r
      GROUP BY r.destination) waiting);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.waiting_reads(bigint) TO outbox_dispatcher;

-- Gives requests their outcome, which then waits to be fetched.
CREATE OR REPLACE FUNCTION outbox_private.answer_reads(ids uuid[], outcome text, result json, error text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.read_request r
  SET outcome = answer_reads.outcome, result = answer_reads.result, error = answer_reads.error, arguments = NULL,
      expires_at = outbox_private.steady_now() + outbox_private.read_patience()
  WHERE r.id = ANY (ARRAY(SELECT x.id FROM outbox_private.read_request x WHERE x.id = ANY (ids) AND x.outcome = 'waiting'
                          FOR UPDATE SKIP LOCKED))
$$;
GRANT EXECUTE ON FUNCTION outbox_private.answer_reads(uuid[], text, json, text) TO outbox_dispatcher;

-- Records `listed`, which the server has sent since the requests `ids` were made, and decides them by it. Returns the reads,
-- which may then take `lifetime`; the others have their outcome.
--
-- `rules` are those of the config that the server came from. If others have been published since, the list may be the wrong
-- server's, and so this does nothing.
CREATE OR REPLACE FUNCTION outbox_private.take_reads(own_epoch bigint, target text, rules jsonb, listed json, ids uuid[],
                                                     lifetime interval)
RETURNS TABLE (id uuid, tool text, arguments json)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  d outbox_private.destination := outbox_private.find_destination(target, even_if_removed => true);
  r outbox_private.read_request;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  IF d.removed OR nullif(d.shape -> 'tools', 'null') IS DISTINCT FROM nullif(rules, 'null')
     OR NOT outbox_private.is_current_epoch(own_epoch) THEN
    RETURN;
  END IF;
  PERFORM outbox_private.commit_lazily(), outbox_private.record_tools(target, listed);
  FOR r IN SELECT * FROM outbox_private.read_request x
           WHERE x.id = ANY (ids) AND x.destination = target AND x.outcome = 'waiting' AND x.epoch IS NULL
           ORDER BY x.asked_at FOR UPDATE SKIP LOCKED
  LOOP
    IF NOT (r.by_reviewer OR outbox_private.admits(d.guards, r.agent)) THEN
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'failed', NULL, 'this agent may no longer use the destination');
    ELSIF r.tool IS NULL THEN
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'answered', NULL, NULL);
    -- A tool that isn't listed is a write, and so is one that is listed twice and once as a write.
    ELSIF (SELECT bool_and(outbox_private.is_read(d.shape -> 'tools', r.tool, (e -> 'annotations')::jsonb))
           FROM json_array_elements(listed) e WHERE e ->> 'name' = r.tool) THEN
      UPDATE outbox_private.read_request x
      SET epoch = own_epoch, arguments = NULL, expires_at = outbox_private.steady_now() + lifetime WHERE x.id = r.id;
      RETURN QUERY SELECT r.id, r.tool, r.arguments;
    ELSE
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'write', NULL, NULL);
    END IF;
  END LOOP;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.take_reads(bigint, text, jsonb, json, uuid[], interval) TO outbox_dispatcher;
