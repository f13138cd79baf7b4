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

ALTER TABLE outbox_private.action ADD held_until timestamptz;  -- an instant that a reviewer named
ALTER TABLE outbox_private.step ADD extended_at timestamptz;
ALTER TABLE outbox_private.session ADD opened_at timestamptz NOT NULL DEFAULT clock_timestamp();

-- The log gives a hold's end only to the second.
UPDATE outbox_private.action a SET held_until = a.release_at
WHERE a.state IN ('held', 'needs_approval', 'retrying', 'cancelled') AND a.reviewed
  AND EXISTS (SELECT FROM outbox_private.event e
              WHERE e.action_id = a.id AND e.type = 'held'
                AND (e.detail ->> 'until')::timestamptz = date_trunc('second', a.release_at));
