-- Lookalikes among batches of mail. A batch is compared mail by mail, so that no mail goes again in other company.

-- A revision's `batch_fingerprints`: one for each mail. Null unless the payload is a batch.
CREATE OR REPLACE FUNCTION outbox_private.batch_fingerprints(d outbox_private.destination, payload jsonb, unfilled jsonb)
RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT d.shape @> '{"format": "resend"}' OR jsonb_typeof(payload) <> 'array' THEN
    RETURN NULL;
  END IF;
  RETURN (SELECT array_agg(outbox_private.fingerprint(d, m.mail, NULL, unfilled)) FROM outbox_private.resend_mails(payload) m);
END $$;

-- The revisions of other actions that share one of these mails, from a window before `moment` on.
CREATE OR REPLACE FUNCTION outbox_private.overlapping_batches(d outbox_private.destination, this_id bigint, prints uuid[],
                                                              moment timestamptz)
RETURNS TABLE (action_id bigint, compared_at timestamptz, has_twin boolean) LANGUAGE sql STABLE AS $$
  SELECT r.action_id, r.compared_at, r.has_twin FROM outbox_private.revision r
  WHERE r.batch_fingerprints && prints AND r.action_id <> this_id
    AND outbox_private.steady(r.compared_at)
        >= outbox_private.steady(moment) - outbox_private.lookalike_window(d)
$$;

CREATE OR REPLACE FUNCTION outbox_private.batch_flag(d outbox_private.destination, twin_id bigint) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_set(outbox_private.lookalike_flag(d, t.key, by_subject => false), '{0,message}', to_jsonb(format(
    'It has a mail that %s had too, under another key: a person must approve it if both are meant, or else edit or cancel it.',
    outbox_private.quoted(t.key))))
  FROM outbox_private.action t WHERE t.id = twin_id
$$;

-- As lookalike_flags(): a twin came earlier, or came later and has been let through. A batch may also repeat itself.
CREATE OR REPLACE FUNCTION outbox_private.batch_lookalike_flags(d outbox_private.destination, this_id bigint,
                                                                own outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  appeared CONSTANT timestamptz := outbox_private.steady(own.compared_at);
  span CONSTANT interval := outbox_private.lookalike_window(d);
BEGIN
  RETURN coalesce(
    outbox_private.batch_flag(d, (
      SELECT o.action_id FROM outbox_private.overlapping_batches(d, this_id, own.batch_fingerprints, own.compared_at) o
      WHERE (outbox_private.steady(o.compared_at), o.action_id) < (appeared, this_id)
         OR NOT o.has_twin AND outbox_private.steady(o.compared_at) <= appeared + span
            AND (SELECT q.finished_at IS NOT NULL OR q.attempts > 0 OR q.armed_at IS NOT NULL AND q.judged_under = d.rules_version
                 FROM outbox_private.queue_or_archive q WHERE q.id = o.action_id)
      ORDER BY o.has_twin, o.compared_at LIMIT 1)),
    (SELECT outbox_private.flag('lookalike',
              'It has the same mail more than once: a person must approve it if that is meant, or else edit or cancel it.')
     FROM unnest(own.batch_fingerprints) print HAVING count(DISTINCT print) < count(*)),
    '[]');
END $$;

-- As overtaken_flags(), for a batch that comes back into the queue. Null if no other has been let go in its place.
CREATE OR REPLACE FUNCTION outbox_private.overtaken_batch_flags(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT outbox_private.batch_flag(d, t.id)
  FROM outbox_private.revision own, outbox_private.overlapping_batches(d, a.id, own.batch_fingerprints, own.compared_at) o,
       outbox_private.read_action(o.action_id) t
  WHERE own.action_id = a.id AND own.revision = a.revision AND own.batch_fingerprints IS NOT NULL
    AND t.state NOT IN ('failed', 'cancelled', 'expired') AND NOT t.flags @> '[{"code": "lookalike"}]'
  LIMIT 1
$$;
