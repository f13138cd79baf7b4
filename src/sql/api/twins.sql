-- A lookalike's twins, as reviewers meet them. A lookalike is often approved because its twin was cancelled, so
-- whoever approves one, or brings a twin back, must be shown any other copy that has been let go.

-- The twin that the flag names.
CREATE OR REPLACE FUNCTION outbox_private.twin_key(flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT jsonb_path_query_first(flags, '$[*].twin') #>> '{}' $$;

-- The twin to show: of that one and the latest copies that were approved, the one that has come furthest.
CREATE OR REPLACE FUNCTION outbox_private.shown_twin(a outbox_private.full_action) RETURNS outbox_private.full_action
LANGUAGE plpgsql STABLE AS $$
DECLARE
  named bigint := outbox_private.action_id(outbox_private.twin_key(a.flags));
BEGIN
  RETURN (
    SELECT t FROM unnest(named || ARRAY(
      SELECT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
        SELECT r.action_id FROM outbox_private.likeness r
        WHERE r.approved_copy AND r.action_id <> a.id AND r.print = own.print
          AND outbox_private.steady(r.compared_at)
              >= (SELECT min(outbox_private.steady(n.at)) FROM outbox_private.revision n WHERE n.action_id = named)
        ORDER BY r.compared_at DESC LIMIT 20) copy)) id, outbox_private.read_action(id) t
    WHERE named IS NOT NULL
    ORDER BY t.state IN ('sending', 'sent') OR t.doubt_since IS NOT NULL DESC, t.state IN ('held', 'retrying') DESC,
             t.id = named DESC, t.id
    LIMIT 1);
END $$;

-- A sentence if that is another than the flag names; otherwise null.
CREATE OR REPLACE FUNCTION outbox_private.twin_warning(a outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('Another copy, %s, has been approved, and is %s.', outbox_private.quoted(t.key), t.state)
  FROM outbox_private.shown_twin(a) t WHERE t.key <> outbox_private.twin_key(a.flags)
$$;

-- Locks those of these actions that have ended without being sent, so that none can come back before the commit, or
-- after it under an older snapshot.
CREATE OR REPLACE FUNCTION outbox_private.lock_ended(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  ended bigint;
BEGIN
  FOR ended IN SELECT id FROM unnest(ids) id WHERE (outbox_private.read_action(id)).state IN ('failed', 'cancelled', 'expired') LOOP
    PERFORM outbox_private.lock_row(ended, waiting => true);
    PERFORM outbox_private.touch_action(ended);
  END LOOP;
END $$;

-- The latest actions with the same content that a person has approved as lookalikes.
CREATE OR REPLACE FUNCTION outbox_private.approved_copies(a outbox_private.full_action) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
                 SELECT r.action_id FROM outbox_private.likeness r WHERE r.approved_copy AND r.print = own.print
                 ORDER BY r.compared_at DESC LIMIT 20) copy)
$$;

-- A mail with a chosen key looks for no twin by its subject. But one with a content key may have been approved as its twin.
CREATE OR REPLACE FUNCTION outbox_private.reworded_copy_flags(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT outbox_private.lookalike_flag(d, t.key, by_subject => true)
  FROM outbox_private.revision own
  JOIN outbox_private.revision r ON r.subject_fingerprint = own.subject_fingerprint AND r.approved_copy AND r.action_id <> a.id
  CROSS JOIN LATERAL outbox_private.read_action(r.action_id) t
  WHERE own.action_id = a.id AND outbox_private.steady(r.compared_at) >= outbox_private.steady(a.created_at)
    AND outbox_private.content_stem(t.key) IS NOT NULL AND t.state NOT IN ('failed', 'cancelled', 'expired')
  LIMIT 1
$$;

-- The flag for an action that comes back into the queue, if a twin has been let go meanwhile, perhaps in its place.
-- That twin may be a later one, and no earlier approval covers it. One that waits for a person counts, unless that
-- person is told that it is a lookalike. Empty if there is none, or the action has the flag.
CREATE OR REPLACE FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT d.guards ? 'lookalike' OR a.flags @> '[{"code": "lookalike"}]' THEN
    RETURN '[]';
  END IF;
  RETURN coalesce((
    SELECT outbox_private.lookalike_flag(d, t.key, own.by_subject)
    FROM outbox_private.prints_of(a) own
    JOIN outbox_private.likeness r ON r.print = own.print AND r.action_id <> a.id
    CROSS JOIN LATERAL outbox_private.read_action(r.action_id) t
    WHERE outbox_private.steady(r.compared_at) >= outbox_private.steady(own.compared_at) - outbox_private.lookalike_window(d)
      AND t.state NOT IN ('failed', 'cancelled', 'expired') AND NOT t.flags @> '[{"code": "lookalike"}]'
    LIMIT 1), outbox_private.reworded_copy_flags(d, a), outbox_private.overtaken_batch_flags(d, a), '[]');
END $$;
