-- Keys that the destination builds (`guards.key_template`), and keys that won't be the same in the next run
-- (`guards.weak_keys`: "warn" or "refuse"; absent if allowed).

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

-- Refuses a new payload that the action's key would no longer describe.
CREATE OR REPLACE FUNCTION outbox_private.check_key_parts(a outbox_private.action, new_payload jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.bad_input('payload.' || p.key, format(
    'must stay %s, since the key %s is built from it: cancel this action, and queue another',
    outbox_private.quoted(p.value), outbox_private.quoted(a.key)))
  FROM jsonb_each_text(a.key_parts) p WHERE outbox_private.key_part(new_payload, p.key) IS DISTINCT FROM p.value;
END $$;

-- "a-b" and "c" spell the same key as "a" and "b-c". That is other work, and must not pass for a duplicate.
CREATE OR REPLACE FUNCTION outbox_private.check_same_parts(a outbox_private.action, parts jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF a.key_parts <> parts AND a.key_parts ?& ARRAY(SELECT jsonb_object_keys(parts)) AND NOT a.key_parts @> parts THEN
    RAISE SQLSTATE 'OB005' USING
      MESSAGE = format('the key %s already names an action for which it was built from other values',
                       outbox_private.quoted(a.key)),
      HINT = 'Nothing was queued. The destination''s key template needs a separator that the values don''t hold';
  END IF;
END $$;

-- What in a key seems to change from run to run; null if nothing does.
CREATE OR REPLACE FUNCTION outbox_private.find_weakness(key text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  day CONSTANT text := '(?:19|20)[0-9]{2}[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12][0-9]|3[01])';
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  sixty CONSTANT text := '[0-5][0-9]';
  word text;
BEGIN
  -- Hashes, name-based UUIDs and Stripe's ids are the same in every run.
  key := regexp_replace(key COLLATE "C", '[[:<:]](?:[0-9a-f]{64}|[0-9a-f]{40})[[:>:]]'
    '|[0-9a-f]{8}-[0-9a-f]{4}-[35][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
    '|[[:<:]](?:in|pi|ch|cus|sub|evt|re|po|pm|txn)_[A-Za-z0-9]{14,}', '#', 'g');
  IF key ~* '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}' THEN
    RETURN 'a random id';
  ELSIF key ~ format('(?:^|[^0-9])%1$s(?:T%2$s[-_.:]?%3$s|[-_ :]%2$s[-_.]%3$s[-_.]%3$s(?![0-9])'
                     '|[-_ ]?(?!00)%2$s%3$s%3$s(?:[0-9]{3}){0,2}(?![0-9])|:%2$s:%3$s:%3$s)', day, hour, sixty)
     OR regexp_replace(key, day, '#', 'g') ~ format('(?:^|[^0-9:])(?:[0-9]|%1$s):%2$s(?![0-9])|:%1$s:%2$s:%2$s(?![0-9])',
                                                    hour, sixty) THEN
    RETURN 'a time of day';
  END IF;
  FOREACH word IN ARRAY regexp_split_to_array(key, '[^A-Za-z0-9]+') LOOP
    IF substring(word FROM '^[A-Za-z]*([0-9]{10})(?:[0-9]{3}){0,3}$')::bigint
       BETWEEN 1500000000 AND extract(epoch FROM now() + interval '1 year') THEN
      RETURN 'a timestamp';
    ELSIF length(word) >= 12 AND regexp_count(word, '[0-9][A-Za-z]|[a-z][A-Z][A-Z0-9]')
                                 >= (CASE WHEN word ~ '^[0-9a-f]+$' THEN 2 WHEN length(word) >= 16 THEN 3 ELSE 4 END) THEN
      RETURN 'a random id';
    END IF;
  END LOOP;
  RETURN CASE WHEN key ~ '0[.][0-9]{12}' THEN 'a random id' END;
END $$;

-- The same, with one pattern to clear most keys.
CREATE OR REPLACE FUNCTION outbox_private.weakness(key text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN key COLLATE "C" ~ '[0-9][:T][0-9]|[0-9]{10}|[0-9]{2}[-_ ][0-9]{6}|[A-Za-z0-9]{12}'
                                     '|[0-9]{2}[-_ ][0-9]{2}[-_.][0-9]{2}[-_.][0-9]'
              THEN outbox_private.find_weakness(key) END
$$;

-- In words that follow "key"; null if `weakness` is.
CREATE OR REPLACE FUNCTION outbox_private.weak_key_advice(weakness text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'seems to hold ' || weakness || ', so the next run would use another and send this again: '
         || 'build keys only from what names the work, like weekly-digest-2026-07-24-client-17'
$$;

CREATE OR REPLACE FUNCTION outbox_private.refuse_weak_key(key text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  advice text := outbox_private.weak_key_advice(outbox_private.weakness(key));
BEGIN
  IF advice IS NOT NULL THEN
    PERFORM outbox_private.bad_input('key', advice);
  END IF;
END $$;
