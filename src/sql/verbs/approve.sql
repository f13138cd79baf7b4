-- approve: ends the window, and covers the flags that the action has now. No approval settles a flag about a parent.
-- Where several people must approve, only the last of them does all that.

-- Whether a condition failed, and the payload has no placeholder. A reviewer then sees all of it, and may overrule that.
CREATE OR REPLACE FUNCTION outbox_private.failed_only_a_condition(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT a.unfilled IS NOT NULL AND a.flags @> '[{"code": "bind_failed"}]' AND a.error IS NULL AND (
    SELECT outbox_private.names_in(r.payload::text, a.unfilled) = '{}' FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision)
$$;

-- Nobody has seen what a template will say, so approving one only lifts a hold.
CREATE OR REPLACE FUNCTION outbox_private.approve_template(a outbox_private.full_action, detail jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  a.state := 'held';
  a.reviewed := true;
  a.flags := outbox_private.with_codes(a.flags, '{parent_not_sent}');
  a.release_at := outbox_private.earliest_release(outbox_private.destination_of(a), a.not_before, NULL);
  PERFORM outbox_private.change_action('approve', a, detail || '{"unfilled": true}');
  RETURN outbox_private.receipt_of(a, 'The approval does not cover text that is yet to be filled in: the action');
END $$;

CREATE OR REPLACE FUNCTION outbox.approve(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL,
                                          note text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('approve', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
  codes jsonb := jsonb_path_query_array(a.flags, '$[*].code');
  needed integer := outbox_private.approvals_needed(d, a);
  is_template boolean := a.unfilled IS NOT NULL AND NOT outbox_private.failed_only_a_condition(a);
  given text[];
  detail jsonb;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF revision IS NULL AND etag IS NULL AND a.agent_revision > 1 THEN
    RAISE SQLSTATE 'OB004' USING
      MESSAGE = format('%s was replaced by its agent, and is at revision %s', outbox_private.quoted(a.key), a.revision),
      HINT = 'Look at it, and name the revision that you approve';
  ELSIF is_template AND a.flags @> '[{"code": "bind_failed"}]' THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Edit it to put the real values in, then approve it',
      MESSAGE = format('can''t approve %s: its placeholders could not be filled', outbox_private.quoted(a.key));
  END IF;

  given := outbox_private.add_approval(d, a, note);
  IF cardinality(given) < needed THEN
    RETURN outbox_private.receipt_of(a, format('Not released yet: it has %s of %s approvals (%s). The action',
                                               cardinality(given), needed, array_to_string(given, ', ')));
  END IF;
  detail := jsonb_build_object('revision', a.revision, 'note', note, 'by', CASE WHEN needed > 1 THEN given END);
  IF is_template THEN
    RETURN outbox_private.approve_template(a, detail);
  END IF;
  a.unfilled := NULL;
  PERFORM outbox_private.check_release(d, a);
  UPDATE outbox_private.revision r SET approved_copy = true
  WHERE codes ? 'lookalike' AND r.action_id = a.id AND r.revision = a.revision;
  IF a.doubt_since IS NULL THEN
    a.state := CASE a.state WHEN 'retrying' THEN 'retrying' ELSE 'held' END;
    a.approved_flags := outbox_private.merged_flags(outbox_private.merged_flags(coalesce(a.approved_flags, '[]'), a.flags),
                                                    outbox_private.approval_flags(d));
    a.flags := outbox_private.with_codes(a.flags, '{parent_not_sent}');
    a.armed_at := coalesce(a.armed_at, outbox_private.steady_now());
    a.reviewed := true;
  END IF;
  a.release_at := greatest(clock_timestamp(), a.not_before);
  a.held_until := NULL;
  PERFORM outbox_private.change_action('approve', a, detail || jsonb_build_object('flags', nullif(codes, '[]')));
  PERFORM outbox_private.notify_dispatcher();
  RETURN outbox_private.receipt_of(a, 'Approved: the action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.approve(text, integer, text, text) TO outbox_reviewer, outbox_web;
