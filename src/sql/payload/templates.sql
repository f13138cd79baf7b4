-- Payloads with placeholders. While an action has `unfilled` bindings, its payload is a template: it isn't armed, so no
-- verb can send it. dispatch/fill.sql puts the parents' results in.

-- Names need no escaping, and JSON has "{{" only inside strings: a payload's text can be searched as it is.
CREATE OR REPLACE FUNCTION outbox_private.placeholder(name text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT '{{' || name || '}}' $$;

-- The names whose placeholders occur in this JSON text.
CREATE OR REPLACE FUNCTION outbox_private.names_in(json_text text, bindings jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT name FROM jsonb_object_keys(bindings) name
               WHERE strpos(json_text, outbox_private.placeholder(name)) > 0)
$$;

CREATE OR REPLACE FUNCTION outbox_private.bound_keys(bindings jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT outbox_private.normal_key(value ->> 'key') FROM jsonb_each(bindings))
$$;

-- A parent must exist. An action may only await older ones, which rules out cycles; `child_id` is null for a
-- new action.
CREATE OR REPLACE FUNCTION outbox_private.check_parent(field text, parent_key text, child_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  parent_id bigint := outbox_private.action_id(parent_key);
BEGIN
  IF parent_key IS NULL THEN
    PERFORM outbox_private.bad_input(field, 'must not hold null');
  ELSIF parent_id IS NULL THEN
    RAISE SQLSTATE 'OB002' USING HINT = 'Enqueue that one first',
      MESSAGE = field || ': no action has the key ' || outbox_private.quoted(parent_key);
  ELSIF parent_id >= child_id THEN
    PERFORM outbox_private.bad_input(field, format('names %s, which was not queued before this action',
                                                   outbox_private.quoted(parent_key)));
  END IF;
END $$;

-- The keys as they are stored, or null for none.
CREATE OR REPLACE FUNCTION outbox_private.checked_parents(after_keys text[], child_id bigint) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  keys text[];
BEGIN
  -- An empty key is a model's way to name none. A null is more likely a key that a query didn't find, and is refused.
  keys := ARRAY(SELECT DISTINCT outbox_private.normal_key(k) FROM unnest(after_keys) k WHERE k IS DISTINCT FROM '' ORDER BY 1);
  IF cardinality(keys) = 0 THEN
    RETURN NULL;
  ELSIF cardinality(keys) > 1000 THEN
    PERFORM outbox_private.bad_input('after_keys', 'has more than 1,000 keys');
  END IF;
  PERFORM outbox_private.check_parent('after_keys', k, child_id) FROM unnest(keys) k;
  RETURN keys;
END $$;

-- enqueue's `bind` without what models fill in where they need nothing: a blank whole, or "equals": null. A blank binding
-- is refused later, since its placeholder would be sent as it stands.
CREATE OR REPLACE FUNCTION outbox_private.bind_as_meant(bind jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  bind := outbox_private.decoded(bind);
  IF bind IN ('null', '""', '[]', '{}') THEN
    RETURN NULL;
  ELSIF jsonb_typeof(bind) = 'object' THEN
    RETURN (SELECT jsonb_object_agg(key, CASE WHEN value -> 'equals' = 'null' THEN value - 'equals' ELSE value END)
            FROM jsonb_each(bind));
  END IF;
  RETURN bind;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_binding(name text, binding jsonb, child_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  field text := 'bind.' || name;
  pointer text;
  parent_key text;
BEGIN
  IF name !~ '^[A-Za-z0-9_-]{1,64}$' THEN
    PERFORM outbox_private.bad_input('bind', format(
      'has the name %s; a name is 1 to 64 ASCII letters, digits, "_" or "-"', outbox_private.quoted(name)));
  END IF;
  PERFORM outbox_private.check_members(field, binding, '{key, pointer, equals}');
  IF jsonb_typeof(binding -> 'equals') NOT IN ('string', 'number', 'boolean') OR length(binding ->> 'equals') > 1000 THEN
    PERFORM outbox_private.bad_input(field || '.equals', 'must be a number, a boolean or a string of at most 1,000 characters');
  END IF;
  parent_key := outbox_private.normal_key(outbox_private.string_of(field || '.key', binding -> 'key'));
  pointer := outbox_private.line_of(field || '.pointer', binding -> 'pointer');
  IF length(pointer) > 1000 OR pointer !~ '^(?:/(?:[^~]|~[01])*)?$' THEN
    PERFORM outbox_private.bad_input(field || '.pointer',
      'must be a JSON Pointer of at most 1,000 characters, like /body/url; in a name, "~" is ~0 and "/" is ~1');
  END IF;
  PERFORM outbox_private.check_parent(field || '.key', parent_key, child_id);
  IF (outbox_private.read_key(parent_key)).agent <> outbox_private.actor() THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s.key: %s belongs to another agent', field,
                                                        outbox_private.quoted(parent_key));
  END IF;
END $$;

-- Checks an agent's bindings, and returns them with those that the action has already; null if there are none.
CREATE OR REPLACE FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.full_action)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  bindings jsonb := coalesce(known.bind, '{}') || asked;
  unused text;
BEGIN
  IF asked IS NULL THEN
    RETURN known.bind;
  ELSIF jsonb_typeof(asked) <> 'object' THEN
    PERFORM outbox_private.bad_input('bind',
      'must be a JSON object like {"link": {"key": "post-17", "pointer": "/body/url"}}');
  ELSIF (SELECT count(*) FROM jsonb_object_keys(bindings)) > 100 THEN
    PERFORM outbox_private.bad_input('bind', 'has more than 100 names');
  END IF;
  PERFORM outbox_private.check_binding(key, value, known.id) FROM jsonb_each(asked);
  unused := (SELECT min(key) FROM jsonb_each(asked - outbox_private.names_in(payload::text, asked))
             WHERE NOT value ? 'equals');
  IF unused IS NOT NULL THEN
    PERFORM outbox_private.bad_input('bind.' || unused,
      'is not used: no string of the payload holds ' || outbox_private.placeholder(unused));
  END IF;
  RETURN bindings;
END $$;

-- Refuses a template that the dispatcher couldn't fill, or not quickly: it reads the text once for each name.
CREATE OR REPLACE FUNCTION outbox_private.check_template(payload jsonb, bytes integer, bindings jsonb) RETURNS void
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
DECLARE
  names text[] := ARRAY(SELECT jsonb_object_keys(bindings));
BEGIN
  IF bytes::bigint * cardinality(names) > 100 * 1024 * 1024 THEN
    PERFORM outbox_private.bad_input('payload', format(
      'has %s bytes and %s bound names, and the limit for their product is 100 MiB', bytes, cardinality(names)));
  ELSIF jsonb_array_length(jsonb_path_query_array(payload, 'strict $.**.type()')) > 100000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 100,000 values, which is the limit with bind');
  ELSIF payload::text ~ ('\{\{(?:' || array_to_string(names, '|') || ')\}\}(?:[^"\\]|\\.)*":') THEN
    PERFORM outbox_private.bad_input('payload', 'has a placeholder in a member''s name; only values are filled');
  END IF;
END $$;

-- `flags` without what an earlier try at filling found.
CREATE OR REPLACE FUNCTION outbox_private.without_bind_flags(flags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$ SELECT outbox_private.without_codes(flags, '{bind_failed, parent_not_sent}') $$;
