-- What the dispatcher needs of the server itself, which a hosted service may withhold.

-- The signs of a restore that the server gives, each with its value, or else with the `problem` that hides it. Each is read
-- by itself, so that one which is denied, missing or unsupported costs no other.
--
-- `database` and `tables` change when a dump is loaded, `cluster` when the data moves to another cluster, and `timeline`
-- with a promotion or a point-in-time recovery. Neon keeps all four in a branch and through a restore, so its own id of
-- the history is a fifth there.
CREATE OR REPLACE FUNCTION outbox_private.restore_signs() RETURNS TABLE (sign text, value jsonb, problem text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  expression text;
BEGIN
  FOR sign, expression IN VALUES
    ('database', '(SELECT oid FROM pg_database WHERE datname = current_database())'),
    ('tables', 'to_regclass(''outbox_private.control'')::oid'),
    ('cluster', '(pg_control_system()).system_identifier::text'),
    ('timeline', 'left(pg_walfile_name(pg_current_wal_lsn()), 8)')
  LOOP
    BEGIN
      EXECUTE format('SELECT to_jsonb(%s)', expression) INTO value;
      problem := CASE WHEN value IS NULL THEN 'the server gives null' END;
    EXCEPTION
      WHEN insufficient_resources OR system_error OR lock_not_available OR transaction_rollback THEN
        RAISE;  -- the next try may see it
      WHEN OTHERS THEN
        value := NULL;
        problem := SQLERRM;
    END;
    RETURN NEXT;
  END LOOP;
  RETURN QUERY SELECT 'branch', to_jsonb(id), NULL FROM current_setting('neon.timeline_id', true) id WHERE id <> '';
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.restore_signs() TO outbox_dispatcher;

-- For `outbox check`: uses, with the owner's rights, each of the server's functions and views that sending can't do without.
-- It keeps no lock. Its notification is harmless, and the caller rolls it back.
CREATE OR REPLACE FUNCTION outbox_private.try_server() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.identify(), outbox_private.dispatcher_connected(), outbox_private.dispatcher_is_idle(),
          outbox_private.log_writers(), outbox_private.commit_durably(), pg_backend_pid(), pg_notify('outbox', '');
  -- Neither key is one that a dispatcher takes.
  PERFORM pg_advisory_unlock(1869968482, 1) WHERE pg_try_advisory_lock(1869968482, 1);
  PERFORM pg_advisory_unlock(-1869968482::bigint) WHERE pg_try_advisory_lock(-1869968482::bigint);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.try_server() TO outbox_dispatcher;
