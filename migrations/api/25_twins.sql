-- A lookalike's twins, as reviewers meet them. A lookalike is often approved because its twin was cancelled, so
-- whoever approves one, or brings a twin back, must be shown any other copy that has been let go.

-- The twin that the flag names.
CREATE OR REPLACE FUNCTION outbox_private.twin_key(flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT jsonb_path_query_first(flags, '$[*].twin') #>> '{}' $$;

-- The twin to show: of that one and the latest copies that were approved, the one that has come furthest.
CREATE OR REPLACE FUNCTION outbox_private.shown_twin(a outbox_private.action) RETURNS outbox_private.action
LANGUAGE plpgsql STABLE AS $$
DECLARE
  named bigint := (SELECT t.id FROM outbox_private.action t WHERE t.key = outbox_private.twin_key(a.flags));
BEGIN
  RETURN (
    SELECT t FROM outbox_private.action t
    WHERE named IS NOT NULL AND t.id = ANY (named || ARRAY(
      SELECT r.action_id FROM outbox_private.revision r
      WHERE r.approved_copy AND r.action_id <> a.id
        AND r.fingerprint = (SELECT o.fingerprint FROM outbox_private.revision o
                             WHERE o.action_id = a.id AND o.revision = a.revision)
        AND outbox_private.steady(r.compared_at)
            >= (SELECT min(outbox_private.steady(n.at)) FROM outbox_private.revision n WHERE n.action_id = named)
      ORDER BY r.compared_at DESC LIMIT 20))
    ORDER BY t.state IN ('sending', 'sent') OR t.doubt_since IS NOT NULL DESC, t.state IN ('held', 'retrying') DESC,
             t.id = named DESC, t.id
    LIMIT 1);
END $$;

-- A sentence if that is another than the flag names; otherwise null.
CREATE OR REPLACE FUNCTION outbox_private.twin_warning(a outbox_private.action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('Another copy, %s, has been approved, and is %s.', outbox_private.quoted(t.key), t.state)
  FROM outbox_private.shown_twin(a) t WHERE t.key <> outbox_private.twin_key(a.flags)
$$;

-- Until the approval of a lookalike commits, its ended twin can't come back, and no other copy can be approved.
CREATE OR REPLACE FUNCTION outbox_private.lock_ended_twin(a outbox_private.action) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
BEGIN
  PERFORM FROM outbox_private.action t
  WHERE t.key = outbox_private.twin_key(a.flags) AND t.state IN ('failed', 'cancelled', 'expired') FOR NO KEY UPDATE;
END $$;

-- Of an action and a copy that was approved, one comes back at a time, so that the second meets the first.
CREATE OR REPLACE FUNCTION outbox_private.lock_ended_copies(a outbox_private.action) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
BEGIN
  PERFORM FROM outbox_private.action t
  WHERE t.state IN ('failed', 'cancelled', 'expired') AND t.id = ANY (ARRAY(
    SELECT r.action_id FROM outbox_private.revision r
    WHERE r.approved_copy AND r.fingerprint = (SELECT o.fingerprint FROM outbox_private.revision o
                                               WHERE o.action_id = a.id AND o.revision = a.revision)
    ORDER BY r.compared_at DESC LIMIT 20))
  FOR NO KEY UPDATE;
END $$;

-- The flag for an action that comes back into the queue, if a twin has been let go meanwhile, perhaps in its place.
-- That twin may be a later one, and no earlier approval covers it. One that waits for a person counts, unless that
-- person is told that it is a lookalike. Empty if there is none, or the action has the flag.
CREATE OR REPLACE FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.action)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT d.guards ? 'lookalike' OR a.flags @> '[{"code": "lookalike"}]' THEN
    RETURN '[]';
  END IF;
  RETURN coalesce((
    SELECT outbox_private.lookalike_flag(d, t.key)
    FROM outbox_private.revision own
    JOIN outbox_private.revision r ON r.fingerprint = own.fingerprint AND r.action_id <> a.id
    JOIN outbox_private.action t ON t.id = r.action_id
    WHERE own.action_id = a.id AND own.revision = a.revision
      AND outbox_private.steady(r.compared_at)
          >= outbox_private.steady(own.compared_at) - (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms'
      AND t.state NOT IN ('failed', 'cancelled', 'expired') AND NOT t.flags @> '[{"code": "lookalike"}]'
    LIMIT 1), '[]');
END $$;
