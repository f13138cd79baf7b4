-- The checks of size and shape that every payload passes, at enqueue and at each change.

CREATE OR REPLACE FUNCTION outbox_private.json_in_string(string jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (string #>> '{}')::jsonb;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
  RETURN string;  -- check_payload refuses it, unless the call is a duplicate
END $$;

-- Models often pass a payload as a string that holds JSON. It is decoded once.
CREATE OR REPLACE FUNCTION outbox_private.decoded(payload jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE jsonb_typeof(payload) WHEN 'string' THEN outbox_private.json_in_string(payload) ELSE payload END
$$;

CREATE OR REPLACE FUNCTION outbox_private.payload_limit() RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT 25 * 1024 * 1024 $$;

-- The limits of a payload, which a step's result and a stored value share. Returns the size as text.
CREATE OR REPLACE FUNCTION outbox_private.bounded_bytes(field text, value jsonb) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  bytes integer;
BEGIN
  IF value @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' THEN
    PERFORM outbox_private.bad_input(field, 'is nested more than 64 levels deep');
  END IF;
  -- 1e100000 takes a few bytes here and 100 kB as text, so the digits are counted before a large value becomes text.
  -- The array keeps this linear: jsonb_path_query takes quadratic time over many results.
  IF pg_column_size(value) > 4096 THEN
    PERFORM outbox_private.bad_input(field, 'has numbers that, written out in full, pass the limit of 25 MiB')
    FROM jsonb_array_elements(jsonb_path_query_array(value, 'strict $.** ? (@.type() == "number")')) n
    HAVING sum(scale(n::numeric) + CASE WHEN abs(n::numeric) >= 1e4932 THEN 4932 WHEN abs(n::numeric) > 1e30
                                        THEN length(trunc(n::numeric)::text) ELSE 0 END) > outbox_private.payload_limit();
  END IF;
  -- The program's own JSON reader takes no larger number.
  IF value @? 'strict $.** ? (@.type() == "number" && @.abs() >= 1e4932)' THEN
    PERFORM outbox_private.bad_input(field, 'has a number that is too large: the limit is below 1e4932');
  END IF;
  bytes := octet_length(value::text);
  IF bytes > outbox_private.payload_limit() THEN
    PERFORM outbox_private.bad_input(field, format('has %s bytes, and the limit is 25 MiB', bytes));
  END IF;
  RETURN bytes;
END $$;

-- Checks what holds for every destination, and returns the size as text.
CREATE OR REPLACE FUNCTION outbox_private.payload_bytes(payload jsonb, object_only boolean) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  kind text := coalesce(jsonb_typeof(payload), 'null');
BEGIN
  IF kind <> 'object' AND (kind <> 'array' OR object_only) THEN
    PERFORM outbox_private.bad_input('payload', format('must be a JSON object%s, not %s',
      CASE WHEN NOT object_only THEN ' or array' END,
      CASE kind WHEN 'null' THEN 'null' WHEN 'array' THEN 'an array'
                WHEN 'string' THEN 'a string that holds no valid one' ELSE 'a ' || kind END));
  END IF;
  RETURN outbox_private.bounded_bytes('payload', payload);
END $$;

-- Refuses a payload that doesn't fit the destination's shape. Returns what a revision stores beside it.
-- With `unfilled` bindings it is a template: a member with a syntax of its own, if it holds a placeholder, is
-- checked only once it is filled.
CREATE OR REPLACE FUNCTION outbox_private.check_payload(d outbox_private.destination, payload jsonb,
                                                        unfilled jsonb DEFAULT NULL,
                                                        OUT addresses jsonb, OUT bytes integer)
LANGUAGE plpgsql AS $$
DECLARE
  fields jsonb := coalesce(d.shape -> 'fields', '[]');
  any_of jsonb := coalesce(d.shape -> 'any_of', '[]');
  spec jsonb;
  value jsonb;
  parsed jsonb;
  known text[] := '{}';
  filled text[] := '{}';
  recipients integer := 0;
BEGIN
  bytes := outbox_private.payload_bytes(payload, d.shape @> '{"object": true}');
  IF unfilled IS NOT NULL THEN
    PERFORM outbox_private.check_template(payload, bytes, unfilled);
  END IF;
  FOR i IN 0 .. jsonb_array_length(fields) - 1 LOOP
    spec := fields -> i;
    known := array_append(known, split_part(spec ->> 'name', '.', 1));
    value := payload #> string_to_array(spec ->> 'name', '.');
    IF value IS NULL OR value = 'null' THEN
      CONTINUE WHEN NOT spec @> '{"required": true}';
      PERFORM outbox_private.bad_input('payload.' || (spec ->> 'name'), 'is missing');
    END IF;
    IF unfilled IS NOT NULL AND spec ->> 'type' NOT IN ('string', 'line', 'url_part') THEN
      -- A fill changes only strings, so a list of files or a table of headers must be one already.
      IF outbox_private.names_in(value::text, unfilled) <> '{}' AND (CASE spec ->> 'type'
           WHEN 'headers' THEN jsonb_typeof(value) = 'object'
           WHEN 'attachments' THEN jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "object")'
           WHEN 'calendar' THEN jsonb_typeof(value) = 'string'
           ELSE true END) THEN
        filled := array_append(filled, spec ->> 'name');
        CONTINUE;
      END IF;
    END IF;
    parsed := outbox_private.check_field(spec, value);
    IF spec ?| '{json_type, min, max, min_length, max_length, one_of}' THEN
      PERFORM outbox_private.check_field_rules(spec, value, parsed)
      WHERE unfilled IS NULL OR outbox_private.names_in(value::text, unfilled) = '{}';
    END IF;
    CONTINUE WHEN coalesce(parsed, value) IN ('""', '[]', '{}');
    filled := array_append(filled, spec ->> 'name');
    IF spec ->> 'type' = 'calendar' THEN
      addresses := coalesce(addresses, '{}')
                   || jsonb_build_object('guests', outbox_private.read_calendar(value #>> '{}') -> 'people');
    END IF;
    CONTINUE WHEN parsed IS NULL;
    addresses := coalesce(addresses, '{}') || jsonb_build_object(spec ->> 'name', parsed);
    IF spec @> '{"recipients": true}' THEN
      recipients := recipients + jsonb_array_length(parsed);
    END IF;
  END LOOP;

  IF d.shape @> '{"closed": true}' THEN
    PERFORM outbox_private.check_members('payload', payload, known);
  END IF;
  IF recipients > 1000 THEN
    PERFORM outbox_private.bad_input('payload', format('has %s recipients, and the limit is 1,000', recipients));
  ELSIF recipients > (d.shape ->> 'max_recipients')::integer THEN
    -- An address that is given twice gets one copy.
    PERFORM outbox_private.bad_input('payload', format('has %s recipients, and this destination''s max_recipients is %s',
                                                       different, d.shape -> 'max_recipients'))
    FROM (SELECT count(DISTINCT lower(address COLLATE "C"))
          FROM jsonb_array_elements_text(outbox_private.recipient_addresses(addresses)) address) counted (different)
    WHERE different > (d.shape ->> 'max_recipients')::integer;
  END IF;
  FOR i IN 0 .. jsonb_array_length(any_of) - 1 LOOP
    IF NOT (any_of -> i) ?| filled THEN
      PERFORM outbox_private.bad_input('payload', format('needs at least one of %s, not empty', any_of -> i));
    END IF;
  END LOOP;
  CASE d.shape ->> 'format'
  WHEN 'multipart' THEN PERFORM outbox_private.check_multipart(payload, unfilled);
  WHEN 'raw' THEN PERFORM outbox_private.check_raw(payload, unfilled);
  WHEN 'tool' THEN PERFORM outbox_private.check_tool_is_named(d, payload, unfilled);
  WHEN 'resend' THEN addresses := outbox_private.check_resend(d, payload, unfilled);
  ELSE NULL;
  END CASE;
END $$;
