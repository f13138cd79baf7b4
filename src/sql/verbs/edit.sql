-- edit: a reviewer's new payload. It never releases an action that waited for a person.

-- The action with the bindings that remain after an edit. Taking a placeholder out drops its binding only if that parent
-- has ended. Conditions (`equals`) remain as long as any binding does, and always if the action itself has ended.
CREATE OR REPLACE FUNCTION outbox_private.rebound(a outbox_private.full_action, new_payload jsonb)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  used text[] := outbox_private.names_in(new_payload::text, a.bind);
BEGIN
  IF a.unfilled IS NULL THEN
    -- Most likely an edit of the template, which the fill overtook.
    PERFORM outbox_private.bad_input('payload', format(
      'holds %s, but the action has been filled, and is filled only once: write the value itself',
      outbox_private.placeholder(name)))
    FROM unnest(used) name, outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision
      AND strpos(r.payload::text, outbox_private.placeholder(name)) = 0;
    RETURN a;
  END IF;
  SELECT jsonb_object_agg(b.key, b.value) INTO a.unfilled FROM jsonb_each(a.bind) b
  WHERE b.key = ANY (used) OR (b.value ? 'equals' AND outbox_private.has_ended(a))
     OR (a.unfilled ? b.key AND EXISTS (
           SELECT FROM outbox_private.full_action p
           WHERE p.key = outbox_private.normal_key(b.value ->> 'key') AND NOT outbox_private.has_ended(p)));
  a.unfilled := a.unfilled || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(a.bind)
                               WHERE value ? 'equals');
  IF a.unfilled IS NULL AND outbox_private.is_waiting(a.state) THEN
    a.state := 'needs_approval';
    a.error := NULL;
    a.flags := outbox_private.without_bind_flags(a.flags) || outbox_private.flag(
      CASE WHEN a.bind @? '$.*.equals' THEN 'condition_dropped' ELSE 'filled_by_reviewer' END,
      outbox_private.actor()
      || CASE WHEN a.bind @? '$.*.equals' THEN ' edited it, so its condition on an earlier action is dropped.'
              ELSE ' took out its placeholders.' END || ' Approve it to send it as it is.');
  END IF;
  RETURN a;
END $$;

-- The flag for an action that still needs approval although an edit has removed every reason for that; otherwise empty.
CREATE OR REPLACE FUNCTION outbox_private.edited_flag(a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN a.state = 'needs_approval' AND outbox_private.state_under(a.flags) = 'held'
              THEN outbox_private.flag('edited', 'An edit removed what it was flagged for. Approve it to send it.')
              ELSE '[]' END
$$;

CREATE OR REPLACE FUNCTION outbox.edit(key text, payload jsonb, revision integer DEFAULT NULL, etag text DEFAULT NULL,
                                       note text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('edit', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
  was_lookalike boolean := a.flags @> '[{"code": "lookalike"}]';
  kept_flags jsonb;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  payload := outbox_private.decoded(payload);
  -- The edit answers a send-back, so no late replacement by the agent overwrites it.
  IF outbox_private.is_waiting(a.state) THEN
    a.flags := outbox_private.without_codes(a.flags, '{changes_requested}');
  END IF;
  a.cancelled_from := jsonb_set(a.cancelled_from, '{flags}',
                                outbox_private.without_codes(coalesce(a.cancelled_from -> 'flags', '[]'), '{changes_requested}'));
  IF a.bind IS NOT NULL THEN
    a := outbox_private.rebound(a, payload);
  END IF;
  PERFORM outbox_private.check_key_parts(a, payload);
  a := outbox_private.add_revision(a, outbox_private.checked_revision(d, a, payload, 'edit'));
  kept_flags := a.flags;
  a := outbox_private.rejudge(d, a);
  IF outbox_private.is_waiting(a.state) THEN
    a.release_at := outbox_private.with_a_minute_left(a, d);
    IF was_lookalike THEN  -- its twin may be a later one
      a.flags := a.flags || outbox_private.overtaken_flags(d, a);
    END IF;
    a.flags := a.flags || outbox_private.edited_flag(a);
  END IF;
  a.edited := true;
  a.reviewed := true;
  a.withheld_until := NULL;
  PERFORM outbox_private.change_action('edit', a, jsonb_build_object('revision', a.revision, 'note', note), kept_flags);
  RETURN outbox_private.receipt_of(a, 'Edited: the action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.edit(text, jsonb, integer, text, text) TO outbox_reviewer, outbox_web;
