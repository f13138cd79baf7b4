-- One check for each type that a payload's member can have. `field` is its place, for the message.

CREATE OR REPLACE FUNCTION outbox_private.string_of(field text, value jsonb) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(value) IS DISTINCT FROM 'string' THEN
    PERFORM outbox_private.bad_input(field, CASE WHEN value IS NULL THEN 'is missing' ELSE 'must be a string' END);
  END IF;
  RETURN value #>> '{}';
END $$;

CREATE OR REPLACE FUNCTION outbox_private.line_of(field text, value jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  line text := outbox_private.string_of(field, value);
BEGIN
  IF outbox_private.has_control(line) THEN
    PERFORM outbox_private.bad_input(field, 'must not hold a line break or another control character');
  END IF;
  RETURN line;
END $$;

-- Refuses a value that isn't an object, or has a member that isn't among `names`.
CREATE OR REPLACE FUNCTION outbox_private.check_members(field text, value jsonb, names text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(value) <> 'object' THEN
    PERFORM outbox_private.bad_input(field, 'must be a JSON object');
  ELSIF value - names <> '{}' THEN
    PERFORM outbox_private.bad_input(field, format('has the unknown member %s; it may have: %s',
      outbox_private.quoted((SELECT min(name) FROM jsonb_object_keys(value - names) name)),
      array_to_string(names, ', ')));
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_message_ids(field text, value jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.bad_input(field, format('holds %s, which is not a message id like <id@example.com>',
                                                 outbox_private.quoted(id)))
  FROM unnest(outbox_private.lines_of(field, value)) line,
       regexp_split_to_table(replace(line, '><', '> <'), '[ ,]+') id
  WHERE octet_length(id) > 900 OR id !~ '^(?:<[!-;=?-~]+>|[!-;=?-~]*)$';
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_headers(field text, headers jsonb, reserved jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  header record;
BEGIN
  IF jsonb_typeof(headers) <> 'object' THEN
    PERFORM outbox_private.bad_input(field, 'must be an object of names and strings');
  ELSIF (SELECT count(*) FROM jsonb_object_keys(headers)) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 headers');
  END IF;
  FOR header IN SELECT key AS name, lower(key COLLATE "C") AS folded, value FROM jsonb_each(headers) LOOP
    IF octet_length(header.name) > 76 OR header.name !~ '^[!-9;-~]+$' THEN
      PERFORM outbox_private.bad_input(field, format('holds %s, which is not a header name',
                                                     outbox_private.quoted(header.name)));
    ELSIF EXISTS (SELECT FROM jsonb_array_elements_text(reserved) r
                  WHERE header.folded = r OR (right(r, 1) = '*' AND starts_with(header.folded, left(r, -1)))) THEN
      PERFORM outbox_private.bad_input(field || '.' || header.name,
                                       'is set by Outbox, or by another member of the payload');
    END IF;
    PERFORM outbox_private.line_of(field || '.' || header.name, header.value);
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.packed_base64(content text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT replace(replace(replace(replace(content, E'\n', ''), E'\r', ''), E'\t', ''), ' ', '')
$$;

-- White space and missing padding are fine.
CREATE OR REPLACE FUNCTION outbox_private.is_base64(content text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  packed text := outbox_private.packed_base64(content);
BEGIN
  RETURN packed ~ '^[A-Za-z0-9+/]*={0,2}$' AND octet_length(replace(packed, '=', '')) % 4 <> 1;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_attachments(field text, attachments jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  item jsonb;
  place text;
BEGIN
  IF jsonb_typeof(attachments) <> 'array' THEN
    PERFORM outbox_private.bad_input(field, 'must be an array of {filename, content_type, content_base64}');
  ELSIF jsonb_array_length(attachments) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 entries');
  END IF;
  FOR i IN 0 .. jsonb_array_length(attachments) - 1 LOOP
    item := attachments -> i;
    place := format('%s[%s]', field, i);
    PERFORM outbox_private.check_members(place, item, '{filename, content_type, content_base64}');
    PERFORM outbox_private.check_name(place || '.filename',
                                      outbox_private.string_of(place || '.filename', item -> 'filename'));
    IF item ->> 'content_type' IS NOT NULL THEN
      IF outbox_private.line_of(place || '.content_type', item -> 'content_type')
         !~ '^[A-Za-z0-9!#$&^_.+-]+/[A-Za-z0-9!#$&^_.+-]+ *(?:;.*)?$' OR length(item ->> 'content_type') > 255 THEN
        PERFORM outbox_private.bad_input(place || '.content_type', 'must be a media type like application/pdf');
      END IF;
    END IF;
    IF NOT outbox_private.is_base64(outbox_private.string_of(place || '.content_base64',
                                                             item -> 'content_base64')) THEN
      PERFORM outbox_private.bad_input(place || '.content_base64', 'is not valid base64');
    END IF;
  END LOOP;
END $$;

-- Checks one member against its entry in a shape's "fields". Returns its addresses, if it has any.
CREATE OR REPLACE FUNCTION outbox_private.check_field(spec jsonb, value jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  field text := 'payload.' || (spec ->> 'name');
  addresses jsonb;
  checked text;  -- assigning is cheaper than PERFORM, which starts a query
BEGIN
  CASE spec ->> 'type'
  WHEN 'string' THEN checked := outbox_private.string_of(field, value);
  WHEN 'line' THEN checked := outbox_private.line_of(field, value);
  WHEN 'addresses' THEN addresses := outbox_private.parse_addresses(field, value);
  WHEN 'address' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF jsonb_array_length(addresses) <> 1 THEN
      PERFORM outbox_private.bad_input(field, 'must be exactly one address');
    ELSIF NOT outbox_private.address_matches(addresses #>> '{0,address}', spec -> 'allowed') THEN
      PERFORM outbox_private.bad_input(field, format('is %s, but this destination allows only %s',
                                                     addresses #> '{0,address}', spec -> 'allowed'));
    END IF;
  WHEN 'message_ids' THEN PERFORM outbox_private.check_message_ids(field, value);
  WHEN 'headers' THEN PERFORM outbox_private.check_headers(field, value, spec -> 'reserved');
  WHEN 'attachments' THEN PERFORM outbox_private.check_attachments(field, value);
  WHEN 'url_part' THEN
    IF jsonb_typeof(value) NOT IN ('string', 'number') OR value #>> '{}' IN ('', '.', '..') THEN
      PERFORM outbox_private.bad_input(field,
        'goes into the URL, so it must be a number, or a string other than "", "." and ".."');
    END IF;
  ELSE PERFORM outbox_private.check_json_type(field, value, spec ->> 'type');
  END CASE;
  RETURN addresses;
END $$;
