-- erase: forgets what an action said. Its key, state, times and who did what stay, so the key stays spent.

-- For locked actions that have ended. `why` goes into the log.
CREATE OR REPLACE FUNCTION outbox_private.erase_content(ids bigint[], why jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action;
  detail jsonb;
  blanked bigint[];
BEGIN
  UPDATE outbox_private.revision
  SET payload = NULL, addresses = NULL, large_title = NULL, warnings = NULL, bytes = 0, fingerprint = NULL,
      batch_fingerprints = NULL, subject_fingerprint = NULL
  WHERE action_id = ANY (ids);
  UPDATE outbox_private.attempt SET result = NULL, error = NULL, call_hash = NULL WHERE action_id = ANY (ids);
  WITH updated AS (
    UPDATE outbox_private.event e SET detail = e.detail - outbox_private.erasable_members(), salt = NULL
    WHERE e.action_id = ANY (ids) AND e.detail ?| outbox_private.erasable_members() RETURNING e.action_id)
  SELECT array_agg(action_id) INTO blanked FROM updated;
  DELETE FROM outbox_private.reply WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.correction WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.binding WHERE parent_id = ANY (ids);
  PERFORM outbox_private.erase_bounces(ids);
  FOR a IN SELECT x.* FROM unnest(ids) id, outbox_private.read_action(id) x LOOP
    -- A blanked event verifies only if an `erased` follows it, so a second erasure that blanks one is logged too.
    detail := CASE WHEN a.erased_at IS NULL OR a.id = ANY (blanked) THEN why END;
    a.erased_at := coalesce(a.erased_at, clock_timestamp());
    a.flags := '[]';
    a.reason := NULL; a.result := NULL; a.error := NULL; a.bind := NULL; a.unfilled := NULL;
    a.approved_flags := NULL; a.cancelled_from := NULL;
    PERFORM outbox_private.change_action('erase', a, detail);
  END LOOP;
END $$;

-- Digests and hooks' calls quote an action, so erasing it erases them too. A digest from schema 1 has no mentions, and is
-- found by its text. Returns a warning for each that hasn't ended, and so still needs its text.
CREATE OR REPLACE FUNCTION outbox_private.erase_notifications_about(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  opening text := format('%s (%s, from ', outbox_private.safe_line(a.key), a.destination);  -- see digest_line
  as_text text := substr(left(to_jsonb(opening)::text, -1), 2);
  as_html text := substr(left(to_jsonb(outbox_private.as_html(opening))::text, -1), 2);
  quoting outbox_private.full_action;
  warnings jsonb := '[]';
BEGIN
  FOR quoting IN
    WITH about (id) AS (
      SELECT outbox_private.notifications_about(ARRAY[a.id])
      UNION
      SELECT d.id
      FROM (SELECT * FROM outbox_private.archive WHERE state = 'sent' AND agent = '(outbox)' AND id > a.id
            UNION ALL SELECT * FROM outbox_private.archive WHERE state <> 'sent' AND id > a.id
            UNION ALL SELECT * FROM outbox_private.queue WHERE id > a.id) d
      WHERE outbox_private.is_digest(d.is_notification, d.agent) AND NOT a.is_notification AND d.erased_at IS NULL
        AND EXISTS (SELECT FROM outbox_private.revision r WHERE r.action_id = d.id
                    AND (strpos(r.payload::text, as_text) > 0 OR strpos(r.payload::text, as_html) > 0)))
    SELECT n.* FROM about, outbox_private.read_action(about.id) n WHERE n.erased_at IS NULL ORDER BY n.id
  LOOP
    PERFORM outbox_private.lock_row(quoting.id, waiting => true);
    IF outbox_private.has_ended(outbox_private.read_action(quoting.id)) THEN
      PERFORM outbox_private.erase_content(ARRAY[quoting.id], '{}');
    ELSE
      -- The dispatcher finds the others by their mentions, and must not wait for this transaction's row.
      INSERT INTO outbox_private.pending_erasure
      SELECT quoting.id WHERE NOT EXISTS (SELECT FROM outbox_private.mention m WHERE m.notification_id = quoting.id)
      ON CONFLICT DO NOTHING;
      warnings := warnings || to_jsonb(format(
        'The %s %s quotes it, and has not ended: it is erased once it has.',
        CASE quoting.agent WHEN '(hook)' THEN 'hook''s call' ELSE 'digest' END, quoting.key));
    END IF;
  END LOOP;
  RETURN warnings;
END $$;

CREATE OR REPLACE FUNCTION outbox.erase(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('erase', key, revision, etag);
BEGIN
  PERFORM outbox_private.erase_content(ARRAY[a.id], '{}');
  RETURN outbox_private.receipt_of(outbox_private.read_action(a.id), 'Erased: the action')
         || jsonb_build_object('warnings', outbox_private.erase_notifications_about(a));
END $$;
GRANT EXECUTE ON FUNCTION outbox.erase(text, integer, text) TO outbox_reviewer, outbox_web;
