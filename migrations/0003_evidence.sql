ALTER TABLE outbox_private.action
  ADD resends      integer NOT NULL DEFAULT 0,  -- doubts that a lookup's no has ended; only `requeue` clears it
  ADD denied_from  integer,                     -- the attempt that began the first of those; only `resolve` clears it
  ADD refused_from integer;                     -- the first of the latest attempts, which all left and met "down"
CREATE INDEX action_denied ON outbox_private.action (destination) WHERE denied_from IS NOT NULL AND state <> 'sent';

ALTER TABLE outbox_private.attempt
  ADD arrived boolean NOT NULL DEFAULT false,  -- the outcome is unknown, but the receiver said that it has the call
  -- Where the call went, and whom a lookup would have asked about it. Null if there was no lookup. They cover
  -- secrets: no view shows them.
  ADD receiver_digest text,
  ADD lookup_digest   text;

-- The lookups that said no about an action that arrived.
CREATE TABLE outbox_private.wrong_lookup (
  destination     text COLLATE "C" PRIMARY KEY,
  settings_digest text NOT NULL,  -- of the lookup as it was written then
  key             text NOT NULL,
  id              uuid NOT NULL DEFAULT gen_random_uuid()  -- so that a digest tells of each proof once
);

ALTER TYPE outbox_private.report
  ADD ATTRIBUTE arrived boolean, ADD ATTRIBUTE unfinished boolean, ADD ATTRIBUTE whole_result jsonb,
  ADD ATTRIBUTE refused boolean,
  -- The key of a sent action that the lookup denied, and that lookup's `settings_digest`.
  ADD ATTRIBUTE denied_key text, ADD ATTRIBUTE denied_by text;

ALTER TYPE outbox_private.journal_entry
  ADD ATTRIBUTE arrived boolean, ADD ATTRIBUTE unfinished boolean, ADD ATTRIBUTE error text, ADD ATTRIBUTE whole_result jsonb;
