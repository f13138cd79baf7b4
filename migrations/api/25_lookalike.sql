-- Lookalikes: the same content under another key. `guards.lookalike` is {"window_ms", "fields"}, or absent if off.

-- JSON text with 100.0 written as 100, and 1.50 as 1.5. Strings stay as they are.
CREATE OR REPLACE FUNCTION outbox_private.without_trailing_zeros(content text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT string_agg(CASE WHEN m[1] LIKE '.%' THEN rtrim(rtrim(m[1], '0'), '.') ELSE m[1] END, '' ORDER BY place)
  FROM regexp_matches(content, E'"(?:[^"\\\\]|\\\\.)*"|[.][0-9]+|[^".]+', 'g') WITH ORDINALITY AS token (m, place)
$$;

-- Covers the destination and the payload, or those of the named fields that it has. Addresses count as a set, in
-- lower case and without names. A template's bindings count, since they decide what it will say.
CREATE OR REPLACE FUNCTION outbox_private.fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb,
                                                      unfilled jsonb) RETURNS uuid
LANGUAGE plpgsql STABLE AS $$
DECLARE
  fields jsonb := d.guards #> '{lookalike, fields}';
  field text;
  content text;
BEGIN
  IF addresses IS NOT NULL THEN
    FOREACH field IN ARRAY '{to, cc, bcc, reply_to, from}'::text[] LOOP
      IF NOT addresses ? field THEN
        CONTINUE WHEN d.kind <> 'smtp' OR payload -> field NOT IN ('null', '""', '[]') OR NOT payload ? field;
        payload := payload - field;
      ELSIF addresses -> field -> 1 IS NULL THEN
        payload := payload || jsonb_build_object(field, lower(addresses -> field -> 0 ->> 'address'));
      ELSE
        payload := payload || jsonb_build_object(field, (
          SELECT string_agg(DISTINCT lower(m ->> 'address') COLLATE "C", ',' ORDER BY lower(m ->> 'address') COLLATE "C")
          FROM jsonb_array_elements(addresses -> field) m));
      END IF;
    END LOOP;
  END IF;
  IF fields IS NOT NULL THEN
    SELECT coalesce(jsonb_object_agg(name, value) FILTER (WHERE value <> 'null'), payload) INTO payload
    FROM (SELECT name, payload #> string_to_array(name, '.') AS value FROM jsonb_array_elements_text(fields) name) named;
  END IF;
  content := payload;
  -- A long text stays as it is, since the dispatcher runs this too.
  IF octet_length(content) <= 16384 AND content COLLATE "C" ~ '[.][0-9]*0(?:[],}]|$)' THEN
    content := outbox_private.without_trailing_zeros(content);
  END IF;
  IF unfilled IS NOT NULL THEN
    content := content || CASE WHEN outbox_private.names_in(content, unfilled) <> '{}' THEN unfilled::text ELSE '' END;
  END IF;
  RETURN encode(substr(sha256(convert_to(d.name || ' ' || content, 'UTF8')), 1, 16), 'hex')::uuid;
END $$;

-- One row if any other action has ever had this content. For most there is none, and so no twin.
CREATE OR REPLACE FUNCTION outbox_private.same_content(own_id bigint, print uuid) RETURNS SETOF boolean
LANGUAGE sql STABLE AS $$
  SELECT true FROM outbox_private.revision r WHERE r.fingerprint = print AND r.action_id <> own_id
  ORDER BY r.echo, r.compared_at LIMIT 1
$$;

-- The same for a stored revision.
CREATE OR REPLACE FUNCTION outbox_private.shares_content(own_id bigint, own_revision integer) RETURNS SETOF boolean
LANGUAGE sql STABLE AS $$
  SELECT same FROM outbox_private.revision r, outbox_private.same_content(own_id, r.fingerprint) same
  WHERE r.action_id = own_id AND r.revision = own_revision
$$;

-- The flag for content with this fingerprint that appeared at `moment`; empty if it has no twin. A twin came
-- earlier within the window, or came later and was let through or ended while this was still uncommitted.
-- Every query is ordered as the index is, so that none reads more for a fingerprint that is very common.
CREATE OR REPLACE FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, own_id bigint, print uuid,
                                                          moment timestamptz) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  since timestamptz;
  twin_id bigint;
  twin record;
BEGIN
  PERFORM FROM outbox_private.same_content(own_id, print);
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  since := moment - (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms';
  SELECT earlier.action_id INTO twin_id FROM unnest('{false, true}'::boolean[]) is_echo, LATERAL (
    SELECT r.action_id FROM outbox_private.revision r
    WHERE r.fingerprint = print AND r.echo = is_echo AND r.compared_at BETWEEN since AND moment
      AND r.action_id <> own_id AND (r.compared_at < moment OR r.action_id < own_id)
    ORDER BY r.compared_at LIMIT 1) earlier LIMIT 1;
  IF NOT FOUND THEN
    SELECT r.action_id INTO twin_id FROM outbox_private.revision r
    WHERE r.fingerprint = print AND NOT r.echo AND r.compared_at BETWEEN moment AND moment + (moment - since)
      AND r.action_id <> own_id
      AND (SELECT a.armed OR a.finished_at IS NOT NULL FROM outbox_private.action a WHERE a.id = r.action_id)
    ORDER BY r.compared_at LIMIT 1;
  END IF;
  SELECT a.key INTO twin FROM outbox_private.action a WHERE a.id = twin_id;
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  RETURN jsonb_build_array(jsonb_build_object('code', 'lookalike', 'twin', twin.key, 'message', format(
    'It has the same %s as %s had, under another key: a person must approve it if both are meant, or else cancel it.',
    coalesce((SELECT string_agg(name, ', ') FROM jsonb_array_elements_text(d.guards #> '{lookalike, fields}') name),
             'payload'), outbox_private.quoted(twin.key))));
END $$;

-- The same for a stored revision of a locked action.
CREATE OR REPLACE FUNCTION outbox_private.recheck_likeness(d outbox_private.destination, own_id bigint,
                                                           own_revision integer) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  flags jsonb;
BEGIN
  SELECT outbox_private.lookalike_flags(d, own_id, r.fingerprint, r.compared_at) INTO flags
  FROM outbox_private.revision r WHERE r.action_id = own_id AND r.revision = own_revision AND r.fingerprint IS NOT NULL;
  IF flags <> '[]' THEN
    UPDATE outbox_private.revision SET echo = true WHERE action_id = own_id AND revision = own_revision AND NOT echo;
  END IF;
  RETURN coalesce(flags, '[]');
END $$;

-- Fingerprints the latest revision of a locked action; `cause` is as for rejudge. Content that is unchanged keeps
-- its place in the order, unless it is requeued. What an agent has replaced is nobody's twin any more.
CREATE OR REPLACE FUNCTION outbox_private.store_fingerprint(d outbox_private.destination, a outbox_private.action,
                                                            cause text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  print uuid;
BEGIN
  IF a.own OR NOT d.guards ? 'lookalike' THEN
    RETURN;
  END IF;
  SELECT outbox_private.fingerprint(d, r.payload, r.addresses, a.unfilled) INTO print
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision;
  UPDATE outbox_private.revision
  SET fingerprint = print, echo = false,
      compared_at = coalesce((SELECT p.compared_at FROM outbox_private.revision p
                              WHERE p.action_id = a.id AND p.revision = a.revision - 1 AND p.fingerprint = print
                                AND cause <> 'requeued'), clock_timestamp())
  WHERE action_id = a.id AND revision = a.revision;
  IF cause = 'replaced' THEN
    UPDATE outbox_private.revision SET fingerprint = NULL
    WHERE action_id = a.id AND revision BETWEEN a.revision - 2 AND a.revision - 1;  -- a template and its fill
  END IF;
END $$;
