-- `bind` as agents and reviewers meet it. While an action has `unfilled` bindings, its payload is a template:
-- it is neither armed nor ready, so no verb can send it. 71_fill.sql is the dispatcher's side.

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
  IF (SELECT p.agent FROM outbox_private.action p WHERE p.key = parent_key) <> outbox_private.actor() THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s.key: %s belongs to another agent', field,
                                                        outbox_private.quoted(parent_key));
  END IF;
END $$;

-- Checks an agent's bindings, and returns them with those that the action has already; null if there are none.
CREATE OR REPLACE FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.action)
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
  ELSIF (SELECT count(*) FROM jsonb_path_query(payload, 'strict $.**.type()')) > 100000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 100,000 values, which is the limit with bind');
  ELSIF payload::text ~ ('\{\{(?:' || array_to_string(names, '|') || ')\}\}(?:[^"\\]|\\.)*":') THEN
    PERFORM outbox_private.bad_input('payload', 'has a placeholder in a member''s name; only values are filled');
  END IF;
END $$;

-- `flags` without what an earlier try at filling found.
CREATE OR REPLACE FUNCTION outbox_private.without_bind_flags(flags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_path_query_array(flags, '$[*] ? (@.code != "bind_failed" && @.code != "parent_not_sent")')
$$;

-- The action as a reviewer's edit leaves its bindings. Taking a placeholder out ends the wait for a parent
-- that has ended, never for one that is still on its way. A condition (`equals`) stands as long as any binding does,
-- and always in an action that has ended.
CREATE OR REPLACE FUNCTION outbox_private.rebound(a outbox_private.action, new_payload jsonb)
RETURNS outbox_private.action LANGUAGE plpgsql AS $$
DECLARE
  used text[] := outbox_private.names_in(new_payload::text, a.bind);
BEGIN
  IF a.unfilled IS NULL THEN
    -- Most likely an edit of the template, which the fill overtook.
    PERFORM outbox_private.bad_input('payload', format(
      'holds %s, but the action has been filled, and is filled only once: write the value itself',
      outbox_private.placeholder(name)))
    FROM unnest(used) name, outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision
      AND strpos(r.payload::text, outbox_private.placeholder(name)) = 0;
    RETURN a;
  END IF;
  SELECT jsonb_object_agg(b.key, b.value) INTO a.unfilled FROM jsonb_each(a.bind) b
  WHERE b.key = ANY (used) OR (b.value ? 'equals' AND outbox_private.has_ended(a))
     OR (a.unfilled ? b.key AND EXISTS (
           SELECT FROM outbox_private.action p
           WHERE p.key = outbox_private.normal_key(b.value ->> 'key') AND NOT outbox_private.has_ended(p)));
  a.unfilled := a.unfilled || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(a.bind)
                               WHERE value ? 'equals');
  a.stage := 'new';
  IF a.unfilled IS NULL AND outbox_private.is_waiting(a.state) THEN
    a.state := 'needs_approval';
    a.error := NULL;
    a.flags := outbox_private.without_bind_flags(a.flags) || outbox_private.flag(
      CASE WHEN a.bind @? '$.*.equals' THEN 'condition_dropped' ELSE 'filled_by_reviewer' END,
      outbox_private.actor() || CASE WHEN a.bind @? '$.*.equals' THEN ' edited it, so its condition on an earlier action is dropped.'
                                     ELSE ' took out its placeholders.' END || ' Approve it to send it as it is.');
  END IF;
  RETURN a;
END $$;

-- No approval settles these: the action can't leave until its parent does.
CREATE OR REPLACE FUNCTION outbox_private.parent_flags(flags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$ SELECT jsonb_path_query_array(flags, '$[*] ? (@.code == "parent_not_sent")') $$;

-- Whether a condition failed, and the payload has no placeholder. A reviewer then sees all of it, and may overrule that.
CREATE OR REPLACE FUNCTION outbox_private.failed_only_a_condition(a outbox_private.action) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT a.unfilled IS NOT NULL AND a.flags @> '[{"code": "bind_failed"}]' AND a.error IS NULL AND (
    SELECT outbox_private.names_in(r.payload::text, a.unfilled) = '{}' FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision)
$$;

-- Nobody has seen what a template will say, so approving one only lifts a hold.
CREATE OR REPLACE FUNCTION outbox_private.approve_template(a outbox_private.action) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  IF a.flags @> '[{"code": "bind_failed"}]' THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Edit it to put the real values in, then approve it',
      MESSAGE = format('can''t approve %s: its placeholders could not be filled', outbox_private.quoted(a.key));
  END IF;
  UPDATE outbox_private.action
  SET state = 'held', reviewed = true, flags = outbox_private.parent_flags(flags),
      release_at = outbox_private.earliest_release(
        outbox_private.find_destination(destination, even_if_removed => true), not_before, NULL)
  WHERE id = a.id RETURNING * INTO a;
  PERFORM outbox_private.log_change(a, 'approved', jsonb_build_object('revision', a.revision, 'unfilled', true));
  RETURN outbox_private.receipt_of(a, 'The approval does not cover text that is yet to be filled in: the action');
END $$;
