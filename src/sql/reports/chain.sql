-- What `outbox log --verify` reads with a login that may not read the tables.

-- True, or a refusal. A part of the log can't be verified, so the caller must see all of it.
CREATE OR REPLACE FUNCTION outbox_private.may_verify() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller text := outbox_private.require_role('verify the log', 'reviewer');
BEGIN
  IF NOT outbox_private.sees_all() THEN
    RAISE insufficient_privilege USING MESSAGE = format(
      '%s may not verify the log: that needs a reviewer of every destination', outbox_private.quoted(caller));
  END IF;
  RETURN true;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.may_verify() TO outbox_reviewer, outbox_web;

CREATE OR REPLACE VIEW outbox.chain_events WITH (security_barrier) AS
SELECT id, at, action_id, key, type, actor, run, detail, salt FROM outbox_private.event
WHERE (SELECT outbox_private.may_verify());

-- A reader can use the index for this order only if the view has it, because of the barrier.
CREATE OR REPLACE VIEW outbox.chain_links WITH (security_barrier) AS
SELECT number, hash, ids, entries FROM outbox_private.chain_link WHERE (SELECT outbox_private.may_verify())
ORDER BY number;

CREATE OR REPLACE VIEW outbox.lost_heads WITH (security_barrier) AS
SELECT head FROM outbox_private.lost_head WHERE (SELECT outbox_private.may_verify());

GRANT SELECT ON outbox.chain_events, outbox.chain_links, outbox.lost_heads TO outbox_reviewer, outbox_web;
