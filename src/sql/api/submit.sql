-- Enqueue for an agent that knows nothing of Outbox: SMTP submission, `outbox sendmail` and `outbox mcp --wrap` call it.
-- With no key from the caller or a template, the content names the work.

CREATE OR REPLACE FUNCTION outbox.submit(destination text, payload jsonb, key text DEFAULT NULL, run text DEFAULT NULL,
                                         reason text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  asked outbox_private.full_action := outbox_private.new_action();
  d outbox_private.destination;
  checked outbox_private.revision;
BEGIN
  asked.agent := outbox_private.require_role('enqueue', 'agent');
  d := outbox_private.find_destination(destination, even_if_removed => true);
  payload := outbox_private.decoded(payload);
  IF key IS NOT NULL OR outbox_private.key_template(d, payload) IS NOT NULL THEN
    RETURN outbox.enqueue(key, destination, payload, run => run, reason => reason);
  END IF;

  -- No guard is asked yet: a duplicate is never refused.
  PERFORM outbox_private.open_to(asked.agent, d);
  checked := outbox_private.checked_revision(outbox_private.without_guards(d), asked, payload, 'enqueue');
  key := outbox_private.content_key(asked.agent, d, outbox_private.stem_for(asked.agent, d, checked));
  -- The same content may be spelt in another way, which is no different payload.
  SELECT coalesce((SELECT r.payload FROM outbox_private.revision r
                   WHERE r.action_id = outbox_private.action_id(key) AND r.revision = 1
                     AND outbox_private.stem_for(asked.agent, d, r) = outbox_private.content_stem(key) COLLATE "default"),
                  submit.payload) INTO payload;
  RETURN outbox.enqueue(key, destination, payload, run => run, reason => reason);
END $$;
GRANT EXECUTE ON FUNCTION outbox.submit(text, jsonb, text, text, text) TO outbox_agent, outbox_web;
