-- The one place that decides whether an action needs a person's approval. Every verb that changes or revives a payload
-- asks it, so that its receipt tells. Arming asks again whenever the answer may have changed since.

-- Why an action for this destination must wait for a person; empty if nothing says so.
CREATE OR REPLACE FUNCTION outbox_private.approval_flags(d outbox_private.destination) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN d.approval_required
              THEN outbox_private.flag('approval_required',
                                       'Everything sent to ' || d.name || ' needs a person''s approval.')
              ELSE '[]' END
$$;

-- The action with the flags that its revision `r` earns under the destination's present rules. It only adds: a flag stays
-- until a person approves it or the payload changes, and a flag that was approved isn't raised again. A denied recipient is
-- the exception: `approve` accepts that flag only while the rule is lifted, so it is no consent to break the rule. Nor
-- can an approval cover the flag that says it no longer stands.
CREATE OR REPLACE FUNCTION outbox_private.judge(d outbox_private.destination, a outbox_private.full_action,
                                                r outbox_private.revision)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  earned jsonb;
BEGIN
  IF NOT outbox_private.is_waiting(a.state) OR a.doubt_since IS NOT NULL THEN
    RETURN a;
  END IF;
  earned := outbox_private.run_judge_guards(d, a, r);
  IF outbox_private.may_be_content_key(a.key) THEN
    earned := earned || CASE WHEN earned @> '[{"code": "lookalike"}]' THEN '[]' ELSE outbox_private.content_twin_flags(d, a) END;
  END IF;
  IF a.id IS NOT NULL AND d.shape ? 'base' AND NOT a.is_notification THEN
    earned := outbox_private.field_flags(d, a, r) || earned;
  END IF;
  IF d.approval_required AND a.unfilled IS NULL AND NOT a.is_notification THEN
    earned := outbox_private.approval_flags(d) || earned;
  END IF;
  IF earned <> '[]' THEN
    earned := outbox_private.without_codes(earned, ARRAY(
      SELECT f ->> 'code' FROM jsonb_array_elements(
        a.flags || outbox_private.without_codes(coalesce(a.approved_flags, '[]'), '{denied_recipient, approvals}')) f));
    a.flags := a.flags || earned;
    a.state := CASE earned WHEN '[]' THEN a.state ELSE 'needs_approval' END;
  END IF;
  -- Unless an approval has ended the window, it grows with the hold, and begins again if a notice is now needed.
  IF a.armed_at IS NOT NULL AND a.judged_under IS DISTINCT FROM d.rules_version
     AND a.approved_flags IS NULL AND NOT a.is_notification THEN
    a.release_at := greatest(a.release_at, outbox_private.window_end(d, a.armed_at + outbox_private.clock_lead()));
    IF a.state = 'held' AND outbox_private.lacks_notice(d, a) THEN
      a.armed_at := NULL;
    END IF;
  END IF;
  a.judged_under := d.rules_version;
  RETURN a;
END $$;

-- The same for a locked action's stored revision.
CREATE OR REPLACE FUNCTION outbox_private.rejudge(d outbox_private.destination, a outbox_private.full_action)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
BEGIN
  a := outbox_private.judge(d, a, outbox_private.latest_revision(a));
  IF a.flags @> '[{"code": "lookalike"}]' THEN
    UPDATE outbox_private.revision SET has_twin = true WHERE action_id = a.id AND revision = a.revision AND NOT has_twin;
  END IF;
  RETURN a;
END $$;

-- For the verbs that let a stored payload go, since the rules may have changed after it was checked.
CREATE OR REPLACE FUNCTION outbox_private.check_release(d outbox_private.destination, a outbox_private.full_action) RETURNS void
LANGUAGE sql AS $$
  SELECT outbox_private.run_validate_guards(d, a, outbox_private.latest_revision(a), 'release') WHERE a.doubt_since IS NULL
$$;
