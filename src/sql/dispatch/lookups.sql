-- A lookup that says no about an action that arrived is wrong, and its no then ends no doubt. That is kept here, so
-- it outlasts the dispatcher that found it out. Only a reload, or other settings for the lookup, end it.

-- What a lookup is asked about a sent action; null if its payload is gone, or larger than `most_bytes`.
CREATE OR REPLACE FUNCTION outbox_private.question_about(a outbox_private.full_action, most_bytes integer) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object(
    'key', a.key, 'payload', r.payload, 'addresses', r.addresses, 'id', used_key,
    'reference', (SELECT t.reference FROM outbox_private.attempt t
                  WHERE t.action_id = a.id AND t.passed_at IS NOT NULL AND t.provider_key = used_key
                  ORDER BY t.number DESC LIMIT 1))
  FROM outbox_private.revision r, outbox_private.control c,
       outbox_private.provider_key(c.outbox_id, a.key, a.generation) AS used_key
  WHERE r.action_id = a.id AND r.revision = a.revision AND r.payload IS NOT NULL
    AND r.bytes <= coalesce(most_bytes, r.bytes)
$$;

-- The latest action that a destination's lookup ought to find; null if there is none. A person's verdict may be
-- mistaken, so it doesn't count.
--
-- With `receiver`, the action must be one for which a no would prove the lookup wrong: that receiver confirmed its present
-- payload, the call left at least `settling_ms` ago, and the reply came at least `settle_ms` ago.
CREATE OR REPLACE FUNCTION outbox_private.latest_sent(destination text, receiver text DEFAULT NULL,
                                                      settling_ms bigint DEFAULT 0, settle_ms bigint DEFAULT 0,
                                                      most_bytes integer DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT s.id FROM outbox_private.archive s
                        WHERE s.destination = $1 AND s.state = 'sent' ORDER BY s.id DESC LIMIT 1000);
  a outbox_private.full_action;
  question jsonb;
BEGIN
  ids := ids || ARRAY(SELECT s.id FROM outbox_private.queue s WHERE s.state = 'sent' AND s.destination = $1
                      ORDER BY s.id DESC LIMIT 100);
  -- At a busy destination all of those are too young, so a few ever older ones are added.
  ids := ids || ARRAY(SELECT (SELECT s.id FROM outbox_private.archive s
                              WHERE s.destination = $1 AND s.state = 'sent' AND s.id < ids[1000] - (1::bigint << power)
                              ORDER BY s.id DESC LIMIT 1)
                      FROM generate_series(10, 24) power);
  FOR a IN
    SELECT s.* FROM unnest(ids) id, outbox_private.read_action(id) s
    WHERE s.erased_at IS NULL AND s.settled_by <> 'person' ORDER BY s.finished_at DESC, s.id DESC
  LOOP
    CONTINUE WHEN receiver IS NOT NULL AND NOT EXISTS (
      SELECT FROM outbox_private.attempt t
      WHERE t.action_id = a.id AND t.number = a.attempts AND t.revision = a.revision AND t.outcome = 'delivered'
        AND t.receiver_hash = receiver AND outbox_private.ms_since(t.finished_at) >= settle_ms
        AND outbox_private.whole_ms(outbox_private.settling_for(t)) >= greatest(t.settling_ms, latest_sent.settling_ms));
    question := outbox_private.question_about(a, most_bytes);
    EXIT WHEN question IS NOT NULL;
  END LOOP;
  RETURN question;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.latest_sent(text, text, bigint, bigint, integer) TO outbox_dispatcher;

-- Null, or what a person is told about a destination's lookup that is wrong. The key may be another agent's.
CREATE OR REPLACE FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean DEFAULT true) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT format('The lookup of %s answered no about %s, which did arrive. Until the config is reloaded, its no '
                        'settles no doubt, and before_send may let through what already exists.', w.destination,
                        CASE WHEN with_key THEN outbox_private.safe_line(to_json(w.key)::text) ELSE 'an action' END)
          FROM outbox_private.wrong_lookup w JOIN outbox_private.destination d ON d.name = w.destination COLLATE "default"
          WHERE w.destination = $1 AND NOT d.removed);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.lookup_wrong(text, boolean) TO outbox_dispatcher;

-- For a locked action without doubt. If a lookup's no has ended an earlier doubt and that lookup is wrong, this puts the
-- action back in doubt. Returns whether it did.
CREATE OR REPLACE FUNCTION outbox_private.reopen_denied_doubt(a outbox_private.full_action) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.reopen_doubt(a, t.denied_from,
    'An attempt may have arrived: the lookup that said otherwise has since been proven wrong.')
  FROM outbox_private.retry t
  WHERE t.action_id = a.id AND t.denied_from IS NOT NULL AND outbox_private.lookup_wrong(a.destination) IS NOT NULL;
  RETURN FOUND;
END $$;

-- Records that a lookup is wrong, and puts back in doubt each unsent action whose doubt it had ended. That includes those
-- that have ended, which a requeue would otherwise repeat. One that is locked now is left to the gate.
CREATE OR REPLACE FUNCTION outbox_private.distrust_lookup(target text, settings_hash text, denied_key text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  denied bigint;
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  INSERT INTO outbox_private.wrong_lookup VALUES (target, settings_hash, denied_key) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('lookup_wrong', session_user, jsonb_build_object('destination', target, 'denied', denied_key));
  FOR denied IN
    SELECT q.id FROM outbox_private.retry t JOIN outbox_private.queue_or_archive q ON q.id = t.action_id
    WHERE t.denied_from IS NOT NULL AND q.destination = target AND q.state <> 'sent'
  LOOP
    CONTINUE WHEN NOT outbox_private.lock_row(denied, waiting => false);
    a := outbox_private.read_action(denied);
    PERFORM outbox_private.reopen_denied_doubt(a) WHERE a.state <> 'sent' AND a.doubt_since IS NULL AND a.erased_at IS NULL;
  END LOOP;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.distrust_lookup(text, text, text) TO outbox_dispatcher;

-- Trusts each wrong lookup again, unless its settings are still those in `unchanged`: {destination: hash}.
CREATE OR REPLACE FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.wrong_lookup) OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  WITH trusted AS (
    DELETE FROM outbox_private.wrong_lookup w WHERE w.settings_hash IS DISTINCT FROM unchanged ->> w.destination
    RETURNING w.destination)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'lookup_trusted', session_user, jsonb_build_object('destination', destination) FROM trusted;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.trust_lookups(bigint, jsonb) TO outbox_dispatcher;
