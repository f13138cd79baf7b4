-- Stores waiting and finished actions apart, and adds the evidence about each call and the steps of the clock.
-- It copies every action once, and reports its progress as notices.

-- The old functions and views depend on the old table. A user's own view may depend on a public one, so each of those
-- stays as an empty shell with the same columns, until src/sql defines it again.
SET LOCAL client_min_messages = warning;
DO $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s WHERE false', c.oid::regclass, string_agg(
             concat('NULL::', format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, 0)::regcollation,
                    ' AS ', quote_ident(a.attname)), ', ' ORDER BY a.attnum))
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    WHERE c.relnamespace = 'outbox'::regnamespace
      AND c.relname IN ('actions', 'revisions', 'attempts', 'events', 'destinations', 'steps')
    GROUP BY c.oid
  LOOP
    EXECUTE statement;
  END LOOP;
  EXECUTE (SELECT format('DROP FUNCTION %s CASCADE', string_agg(oid::regprocedure::text, ', '))
           FROM pg_proc WHERE pronamespace = 'outbox_private'::regnamespace);
END $$;
SET LOCAL client_min_messages = notice;
DROP TYPE outbox_private.queue_head, outbox_private.report, outbox_private.journal_entry;

ALTER TABLE outbox_private.action RENAME TO old_action;
ALTER TABLE outbox_private.old_action RENAME CONSTRAINT action_pkey TO old_action_pkey;
ALTER TABLE outbox_private.old_action DROP CONSTRAINT IF EXISTS action_key_key;
ALTER SEQUENCE outbox_private.action_id_seq RENAME TO old_action_id_seq;

-- Spends the key, and holds what the agent asked for and what reviewers have decided. No row is ever deleted, and only
-- a verb updates one.
CREATE TABLE outbox_private.action (
  id             bigint GENERATED ALWAYS AS IDENTITY,
  created_at     timestamptz NOT NULL,
  key            text COLLATE "C" NOT NULL,
  run            text,
  key_parts      jsonb,  -- if the destination built the key: the values in it, by path

  reason         text,
  not_before     timestamptz,
  after_keys     text[],  -- null if there are none
  bind           jsonb,
  agent_revision integer NOT NULL DEFAULT 1,  -- the latest that the agent itself wrote

  stops          integer NOT NULL DEFAULT 0,      -- counts holds and cancels, so that no etag comes back after an undo
  edited         boolean NOT NULL DEFAULT false,  -- by a reviewer
  reviewed       boolean NOT NULL DEFAULT false,  -- edited, approved, held or requeued: the agent may not replace it
  held_until     timestamptz,                     -- an instant that a reviewer named; no step of the clock moves it
  approved_flags jsonb,                           -- the flags that a person approved; null if nobody has approved
  cancelled_from jsonb  -- while cancelled: the `state` and `flags` before, and who may undo it (`by`; absent if nobody)
);

-- What holds for every row of `queue` and `archive`. It is a function because PostgreSQL parses a table's checks anew
-- for each statement, which takes longer than the write.
CREATE FUNCTION outbox_private.is_sound(state text, waits_for text, may_leave boolean, doubted boolean,
                                        settled boolean, finished boolean) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (waits_for IS NULL OR waits_for = ANY ('{arming, parent}') AND NOT finished
          OR waits_for = ANY ('{release, sender}') AND state = ANY ('{held, retrying}') AND may_leave)
         AND settled = (state = 'sent')
         AND CASE WHEN finished THEN state = ANY ('{sent, failed, cancelled, expired}') AND NOT doubted
                  WHEN doubted THEN state = ANY ('{sending, retrying, in_doubt}')
                  ELSE state = ANY ('{held, needs_approval, sending, retrying}') END;
END $$;

-- The changing part of each action that the dispatcher or a person still has to deal with. The verbs and the gate lock
-- this row. The pages are kept when it empties, so that the planner doesn't take a busy queue for a tiny table.
CREATE TABLE outbox_private.queue (
  id              bigint NOT NULL,
  release_at      timestamptz NOT NULL,  -- the earliest time of the next try; never before `not_before`
  revision        integer NOT NULL,
  generation      integer NOT NULL,      -- part of the provider key
  attempts        integer NOT NULL,      -- numbers the rows in `attempt`, and never goes back
  judged_under    integer,               -- the destination's `rules_version` when the guards last judged it
  armed_at        timestamptz,           -- when its review window began, in steady time; null until it has
  is_notification boolean NOT NULL,      -- a digest: no hold, guard or pause stops it
  has_parents     boolean NOT NULL,      -- it has had `after_keys` or `bind`
  key             text COLLATE "C" NOT NULL,  -- this and `run` are copies, so that sending never reads `action`
  run             text,
  destination     text COLLATE "C" NOT NULL,
  agent           text COLLATE "C" NOT NULL,
  state           text COLLATE "C" NOT NULL,
  -- What the dispatcher has to do next, or null if nothing: 'arming', or wait for a 'parent', for a distant 'release',
  -- or for a free 'sender' once `release_at` has come.
  waits_for       text COLLATE "C",
  flags           jsonb NOT NULL,  -- [{"code", "message"}]: why a person is needed
  unfilled        jsonb,           -- the part of `bind` that is still awaited; null once the payload is no template
  expires_at      timestamptz,
  withheld_until  timestamptz,     -- a bulk stop is on its way to it, and the gate waits until then
  doubt_since     timestamptz,     -- set while an attempt may have arrived
  error           text,
  finished_at     timestamptz,
  settled_by      text,
  result          jsonb,
  erased_at       timestamptz,
  CONSTRAINT sound CHECK (outbox_private.is_sound(state, waits_for, armed_at IS NOT NULL AND unfilled IS NULL,
                                                  doubt_since IS NOT NULL, settled_by IS NOT NULL, finished_at IS NOT NULL))
) WITH (vacuum_truncate = off, autovacuum_vacuum_scale_factor = 0.05);

-- The same row, once the action is cancelled, has expired, or is sent and done.
CREATE TABLE outbox_private.archive (LIKE outbox_private.queue INCLUDING CONSTRAINTS);

-- What the retry policy must remember. An action that is delivered at its first attempt has no row.
CREATE TABLE outbox_private.retry (
  action_id            bigint PRIMARY KEY,
  failures             integer NOT NULL DEFAULT 0,  -- these two are for backoff and giving up
  failing_since        timestamptz,
  refused_from         integer,  -- the first of the latest attempts, which all left and were answered "down"
  inconclusive_lookups integer NOT NULL DEFAULT 0,  -- in a row
  doubt_from           integer,  -- the attempt that began the latest doubt
  repeatable           boolean,  -- false once anything has barred a repeat during that doubt
  resends              integer NOT NULL DEFAULT 0,  -- doubts that a lookup's no has ended
  denied_from          integer   -- the attempt that began the first of those doubts
);
CREATE INDEX retry_denied ON outbox_private.retry (action_id) WHERE denied_from IS NOT NULL;

ALTER TABLE outbox_private.destination DROP braked,
  ADD rules_version integer NOT NULL DEFAULT 1;  -- rises when its hold, approval, shape or guards change

CREATE FUNCTION outbox_private.copy_actions(ids int8range) RETURNS void LANGUAGE sql AS $$
  INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE
  SELECT id, created_at, key, run, key_parts, reason, not_before, after_keys, bind, agent_revision, 0, edited, reviewed,
         -- The log gives the end of a hold only to the second.
         CASE WHEN reviewed AND state <> 'sent' AND EXISTS (
           SELECT FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'held'
             AND (e.detail ->> 'until')::timestamptz = date_trunc('second', a.release_at)) THEN release_at END,
         -- An edit used to forget the approval, although the action stayed approved.
         CASE WHEN approved_flags IS NULL AND edited AND state IN ('held', 'retrying', 'sending') AND EXISTS (
           SELECT FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'approved'
             AND e.detail -> 'flags' ? 'approval_required') THEN '[{"code": "approval_required"}]' ELSE approved_flags END,
         -- These flags may describe the payload before an edit. An undo judges the action again.
         CASE WHEN edited THEN jsonb_set(cancelled_from, '{flags}', jsonb_path_query_array(
           cancelled_from, '$.flags[*] ? (!(@.code like_regex "^(recipient|approve_above|unlisted_currency|no_amount)$"))'))
              ELSE cancelled_from END
  FROM outbox_private.old_action a WHERE id >= lower(ids) AND id < upper(ids);

  -- The dispatcher arms and judges every waiting action again. That starts no second window.
  WITH copied AS (
    SELECT id, release_at, revision, generation, attempts, NULL::integer,
           CASE WHEN armed THEN least(now(), greatest(created_at, release_at - d.hold)) END, own,
           after_keys IS NOT NULL OR bind IS NOT NULL, key, run, destination, agent, state,
           CASE WHEN state IN ('held', 'needs_approval', 'retrying') THEN 'arming' END, flags, unfilled, expires_at,
           NULL::timestamptz, doubt_since, error, finished_at, settled_by, result, erased_at
    FROM outbox_private.old_action a LEFT JOIN outbox_private.destination d ON d.name = a.destination COLLATE "default"
    WHERE id >= lower(ids) AND id < upper(ids)
  ), archived AS (
    INSERT INTO outbox_private.archive SELECT * FROM copied WHERE state IN ('sent', 'cancelled', 'expired')
  )
  INSERT INTO outbox_private.queue SELECT * FROM copied WHERE state NOT IN ('sent', 'cancelled', 'expired');

  INSERT INTO outbox_private.retry (action_id, failures, failing_since, inconclusive_lookups, doubt_from, repeatable)
  SELECT id, failures, failing_since, questions, doubt_from, repeatable FROM outbox_private.old_action
  WHERE id >= lower(ids) AND id < upper(ids) AND state <> 'sent'
    AND (attempts + questions + failures > 0 OR (flags || coalesce(approved_flags, '[]')) @> '[{"code": "only_if"}]'
         OR cancelled_from IS NOT NULL);
$$;

DO $$
DECLARE
  batch CONSTANT integer := 100000;
  last_id CONSTANT bigint := (SELECT max(id) FROM outbox_private.old_action);
  first_id bigint := (SELECT min(id) FROM outbox_private.old_action);
BEGIN
  WHILE first_id IS NOT NULL LOOP
    PERFORM outbox_private.copy_actions(int8range(first_id, first_id + batch));
    RAISE NOTICE 'copied % of the actions', least(100, 100 * (first_id + batch - 1) / last_id) || '%';
    first_id := (SELECT min(id) FROM outbox_private.old_action WHERE id >= first_id + batch);
  END LOOP;
  IF last_id IS NOT NULL THEN
    RAISE NOTICE 'building the indexes';
  END IF;
END $$;

SELECT setval('outbox_private.action_id_seq', last_value, is_called) FROM outbox_private.old_action_id_seq;
DROP FUNCTION outbox_private.copy_actions;
DROP TABLE outbox_private.old_action;

ALTER TABLE outbox_private.action ADD PRIMARY KEY (id), ADD UNIQUE (key);
CREATE INDEX action_run ON outbox_private.action (run, id) WHERE run IS NOT NULL;

-- Each of the dispatcher's scans has an index that holds just the rows that it looks for.
ALTER TABLE outbox_private.queue ADD PRIMARY KEY (id);
CREATE INDEX queue_to_arm ON outbox_private.queue (agent, id) WHERE waits_for = 'arming';
CREATE INDEX queue_scheduled ON outbox_private.queue (destination, release_at) WHERE waits_for = 'release';
CREATE INDEX queue_ready ON outbox_private.queue (destination, agent, release_at, id) WHERE waits_for = 'sender';
CREATE INDEX queue_expiry ON outbox_private.queue (expires_at)
  WHERE expires_at IS NOT NULL AND finished_at IS NULL AND doubt_since IS NULL;

-- For reviewers' lists. The conditions of the first two keep other queries off them: while the table is empty, the planner
-- would as soon look for an id by reading the whole of queue_state.
CREATE INDEX queue_state ON outbox_private.queue (state, id) WHERE state IS NOT NULL;
CREATE INDEX queue_release ON outbox_private.queue (release_at, (-id)) WHERE state <> 'sent';
CREATE INDEX queue_attention ON outbox_private.queue (id)
  WHERE state IN ('needs_approval', 'in_doubt', 'failed', 'sent') OR state = 'held' AND flags <> '[]';
ALTER TABLE outbox_private.archive ADD PRIMARY KEY (id);
CREATE INDEX archive_unsent ON outbox_private.archive (state, id) WHERE state <> 'sent';
CREATE INDEX archive_sent_to ON outbox_private.archive (destination, id) WHERE state = 'sent';
CREATE INDEX archive_sent_by ON outbox_private.archive (agent, id) WHERE state = 'sent';

-- Which blocked action awaits which parent. Only the dispatcher writes it, when it arms the child.
DROP TABLE outbox_private.waiter, outbox_private.wake;
CREATE TABLE outbox_private.dependency (
  parent_id bigint NOT NULL,
  seen_as   text COLLATE "C" NOT NULL,  -- the parent's outcome at that time: 'open', 'failed', 'cancelled' or 'expired'
  child_id  bigint NOT NULL,
  PRIMARY KEY (parent_id, seen_as, child_id)
);

-- Actions whose outcome has changed, and whose dependants the dispatcher must look at again.
CREATE TABLE outbox_private.wakeup (
  parent_id bigint NOT NULL
);

ALTER TABLE outbox_private.bound RENAME TO binding;
ALTER TABLE outbox_private.census RENAME TO queue_depth;
ALTER TABLE outbox_private.intake RENAME TO recent_enqueue;
ALTER TABLE outbox_private.news RENAME TO pending_alert;
ALTER TABLE outbox_private.spared RENAME TO retention_deferred;
ALTER TABLE outbox_private.tally RENAME TO event_count;
ALTER TABLE outbox_private.control RENAME whereabouts TO cluster_identity;
ALTER TABLE outbox_private.revision RENAME echo TO has_twin;
ALTER TABLE outbox_private.attempt RENAME digest TO call_hash;

-- A person approved it although it has a twin. Other lookalikes of that twin are then shown this one.
ALTER TABLE outbox_private.revision ADD approved_copy boolean NOT NULL DEFAULT false;
UPDATE outbox_private.revision r SET approved_copy = true FROM outbox_private.action a
WHERE r.has_twin AND a.id = r.action_id AND a.approved_flags @> '[{"code": "lookalike"}]'
  AND NOT EXISTS (SELECT FROM outbox_private.revision l WHERE l.action_id = r.action_id AND l.revision > r.revision);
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
  -- secrets, so no view shows them.
  ADD receiver_hash text,
  ADD lookup_hash   text;

-- A reply that was too long for an action's `result`, whole, so that `bind` can read it.
CREATE TABLE outbox_private.reply (
  action_id bigint PRIMARY KEY,
  result    jsonb NOT NULL
);

-- The lookups that said no about an action that arrived.
CREATE TABLE outbox_private.wrong_lookup (
  destination   text COLLATE "C" PRIMARY KEY,
  settings_hash text NOT NULL,  -- of the lookup as it was written then
  key           text NOT NULL,
  id            uuid NOT NULL DEFAULT gen_random_uuid()  -- so that a digest tells of each proof once
);

-- The latest steps of the database's clock, as dispatchers have measured them.
CREATE TABLE outbox_private.clock_step (
  id          bigint PRIMARY KEY,
  size        interval NOT NULL,     -- negative if backwards
  total       interval NOT NULL,     -- of this step and all before it
  key_shift   interval NOT NULL,     -- how far it moves the end of a provider's key window
  since       timestamptz NOT NULL,  -- the last reading that is known to precede it
  earlier     tstzrange NOT NULL,    -- what the clock may have read between the step before and this one
  last_action bigint NOT NULL,       -- the newest when it was noticed
  moving      text,                  -- the table whose deadlines are being moved; null once all are
  moved_to    text                   -- the last key of that table that is done
);

-- Actions that were locked when their deadlines were to be moved. They can't pass the gate.
CREATE TABLE outbox_private.unmoved (
  action_id bigint NOT NULL,
  step_id   bigint NOT NULL,
  PRIMARY KEY (action_id, step_id)
);

ALTER TABLE outbox_private.control
  ADD rules_checked_to bigint,   -- after a change of rules: the id up to which the queue has been sent back to arming
  ADD clock_origin jsonb,        -- how the clock stood to the active dispatcher's boot clock, for a successor
  ADD timed_epoch  bigint,       -- the age of calls from before this epoch is unknown
  ADD timed_since  timestamptz;  -- the steady time from which those calls are taken to have been settling

-- When a lease or a session began to run, which says whether a step of the clock came before or after.
ALTER TABLE outbox_private.step ADD extended_at timestamptz;
ALTER TABLE outbox_private.session ADD opened_at timestamptz NOT NULL DEFAULT clock_timestamp();

-- The next three types are what a dispatcher sends. The key is part of an action's version, since ids can recur once a
-- backup is restored.

-- A call that is ready to leave, with the version of the action that it was prepared from (store/dispatch.h).
CREATE TYPE outbox_private.gate_request AS (
  id bigint, key text, revision integer, generation integer, attempts integer,
  ticket text, provider_key text, reference text, call_hash text, repeat_ms bigint, settling_ms bigint,
  receiver_hash text, lookup_hash text
);

-- What became of one attempt, and the step that the retry policy chose (store/dispatch.h).
CREATE TYPE outbox_private.report AS (
  id bigint, key text, revision integer, generation integer, attempts integer,
  ticket text,        -- null if it never reached the gate
  attempted boolean,  -- false if only a lookup was asked
  presumed boolean, fact text, arrived boolean, unfinished boolean, result jsonb, whole_result jsonb, error text,
  next text, delay_ms bigint, doubt boolean, repeatable boolean, counts boolean, refused boolean,
  inconclusive_lookups integer, settled_by text,
  denied_key text, denied_by text  -- the key of a sent action that the lookup denied, and that lookup's `settings_hash`
);

-- A call that left, as the journal knows it (store/restore.h).
CREATE TYPE outbox_private.journal_entry AS (
  ticket text, key text, destination text, agent text, generation integer, number integer, at_ms bigint, reference text,
  delivered boolean, arrived boolean, unfinished boolean, result jsonb, whole_result jsonb, error text
);

ANALYZE outbox_private.action, outbox_private.archive;
