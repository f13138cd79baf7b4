-- INSERT, UPDATE and DELETE on outbox.actions are enqueue, edit and cancel.

-- Refuses a write to any column but the writable ones: ignoring it would let the caller believe it worked.
CREATE OR REPLACE FUNCTION outbox_private.check_columns(before outbox.actions, after outbox.actions,
                                                        writable text[], advice text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  was jsonb;
BEGIN
  before.payload := NULL; after.payload := NULL;  -- always writable, and perhaps large
  was := to_jsonb(before) - writable;
  IF to_jsonb(after) - writable <> was THEN
    PERFORM outbox_private.bad_input(c.key, 'can''t be set: ' || advice)
    FROM jsonb_each(to_jsonb(after) - writable) c WHERE c.value <> was -> c.key;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.write_action() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  receipt jsonb;
  written outbox.actions;
BEGIN
  CASE TG_OP
  WHEN 'INSERT' THEN
    PERFORM outbox_private.check_columns(NULL, NEW,
      '{key, destination, not_before, expires_at, after_keys, bind, run, reason, if_different}',
      'an INSERT takes only the arguments of outbox.enqueue');
    receipt := outbox.enqueue(NEW.key, NEW.destination, NEW.payload, NEW.not_before, NEW.expires_at,
                              NEW.after_keys, NEW.bind, NEW.run, NEW.reason, NEW.if_different);
  WHEN 'UPDATE' THEN
    PERFORM outbox_private.check_columns(OLD, NEW, '{}',
      'an UPDATE changes only the payload; see outbox.approve, hold, cancel, requeue and resolve');
    -- Nothing rechecks OLD for an INSTEAD OF trigger, so an edit made meanwhile must show as stale.
    receipt := outbox.edit(OLD.key, NEW.payload, OLD.revision);
  WHEN 'DELETE' THEN
    receipt := outbox.cancel(OLD.key);
  END CASE;

  SELECT * INTO written FROM outbox_private.action_row r WHERE r.key = receipt ->> 'key';
  IF NOT FOUND THEN  -- another agent's: RETURNING shows no more than the receipt
    written := jsonb_populate_record(written, receipt);
  END IF;
  written.outcome := receipt ->> 'outcome';
  RETURN written;
END $$;

CREATE OR REPLACE TRIGGER write_action INSTEAD OF INSERT OR UPDATE OR DELETE ON outbox.actions
FOR EACH ROW EXECUTE FUNCTION outbox_private.write_action();

-- With session_replication_role = replica, no trigger of a view fires, so a write would count its rows and do nothing.
-- An INSERT still computes a column's default.
CREATE OR REPLACE FUNCTION outbox_private.require_triggers() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF current_setting('session_replication_role') = 'replica' THEN
    RAISE object_not_in_prerequisite_state USING HINT = 'Call outbox.enqueue instead',
      MESSAGE = 'an INSERT into outbox.actions would queue nothing while session_replication_role is replica';
  END IF;
  RETURN NULL;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.require_triggers() TO outbox_agent;
ALTER VIEW outbox.actions ALTER outcome SET DEFAULT outbox_private.require_triggers();

-- An UPDATE or a DELETE still reads the view, so may_read() calls this. Only its lock tells it from a SELECT.
CREATE OR REPLACE FUNCTION outbox_private.refuse_view_write() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM pg_locks
             WHERE pid = pg_backend_pid() AND relation = 'outbox.actions'::regclass AND mode = 'RowExclusiveLock') THEN
    RAISE object_not_in_prerequisite_state USING HINT = 'Call outbox.edit or outbox.cancel instead',
      MESSAGE = 'a write to outbox.actions would change nothing while session_replication_role is replica';
  END IF;
END $$;

-- Only reviewers may update or delete, since either right would also let an agent LOCK the tables.
GRANT INSERT ON outbox.actions TO outbox_agent;
GRANT UPDATE, DELETE ON outbox.actions TO outbox_reviewer;
