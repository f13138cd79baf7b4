-- How many different people an approval takes. guards.approvals is that number, and is absent if it is one.
--
-- Each but the last is the event 'approval_given', and changes nothing. It names the etag and the version of the rules, so
-- a change of either voids it.

CREATE OR REPLACE FUNCTION outbox_private.approvals_needed(d outbox_private.destination, a outbox_private.full_action)
RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN a.is_notification THEN 1 ELSE coalesce((d.guards -> 'approvals')::integer, 1) END
$$;

CREATE OR REPLACE FUNCTION outbox_private.approval_scope(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE sql STABLE AS $$ SELECT jsonb_build_object('etag', outbox_private.etag(a), 'rules', d.rules_version) $$;

-- Who has approved the action as it stands, and still waits for the others. In their order.
CREATE OR REPLACE FUNCTION outbox_private.approvers(d outbox_private.destination, a outbox_private.full_action)
RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF outbox_private.approvals_needed(d, a) = 1 THEN
    RETURN '{}';
  END IF;
  RETURN ARRAY(
    SELECT e.actor FROM outbox_private.event e
    WHERE e.action_id = a.id AND e.type = 'approval_given' AND e.detail @> (SELECT outbox_private.approval_scope(d, a))
      AND e.id > ALL (SELECT x.id FROM outbox_private.event x WHERE x.action_id = a.id AND x.type = 'approved')
    ORDER BY e.id);
END $$;

-- Adds the caller's approval of a locked action. Returns all who have approved.
CREATE OR REPLACE FUNCTION outbox_private.add_approval(d outbox_private.destination, a outbox_private.full_action, note text)
RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  needed CONSTANT integer := outbox_private.approvals_needed(d, a);
  caller CONSTANT text := outbox_private.actor();
  given text[] := outbox_private.approvers(d, a);
BEGIN
  IF needed > 1 AND (caller = a.agent OR outbox_private.acting_via() = 'link') THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s needs the approval of %s people, and %s is not one of them',
      outbox_private.quoted(a.key), needed, CASE caller WHEN a.agent THEN 'whoever queued it' ELSE 'a link' END);
  ELSIF caller = ANY (given) THEN
    RETURN given;
  ELSIF cardinality(given) + 1 < needed THEN
    PERFORM outbox_private.touch_action(a.id);
    PERFORM outbox_private.log_event(a, 'approval_given', outbox_private.approval_scope(d, a) || jsonb_build_object(
      'revision', a.revision, 'note', note, 'via', outbox_private.acting_via()));
  END IF;
  RETURN given || caller;
END $$;

-- An approval no longer stands once the payload is edited, or the rules ask for more people than gave it.
CREATE OR REPLACE FUNCTION outbox_private.approvals_flags(d outbox_private.destination, a outbox_private.full_action,
                                                          r outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  needed CONSTANT integer := outbox_private.approvals_needed(d, a);
  latest jsonb;
BEGIN
  IF a.approved_flags IS NULL THEN
    RETURN '[]';
  END IF;
  SELECT e.detail INTO latest FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'approved'
  ORDER BY e.id DESC LIMIT 1;
  RETURN CASE WHEN (latest -> 'revision')::integer <> r.revision
              THEN outbox_private.flag('approvals', format(
                     'It was edited after its approval, so %s people must approve it again.', needed))
              WHEN coalesce(jsonb_array_length(latest -> 'by'), 1) < needed
              THEN outbox_private.flag('approvals', format('%s now takes the approval of %s people.', d.name, needed))
              ELSE '[]' END;
END $$;
