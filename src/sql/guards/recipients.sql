-- Whom a destination may write to. guards.recipients holds:
--   approve_unless, deny  {domain: [local parts]}, where "*" is anyone and "*.domain" is any domain below it
--   labels                the Unicode spelling of each punycode label in them
--   upper, lower          the letter cases beyond ASCII that they use: lower() depends on the database's locale
-- Doubt counts against the address: `deny` matches loosely, and `approve_unless` strictly.

CREATE OR REPLACE FUNCTION outbox_private.small_letters(value text, rules jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT translate(lower(value COLLATE "C"), rules ->> 'upper', rules ->> 'lower')
$$;

-- A domain as the patterns spell it.
CREATE OR REPLACE FUNCTION outbox_private.folded_domain(domain text, rules jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF octet_length(domain) > length(domain) THEN
    domain := replace(replace(normalize(domain, NFKC), E'\u3002', '.'), E'\u0130', E'i\u0307');
    domain := normalize(outbox_private.small_letters(domain, rules), NFC);
  END IF;
  domain := rtrim(lower(domain COLLATE "C"), '.');
  IF strpos(domain, 'xn--') = 0 THEN
    RETURN domain;
  END IF;
  RETURN array_to_string(ARRAY(SELECT coalesce(rules -> 'labels' ->> label, label)
                               FROM string_to_table(domain, '.') label), '.');
END $$;

-- Whether the patterns cover one of these local parts at a folded domain.
CREATE OR REPLACE FUNCTION outbox_private.covers(patterns jsonb, local_parts text[], domain text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  wildcard text := '';
BEGIN
  LOOP
    IF patterns -> (wildcard || domain) ?| array_append(local_parts, '*') THEN
      RETURN true;
    ELSIF strpos(domain, '.') = 0 THEN
      RETURN false;
    END IF;
    domain := substr(domain, strpos(domain, '.') + 1);
    wildcard := '*.';
  END LOOP;
END $$;

-- A relay may forward kim%b.example@a.example, b.example!kim@a.example or "kim@b.example"@a.example, so every
-- part of such an address counts as a domain, and as a local part. A host's number could stand for any domain.
CREATE OR REPLACE FUNCTION outbox_private.is_denied(address text, rules jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET standard_conforming_strings = on AS $$
DECLARE
  invisible CONSTANT text := '[\u00ad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u206f\u3164'
                             '\ufe00-\ufe0f\ufeff\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0100-\U000e01ef]';
  parts text[];
  local_parts text[] := '{}';
  part text;
BEGIN
  IF octet_length(address) > length(address) THEN
    address := normalize(regexp_replace(address, invisible, '', 'g'), NFKC);
  END IF;
  parts := regexp_split_to_array(translate(outbox_private.small_letters(address, rules), '"\ <>', ''), '[@%!:,]');
  FOREACH part IN ARRAY parts[:cardinality(parts) - 1] LOOP
    local_parts := local_parts || ARRAY[part, split_part(part, '+', 1)];
  END LOOP;
  FOREACH part IN ARRAY CASE cardinality(parts) WHEN 2 THEN parts[2:] ELSE parts END LOOP
    part := outbox_private.folded_domain(part, rules);
    -- The older rules for international domains write these letters differently.
    IF starts_with(part, '[') OR outbox_private.covers(rules -> 'deny', local_parts, part)
       OR outbox_private.covers(rules -> 'deny', local_parts,
                                replace(replace(part, E'\u00df', 'ss'), E'\u03c2', E'\u03c3')) THEN
      RETURN true;
    END IF;
  END LOOP;
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.is_trusted(address text, rules jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN normalize(address, NFKC) ~ '^[^@%!"]+@[^@%!"]+$' AND outbox_private.covers(
    rules -> 'approve_unless', ARRAY[outbox_private.small_letters(split_part(address, '@', 1), rules)],
    outbox_private.folded_domain(split_part(address, '@', 2), rules));
END $$;

CREATE OR REPLACE FUNCTION outbox_private.recipients_of(d outbox_private.destination, addresses jsonb)
RETURNS TABLE (field text, address text) LANGUAGE sql IMMUTABLE AS $$
  SELECT name, mailbox ->> 'address'
  FROM jsonb_array_elements_text(CASE d.shape ->> 'format' WHEN 'resend' THEN '["to", "cc", "bcc"]'
                                 ELSE jsonb_path_query_array(d.shape, '$.fields[*] ? (@.recipients == true).name') END) name,
       jsonb_array_elements(addresses -> name) mailbox
$$;

-- The recipients, and then those others whom a calendar or the To and Cc headers name. Outbox sends these nothing, but a
-- recipient's program may: a reply to all, reminders, or the invitation itself. The mail's own sender is no such other.
CREATE OR REPLACE FUNCTION outbox_private.people_reached(d outbox_private.destination, addresses jsonb)
RETURNS TABLE (field text, address text) LANGUAGE sql IMMUTABLE AS $$
  SELECT * FROM outbox_private.recipients_of(d, addresses)
  UNION ALL
  SELECT DISTINCT member, other ->> 'address'
  FROM (VALUES ('calendar', 'guests'), ('to_header', 'to_header'), ('cc_header', 'cc_header')) named (member, parsed),
       jsonb_array_elements(addresses -> parsed) other
  WHERE lower(other ->> 'address' COLLATE "C") NOT IN (
    SELECT lower(m.address COLLATE "C") FROM outbox_private.recipients_of(d, addresses) m
    UNION ALL SELECT lower(coalesce(addresses #>> '{from, 0, address}', d.shape ->> 'sender', '') COLLATE "C"))
$$;

CREATE OR REPLACE FUNCTION outbox_private.refuse_denied(d outbox_private.destination, a outbox_private.full_action,
                                                        r outbox_private.revision, cause text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  IF rules ? 'deny' THEN
    PERFORM outbox_private.bad_input('payload.' || m.field, format(
      'holds %s, to which %s may not send (recipients.deny): leave that recipient out',
      outbox_private.quoted(m.address), d.name))
    FROM outbox_private.people_reached(d, r.addresses) m WHERE outbox_private.is_denied(m.address, rules);
  END IF;
END $$;

-- The recipients that `approve_unless` doesn't cover; none without that setting.
CREATE OR REPLACE FUNCTION outbox_private.outside_recipients(d outbox_private.destination, addresses jsonb)
RETURNS TABLE (field text, address text) LANGUAGE sql IMMUTABLE AS $$
  SELECT * FROM outbox_private.people_reached(d, addresses) m
  WHERE d.guards -> 'recipients' ? 'approve_unless' AND NOT outbox_private.is_trusted(m.address, d.guards -> 'recipients')
$$;

-- Each flag names the first such recipient, and counts the rest. A stored payload can hold a denied one if the list has
-- grown since.
CREATE OR REPLACE FUNCTION outbox_private.recipient_flags(d outbox_private.destination, a outbox_private.full_action,
                                                          r outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  RETURN coalesce((
    SELECT outbox_private.flag('denied_recipient', format(
      'It goes to %s (%s)%s, to which %s may no longer send. Edit it, or cancel it.', m.address, m.field,
      ' and ' || nullif(count(*) OVER () - 1, 0) || ' more', d.name))
    FROM outbox_private.people_reached(d, r.addresses) m
    WHERE a.id IS NOT NULL AND rules ? 'deny' AND outbox_private.is_denied(m.address, rules) LIMIT 1), '[]'
  ) || coalesce((
    SELECT outbox_private.flag('recipient', format(
      'It goes to %s (%s)%s not among the recipients that %s may write to without a person''s approval.', m.address, m.field,
      coalesce(' and ' || nullif(count(*) OVER () - 1, 0) || ' more, who are', ', who is'), d.name))
    FROM outbox_private.outside_recipients(d, r.addresses) m WHERE a.unfilled IS NULL LIMIT 1), '[]');
END $$;
