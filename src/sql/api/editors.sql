-- Who has an action open in an editor. An editor says so with `hold(editing => true)`, again and again while it is open.

CREATE OR REPLACE FUNCTION outbox_private.is_editing(since timestamptz) RETURNS boolean
LANGUAGE sql AS $$ SELECT outbox_private.elapsed(since) < interval '90 seconds' $$;

-- For a locked action.
CREATE OR REPLACE FUNCTION outbox_private.note_editor(a outbox_private.full_action) RETURNS void
LANGUAGE sql AS $$
  DELETE FROM outbox_private.editor WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM outbox_private.editor WHERE NOT outbox_private.is_editing(at) FOR UPDATE SKIP LOCKED));
  INSERT INTO outbox_private.editor VALUES (a.id, outbox_private.actor(), a.revision, clock_timestamp())
  ON CONFLICT (action_id, actor) DO UPDATE SET revision = excluded.revision, at = excluded.at;
$$;

-- Those other than the caller, as [{"by", "at"}]. A new revision ends every edit of the old one.
CREATE OR REPLACE FUNCTION outbox_private.other_editors(a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql AS $$
  SELECT coalesce(jsonb_agg(jsonb_build_object('by', e.actor, 'at', outbox_private.utc(e.at)) ORDER BY e.actor), '[]')
  FROM outbox_private.editor e
  WHERE e.action_id = a.id AND e.revision = a.revision AND e.actor <> outbox_private.actor()
    AND outbox_private.is_editing(e.at)
$$;
