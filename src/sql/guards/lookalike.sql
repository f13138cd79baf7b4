-- Lookalikes: the same content under another key. `guards.lookalike` is {"window_ms", "fields"}, or absent if off.

-- Null if the guard is off.
CREATE OR REPLACE FUNCTION outbox_private.lookalike_window(d outbox_private.destination) RETURNS interval
LANGUAGE sql STABLE AS $$ SELECT (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms' $$;

-- JSON text with 100.0 written as 100, and 1.50 as 1.5. Strings stay as they are.
CREATE OR REPLACE FUNCTION outbox_private.without_trailing_zeros(content text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT string_agg(CASE WHEN m[1] LIKE '.%' THEN rtrim(rtrim(m[1], '0'), '.') ELSE m[1] END, '' ORDER BY place)
  FROM regexp_matches(content, E'"(?:[^"\\\\]|\\\\.)*"|[.][0-9]+|[^".]+', 'g') WITH ORDINALITY AS token (m, place)
$$;

-- A mail as a lookalike: each address field is a set, in lower case and without names, and to name the destination's own
-- sender is to name none. What libraries draw anew on each run doesn't count: the ids of inline parts and of events.
CREATE OR REPLACE FUNCTION outbox_private.mail_likeness(d outbox_private.destination, payload jsonb, addresses jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  payload := outbox_private.mail_content(outbox_private.with_attached_mails_alike(payload), addresses) || (
    SELECT coalesce(jsonb_object_agg(field.key, (
             SELECT string_agg(DISTINCT outbox_private.lower_case(m ->> 'address') COLLATE "C", ','
                               ORDER BY outbox_private.lower_case(m ->> 'address') COLLATE "C")
             FROM jsonb_array_elements(field.value) m)), '{}')
    FROM jsonb_each(addresses) field);
  IF payload @? 'strict $.attachments[*] ? (@.size() > 3)' THEN
    payload := payload || jsonb_strip_nulls(jsonb_build_object(
      'html', regexp_replace(payload ->> 'html', outbox_private.cid_url(), E'\\1', 'g'),
      'attachments', (SELECT jsonb_agg(file - 3) FROM jsonb_array_elements(payload -> 'attachments') file)));
  END IF;
  IF payload ? 'calendar' THEN
    payload := payload || jsonb_build_object('calendar', regexp_replace(
      payload ->> 'calendar', E'\n(?:UID|CREATED|LAST-MODIFIED|PRODID)[;:][^\n]*', '', 'gi'));
  END IF;
  IF payload ? 'from' AND payload ->> 'from' = outbox_private.lower_case(d.shape ->> 'sender') THEN
    RETURN payload - 'from';
  END IF;
  RETURN payload;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.content_hash(d outbox_private.destination, content text) RETURNS uuid
LANGUAGE sql STABLE AS $$
  SELECT encode(substr(sha256(convert_to(d.name || ' ' || content, 'UTF8')), 1, 16), 'hex')::uuid
$$;

-- Covers the destination and what the payload sends, or those of the named fields that it has. A template's bindings
-- count, since they decide what it will say.
CREATE OR REPLACE FUNCTION outbox_private.fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb,
                                                      unfilled jsonb) RETURNS uuid
LANGUAGE plpgsql STABLE AS $$
DECLARE
  fields jsonb := d.guards #> '{lookalike, fields}';
  written_as CONSTANT text := outbox_private.payload_format(d);
  content text;
BEGIN
  IF written_as = 'mail' THEN
    payload := outbox_private.mail_likeness(d, payload, addresses);
  ELSIF written_as = 'resend' AND jsonb_typeof(payload) = 'object' AND payload ? 'to' THEN
    payload := outbox_private.resend_likeness(d, payload);
  ELSIF written_as = 'tool' AND coalesce(payload -> 'arguments', 'null') = 'null' THEN
    payload := payload || '{"arguments": {}}';  -- as it is sent
  END IF;
  IF fields IS NOT NULL THEN
    SELECT coalesce(jsonb_object_agg(name, value) FILTER (WHERE value <> 'null'), payload) INTO payload
    FROM (SELECT name, payload #> string_to_array(name, '.') AS value FROM jsonb_array_elements_text(fields) name) named;
  END IF;
  IF written_as IN ('multipart', 'raw') THEN
    payload := outbox_private.body_content(written_as, payload);
  ELSIF d.shape ? 'form' THEN
    payload := outbox_private.form_content(outbox_private.without_trailing_zeros(payload::text)::jsonb);
  END IF;
  content := payload;
  -- A long text stays as it is, since the dispatcher runs this too.
  IF octet_length(content) <= 16384 AND content COLLATE "C" ~ '[.][0-9]*0(?:[],}]|$)' THEN
    content := outbox_private.without_trailing_zeros(content);
  END IF;
  IF unfilled IS NOT NULL THEN
    content := content || CASE WHEN outbox_private.names_in(content, unfilled) <> '{}' THEN unfilled::text ELSE '' END;
  END IF;
  RETURN outbox_private.content_hash(d, content);
END $$;

-- Covers a mail's destination, its subject, and who gets it, in whichever field. Null for a template, or what is no mail.
CREATE OR REPLACE FUNCTION outbox_private.subject_fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb,
                                                              unfilled jsonb) RETURNS uuid
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT outbox_private.content_hash(d, concat_ws(E'\n', string_agg(DISTINCT address, ',' ORDER BY address),
                                                          outbox_private.lower_case(btrim(coalesce(payload ->> 'subject', '')))))
          FROM (SELECT outbox_private.lower_case(m ->> 'address') COLLATE "C" AS address
                FROM unnest('{to, cc, bcc}'::text[]) field, jsonb_array_elements(addresses -> field) m) recipients
          HAVING unfilled IS NULL AND outbox_private.payload_format(d) = 'mail');
END $$;

-- Each revision under each of its two fingerprints. A query for one `print` reads two indexes of the same order.
CREATE OR REPLACE VIEW outbox_private.likeness AS
SELECT fingerprint AS print, has_twin, compared_at, approved_copy, action_id, revision FROM outbox_private.revision
UNION ALL
SELECT subject_fingerprint, has_twin, compared_at, approved_copy, action_id, revision FROM outbox_private.revision;

-- What a stored action looks for its twins by. A model rewords its text on each run, and a content key can't tell, so
-- a mail with such a key is compared by its recipients and subject too.
CREATE OR REPLACE FUNCTION outbox_private.prints_of(a outbox_private.full_action)
RETURNS TABLE (print uuid, by_subject boolean, compared_at timestamptz) LANGUAGE sql STABLE AS $$
  SELECT p.print, p.by_subject, own.compared_at FROM outbox_private.revision own,
  LATERAL (VALUES (own.fingerprint, false), (own.subject_fingerprint, true)) p (print, by_subject)
  WHERE own.action_id = a.id AND own.revision = a.revision AND p.print IS NOT NULL
    AND (NOT p.by_subject OR outbox_private.content_stem(a.key) IS NOT NULL)
$$;

-- One row if any other action has ever had this content. The order is the index's, so that it reads one entry or two.
CREATE OR REPLACE FUNCTION outbox_private.same_content(this_id bigint, print uuid) RETURNS SETOF boolean
LANGUAGE sql STABLE AS $$
  SELECT true FROM outbox_private.revision r WHERE r.fingerprint = print AND r.action_id <> this_id
  ORDER BY r.has_twin, r.compared_at LIMIT 1
$$;

CREATE OR REPLACE FUNCTION outbox_private.twin_flag(twin_key text, in_common text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', 'lookalike', 'twin', twin_key, 'message', format(
    'It has the same %s as %s had, under another key: a person must approve it if both are meant, or else cancel it.',
    in_common, outbox_private.quoted(twin_key))))
$$;

CREATE OR REPLACE FUNCTION outbox_private.lookalike_flag(d outbox_private.destination, twin_key text, by_subject boolean)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT outbox_private.twin_flag(twin_key, CASE WHEN by_subject THEN 'recipients and subject' ELSE coalesce(
    (SELECT string_agg(name, ', ') FROM jsonb_array_elements_text(d.guards #> '{lookalike, fields}') name), 'payload') END)
$$;

-- The key of a twin with this fingerprint, for a revision that is compared from `moment`; null if there is none. A twin came
-- earlier within the window, or came later and has been let through under the present rules, as while this one was still
-- uncommitted. Every query is ordered as the indexes are, so that none reads more for content that is very common.
CREATE OR REPLACE FUNCTION outbox_private.find_twin(d outbox_private.destination, this_id bigint, sought uuid,
                                                    moment timestamptz) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  span CONSTANT interval := outbox_private.lookalike_window(d);
  appeared CONSTANT timestamptz := outbox_private.steady(moment);
  twin_id bigint;
BEGIN
  SELECT earlier.action_id INTO twin_id
  FROM unnest('{false, true}'::boolean[]) flagged, outbox_private.readings_between(appeared - span, appeared) w, LATERAL (
    SELECT r.action_id FROM outbox_private.likeness r
    WHERE r.print = sought AND r.has_twin = flagged AND r.compared_at BETWEEN lower(w) AND upper(w)
      AND r.action_id <> this_id AND (r.compared_at <> moment OR r.action_id < this_id)
    ORDER BY r.compared_at LIMIT 1) earlier LIMIT 1;
  IF NOT FOUND THEN
    SELECT later.action_id INTO twin_id FROM outbox_private.readings_between(appeared, appeared + span) w, LATERAL (
      SELECT r.action_id FROM outbox_private.likeness r
      WHERE r.print = sought AND NOT r.has_twin AND r.compared_at BETWEEN lower(w) AND upper(w)
        AND r.action_id <> this_id
        AND (SELECT q.finished_at IS NOT NULL OR q.attempts > 0 OR q.armed_at IS NOT NULL AND q.judged_under = d.rules_version
             FROM outbox_private.queue_or_archive q WHERE q.id = r.action_id)
      ORDER BY r.compared_at LIMIT 1) later LIMIT 1;
  END IF;
  RETURN (SELECT t.key FROM outbox_private.action t WHERE t.id = twin_id);
END $$;

-- The flag for a revision that has a twin.
CREATE OR REPLACE FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, a outbox_private.full_action,
                                                          own outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  this_id bigint := coalesce(a.id, 0);
  print uuid := own.fingerprint;
  twin text;
BEGIN
  IF own.batch_fingerprints IS NOT NULL THEN
    RETURN outbox_private.batch_lookalike_flags(d, this_id, own);
  END IF;
  PERFORM FROM outbox_private.same_content(this_id, print);
  IF FOUND THEN
    twin := outbox_private.find_twin(d, this_id, print, own.compared_at);
    IF twin IS NOT NULL THEN
      RETURN outbox_private.lookalike_flag(d, twin, by_subject => false);
    END IF;
  END IF;
  IF own.subject_fingerprint IS NOT NULL THEN
    IF outbox_private.content_stem(a.key) IS NOT NULL THEN
      twin := outbox_private.find_twin(d, this_id, own.subject_fingerprint, own.compared_at);
      RETURN CASE WHEN twin IS NULL THEN '[]' ELSE outbox_private.lookalike_flag(d, twin, by_subject => true) END;
    END IF;
  END IF;
  RETURN '[]';
END $$;

-- Two transactions that queue the same content can't see each other, so arming looks again.
CREATE OR REPLACE FUNCTION outbox_private.possible_twins(rows outbox_private.queue[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
  RETURN ARRAY(SELECT q.id FROM unnest(rows) q, outbox_private.find_revision(q.id, q.revision) r
               LEFT JOIN outbox_private.same_content(q.id, r.fingerprint) twin ON true
               WHERE twin OR r.batch_fingerprints IS NOT NULL);
END $$;

-- A requeued action takes a new place among lookalikes.
CREATE OR REPLACE FUNCTION outbox_private.compare_anew(d outbox_private.destination, a outbox_private.full_action) RETURNS void
LANGUAGE sql AS $$
  UPDATE outbox_private.revision r
  SET fingerprint = outbox_private.fingerprint(d, r.payload, r.addresses, a.unfilled), has_twin = false,
      subject_fingerprint = outbox_private.subject_fingerprint(d, r.payload, r.addresses, a.unfilled),
      batch_fingerprints = outbox_private.batch_fingerprints(d, r.payload, a.unfilled), compared_at = clock_timestamp()
  WHERE r.action_id = a.id AND r.revision = a.revision AND d.guards ? 'lookalike' AND NOT a.is_notification
$$;

-- A destination whose shape or `fields` have changed compares in a new way, so what it has within the window is
-- fingerprinted again. The caller holds the control row, so this stops at 20,000 revisions or 32 MiB, and looks at the
-- outbox's latest 200,000.
CREATE OR REPLACE FUNCTION outbox_private.refingerprint(d outbox_private.destination) RETURNS void
LANGUAGE sql AS $$
  WITH recent AS MATERIALIZED (
    SELECT r.action_id, r.revision, a.unfilled, sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
    FROM (SELECT action_id, revision, bytes, fingerprint, compared_at FROM outbox_private.revision
          ORDER BY action_id DESC LIMIT 200000) r,
    LATERAL (SELECT x.destination, x.unfilled FROM outbox_private.queue_or_archive x WHERE x.id = r.action_id LIMIT 1) a
    WHERE r.fingerprint IS NOT NULL AND a.destination = d.name COLLATE "C"
      AND outbox_private.elapsed(r.compared_at) <= outbox_private.lookalike_window(d)
    LIMIT 20000)
  UPDATE outbox_private.revision r SET fingerprint = outbox_private.fingerprint(d, r.payload, r.addresses, n.unfilled),
                                       batch_fingerprints = outbox_private.batch_fingerprints(d, r.payload, n.unfilled)
  FROM recent n, LATERAL (SELECT FROM outbox_private.revision l WHERE (l.action_id, l.revision) = (n.action_id, n.revision)
                          FOR NO KEY UPDATE SKIP LOCKED) locked
  WHERE (r.action_id, r.revision) = (n.action_id, n.revision) AND n.bytes_before < 32 * 1024 * 1024
$$;
