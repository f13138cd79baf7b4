-- Whether a transaction's commit waits for the disk.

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

-- For work that is simply done again if a crash loses it. The next durable commit flushes it.
CREATE OR REPLACE FUNCTION outbox_private.commit_lazily() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
END $$;
