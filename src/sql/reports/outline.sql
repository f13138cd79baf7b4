-- An action as lists show it.

-- A short line that tells actions apart. A large payload isn't unpacked for it.
CREATE OR REPLACE FUNCTION outbox_private.summary(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT left(CASE WHEN r.payload IS NULL THEN '(erased)'
                     ELSE concat_ws(': ',
                       (mail.recipients ->> 0)
                       || coalesce(' +' || nullif(jsonb_array_length(mail.recipients) - 1, 0), ''),
                       CASE WHEN r.bytes > 1024 * 1024 THEN '(' || pg_size_pretty(r.bytes::bigint) || ')'
                            WHEN r.addresses IS NULL THEN r.payload::text
                            ELSE coalesce(r.payload ->> 'subject', '(no subject)') END) END, 160)
    FROM outbox_private.revision r,
         jsonb_path_query_array(jsonb_build_array(r.addresses -> 'to', r.addresses -> 'cc', r.addresses -> 'bcc'),
                                '$[*][*].address') AS mail (recipients)
    WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;

-- An action without its payload and result.
CREATE OR REPLACE FUNCTION outbox_private.outline(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'key', a.key, 'destination', a.destination, 'state', a.state, 'agent', a.agent, 'run', a.run,
      'reason', a.reason, 'revision', a.revision, 'flags', a.flags, 'attempts', a.attempts,
      'settled_by', a.settled_by, 'error', a.error, 'after_keys', a.after_keys, 'edited', a.edited,
      'etag', outbox_private.etag(a), 'correction_refused', outbox_private.has_correction(a),
      'attention', outbox_private.needs_person(a.state, a.flags), 'erased', a.erased_at IS NOT NULL,
      'created_at', outbox_private.utc(a.created_at), 'release_at', outbox_private.utc(a.release_at),
      'not_before', outbox_private.utc(a.not_before), 'expires_at', outbox_private.utc(a.expires_at),
      'sent_at', outbox_private.utc(CASE a.state WHEN 'sent' THEN a.finished_at END),
      'doubt_since', outbox_private.utc(a.doubt_since), 'summary', outbox_private.summary(a),
      'amount', outbox_private.shown_amount(a),
      'allowed_verbs', outbox_private.allowed_verbs(a),
      'blocked_by', outbox_private.blocked_by(a), 'warnings', outbox_private.warnings(a),
      'stranded', outbox_private.is_waiting(a.state)
                  AND EXISTS (SELECT FROM outbox_private.destination d
                              WHERE d.removed AND d.name = a.destination COLLATE "default"),
      'paused', outbox_private.is_waiting(a.state) AND NOT outbox_private.is_digest(a.is_notification, a.agent)
                AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
    || outbox_private.review_state(a));
END $$;
