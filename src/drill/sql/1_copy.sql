-- The drill's own schema, which only its private database gets: taking in the copy, and keeping it moving.
-- The files of this folder are loaded in the order of their numbers.
CREATE SCHEMA drill;

-- `carried` is what staging keeps of the published row.
CREATE TABLE drill.destination (name text PRIMARY KEY, kind text NOT NULL, carried jsonb NOT NULL);

-- What production says of each action.
CREATE TABLE drill.copied (
  id          bigint PRIMARY KEY,
  agent       text NOT NULL,
  state       text NOT NULL,
  to_send     boolean NOT NULL,
  in_period   boolean NOT NULL,
  fingerprint bytea  -- of what the agent sent; null if erased or older
);

-- What the receivers got, by provider key.
CREATE TABLE drill.arrival (id text NOT NULL, round integer NOT NULL);

-- Where the actions and the log stood when each round began.
CREATE TABLE drill.round (number integer PRIMARY KEY, action_id bigint NOT NULL, event_id bigint NOT NULL);

-- Actions that were not recognised as duplicates when they were fired again.
CREATE TABLE drill.misfire (id bigint NOT NULL, problem text NOT NULL);

-- The guards that shape a key or refuse a payload. Any other could hold an action back. A job also gets `lookalike`, whose
-- window says how long a content key lasts, and finds a destination closed if its agent would.
CREATE FUNCTION drill.carried_guards(published jsonb, for_job boolean, job_agent text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT coalesce(jsonb_object_agg(key, value), '{}')
         || CASE WHEN for_job AND (published @> '{"removed": true}' OR published #> '{guards, agents}' = '[]'
                                   OR NOT outbox_private.admits(published -> 'guards', job_agent))
                 THEN '{"agents": []}'::jsonb ELSE '{}' END
  FROM jsonb_each(published -> 'guards')
  WHERE key IN ('key_template', 'weak_keys', 'amount') OR for_job AND key = 'lookalike'
$$;

-- All of a published row carries over, but for what could keep an action from being sent.
CREATE FUNCTION drill.take_destinations(published jsonb, for_job boolean, job_agent text) RETURNS void LANGUAGE sql AS $$
  INSERT INTO drill.destination
  SELECT d ->> 'name', d ->> 'kind',
         d - '{sample, hold, approval_required, removed, down_since, down_error}'::text[]
         || jsonb_build_object('guards', drill.carried_guards(d, for_job, job_agent))
  FROM jsonb_array_elements(published) d;
  SELECT outbox_private.publish((SELECT coalesce(jsonb_agg(carried || '{"hold_ms": 0, "approval_required": false}'), '[]')
                                 FROM drill.destination));
$$;

-- The dispatcher publishes its stand-ins, and payloads must still be checked as production checks them.
CREATE FUNCTION drill.carry_over() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RETURN jsonb_populate_record(NEW, (SELECT d.carried FROM drill.destination d WHERE d.name = NEW.name));
END $$;
CREATE TRIGGER carry_over BEFORE INSERT OR UPDATE ON outbox_private.destination
FOR EACH ROW EXECUTE FUNCTION drill.carry_over();

-- The stand-in for a command or a tool is reached over HTTP, and its result is the reply's body alone.
CREATE FUNCTION drill.body_as_result() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM drill.destination d WHERE d.name = NEW.destination COLLATE "default"
                                               AND d.kind IN ('command', 'mcp')) THEN
    NEW.result := NEW.result -> 'body';
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER body_as_result BEFORE INSERT ON outbox_private.archive
FOR EACH ROW WHEN (NEW.state = 'sent' AND NEW.attempts > 0) EXECUTE FUNCTION drill.body_as_result();

-- For a replay, every action that has a payload is sent anew, and an erased one counts as sent. For a job, finished
-- actions stay as they are, and the login `job` owns those of `job_agent`, or all if that is null.
CREATE FUNCTION drill.take_actions(page json, for_job boolean, job_agent text) RETURNS text LANGUAGE sql AS $$
  WITH taken AS MATERIALIZED (
    SELECT r.*, r.payload IS NOT NULL AND (NOT for_job OR r.finished_at IS NULL) AS to_send
    FROM json_to_recordset(page -> 'rows') AS r (
      id bigint, key text, destination text, agent text, run text, created_at timestamptz, after_keys text[], state text,
      finished_at timestamptz, settled_by text, erased_at timestamptz, in_period boolean, result jsonb, payload jsonb,
      addresses jsonb, bytes integer, fingerprint bytea, key_parts jsonb, unfinished boolean)
  ), actions AS (
    INSERT INTO outbox_private.action (id, key, run, created_at, after_keys, key_parts) OVERRIDING SYSTEM VALUE
    SELECT id, key, run, created_at, after_keys, key_parts FROM taken
  ), states AS (
    SELECT q.* FROM taken, jsonb_populate_record(NULL::outbox_private.queue, jsonb_build_object(
      'id', id, 'key', key, 'run', run, 'destination', destination, 'revision', 1, 'generation', 1, 'attempts', 0,
      'agent', CASE WHEN for_job AND agent = coalesce(job_agent, agent) THEN 'job' ELSE agent END,
      'is_notification', false, 'has_parents', after_keys IS NOT NULL, 'flags', '[]'::jsonb, 'erased_at', erased_at,
      'release_at', least(created_at, now()), 'quarantine_id', (SELECT quarantine_id FROM outbox_private.control)
    ) || CASE WHEN to_send THEN '{"state": "held", "waits_for": "arming"}' ELSE jsonb_build_object(
      'state', CASE WHEN for_job THEN state ELSE 'sent' END, 'result', result,
      'finished_at', CASE WHEN unfinished THEN now() ELSE finished_at END,  -- so that its content still names it
      'settled_by', CASE WHEN for_job THEN settled_by ELSE 'person' END) END) q
  ), queued AS (
    INSERT INTO outbox_private.queue SELECT * FROM states WHERE NOT outbox_private.is_archived(state)
  ), archived AS (
    INSERT INTO outbox_private.archive SELECT * FROM states WHERE outbox_private.is_archived(state)
  ), revisions AS (
    INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
    SELECT id, 1, agent, payload, addresses, coalesce(bytes, 0) FROM taken
  )
  INSERT INTO drill.copied SELECT id, agent, state, to_send, in_period, fingerprint FROM taken;
  SELECT setval(pg_get_serial_sequence('outbox_private.action', 'id'), max(id)) FROM outbox_private.action;
  SELECT page ->> 'last';
$$;

-- Whoever runs a step in production will never finish it here, so its lease is over.
CREATE FUNCTION drill.take_steps(page json) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.step
  SELECT (jsonb_populate_record(s, jsonb_build_object('begun_id', NULL, 'lease_until', least(s.lease_until, now())))).*
  FROM json_populate_recordset(NULL::outbox_private.step, page -> 'rows') s;
  RETURN page ->> 'last';
END $$;

-- A stored JSON null would read as SQL's.
CREATE FUNCTION drill.take_values(page json) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.memo (key, value, agent, stored_at, expires_at)
  SELECT key, coalesce(value, 'null'), agent, stored_at, expires_at
  FROM json_populate_recordset(NULL::outbox_private.memo, page -> 'rows');
  RETURN page ->> 'last';
END $$;

CREATE FUNCTION drill.begin_round(number integer) RETURNS void LANGUAGE sql AS $$
  INSERT INTO drill.round
  VALUES (number, (SELECT coalesce(max(id), 0) FROM outbox_private.action),
          (SELECT coalesce(max(id), 0) FROM outbox_private.event));
$$;

-- A job's `not_before` must not make the drill wait.
CREATE FUNCTION drill.hasten() RETURNS void LANGUAGE sql AS $$
  WITH hastened AS (
    UPDATE outbox_private.queue SET release_at = now() WHERE id IN (
      SELECT q.id FROM outbox_private.queue q JOIN outbox_private.action a USING (id)
      WHERE a.id > (SELECT min(action_id) FROM drill.round) AND q.state = 'held' AND a.not_before > now()
      FOR UPDATE OF q SKIP LOCKED)
    RETURNING id)
  UPDATE outbox_private.action SET not_before = NULL WHERE id IN (TABLE hastened);
$$;

-- Whether the dispatcher has yet to start, or has anything left that it can do.
CREATE FUNCTION drill.is_busy() RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM outbox_private.queue
                 WHERE state IN ('sending', 'retrying') OR state = 'held' AND waits_for <> 'parent')
      OR EXISTS (SELECT FROM outbox_private.wakeup) OR NOT outbox_private.dispatcher_alive()
$$;

-- Enqueues the next copied actions again, each as its agent. Returns {"last", "count"}, or null after the end.
CREATE FUNCTION drill.fire_again(after bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  a record;
  acting text;
  erased outbox_private.full_action;
  receipt jsonb;
  fired integer := 0;
BEGIN
  FOR a IN
    SELECT c.id, c.agent, s.key, s.destination, s.run, s.after_keys, r.payload
    FROM (SELECT * FROM drill.copied WHERE id > after ORDER BY id LIMIT 1000) c
    JOIN outbox_private.full_action s USING (id)
    JOIN outbox_private.revision r ON r.action_id = c.id AND r.revision = 1
    ORDER BY c.agent, c.id
  LOOP
    IF acting IS DISTINCT FROM a.agent THEN
      acting := a.agent;
      PERFORM set_config('outbox.secret', outbox_private.new_secret('obt_'), true);
      INSERT INTO outbox_private.token (hash, name, role)
      VALUES (outbox_private.secret_hash(current_setting('outbox.secret')), acting, 'agent')
      ON CONFLICT (name) DO UPDATE SET hash = excluded.hash;
    END IF;
    BEGIN
      IF a.payload IS NULL THEN  -- no template could build its key
        erased := outbox_private.read_action(a.id);
        receipt := outbox_private.enqueue_again(erased, '{}', NULL);
      ELSE
        receipt := outbox.enqueue(a.key, a.destination, a.payload, after_keys => a.after_keys, run => a.run);
      END IF;
      IF receipt ->> 'outcome' <> 'duplicate' THEN
        INSERT INTO drill.misfire VALUES (a.id, format('was %s again, as %s', receipt ->> 'outcome', receipt -> 'key'));
      END IF;
    EXCEPTION WHEN SQLSTATE 'OB001' OR SQLSTATE 'OB002' OR SQLSTATE 'OB005' THEN
      INSERT INTO drill.misfire VALUES (a.id, 'was refused when fired again: ' || SQLERRM);
    END;
    fired := fired + 1;
    after := greatest(after, a.id);
  END LOOP;
  RETURN CASE WHEN fired > 0 THEN jsonb_build_object('last', after, 'count', fired) END;
END $$;
