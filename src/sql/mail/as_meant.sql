-- Takes a mail as it is meant. Mail libraries and received mails hand over values that are folded, encoded or wrapped.
-- They are made plain before the payload is checked and stored, so that guards, reviewers and the sender all see one
-- text. Whatever isn't understood here is left as it is, for the checks to refuse. Doing it twice changes nothing more.

-- The array or object that a string holds as JSON; otherwise the value itself.
CREATE OR REPLACE FUNCTION outbox_private.decoded_container(value jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN jsonb_typeof(value) = 'string' AND ltrim(left(value #>> '{}', 100), E' \t\r\n') ~ '^[[{]'
              THEN outbox_private.json_in_string(value) ELSE value END
$$;

CREATE OR REPLACE FUNCTION outbox_private.address_list_as_meant(field text, list text) RETURNS text
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
BEGIN
  -- An address, a line break and a name are two recipients without a comma. Unfolded, the first would pass for a name.
  IF list ~ '@[^\s,;"<>()]*[ \t\r]*\n\s+[^\s<(,;]' THEN
    RETURN list;
  END IF;
  list := outbox_private.unfolded(list);
  IF list !~* '=\?|mailto:' OR outbox_private.has_control(list) THEN
    RETURN list;
  END IF;
  RETURN (SELECT coalesce(string_agg(outbox_private.written_mailbox(m), ', ' ORDER BY place), '')
          FROM unnest(outbox_private.parse_mailboxes(field, list)) WITH ORDINALITY l (m, place));
END $$;

-- One entry of a member that holds addresses or Message-IDs.
CREATE OR REPLACE FUNCTION outbox_private.entry_as_meant(field text, type text, entry jsonb) RETURNS jsonb
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
BEGIN
  IF type <> 'message_ids' AND jsonb_typeof(entry -> 'address') = 'string'
     AND coalesce(jsonb_typeof(entry -> 'name'), 'null') IN ('string', 'null') THEN
    IF entry - '{name, address}'::text[] = '{}' THEN
      entry := to_jsonb(outbox_private.written_mailbox(
        entry || jsonb_build_object('address', outbox_private.envelope_address(field, entry ->> 'address'))));
    END IF;
  END IF;
  IF jsonb_typeof(entry) <> 'string' THEN
    RETURN entry;
  ELSIF type <> 'message_ids' THEN
    RETURN to_jsonb(outbox_private.address_list_as_meant(field, entry #>> '{}'));
  END IF;
  -- A comment may follow an id.
  RETURN to_jsonb(regexp_replace(outbox_private.unfolded(entry #>> '{}'), '>(?: *\([^()<>]*\))+', '>', 'g'));
END $$;

CREATE OR REPLACE FUNCTION outbox_private.entries_as_meant(field text, type text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  IF pg_column_size(value) > 1024 * 1024 THEN
    RETURN value;
  END IF;
  value := outbox_private.decoded_container(value);
  IF jsonb_typeof(value) <> 'array' THEN
    RETURN outbox_private.entry_as_meant(field, type, value);
  ELSIF jsonb_array_length(value) NOT BETWEEN 1 AND 1000 THEN
    RETURN value;
  END IF;
  RETURN (SELECT jsonb_agg(outbox_private.entry_as_meant(field, type, entry) ORDER BY place)
          FROM jsonb_array_elements(value) WITH ORDINALITY e (entry, place));
END $$;

-- A list of URLs, each in <> and in ASCII. A fold inside the brackets is no part of the URL (RFC 2369).
CREATE OR REPLACE FUNCTION outbox_private.url_list_as_meant(list text) RETURNS text
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
BEGIN
  IF list ~* '^\s*(?:https?|mailto):[^\s<>]+(?:,\s+(?:https?|mailto):[^\s<>]+)*\s*$' THEN
    list := '<' || regexp_replace(btrim(list, E' \t\r\n'), ',\s+|,(?=mailto:|https?://)', '>, <', 'gi') || '>';
  END IF;
  RETURN (SELECT coalesce(string_agg(CASE WHEN m[1] LIKE '<%>' AND NOT outbox_private.has_control(url)
                                          THEN outbox_private.ascii_url(url)
                                          ELSE outbox_private.unfolded(m[1]) END, '' ORDER BY place), '')
          FROM regexp_matches(list, '<[^<>]*>|[^<]+|<', 'g') WITH ORDINALITY p (m, place),
               translate(regexp_replace(m[1], '\r?\n[ \t]+', '', 'g'), E'\t', ' ') url);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.header_as_meant(field text, syntax text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
DECLARE
  line text;
  label text[];
BEGIN
  IF syntax IN ('addresses', 'urls') THEN
    value := outbox_private.decoded_container(value);
    IF jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "string")' THEN
      value := to_jsonb(array_to_string(ARRAY(SELECT jsonb_array_elements_text(value)), ', '));
    END IF;
  END IF;
  -- Any other array repeats the header.
  IF jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "string")' AND value -> 1000 IS NULL THEN
    RETURN (SELECT coalesce(jsonb_agg(outbox_private.unfolded(item) ORDER BY place), '[]')
            FROM jsonb_array_elements_text(value) WITH ORDINALITY i (item, place));
  END IF;
  IF jsonb_typeof(value) <> 'string' OR (syntax IS NOT NULL AND octet_length(value #>> '{}') > 65536) THEN
    RETURN value;
  END IF;
  line := CASE syntax WHEN 'addresses' THEN outbox_private.address_list_as_meant(field, value #>> '{}')
                      WHEN 'urls' THEN outbox_private.url_list_as_meant(value #>> '{}')
                      ELSE outbox_private.unfolded(value #>> '{}') END;
  IF syntax = 'label' AND line ~ outbox_private.encoded_word() THEN
    label := regexp_match(line, '^([^<>]*)<([^<>]*)> *$');
    IF label IS NOT NULL THEN
      line := outbox_private.written_mailbox(jsonb_build_object('address', label[2], 'name',
        outbox_private.decoded_name(field, regexp_replace(label[1], '\\(.)|"', '\1', 'g'))), always_brackets => true);
    END IF;
  END IF;
  RETURN to_jsonb(line);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.headers_as_meant(field text, syntax jsonb, headers jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(headers) <> 'object' THEN
    RETURN headers;
  END IF;
  -- A name can come once in each letter case, so the limit for one header doesn't bound them all.
  PERFORM outbox_private.bad_input(field, 'has more than 256 KiB in its structured headers')
  FROM jsonb_each_text(headers) WHERE syntax ? lower(key COLLATE "C") HAVING sum(octet_length(value)) > 256 * 1024;
  RETURN headers || (
    SELECT coalesce(jsonb_object_agg(key, outbox_private.header_as_meant(
             field || '.' || left(key, 76), syntax ->> lower(key COLLATE "C"), value)), '{}')
    FROM (SELECT * FROM jsonb_each(headers) LIMIT 1000) h);
END $$;

-- Mail programs show an inline part only if its type says that it is a picture.
CREATE OR REPLACE FUNCTION outbox_private.picture_type(content_base64 text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN starts_with(content_base64, 'iVBORw0KGg') THEN 'image/png'
              WHEN starts_with(content_base64, '/9j/') THEN 'image/jpeg'
              WHEN starts_with(content_base64, 'R0lGOD') THEN 'image/gif' END
$$;

CREATE OR REPLACE FUNCTION outbox_private.attachment_as_meant(file jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  content text := file ->> 'content_base64';
  data_url text[] := regexp_match(left(content, 300), '^data:([^,]*);base64,', 'i');
  name text;
  type text;
BEGIN
  IF jsonb_typeof(file -> 'content_base64') IS DISTINCT FROM 'string' THEN
    RETURN file;
  END IF;
  FOREACH name IN ARRAY '{filename, content_type, content_id}'::text[] LOOP
    CONTINUE WHEN jsonb_typeof(file -> name) IS DISTINCT FROM 'string';
    IF name <> 'filename' AND file ->> name = '' THEN
      file := file - name;
    ELSIF name = 'content_id' THEN
      file := file || jsonb_build_object(name, regexp_replace(btrim(outbox_private.unfolded(file ->> name)),
                                                              '^(?:cid:)*<?(?:cid:)*([^<>]+)>?$', E'\\1', 'i'));
    ELSIF file ->> name ~ E'[\t\n]' THEN
      file := file || jsonb_build_object(name, outbox_private.unfolded(file ->> name));
    END IF;
  END LOOP;
  IF data_url IS NOT NULL THEN
    content := substr(content, strpos(content, ',') + 1);
    type := CASE WHEN strpos(data_url[1], '/') > 0 THEN data_url[1] END;
  END IF;
  -- The alphabet for URLs. A text with characters of both is neither.
  IF strpos(content, '+') + strpos(content, '/') = 0 AND strpos(content, '-') + strpos(content, '_') > 0 THEN
    content := replace(replace(content, '-', '+'), '_', '/');
  ELSIF data_url IS NULL AND NOT file ? 'content_id' THEN
    RETURN file;
  END IF;
  IF file ->> 'content_id' IS NOT NULL THEN
    type := coalesce(type, outbox_private.picture_type(content));
  END IF;
  RETURN file || jsonb_strip_nulls(jsonb_build_object(
    'content_base64', content, 'content_type', CASE WHEN file ->> 'content_type' IS NULL THEN type END));
END $$;

CREATE OR REPLACE FUNCTION outbox_private.attachments_as_meant(files jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  files := outbox_private.decoded_container(files);
  IF (CASE jsonb_typeof(files) WHEN 'array' THEN jsonb_array_length(files) ELSE 0 END) NOT BETWEEN 1 AND 1000 THEN
    RETURN files;
  END IF;
  RETURN (SELECT jsonb_agg(outbox_private.attachment_as_meant(file) ORDER BY place)
          FROM jsonb_array_elements(files) WITH ORDINALITY f (file, place));
END $$;

-- Each property on one line, so that searches, diffs and replacements see whole words. The sender folds them again.
CREATE OR REPLACE FUNCTION outbox_private.calendar_as_meant(value jsonb) RETURNS jsonb
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
DECLARE
  calendar text := value #>> '{}';
  trimmed text;
BEGIN
  IF jsonb_typeof(value) <> 'string' OR octet_length(calendar) > 2 * 1024 * 1024 THEN
    RETURN value;
  END IF;
  calendar := regexp_replace(ltrim(calendar, E'\ufeff \t\r\n'), '\r(?!\n)', E'\n', 'g');
  trimmed := rtrim(calendar, E' \t\r\n');
  calendar := concat(regexp_replace(trimmed, '[\r\n]+[ \t]', '', 'g'),
                     substring(substr(calendar, length(trimmed) + 1) FROM '\r?\n'));
  IF calendar !~* '\nMETHOD[;:]' THEN
    calendar := regexp_replace(calendar, '^BEGIN:VCALENDAR(\r?\n)', format('\&METHOD:%s\1', CASE
      WHEN calendar ~* '\nORGANIZER[;:]' AND calendar ~* '\nATTENDEE[;:]' THEN 'REQUEST' ELSE 'PUBLISH' END), 'i');
  END IF;
  RETURN to_jsonb(calendar);
END $$;

-- For a destination of the kind smtp. In a template, a member with a placeholder waits until it is filled.
CREATE OR REPLACE FUNCTION outbox_private.mail_as_meant(d outbox_private.destination, payload jsonb, unfilled jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  fields jsonb := coalesce(d.shape -> 'fields', '[]');
  name text;
  type text;
  value jsonb;
BEGIN
  IF unfilled IS NOT NULL OR pg_column_size(payload) > outbox_private.payload_limit() THEN
    PERFORM outbox_private.payload_bytes(payload, true);
  END IF;
  FOR i IN 0 .. jsonb_array_length(fields) - 1 LOOP
    name := fields -> i ->> 'name';
    CONTINUE WHEN (payload ? name) IS NOT TRUE;
    type := fields -> i ->> 'type';
    value := payload -> name;
    -- Most are plain already.
    CONTINUE WHEN value IS NULL OR (jsonb_typeof(value) = 'string' AND value <> '""' AND type <> 'calendar'
                                    AND (type = 'string' OR value #>> '{}' !~ E'[\t\n([{]|=[?]|[Oo]:'));
    IF unfilled IS NOT NULL THEN
      CONTINUE WHEN outbox_private.names_in(value::text, unfilled) <> '{}';
    END IF;
    IF type = 'headers' THEN
      value := outbox_private.without_blank_headers(outbox_private.decoded_container(value));
    END IF;
    IF outbox_private.is_blank_member(fields -> i, value) THEN
      payload := payload - name;
      CONTINUE;
    END IF;
    payload := payload || jsonb_build_object(name, CASE
      WHEN type IN ('address', 'addresses', 'message_ids') THEN outbox_private.entries_as_meant('payload.' || name, type, value)
      WHEN type = 'line' AND jsonb_typeof(value) = 'string' THEN to_jsonb(outbox_private.unfolded(value #>> '{}'))
      WHEN type = 'headers' THEN outbox_private.headers_as_meant('payload.' || name, fields -> i -> 'syntax', value)
      WHEN type = 'attachments' THEN outbox_private.attachments_as_meant(value)
      WHEN type = 'calendar' THEN outbox_private.calendar_as_meant(value)
      ELSE value END);
  END LOOP;
  RETURN payload;
END $$;
