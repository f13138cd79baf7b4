-- Whether a transaction's commit waits for the disk, and says so if it hasn't waited for a synchronous replica.

CREATE OR REPLACE FUNCTION outbox_private.commits_durably() RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT current_setting('synchronous_commit') IN ('on', 'remote_apply') AND current_setting('client_min_messages') <> 'error'
$$;

-- Raises synchronous_commit until the commit; a SET clause on a function would end before it. A cancelled wait for a
-- replica shows only as a warning, so warnings are let through until then too.
CREATE OR REPLACE FUNCTION outbox_private.commit_durably() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
  IF current_setting('client_min_messages') = 'error' THEN
    PERFORM set_config('client_min_messages', 'warning', true);
  END IF;
END $$;

-- For work that is simply done again if a crash loses it. The next durable commit flushes it.
CREATE OR REPLACE FUNCTION outbox_private.commit_lazily() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
END $$;
