-- What a content key covers of a mail. A lookalike only waits for a person, but a duplicate is dropped, so this leaves out
-- less than mail_likeness does: only what libraries draw anew on each run. No setting has a part in it.

-- In order, since a script may keep its recipients in a set.
CREATE OR REPLACE FUNCTION outbox_private.as_sorted_set(items text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT to_jsonb(ARRAY(SELECT DISTINCT item COLLATE "C" FROM unnest(items) item ORDER BY 1))
$$;

-- A body without the ids in its cid: URLs, and then what each of them shows: a value of `places`, or else the id itself.
CREATE OR REPLACE FUNCTION outbox_private.with_cids_as_places(body text, places jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_build_array(regexp_replace(body, url, 'cid:', 'g'), ARRAY(
           SELECT coalesce(places -> m[1], to_jsonb(m[1]))
           FROM regexp_matches(body, url, 'g') WITH ORDINALITY found (m, place) ORDER BY place))
  FROM concat(E'[Cc][Ii][Dd]:((?:[^][\t\n\f\r "\'()<>]|[[][0-9A-Za-z:.]+[]])+)') url
$$;

-- The place of each inline part among the attachments, under its id and under the HTML's spelling of that.
CREATE OR REPLACE FUNCTION outbox_private.inline_places(payload jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  WITH part AS (SELECT file ->> 'content_id' AS id, place
                FROM jsonb_array_elements(payload -> 'attachments') WITH ORDINALITY f (file, place)
                WHERE file ->> 'content_id' IS NOT NULL)
  SELECT coalesce((SELECT jsonb_object_agg(c.written, part.place)
                   FROM outbox_private.cids_in(payload ->> 'html') c JOIN part ON part.id = c.meant), '{}')
         || (SELECT jsonb_object_agg(id, place) FROM part)
$$;

-- A new event's UID may be random. In a change, a cancellation or an answer, it says which event is meant.
CREATE OR REPLACE FUNCTION outbox_private.calendar_identity(calendar text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT regexp_replace(calendar, format(E'\n(?:CREATED|LAST-MODIFIED|PRODID%s)[;:][^\n]*', CASE
           WHEN calendar ~* E'\nMETHOD:(?:REQUEST|PUBLISH)' AND calendar !~* E'\n(?:RECURRENCE-ID|STATUS:CANCELLED|SEQUENCE[^\n]*[1-9])'
           THEN '|UID' END), '', 'gi')
$$;

-- For a valid mail, with its addresses as they were parsed.
CREATE OR REPLACE FUNCTION outbox_private.mail_identity(payload jsonb, addresses jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  places CONSTANT jsonb := CASE WHEN payload @? '$.attachments[*].content_id' THEN outbox_private.inline_places(payload) END;
BEGIN
  RETURN (
    SELECT jsonb_object_agg(key, CASE
      WHEN key IN ('to_header', 'cc_header') THEN outbox_private.as_sorted_set(ARRAY(
        SELECT regexp_split_to_table(line #>> '{}', ' *[,:;] *') FROM jsonb_path_query(value, 'lax $[*]') line))
      WHEN addresses ? key THEN outbox_private.as_sorted_set(ARRAY(
        SELECT concat(m ->> 'name', '<', lower(m ->> 'address' COLLATE "C"), '>') FROM jsonb_array_elements(addresses -> key) m))
      WHEN key IN ('text', 'html') AND places IS NOT NULL THEN outbox_private.with_cids_as_places(value #>> '{}', places)
      WHEN key = 'attachments' THEN (SELECT jsonb_agg(jsonb_set(file, '{3}', 'true', false)) FROM jsonb_array_elements(value) file)
      WHEN key = 'calendar' THEN to_jsonb(outbox_private.calendar_identity(value #>> '{}'))
      ELSE value END)
    FROM jsonb_each(outbox_private.mail_content(outbox_private.with_attached_mails_alike(payload), addresses)));
END $$;
