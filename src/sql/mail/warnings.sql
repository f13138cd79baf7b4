-- What a valid mail holds that its reader won't get as its author must have meant. These sentences are worked out once,
-- stored with the revision, and shown among the warnings of the action while it waits.

CREATE OR REPLACE FUNCTION outbox_private.inline_warnings(payload jsonb) RETURNS text[]
LANGUAGE sql STABLE AS $$
  WITH asked AS MATERIALIZED (SELECT * FROM outbox_private.cids_in(payload ->> 'html')),
       part AS MATERIALIZED (SELECT jsonb_array_elements_text(jsonb_path_query_array(
                               payload, '$.attachments[*].content_id ? (@.type() == "string")')) AS id)
  SELECT ARRAY[
    (SELECT format('Its HTML shows %s%s, but no attachment has that content_id: the reader will see a broken picture.',
                   outbox_private.quoted('cid:' || min(written)), ' and ' || nullif(count(*) - 1, 0) || ' more')
     FROM asked WHERE written NOT IN (TABLE part) AND meant NOT IN (TABLE part) HAVING count(*) > 0),
    (SELECT format('No cid: in its HTML shows the attachment with the content_id %s%s, which some mail programs then hide.',
                   outbox_private.quoted(min(id)), ' and ' || nullif(count(*) - 1, 0) || ' more')
     FROM part WHERE id NOT IN (SELECT written FROM asked UNION SELECT meant FROM asked) HAVING count(*) > 0)]
$$;

CREATE OR REPLACE FUNCTION outbox_private.calendar_warnings(calendar jsonb, addresses jsonb) RETURNS text[]
LANGUAGE sql STABLE AS $$
  SELECT ARRAY[
    CASE WHEN calendar ->> 'method' = 'PUBLISH' AND calendar @? '$.events[*].guests[*]'
         THEN 'Its calendar has guests, but METHOD:PUBLISH: mail programs offer to accept only with METHOD:REQUEST.'
         WHEN calendar ->> 'method' <> 'PUBLISH' AND calendar @? '$.events[*] ? (@.uid == null || @.organizer == null)'
         THEN 'Its calendar has an event without UID or without ORGANIZER: mail programs need both to act on it.' END,
    CASE WHEN calendar ->> 'method' = 'REQUEST' AND NOT EXISTS (
           SELECT FROM jsonb_array_elements(calendar -> 'people') person
           WHERE outbox_private.lower_case(person ->> 'address')
                 IN (SELECT outbox_private.lower_case(r) FROM jsonb_array_elements_text(outbox_private.recipient_addresses(addresses)) r))
         THEN 'No recipient is an ATTENDEE of its calendar: some mail programs offer to accept only to those who are.' END]
$$;

-- Null if there are none.
CREATE OR REPLACE FUNCTION outbox_private.mail_warnings(payload jsonb, addresses jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  warnings text[];
BEGIN
  IF payload ?| '{attachments, headers}' OR strpos(payload ->> 'subject', '=?') > 0 THEN
    warnings := ARRAY(
      SELECT format('%s holds an encoded word, =?...?=, which the reader will see as it is written: write plain Unicode.', place)
      FROM (SELECT 'Its subject', payload ->> 'subject'
            UNION ALL SELECT 'A file''s name', jsonb_path_query_array(payload, '$.attachments[*].filename')::text
            UNION ALL SELECT 'One of its headers', payload ->> 'headers') t (place, content)
      WHERE content ~ outbox_private.encoded_word());
  END IF;
  IF payload @? '$.attachments[*] ? (@.disposition == "inline" && @.content_type like_regex "^text/" flag "i")' THEN
    warnings := array_append(warnings, 'It has an inline attachment of text, which the reader will see below the body: read that too.');
  END IF;
  IF payload ->> 'html' ~ '[Cc][Ii][Dd]:' OR payload @? '$.attachments[*].content_id' THEN
    warnings := warnings || outbox_private.inline_warnings(payload);
  END IF;
  IF addresses ? 'guests' THEN
    warnings := warnings || outbox_private.calendar_warnings(outbox_private.read_calendar(payload ->> 'calendar'), addresses)
                || ARRAY(SELECT format('Its calendar has %s, which its reader may get and which only its source shows here.', name)
                         FROM unnest('{X-ALT-DESC, STYLED-DESCRIPTION, ATTACH}'::text[]) name
                         WHERE payload ->> 'calendar' ~* (E'\n' || name || '[;:]'));
  END IF;
  RETURN nullif(array_remove(warnings, NULL), '{}');
END $$;

CREATE OR REPLACE FUNCTION outbox_private.content_warnings(a outbox_private.full_action) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((SELECT r.warnings FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision), '{}');
END $$;
