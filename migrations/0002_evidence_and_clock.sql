-- What reviewers saw, the evidence about each call, and steps of the clock.

ALTER TABLE outbox_private.action
  ADD stops          integer NOT NULL DEFAULT 0,  -- holds and cancels, so that no etag comes back when one is undone
  ADD withheld_until timestamptz,                 -- a bulk stop is on its way to it: the gate waits until then
  ADD held_until     timestamptz,                 -- an instant that a reviewer named, which no step of the clock moves
  ADD resends        integer NOT NULL DEFAULT 0,  -- doubts that a lookup's no has ended; only `requeue` clears it
  ADD denied_from    integer,                     -- the attempt that began the first of those; only `resolve` clears it
  ADD refused_from   integer;                     -- the first of the latest attempts, which all left and met "down"
CREATE INDEX action_denied ON outbox_private.action (destination) WHERE denied_from IS NOT NULL AND state <> 'sent';

-- This is outbox_private.needs_person.
DROP INDEX outbox_private.action_attention;
CREATE INDEX action_attention ON outbox_private.action (id)
  WHERE state IN ('needs_approval', 'in_doubt', 'failed') OR (state = 'held' AND flags <> '[]')
        OR (state = 'sent' AND flags @> '[{"code": "unfinished"}]');

-- An approval could take the flag off a child whose parent will not be sent. The dispatcher looks at those again.
INSERT INTO outbox_private.wake
SELECT p.id FROM outbox_private.action p
WHERE p.state IN ('failed', 'cancelled', 'expired') AND p.id IN (SELECT parent_id FROM outbox_private.waiter);

-- The log gives a hold's end only to the second.
UPDATE outbox_private.action a SET held_until = a.release_at
WHERE a.state IN ('held', 'needs_approval', 'retrying', 'cancelled') AND a.reviewed
  AND EXISTS (SELECT FROM outbox_private.event e
              WHERE e.action_id = a.id AND e.type = 'held'
                AND (e.detail ->> 'until')::timestamptz = date_trunc('second', a.release_at));

-- A person approved it although it has a twin. Other lookalikes of that twin are then shown this one.
ALTER TABLE outbox_private.revision ADD approved_copy boolean NOT NULL DEFAULT false;
UPDATE outbox_private.revision r SET approved_copy = true FROM outbox_private.action a
WHERE r.echo AND (a.id, a.revision) = (r.action_id, r.revision) AND a.approved_flags @> '[{"code": "lookalike"}]';
CREATE INDEX revision_approved_copy ON outbox_private.revision (fingerprint, compared_at) WHERE approved_copy;

-- Payloads that an agent's `replace` offered too late. Agents only add rows, so they hold no lock on one.
CREATE TABLE outbox_private.correction (
  action_id bigint NOT NULL,
  number    bigint GENERATED ALWAYS AS IDENTITY,
  at        timestamptz NOT NULL DEFAULT clock_timestamp(),
  revision  integer NOT NULL,  -- the one that it would have replaced
  payload   jsonb NOT NULL,
  PRIMARY KEY (action_id, number)
);

-- New whenever the pause is set, so that `resume` can name the one that its caller saw.
ALTER TABLE outbox_private.pause ADD id uuid NOT NULL DEFAULT gen_random_uuid();

ALTER TABLE outbox_private.attempt
  ADD arrived boolean NOT NULL DEFAULT false,  -- the outcome is unknown, but the receiver said that it has the call
  -- Where the call went, and whom a lookup would have asked about it. Null if there was no lookup. They cover
  -- secrets: no view shows them.
  ADD receiver_digest text,
  ADD lookup_digest   text;

-- A reply that was too long for an action's `result`, whole, so that `bind` can read it.
CREATE TABLE outbox_private.reply (
  action_id bigint PRIMARY KEY,
  result    jsonb NOT NULL
);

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
  ADD ATTRIBUTE arrived boolean, ADD ATTRIBUTE unfinished boolean, ADD ATTRIBUTE error text,
  ADD ATTRIBUTE whole_result jsonb;

-- The latest steps of the database's clock, as dispatchers have measured them.
CREATE TABLE outbox_private.clock_step (
  id          bigint PRIMARY KEY,
  size        interval NOT NULL,     -- negative if backwards
  total       interval NOT NULL,     -- of this step and all before it
  key_shift   interval NOT NULL,     -- how far it moves the end of a provider's key window
  since       timestamptz NOT NULL,  -- the last reading that is known to precede it
  earlier     tstzrange NOT NULL,    -- what the clock may have read between the step before and this one
  last_action bigint NOT NULL,       -- the newest when it was noticed
  moving      text,                  -- the table whose deadlines are being moved; null once all are ...
  moved_to    text                   -- ... and the last key that is done
);

-- Actions that were locked when their deadlines were to be moved. They can't pass the gate.
CREATE TABLE outbox_private.unmoved (
  action_id bigint NOT NULL,
  step_id   bigint NOT NULL,
  PRIMARY KEY (action_id, step_id)
);

ALTER TABLE outbox_private.control
  ADD clock_origin jsonb,         -- how the clock stood to the active dispatcher's boot clock, for a successor
  ADD timed_epoch  bigint,        -- the age of an earlier epoch's calls is unknown, so they settle ...
  ADD timed_since  timestamptz;   -- ... from this steady time

-- When a lease or a session began to run, which says whether a step of the clock came before or after.
ALTER TABLE outbox_private.step ADD extended_at timestamptz;
ALTER TABLE outbox_private.session ADD opened_at timestamptz NOT NULL DEFAULT clock_timestamp();
