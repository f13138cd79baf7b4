-- Forgets what a finished action said. Its key, state, times and who did what stay, so the key stays spent.
CREATE OR REPLACE FUNCTION outbox.erase(key text, revision integer DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.require_role('erase', 'reviewer');
  a := outbox_private.begin_change('erase', key, '{sent, failed, cancelled, expired}', revision);
  UPDATE outbox_private.revision SET payload = NULL, addresses = NULL, bytes = 0, fingerprint = NULL
  WHERE action_id = a.id;
  UPDATE outbox_private.attempt SET result = NULL, error = NULL, digest = NULL WHERE action_id = a.id;
  UPDATE outbox_private.event SET detail = detail - '{note, flags}'::text[]
  WHERE action_id = a.id AND detail ?| '{note, flags}';
  IF a.erased_at IS NULL THEN
    PERFORM outbox_private.log_change(a, 'erased');
  END IF;
  UPDATE outbox_private.action
  SET erased_at = coalesce(erased_at, clock_timestamp()), reason = NULL, result = NULL, error = NULL, bind = NULL,
      unfilled = NULL, flags = '[]', approved_flags = NULL, cancelled_from = NULL
  WHERE id = a.id RETURNING * INTO a;
  RETURN outbox_private.receipt_of(a, 'Erased: the action');
END $$;
