-- Some guards act just before the send, after any approval. Their flags say what an approval `covers`, and
-- only the approval of that very flag gets the action past them. A requeue ends it.

CREATE OR REPLACE FUNCTION outbox_private.is_waived(a outbox_private.action, flag jsonb) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT coalesce(a.approved_flags @> (flag #- '{0,message}'), false)
$$;

CREATE OR REPLACE FUNCTION outbox_private.only_if_flag(a outbox_private.action, message text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_set(outbox_private.flag('only_if', message), '{0,covers}', jsonb_build_object('revision', a.revision))
$$;

-- Hands a due action, which the dispatcher has locked, to a person.
CREATE OR REPLACE FUNCTION outbox_private.turn_back(a outbox_private.action, flag jsonb) RETURNS void
LANGUAGE sql AS $$
  WITH flagged AS (
    UPDATE outbox_private.action x SET state = 'needs_approval', flags = x.flags || flag, questions = 0, error = NULL
    WHERE x.id = a.id RETURNING x.flags)
  INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
  SELECT a.id, a.key, a.run, 'flagged', session_user, jsonb_build_object('flags', f.flags) FROM flagged f
$$;
