-- What the verbs share. A verb is one public function in this folder: it calls begin_verb(), changes the row that it
-- gets, hands that to change_action(), and returns the receipt. base/transitions.sql says who may use it, and when.

-- Locks an action until the commit, and returns its latest version. The gate skips locked rows and checks
-- each again, so a change made under this lock always wins against the send.
--
-- The caller's right is settled before the lock is asked for, and `agent` never changes: no agent gets a
-- lock on another's action, not even for an instant.
CREATE OR REPLACE FUNCTION outbox_private.lock_action(wanted text, as_reviewer boolean DEFAULT false)
RETURNS outbox_private.full_action LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  seen outbox_private.full_action;
BEGIN
  seen := outbox_private.read_key(outbox_private.normal_key(wanted));
  IF seen.id IS NULL THEN
    PERFORM outbox_private.unknown_key(wanted);
  ELSIF NOT outbox_private.may_see(seen) THEN
    PERFORM outbox_private.unknown_key(wanted) WHERE NOT outbox_private.has_role('agent');
    RAISE insufficient_privilege USING MESSAGE = outbox_private.quoted(seen.key) || ' belongs to another agent';
  ELSIF as_reviewer AND NOT outbox_private.may_review(seen) THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s may not review %s: it is not among the reviewers of %s',
      outbox_private.quoted(outbox_private.actor()), outbox_private.quoted(seen.key), seen.destination);
  END IF;
  PERFORM outbox_private.lock_row(seen.id, waiting => true);
  RETURN outbox_private.read_action(seen.id);
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING
    MESSAGE = format('%s is locked by an open transaction, probably of its agent %s, so nothing was changed',
                     outbox_private.quoted(seen.key), outbox_private.quoted(seen.agent)),
    HINT = format('No agent can delay a pause: a reviewer can stop its sends with `outbox pause`, or with '
                  'SELECT outbox.pause(agent => %L), and then try again', seen.agent);
END $$;

-- Returns the action, locked. Refuses unless it is as its caller saw it, and in a state that allows the verb.
CREATE OR REPLACE FUNCTION outbox_private.begin_verb(verb text, key text, seen_revision integer, seen_etag text)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  t outbox_private.transition := (SELECT x FROM outbox_private.transition x WHERE x.name = verb);
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_role(verb, VARIADIC CASE t.made_by WHEN 'either' THEN '{agent, reviewer}'::text[]
                                                                    ELSE ARRAY[t.made_by] END);
  a := outbox_private.lock_action(key, as_reviewer => t.made_by = 'reviewer');
  -- Twins are approved or revived one at a time, so that whoever decides on the second sees what became of the first.
  IF verb = 'approve' AND outbox_private.twin_key(a.flags) IS NOT NULL THEN
    PERFORM outbox_private.lock_ended(outbox_private.action_id(outbox_private.twin_key(a.flags))
                                      || outbox_private.approved_copies(a));
  ELSIF a.finished_at IS NOT NULL AND 'held' = ANY (t.targets) THEN
    PERFORM outbox_private.lock_ended(outbox_private.approved_copies(a));
  END IF;
  IF seen_etag IS NOT NULL AND outbox_private.is_stale(a, seen_etag, outbox_private.only_stops(verb)) THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s has changed since you looked: it is at revision %s, and %s', outbox_private.quoted(a.key), a.revision,
      outbox_private.describe_state(a));
  ELSIF outbox_private.exact_state(a.state, a.doubt_since, a.flags) <> ALL (t.sources) THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s in state %s: it %s', translate(verb, '_', ' '),
      outbox_private.quoted(a.key), a.state, outbox_private.describe_state(a));
  ELSIF a.erased_at IS NOT NULL AND NOT t.if_erased THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s: it was erased', verb, outbox_private.quoted(a.key));
  ELSIF seen_revision <> a.revision THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s is at revision %s, not %s', outbox_private.quoted(a.key), a.revision, seen_revision);
  END IF;
  PERFORM outbox_private.commit_durably();
  RETURN a;
END $$;

-- The release of an action that should wait `until`, for a reviewer's convenience. That must not cost it its send, so
-- it stays ten seconds short of the expiry.
CREATE OR REPLACE FUNCTION outbox_private.postponed(a outbox_private.full_action, until timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE AS $$ SELECT greatest(a.release_at, least(until, a.expires_at - interval '10 seconds')) $$;

-- The release after an edit or an undo: a minute is left for second thoughts, or the whole hold if that is shorter.
CREATE OR REPLACE FUNCTION outbox_private.with_a_minute_left(a outbox_private.full_action, d outbox_private.destination)
RETURNS timestamptz LANGUAGE sql AS $$
  SELECT outbox_private.postponed(a, outbox_private.review_end(d, clock_timestamp(), least(d.hold, interval '1 minute')))
$$;
