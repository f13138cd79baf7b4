-- What other sessions know of the dispatcher, and how they wake it.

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

-- An idle dispatcher holds an advisory lock, which this tries for an instant.
CREATE OR REPLACE FUNCTION outbox_private.dispatcher_is_idle() RETURNS boolean
LANGUAGE sql AS $$
  SELECT NOT CASE WHEN pg_try_advisory_lock_shared(1869968482, 0) THEN pg_advisory_unlock_shared(1869968482, 0)
                  ELSE false END
$$;

-- Tells the dispatcher that there is work. NOTIFY takes a global lock at commit, so it is sent only while the
-- dispatcher is idle. A missed call costs only time, since the dispatcher also polls.
--
-- A transaction that has sent one can't be prepared, and nothing tells in advance which will be. So none is sent on a server
-- that allows prepared transactions.
CREATE OR REPLACE FUNCTION outbox_private.notify_dispatcher() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('max_prepared_transactions') = '0' AND outbox_private.dispatcher_is_idle() THEN
    PERFORM pg_notify('outbox', '');
  END IF;
END $$;

-- A dispatcher's next poll is soon enough for anything that isn't about to be due.
CREATE OR REPLACE FUNCTION outbox_private.is_imminent(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql AS $$
  SELECT a.state = 'held' AND a.release_at <= clock_timestamp() + interval '1 second'
$$;
