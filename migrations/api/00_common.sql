-- What the verbs and the dispatcher's functions share.

CREATE OR REPLACE FUNCTION outbox_private.commits_durably() RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT current_setting('synchronous_commit') IN ('on', 'remote_apply') $$;

-- Raises synchronous_commit until the commit; a SET clause on a function would end before it.
CREATE OR REPLACE FUNCTION outbox_private.commit_durably() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT outbox_private.commits_durably() THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.flag(code text, message text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', code, 'message', message))
$$;

-- Why an action for this destination must wait for a person; empty if nothing says so.
CREATE OR REPLACE FUNCTION outbox_private.approval_flags(d outbox_private.destination) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN d.approval_required
              THEN outbox_private.flag('approval_required',
                                       'Everything sent to ' || d.name || ' needs a person''s approval.')
              ELSE '[]' END
$$;

-- When `length` of reviewing that begins at `opens` is over.
CREATE OR REPLACE FUNCTION outbox_private.review_end(d outbox_private.destination, opens timestamptz, length interval)
RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF d.guards ? 'review_hours' THEN
    RETURN outbox_private.after_hours(d.guards -> 'review_hours', opens, length);
  END IF;
  RETURN opens + length;
END $$;

-- When a review window that opens at `opens` closes.
CREATE OR REPLACE FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT outbox_private.review_end(d, opens, d.hold)
$$;

-- Its call arrived, but the work isn't done. Until a person resolves it, it hasn't ended.
CREATE OR REPLACE FUNCTION outbox_private.is_unfinished(a outbox_private.action) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT a.state = 'sent' AND a.flags @> '[{"code": "unfinished"}]' $$;

CREATE OR REPLACE FUNCTION outbox_private.has_ended(a outbox_private.action) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT a.finished_at IS NOT NULL AND NOT outbox_private.is_unfinished(a) $$;

-- The parents whose work is not yet done.
CREATE OR REPLACE FUNCTION outbox_private.unsent_parents(after_keys text[])
RETURNS SETOF outbox_private.action LANGUAGE sql STABLE AS $$
  SELECT p.* FROM outbox_private.action p WHERE p.key = ANY ($1) AND (p.state <> 'sent' OR outbox_private.is_unfinished(p))
$$;

-- The pauses that hold back this agent's actions for this destination.
CREATE OR REPLACE FUNCTION outbox_private.pauses_on(destination text, agent text)
RETURNS SETOF outbox_private.pause LANGUAGE sql STABLE AS $$
  SELECT p.* FROM outbox_private.pause p
  WHERE (p.destination IS NULL OR p.destination = $1) AND (p.agent IS NULL OR p.agent = $2)
$$;

-- The same for as long as a call may have to be repeated, also after a restore. Shaped like a version 4
-- UUID, which every provider accepts.
CREATE OR REPLACE FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT overlay(overlay(
           left(encode(sha256(convert_to(outbox_id::text || '/' || generation::text || '/' || key, 'UTF8')),
                       'hex'), 32)
           PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid::text
$$;

-- How long after the gate a call may still begin to leave. The dispatcher's own limit is shorter.
CREATE OR REPLACE FUNCTION outbox_private.pass_lifetime() RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT interval '6 seconds' $$;

-- Whether the dispatcher on record still holds its lock.
CREATE OR REPLACE FUNCTION outbox_private.dispatcher_connected() RETURNS boolean
LANGUAGE sql AS $$
  SELECT EXISTS (
    SELECT FROM outbox_private.control c
    JOIN pg_locks l ON l.locktype = 'advisory' AND l.pid = c.backend_pid AND l.objid = c.lock_key::oid
    WHERE c.dispatcher IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION outbox_private.is_fresh_heartbeat(heartbeat_at timestamptz) RETURNS boolean
LANGUAGE sql AS $$ SELECT coalesce(heartbeat_at > clock_timestamp() - interval '20 seconds', false) $$;

CREATE OR REPLACE FUNCTION outbox_private.dispatcher_alive() RETURNS boolean
LANGUAGE sql AS $$
  SELECT outbox_private.is_fresh_heartbeat(c.heartbeat_at) AND outbox_private.dispatcher_connected()
  FROM outbox_private.control c
$$;

-- A resting dispatcher holds an advisory lock, which this tries for an instant.
CREATE OR REPLACE FUNCTION outbox_private.dispatcher_rests() RETURNS boolean
LANGUAGE sql AS $$
  SELECT NOT CASE WHEN pg_try_advisory_lock_shared(1869968482, 0) THEN pg_advisory_unlock_shared(1869968482, 0)
                  ELSE false END
$$;

-- Tells the dispatcher that there is work. NOTIFY takes a global lock at commit, so it is sent only while the
-- dispatcher rests. A missed call costs only time: the dispatcher also polls.
CREATE OR REPLACE FUNCTION outbox_private.hurry() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF outbox_private.dispatcher_rests() THEN
    PERFORM pg_notify('outbox', '');
  END IF;
END $$;
