-- Keys that the content gives, for agents that choose none: by-content/AGENT/DESTINATION/HASH/DAY. A later action of the
-- same day adds a number. The key is all that `erase` leaves and the journal keeps, so the key alone must tell the content.

-- Cheap, and true of every content key.
CREATE OR REPLACE FUNCTION outbox_private.may_be_content_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT starts_with(key COLLATE "C", 'by-content/') $$;

-- What a content key shares with the others of its content: all before the day. Null for any other key.
CREATE OR REPLACE FUNCTION outbox_private.content_stem(key text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN outbox_private.may_be_content_key(key)
              THEN substring(key COLLATE "C" FROM '^(.*/[0-9a-f]{32})/[0-9]{4}-[0-9]{2}-[0-9]{2}(?:/[0-9]{6})?$') END
$$;

-- For a checked payload. It is compared whole, whatever the lookalike guard's `fields`. Stored keys hold this hash, so
-- what it covers must stay the same from release to release.
CREATE OR REPLACE FUNCTION outbox_private.stem_for(agent text, d outbox_private.destination, r outbox_private.revision)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT normalize(format('by-content/%s/%s/%s', left(agent, 90), left(d.name, 90), replace(CASE
           WHEN outbox_private.payload_format(d) = 'mail'
           THEN outbox_private.content_hash(d, outbox_private.mail_identity(r.payload, r.addresses)::text)
           ELSE outbox_private.fingerprint(outbox_private.without_guards(d), r.payload, r.addresses, NULL) END::text, '-', '')), NFC)
$$;

-- The latest keys with this stem.
CREATE OR REPLACE FUNCTION outbox_private.keys_with_stem(stem text) RETURNS SETOF text
LANGUAGE sql STABLE AS $$
  SELECT a.key FROM outbox_private.action a
  WHERE a.key > stem || '/' COLLATE "C" AND a.key < stem || '0' COLLATE "C"
    AND outbox_private.content_stem(a.key) = stem COLLATE "C"
  ORDER BY a.key DESC LIMIT 100
$$;

-- How long after an action has ended its content still names it.
CREATE OR REPLACE FUNCTION outbox_private.content_window(d outbox_private.destination) RETURNS interval
LANGUAGE sql STABLE AS $$
  SELECT coalesce(outbox_private.lookalike_window(d), '20 hours')
$$;

-- Whether the same content, coming at `moment`, means the work of `a`. A delivery that the journal gave back after a
-- restore counts from the time of its call.
CREATE OR REPLACE FUNCTION outbox_private.still_names_work(d outbox_private.destination, a outbox_private.full_action,
                                                           moment timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT NOT outbox_private.has_ended(a) OR outbox_private.steady(moment) <= outbox_private.steady(coalesce(
           (SELECT t.passed_at FROM outbox_private.attempt t
            WHERE t.action_id = a.id AND t.number = a.attempts AND t.epoch = 0 AND t.outcome = 'delivered'), a.finished_at))
         + outbox_private.content_window(d)
$$;

-- The key of the action that this content already names, or else today's next key. Being stable, it reads both in one
-- snapshot: two callers that can't see each other choose the same key.
CREATE OR REPLACE FUNCTION outbox_private.content_key(agent text, d outbox_private.destination, stem text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT coalesce(
    (SELECT a.key FROM outbox_private.keys_with_stem(stem) k, outbox_private.read_key(k) a
     WHERE a.agent = content_key.agent COLLATE "C" AND a.destination = d.name COLLATE "C"
       AND outbox_private.still_names_work(d, a, outbox_private.trusted_now())
     ORDER BY a.state IN ('failed', 'cancelled', 'expired'), a.flags @> '[{"code": "lookalike"}]', a.id DESC LIMIT 1),
    (SELECT today || to_char(coalesce(nullif(substr(k, length(today) + 2), '')::integer, 1) + 1, '"/"FM000000')
     FROM outbox_private.keys_with_stem(stem) k WHERE starts_with(k COLLATE "C", today) ORDER BY k COLLATE "C" DESC LIMIT 1),
    today)
  FROM concat(stem, '/', left(outbox_private.utc(statement_timestamp()), 10)) today
$$;

-- The flag for an action whose content has come to name another as well, so that both would go. That happens when two
-- callers meet at midnight, an old action is requeued, or the journal gives back what a restore had lost.
CREATE OR REPLACE FUNCTION outbox_private.content_twin_flags(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT coalesce((
    SELECT outbox_private.twin_flag(t.key, 'content')
    FROM outbox_private.keys_with_stem(outbox_private.content_stem(a.key)) k, outbox_private.read_key(k) t
    WHERE t.key <> a.key AND t.agent = a.agent AND t.state NOT IN ('failed', 'cancelled', 'expired')
      AND NOT (t.state = 'needs_approval' AND t.flags @> '[{"code": "lookalike"}]')
      AND outbox_private.still_names_work(d, t, a.created_at)
    LIMIT 1), '[]')
$$;

-- Has the waiting actions with the content of this key judged again. The caller holds the control row.
CREATE OR REPLACE FUNCTION outbox_private.rearm_content_twins(key text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  twin outbox_private.full_action;
  twin_id bigint;
BEGIN
  FOR twin_id IN SELECT outbox_private.action_id(k) FROM outbox_private.keys_with_stem(outbox_private.content_stem(key)) k LOOP
    PERFORM outbox_private.lock_row(twin_id, waiting => true);
    twin := outbox_private.read_action(twin_id);
    IF outbox_private.is_waiting(twin.state) AND twin.doubt_since IS NULL THEN
      PERFORM outbox_private.send_to_arming(ARRAY[outbox_private.queue_row(twin)]);
    END IF;
  END LOOP;
END $$;
