-- Puts parents' results into a template, as the first step of arming it.

-- RFC 6901; null if there is nothing there. `#>` would take "-1" and "01" for indexes.
CREATE OR REPLACE FUNCTION outbox_private.at_pointer(value jsonb, pointer text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  token text;
BEGIN
  FOREACH token IN ARRAY (string_to_array(pointer, '/'))[2:] LOOP
    value := CASE WHEN jsonb_typeof(value) = 'object' THEN value -> replace(replace(token, '~1', '/'), '~0', '~')
                  WHEN jsonb_typeof(value) = 'array' AND token ~ '^(?:0|[1-9][0-9]{0,8})$'
                  THEN value -> token::integer END;
  END LOOP;
  RETURN value;
END $$;

-- The text that a binding stands for. Its parent is sent. If there is none, or it isn't what `equals` asks for, this
-- raises OB003, in words that quote no reply.
CREATE OR REPLACE FUNCTION outbox_private.bound_text(name text, binding jsonb, destination text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  p outbox_private.full_action;
  value jsonb;
  problem text;
BEGIN
  p := outbox_private.read_key(outbox_private.normal_key(binding ->> 'key'));
  p.result := coalesce((SELECT w.result FROM outbox_private.reply w WHERE w.action_id = p.id), p.result);
  value := outbox_private.at_pointer(p.result, binding ->> 'pointer');
  problem := CASE
    WHEN p.erased_at IS NOT NULL THEN 'was erased'
    WHEN p.settled_by = 'person' AND p.result IS NULL THEN 'was settled by a person, and has no result'
    WHEN p.result @> '{"truncated": true}' AND starts_with(binding ->> 'pointer', '/body')
      THEN 'had a reply too long to keep whole'
    WHEN value IS NULL OR value = 'null' THEN format('has nothing at %s in its result', binding -> 'pointer')
    WHEN jsonb_typeof(value) IN ('object', 'array')
      THEN format('has an %s at %s in its result, not text', jsonb_typeof(value), binding -> 'pointer')
    WHEN value <> binding -> 'equals' THEN format('has another value at %s in its result', binding -> 'pointer') END;
  IF problem IS NOT NULL THEN
    problem := outbox_private.parent_in_words(p.key, p.destination, destination) || ' ' || problem;
  END IF;
  IF problem IS NOT NULL AND binding ? 'equals' THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Its condition %s asks for %s, but %s', name, binding -> 'equals', problem);
  ELSIF problem IS NOT NULL THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('%s can''t be filled: %s', outbox_private.placeholder(name), problem);
  END IF;
  RETURN value #>> '{}';
END $$;

-- The template with its placeholders filled. It works on the JSON text, which never
-- holds a raw control character: one fences in each value and breaks up its braces, so that no value is, or
-- helps to form, a placeholder. The size is known before the text is built.
CREATE OR REPLACE FUNCTION outbox_private.with_results(template jsonb, bindings jsonb, destination text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  fence CONSTANT text := chr(1);
  body text := template::text;
  names text[] := outbox_private.names_in(body, bindings);
  bytes bigint := octet_length(body);
  texts text[];
  mark text;
BEGIN
  PERFORM outbox_private.bound_text(key, value, destination) FROM jsonb_each(bindings - names) WHERE value ? 'equals';
  IF names = '{}' THEN
    RETURN template;
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    mark := outbox_private.placeholder(names[i]);
    texts[i] := substr(left(to_json(outbox_private.bound_text(names[i], bindings -> names[i], destination))::text, -1), 2);
    bytes := bytes + (octet_length(body) - octet_length(replace(body, mark, '')))::bigint / octet_length(mark)
                     * (octet_length(texts[i]) - octet_length(mark));
  END LOOP;
  IF bytes > outbox_private.payload_limit() THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Once filled it would have %s bytes, and the limit is 25 MiB', bytes);
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    body := replace(body, outbox_private.placeholder(names[i]),
                    fence || replace(texts[i], '{', '{' || fence) || fence);
  END LOOP;
  RETURN replace(body, fence, '')::jsonb;
END $$;

-- The template as it goes on waiting, with these flags in place of those from the last look at it.
CREATE OR REPLACE FUNCTION outbox_private.blocked_template(a outbox_private.full_action, found_flags jsonb, detail text)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.binding
  SELECT p.id, a.id FROM outbox_private.action p WHERE p.key = ANY (outbox_private.bound_keys(a.unfilled))
  ON CONFLICT DO NOTHING;
  a.flags := outbox_private.without_bind_flags(a.flags) || found_flags;
  a.state := outbox_private.state_under(a.flags);
  a.error := detail;
  a.waits_for := 'parent';
  RETURN a;
END $$;

-- Fills a locked template if its parents are sent, and returns the action as that leaves it. One that can't be filled goes
-- to a person, so no template can fail the tick, not even by running into its time limit. A failed check may quote a reply,
-- so its words go to `error`, and not to the log.
CREATE OR REPLACE FUNCTION outbox_private.fill_template(d outbox_private.destination, a outbox_private.full_action)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  parents text[] := outbox_private.bound_keys(a.unfilled);
  filled outbox_private.full_action := a;
  template jsonb;
  r outbox_private.revision;
BEGIN
  IF outbox_private.await_parents(a.id, parents) IS NOT NULL THEN
    RETURN outbox_private.blocked_template(
      a, coalesce(outbox_private.await_parents(a.id, parents || a.after_keys), '[]'), NULL);
  END IF;
  filled.unfilled := NULL;
  BEGIN
    template := (outbox_private.latest_revision(a)).payload;
    r := outbox_private.checked_revision(d, filled, outbox_private.with_results(template, a.unfilled, d.name), 'fill');
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    RETURN outbox_private.blocked_template(a, outbox_private.flag('bind_failed',
      CASE SQLSTATE WHEN 'OB003' THEN SQLERRM WHEN 'OB001' THEN 'Once filled, its payload is not valid'
                    ELSE 'Filling it failed' END
      || CASE WHEN SQLSTATE = 'OB003' AND outbox_private.names_in(template::text, a.unfilled) = '{}'
              THEN '. Approve it to send it all the same, or cancel it.' ELSE '. Edit it and approve it, or cancel it.' END),
      CASE WHEN SQLSTATE <> 'OB003' THEN SQLERRM END);
  END;
  filled := outbox_private.add_revision(filled, r);
  -- A refused correction stays on show, and a template that was a lookalike keeps that flag.
  UPDATE outbox_private.correction SET revision = filled.revision WHERE action_id = a.id AND revision = a.revision;
  filled.flags := outbox_private.without_bind_flags(a.flags);
  filled.state := outbox_private.state_under(filled.flags);
  filled.error := NULL;
  PERFORM outbox_private.change_action('fill', filled, jsonb_build_object('revision', filled.revision));
  RETURN filled;
END $$;
