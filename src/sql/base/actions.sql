-- How an action is read. It is one row of `action`, and one row of either `queue` or `archive`.

CREATE OR REPLACE VIEW outbox_private.queue_or_archive AS
TABLE outbox_private.queue UNION ALL TABLE outbox_private.archive;

-- A function that takes `a` takes a row of this view. One that takes `q` takes just the row of `queue` or `archive`.
CREATE OR REPLACE VIEW outbox_private.full_action AS
SELECT a.*, q.release_at, q.revision, q.generation, q.attempts, q.judged_under, q.armed_at, q.is_notification,
       q.has_parents, q.destination, q.agent, q.state, q.waits_for, q.flags, q.unfilled, q.expires_at, q.withheld_until,
       q.doubt_since, q.error, q.finished_at, q.settled_by, q.result, q.erased_at, q.quarantine_id
FROM outbox_private.action a JOIN outbox_private.queue_or_archive q USING (id);

CREATE OR REPLACE FUNCTION outbox_private.queue_row(a outbox_private.full_action) RETURNS outbox_private.queue
LANGUAGE sql IMMUTABLE AS $$
  SELECT ROW(a.id, a.release_at, a.revision, a.generation, a.attempts, a.judged_under, a.armed_at, a.is_notification,
             a.has_parents, a.key, a.run, a.destination, a.agent, a.state, a.waits_for, a.flags, a.unfilled, a.expires_at,
             a.withheld_until, a.doubt_since, a.error, a.finished_at, a.settled_by, a.result,
             a.erased_at, a.quarantine_id)::outbox_private.queue
$$;

-- Null if there is none.
CREATE OR REPLACE FUNCTION outbox_private.read_action(wanted bigint) RETURNS outbox_private.full_action
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT a FROM outbox_private.full_action a WHERE a.id = wanted);
END $$;

-- All null if there is none.
CREATE OR REPLACE FUNCTION outbox_private.read_key(wanted_key text) RETURNS outbox_private.full_action
LANGUAGE sql STABLE AS $$ SELECT outbox_private.read_action(outbox_private.action_id(wanted_key)) $$;

-- One row. See find_in_queue() for why a batch uses this in place of a join.
CREATE OR REPLACE FUNCTION outbox_private.find_revision(wanted bigint, number integer)
RETURNS SETOF outbox_private.revision LANGUAGE sql STABLE AS $$
  SELECT * FROM outbox_private.revision r WHERE r.action_id = wanted AND r.revision = number LIMIT 1
$$;

-- An argument brings the collation of the caller's column along, so whatever looks up or matches one names its own.
CREATE OR REPLACE FUNCTION outbox_private.action_id(wanted_key text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT a.id FROM outbox_private.action a WHERE a.key = wanted_key COLLATE "C");
END $$;

CREATE OR REPLACE FUNCTION outbox_private.all_states() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT '{held, needs_approval, sending, retrying, in_doubt, sent, failed, cancelled, expired}'::text[]
$$;

CREATE OR REPLACE FUNCTION outbox_private.is_waiting(state text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT state IN ('held', 'needs_approval', 'retrying') $$;

-- The call arrived, but the work isn't done. Until a person resolves it, the action hasn't ended.
CREATE OR REPLACE FUNCTION outbox_private.is_unfinished(state text, flags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT state = 'sent' AND flags @> '[{"code": "unfinished"}]' $$;

-- A reviewer has asked its agent for another payload.
CREATE OR REPLACE FUNCTION outbox_private.is_sent_back(state text, flags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT state = 'needs_approval' AND flags @> '[{"code": "changes_requested"}]' $$;

-- A notification is a digest or a hook's call. No pause stops a digest.
CREATE OR REPLACE FUNCTION outbox_private.is_digest(is_notification boolean, agent text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT is_notification AND agent = '(outbox)' $$;

CREATE OR REPLACE FUNCTION outbox_private.has_ended(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT a.finished_at IS NOT NULL AND NOT outbox_private.is_unfinished(a.state, a.flags) $$;

-- For a row of `queue`, which holds a sent action only while it is unfinished. The index queue_attention has these rows.
CREATE OR REPLACE FUNCTION outbox_private.queued_for_person(state text, flags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT state IN ('needs_approval', 'in_doubt', 'failed', 'sent') OR state = 'held' AND flags <> '[]'
$$;

CREATE OR REPLACE FUNCTION outbox_private.needs_person(state text, flags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT outbox_private.queued_for_person(state, flags) AND (state <> 'sent' OR outbox_private.is_unfinished(state, flags))
$$;

-- The parents whose work is not yet done.
CREATE OR REPLACE FUNCTION outbox_private.unsent_parents(after_keys text[]) RETURNS SETOF outbox_private.queue
LANGUAGE sql STABLE AS $$
  SELECT p.* FROM outbox_private.action a,
                  LATERAL (SELECT * FROM outbox_private.queue_or_archive q WHERE q.id = a.id LIMIT 1) p
  WHERE a.key = ANY ($1 COLLATE "C") AND (p.state <> 'sent' OR outbox_private.is_unfinished(p.state, p.flags))
$$;
