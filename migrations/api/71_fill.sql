-- The dispatcher's side of `bind`: puts parents' results into templates, just before they are armed.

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
CREATE OR REPLACE FUNCTION outbox_private.bound_text(name text, binding jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  p outbox_private.action;
  value jsonb;
  problem text;
BEGIN
  SELECT * INTO STRICT p FROM outbox_private.action WHERE key = outbox_private.normal_key(binding ->> 'key');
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
  IF problem IS NOT NULL AND binding ? 'equals' THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Its condition %s asks for %s, but %s %s', name, binding -> 'equals',
                                                  p.key, problem);
  ELSIF problem IS NOT NULL THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('%s can''t be filled: %s %s', outbox_private.placeholder(name),
                                                  p.key, problem);
  END IF;
  RETURN value #>> '{}';
END $$;

-- The template with its placeholders filled. It works on the JSON text, which never
-- holds a raw control character: one fences in each value and breaks up its braces, so that no value is, or
-- helps to form, a placeholder. The size is known before the text is built.
CREATE OR REPLACE FUNCTION outbox_private.with_results(template jsonb, bindings jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  fence CONSTANT text := chr(1);
  body text := template::text;
  names text[] := outbox_private.names_in(body, bindings);
  bytes bigint := octet_length(body);
  texts text[];
  mark text;
BEGIN
  PERFORM outbox_private.bound_text(key, value) FROM jsonb_each(bindings - names) WHERE value ? 'equals';
  IF names = '{}' THEN
    RETURN template;
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    mark := outbox_private.placeholder(names[i]);
    texts[i] := substr(left(to_json(outbox_private.bound_text(names[i], bindings -> names[i]))::text, -1), 2);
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

-- Leaves a template waiting, with these flags in place of those from the last look at it.
CREATE OR REPLACE FUNCTION outbox_private.block_template(a outbox_private.action, found_flags jsonb, detail text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  kept jsonb := outbox_private.without_bind_flags(a.flags);
BEGIN
  UPDATE outbox_private.action
  SET stage = 'blocked', flags = kept || found_flags, error = detail,
      state = CASE WHEN found_flags @> '[{"code": "bind_failed"}]' THEN 'needs_approval'
                   ELSE outbox_private.state_under(kept) END
  WHERE id = a.id;
  INSERT INTO outbox_private.bound
  SELECT p.id, a.id FROM outbox_private.action p WHERE p.key = ANY (outbox_private.bound_keys(a.unfilled))
  ON CONFLICT DO NOTHING;
  IF NOT a.flags @> found_flags THEN
    PERFORM outbox_private.log_change(a, 'flagged', jsonb_build_object('flags', kept || found_flags));
  END IF;
END $$;

-- Fills a locked template whose parents are sent, or hands it to a person. No template can fail the survey,
-- not even by running into its time limit. A failed check may quote a reply, so it goes to `error`, not the log.
CREATE OR REPLACE FUNCTION outbox_private.fill(a outbox_private.action) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  payload jsonb;
  checked record;
BEGIN
  BEGIN
    SELECT r.payload INTO STRICT payload FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision;
    payload := outbox_private.with_results(payload, a.unfilled);
    checked := outbox_private.check_payload(outbox_private.find_destination(a.destination, even_if_removed => true),
                                            payload);
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM outbox_private.block_template(a, outbox_private.flag('bind_failed',
      CASE SQLSTATE WHEN 'OB003' THEN SQLERRM WHEN 'OB001' THEN 'Once filled, its payload is not valid'
                    ELSE 'Filling it failed' END
      || CASE WHEN SQLSTATE = 'OB003' AND outbox_private.names_in(payload::text, a.unfilled) = '{}'
              THEN '. Approve it to send it all the same, or cancel it.' ELSE '. Edit it and approve it, or cancel it.' END),
      CASE WHEN SQLSTATE <> 'OB003' THEN SQLERRM END);
    RETURN;
  END;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
  VALUES (a.id, a.revision + 1, session_user, payload, checked.addresses, checked.bytes);
  -- A fill answers no correction.
  UPDATE outbox_private.correction SET revision = a.revision + 1 WHERE action_id = a.id AND revision = a.revision;
  a.flags := outbox_private.without_bind_flags(a.flags);
  UPDATE outbox_private.action
  SET revision = revision + 1, unfilled = NULL, error = NULL, flags = a.flags,
      state = outbox_private.state_under(a.flags)
  WHERE id = a.id;
  PERFORM outbox_private.log_change(a, 'filled', jsonb_build_object('revision', a.revision + 1));
  PERFORM outbox_private.rejudge(a.id, 'filled');
END $$;

-- Looks at new and woken templates for a tenth of a second, since this holds the control row. Returns whether
-- it ran out of time. One that a bulk stop has chosen waits, since its new revision would make that stop stale.
CREATE OR REPLACE FUNCTION outbox_private.fill_templates() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  deadline CONSTANT timestamptz := clock_timestamp() + interval '100 ms';
  a outbox_private.action;
  parents text[];
  last_agent text := '';  -- agents take turns
BEGIN
  WHILE clock_timestamp() < deadline LOOP
    SELECT * INTO a FROM outbox_private.action t
    WHERE t.unfilled IS NOT NULL AND t.stage = 'new' AND t.state IN ('held', 'needs_approval')
      AND t.agent > last_agent AND (t.withheld_until IS NULL OR t.withheld_until <= clock_timestamp())
    ORDER BY t.agent, t.id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND AND last_agent = '' THEN
      RETURN false;
    END IF;
    last_agent := coalesce(a.agent, '');
    CONTINUE WHEN NOT FOUND;
    parents := outbox_private.bound_keys(a.unfilled);
    IF outbox_private.await_parents(a.id, parents) IS NULL THEN
      PERFORM outbox_private.fill(a);
    ELSE
      PERFORM outbox_private.block_template(
        a, coalesce(outbox_private.await_parents(a.id, parents || a.after_keys), '[]'), NULL);
    END IF;
  END LOOP;
  RETURN true;
END $$;
