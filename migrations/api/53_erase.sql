-- Forgets what these finished, locked actions said. Their keys, states, times and who did what stay, so each key
-- stays spent. `why` goes into the log.
CREATE OR REPLACE FUNCTION outbox_private.blank(ids bigint[], why jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  eraser text := outbox_private.actor();
BEGIN
  UPDATE outbox_private.revision SET payload = NULL, addresses = NULL, bytes = 0, fingerprint = NULL
  WHERE action_id = ANY (ids);
  UPDATE outbox_private.attempt SET result = NULL, error = NULL, digest = NULL WHERE action_id = ANY (ids);
  UPDATE outbox_private.event SET detail = detail - '{note, flags}'::text[]
  WHERE action_id = ANY (ids) AND detail ?| '{note, flags}';
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  SELECT id, key, 'erased', eraser, run, why FROM outbox_private.action WHERE id = ANY (ids) AND erased_at IS NULL;
  UPDATE outbox_private.action
  SET erased_at = coalesce(erased_at, clock_timestamp()), reason = NULL, result = NULL, error = NULL, bind = NULL,
      unfilled = NULL, flags = '[]', approved_flags = NULL, cancelled_from = NULL
  WHERE id = ANY (ids);
  DELETE FROM outbox_private.reply WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.correction WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.bound WHERE parent_id = ANY (ids);
END $$;

CREATE OR REPLACE FUNCTION outbox.erase(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.require_role('erase', 'reviewer');
  a := outbox_private.begin_change('erase', key, '{sent, failed, cancelled, expired}', revision, etag);
  PERFORM outbox_private.blank(ARRAY[a.id], '{}');
  SELECT * INTO a FROM outbox_private.action WHERE id = a.id;
  RETURN outbox_private.receipt_of(a, 'Erased: the action')
         || jsonb_build_object('warnings', outbox_private.erase_digests_about(a));
END $$;
