-- A reply that was too long for an action's `result`, whole, so that `bind` can read it.
CREATE TABLE outbox_private.reply (
  action_id bigint PRIMARY KEY,
  result    jsonb NOT NULL
);

ALTER TABLE outbox_private.action
  -- Counts holds and cancels, so that an etag never comes back once one of them has been undone.
  ADD COLUMN stops integer NOT NULL DEFAULT 0,
  -- A bulk cancel, hold or replace is on its way to this action: until then the gate doesn't pass it.
  ADD COLUMN withheld_until timestamptz;

-- This is outbox_private.needs_person.
DROP INDEX outbox_private.action_attention;
CREATE INDEX action_attention ON outbox_private.action (id)
  WHERE state IN ('needs_approval', 'in_doubt', 'failed') OR (state = 'held' AND flags <> '[]')
        OR (state = 'sent' AND flags @> '[{"code": "unfinished"}]');

-- New whenever the pause is set, so that `resume` can name the one that its caller saw.
ALTER TABLE outbox_private.pause ADD COLUMN id uuid NOT NULL DEFAULT gen_random_uuid();

-- Payloads that an agent's `replace` offered too late. Agents only add rows, so they hold no lock on one.
CREATE TABLE outbox_private.correction (
  action_id bigint NOT NULL,
  number    bigint GENERATED ALWAYS AS IDENTITY,
  at        timestamptz NOT NULL DEFAULT clock_timestamp(),
  revision  integer NOT NULL,  -- the one that it would have replaced
  payload   jsonb NOT NULL,
  PRIMARY KEY (action_id, number)
);

-- A person approved it although it has a twin. Other lookalikes of that twin are then shown this one.
ALTER TABLE outbox_private.revision ADD COLUMN approved_copy boolean NOT NULL DEFAULT false;
UPDATE outbox_private.revision r SET approved_copy = true FROM outbox_private.action a
WHERE r.echo AND (a.id, a.revision) = (r.action_id, r.revision) AND a.approved_flags @> '[{"code": "lookalike"}]';
CREATE INDEX revision_approved_copy ON outbox_private.revision (fingerprint, compared_at) WHERE approved_copy;
