-- Mail for Resend's API: one mail, or a batch of them in an array. The payload leaves as it is, and Resend decides what it
-- takes: of a batch it may send some mails and refuse the rest. So nothing here refuses an address. It finds every recipient
-- that Resend could read in the payload, for the guards.

CREATE OR REPLACE FUNCTION outbox_private.resend_mails(payload jsonb) RETURNS TABLE (place bigint, mail jsonb)
LANGUAGE sql IMMUTABLE AS $$
  SELECT n - 1, item
  FROM jsonb_array_elements(CASE jsonb_typeof(payload) WHEN 'array' THEN payload ELSE jsonb_build_array(payload) END)
       WITH ORDINALITY m (item, n)
  WHERE jsonb_typeof(item) = 'object'
$$;

-- Each word with an @ in any of the value's strings.
CREATE OR REPLACE FUNCTION outbox_private.address_words(value jsonb) RETURNS SETOF text
LANGUAGE sql IMMUTABLE AS $$
  SELECT right(btrim(word, '"'), 254)
  FROM jsonb_array_elements_text(jsonb_path_query_array(value, 'strict $.** ? (@.type() == "string")')) line,
       string_to_table(translate(line, E'<>,;()\t\r\n', '         '), ' ') word
  WHERE strpos(word, '@') > 0
$$;

-- As parse_addresses(). In what that refuses, such as `Roe, Kim <kim@example.com>`, every word with an @ counts.
CREATE OR REPLACE FUNCTION outbox_private.possible_addresses(value jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  RETURN outbox_private.parse_addresses('', value);
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN (SELECT jsonb_agg(jsonb_build_object('name', '', 'address', word)) FROM outbox_private.address_words(value) word);
END $$;

-- The members of each mail that name recipients. Resend passes `headers` on, so one called Bcc counts as `bcc`.
CREATE OR REPLACE FUNCTION outbox_private.resend_recipient_lists(payload jsonb)
RETURNS TABLE (place bigint, field text, list jsonb) LANGUAGE sql IMMUTABLE AS $$
  SELECT m.place, l.field, l.list FROM outbox_private.resend_mails(payload) m, LATERAL (
    SELECT name, m.mail -> name FROM unnest('{to, cc, bcc}'::text[]) name
    UNION ALL
    SELECT replace(lower(btrim(h.key) COLLATE "C"), 'resent-', ''), h.value
    FROM jsonb_each(CASE jsonb_typeof(m.mail -> 'headers') WHEN 'object' THEN m.mail -> 'headers' END) h
  ) l (field, list)
  WHERE l.field IN ('to', 'cc', 'bcc') AND l.list <> 'null'
$$;

-- A revision's `addresses`; null if there are none. In a batch, each mailbox also has "mail": the place of its mail.
CREATE OR REPLACE FUNCTION outbox_private.resend_addresses(payload jsonb) RETURNS jsonb
LANGUAGE sql AS $$
  SELECT jsonb_object_agg(field, mailboxes) FROM (
    SELECT l.field, jsonb_agg(CASE (SELECT jsonb_typeof(payload))  -- once, since each call unpacks a stored payload
                              WHEN 'array' THEN m.mailbox || jsonb_build_object('mail', l.place)
                              ELSE m.mailbox END ORDER BY l.place, m.n) AS mailboxes
    FROM outbox_private.resend_recipient_lists(payload) l,
         jsonb_array_elements(outbox_private.possible_addresses(l.list)) WITH ORDINALITY m (mailbox, n)
    GROUP BY l.field) lists
$$;

-- Returns the addresses. The limits are far above Resend's own. Its other endpoints, such as that for broadcasts, reach
-- people whom the payload doesn't name, so a destination with guards on recipients refuses their payloads.
CREATE OR REPLACE FUNCTION outbox_private.check_resend(d outbox_private.destination, payload jsonb, unfilled jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  addresses jsonb;
BEGIN
  IF jsonb_array_length(CASE jsonb_typeof(payload) WHEN 'array' THEN payload END) > 1000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 1,000 mails');
  END IF;
  PERFORM outbox_private.bad_input('payload', 'has too many recipients: the limits are 20,000 addresses, 5,000 lists and 2 MiB')
  FROM outbox_private.resend_recipient_lists(payload) l, CAST(l.list AS text) written
  HAVING sum(octet_length(written) - octet_length(replace(written, '@', ''))) > 20000 OR count(*) > 5000
      OR sum(octet_length(written)) > 2 * 1024 * 1024;
  addresses := outbox_private.resend_addresses(payload);
  IF d.guards ?| '{recipients, per_recipient}'
     AND (addresses IS NULL AND unfilled IS NULL OR payload ?| '{segment_id, audience_id}') THEN
    PERFORM outbox_private.bad_input('payload', format(
      'must name all its recipients, in "to", "cc" or "bcc": %s checks whom its mail goes to', d.name));
  END IF;
  RETURN addresses;
END $$;

-- One mail as a lookalike. Each address field is a set, in lower case and without names, and an empty member is none. Tags
-- never reach the recipient, so they count only if the guard names its own fields.
CREATE OR REPLACE FUNCTION outbox_private.resend_likeness(d outbox_private.destination, mail jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_object_agg(key, CASE
    WHEN (key IN ('to', 'cc', 'bcc') OR key IN ('from', 'reply_to') AND octet_length(value::text) <= 1000)
         AND strpos(value::text, '{{') = 0 THEN coalesce((
      SELECT jsonb_agg(DISTINCT outbox_private.lower_case(word) COLLATE "C" ORDER BY outbox_private.lower_case(word) COLLATE "C")
      FROM outbox_private.address_words(value) word), value)
    WHEN key IN ('text', 'html') THEN outbox_private.mail_member(key, value) ELSE value END), '{}')
  FROM jsonb_each(mail)
  WHERE value NOT IN ('null', '""', '[]', '{}') AND (key <> 'tags' OR d.guards -> 'lookalike' ? 'fields')
$$;

-- For a destination that has just been published as Resend's: what it has that may still leave gets its addresses.
CREATE OR REPLACE FUNCTION outbox_private.find_stored_addresses(d outbox_private.destination) RETURNS void
LANGUAGE sql AS $$
  UPDATE outbox_private.revision r SET addresses = outbox_private.resend_addresses(r.payload)
  FROM (SELECT id, revision, destination FROM outbox_private.queue
        UNION ALL SELECT id, revision, destination FROM outbox_private.archive WHERE state <> 'sent') a
  WHERE a.destination = d.name COLLATE "C" AND r.action_id = a.id AND r.revision = a.revision AND r.payload IS NOT NULL
$$;
