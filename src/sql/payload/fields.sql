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
  WHEN 'calendar' THEN checked := outbox_private.string_of(field, value);  -- check_payload reads it
  WHEN 'line' THEN checked := outbox_private.line_of(field, value);
  WHEN 'addresses' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF spec ? 'verbatim' THEN
      PERFORM outbox_private.check_structured_header(field, 'To', 'addresses',
                                                     array_to_string(outbox_private.lines_of(field, value), ', '));
    END IF;
  WHEN 'address' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF jsonb_array_length(addresses) <> 1 THEN
      PERFORM outbox_private.bad_input(field, 'must be exactly one address');
    ELSIF NOT (spec -> 'allowed' ? '*' OR outbox_private.address_matches(addresses #>> '{0,address}', spec -> 'allowed')) THEN
      PERFORM outbox_private.bad_input(field, format('is %s, but this destination allows only %s',
                                                     addresses #> '{0,address}', spec -> 'allowed'));
    END IF;
  WHEN 'message_ids' THEN PERFORM outbox_private.check_message_ids(field, value);
  WHEN 'headers' THEN PERFORM outbox_private.check_headers(field, value, spec);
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
