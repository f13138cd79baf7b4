-- The hash chain of the log, and what a shared database needs.

-- A publication refuses to update or delete from a table without a replica identity. These have no primary key, and few rows.
ALTER TABLE outbox_private.new_notice REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.new_report REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.pause REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.recount REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.wakeup REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.watched_card REPLICA IDENTITY FULL;

-- Random, for an event that has something for `erase` to blank. It is hashed and blanked with that, so that the hash which
-- stays in the chain confirms no guess.
ALTER TABLE outbox_private.event ADD salt uuid;
UPDATE outbox_private.event SET salt = gen_random_uuid() WHERE action_id IS NOT NULL AND detail ?| '{note, flags}';

-- One batch of the log. Only the dispatcher adds to it, and nothing changes it.
CREATE TABLE outbox_private.chain_link (
  number  bigint PRIMARY KEY,
  hash    bytea NOT NULL,
  ids     int8multirange NOT NULL,  -- of its events, and of those between them that were rolled back
  entries bytea NOT NULL            -- each event's id and hashes
);
ALTER TABLE outbox_private.chain_link ALTER entries SET STORAGE EXTERNAL;  -- hashes don't compress

-- The ids that no link had once `last_link` was added.
ALTER TABLE outbox_private.progress ADD unchained int8multirange NOT NULL DEFAULT '{[1,)}', ADD last_link bigint;

-- Heads that a dispatcher held and the chain lacks, until an operator accepts that. Its state folder has the evidence.
CREATE TABLE outbox_private.lost_head (head text PRIMARY KEY);

-- The outboxes whose rows these tables hold. When a dump's rows are loaded into another outbox, its row of `control` clashes
-- and is lost, but its row here arrives.
CREATE TABLE outbox_private.origin (outbox_id uuid PRIMARY KEY);
INSERT INTO outbox_private.origin SELECT outbox_id FROM outbox_private.control;

-- Each noticed restore draws a new id, and each row of `queue` and `archive` bears the one under which it was made or last
-- quarantined. A dump's tables may arrive in any order, and this shows up a row that the quarantine has missed.
ALTER TABLE outbox_private.control ADD quarantine_id uuid NOT NULL DEFAULT gen_random_uuid();
DO $$
BEGIN
  -- A constant default fills the column without a rewrite.
  EXECUTE format('ALTER TABLE outbox_private.queue ADD quarantine_id uuid DEFAULT %1$L;'
                 'ALTER TABLE outbox_private.archive ADD quarantine_id uuid DEFAULT %1$L',
                 (SELECT quarantine_id FROM outbox_private.control));
END $$;
ALTER TABLE outbox_private.queue ALTER quarantine_id DROP DEFAULT;
ALTER TABLE outbox_private.archive ALTER quarantine_id DROP DEFAULT;
