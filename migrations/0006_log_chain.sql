-- The hash chain of the log, and what a shared database needs.
SELECT;

-- A publication refuses to update or delete from a table without a replica identity. These have no primary key, and few rows.
ALTER TABLE outbox_private.new_notice REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.new_report REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.pause REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.recount REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.wakeup REPLICA IDENTITY FULL;
ALTER TABLE outbox_private.watched_card REPLICA IDENTITY FULL;
