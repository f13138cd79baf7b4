-- Keys that the destination builds from the payload. guards.key_template is text like "invoice-{invoice.id}".

-- The template for this payload, or null. A tool's own comes first, and its paths start inside the arguments.
CREATE OR REPLACE FUNCTION outbox_private.key_template(d outbox_private.destination, payload jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(replace(d.shape #> '{tools, keys}' ->> (payload ->> 'tool'), '{', '{arguments.'), d.guards ->> 'key_template')
$$;

-- The tool is a part of a built key, also where the template doesn't spell it.
CREATE OR REPLACE FUNCTION outbox_private.tool_part(d outbox_private.destination, payload jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_strip_nulls(jsonb_build_object('tool', CASE WHEN d.shape ? 'tools' THEN outbox_private.key_part(payload, 'tool') END))
$$;

-- A tool that is named only by a fill would run without the key that its template gives.
CREATE OR REPLACE FUNCTION outbox_private.check_tool_is_named(d outbox_private.destination, payload jsonb, unfilled jsonb)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF unfilled IS NOT NULL AND d.shape #> '{tools, keys}' <> '{}'
     AND outbox_private.names_in(payload ->> 'tool', unfilled) <> '{}' THEN
    PERFORM outbox_private.bad_input('payload.tool', 'can''t hold a placeholder: it decides now how the key is built');
  END IF;
END $$;

-- A payload's member as it stands in a key; null if it can't. 17, 17.0 and "17" name the same work.
CREATE OR REPLACE FUNCTION outbox_private.key_part(payload jsonb, path text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  value jsonb := payload #> string_to_array(path, '.');
BEGIN
  RETURN CASE jsonb_typeof(value) WHEN 'number' THEN trim_scale(value::numeric)::text WHEN 'boolean' THEN value::text
                                  WHEN 'string' THEN nullif(outbox_private.normal_key(value #>> '{}'), '') END;
END $$;

-- The key, and the values that it was built from, by path.
CREATE OR REPLACE FUNCTION outbox_private.built_key(template text, payload jsonb, bind jsonb,
                                                    OUT key text, OUT parts jsonb)
LANGUAGE plpgsql AS $$
DECLARE
  pieces text[] := regexp_split_to_array(template, '[{}]');  -- every second one is a path
  part text;
BEGIN
  key := pieces[1];
  parts := '{}';
  FOR i IN 2 .. cardinality(pieces) BY 2 LOOP
    part := outbox_private.key_part(payload, pieces[i]);
    IF part IS NULL OR length(part) > 255 OR outbox_private.has_control(part) THEN
      PERFORM outbox_private.bad_input('payload.' || pieces[i], format(
        'must be a number or one line of 1 to 255 characters: the key is built from it, as %s', template));
    ELSIF jsonb_typeof(bind) = 'object' AND strpos(part, '{{') > 0 THEN
      PERFORM outbox_private.bad_input('payload.' || pieces[i], format(
        'can''t hold a placeholder: the key is built from it now, as %s', template));
    END IF;
    key := key || part || pieces[i + 1];
    parts := parts || jsonb_build_object(pieces[i], part);
  END LOOP;
  key := outbox_private.normal_key(key);
END $$;

-- Refuses a new payload that the action's key would no longer describe. The stored payload may spell a part more
-- plainly than its agent did.
CREATE OR REPLACE FUNCTION outbox_private.check_key_parts(a outbox_private.full_action, new_payload jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.bad_input('payload.' || p.key, format(
    'must stay %s, since the key %s is built from it: cancel this action, and queue another',
    outbox_private.quoted(p.value), outbox_private.quoted(a.key)))
  FROM jsonb_each_text(a.key_parts) p
  WHERE CASE WHEN outbox_private.key_part(new_payload, p.key) = p.value THEN false
             ELSE (outbox_private.key_part(new_payload, p.key)
                   = outbox_private.key_part((outbox_private.latest_revision(a)).payload, p.key)) IS NOT TRUE END;
END $$;

-- "a-b" and "c" spell the same key as "a" and "b-c". That is other work, and must not pass for a duplicate.
CREATE OR REPLACE FUNCTION outbox_private.check_same_parts(a outbox_private.full_action, parts jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF a.key_parts -> 'tool' <> parts -> 'tool' THEN
    RAISE SQLSTATE 'OB005' USING HINT = 'Nothing was queued. Each tool needs a key template that spells other keys',
      MESSAGE = format('the key %s already names a call of another tool', outbox_private.quoted(a.key));
  ELSIF a.key_parts <> parts AND a.key_parts ?& ARRAY(SELECT jsonb_object_keys(parts)) AND NOT a.key_parts @> parts THEN
    RAISE SQLSTATE 'OB005' USING
      MESSAGE = format('the key %s already names an action for which it was built from other values',
                       outbox_private.quoted(a.key)),
      HINT = 'Nothing was queued. The destination''s key template needs a separator that the values don''t hold';
  END IF;
END $$;
