-- The tools of an `mcp` destination, and which of them are reads. The list comes from the dispatcher, never from an agent.

-- In a glob, * stands for any text and ? for one character.
CREATE OR REPLACE FUNCTION outbox_private.matches_any_glob(name text, globs jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT EXISTS (SELECT FROM jsonb_array_elements_text(globs) glob
                 WHERE name LIKE translate(regexp_replace(glob, '[\\%_]', '\\\&', 'g'), '*?', '%_'))
$$;

-- `rules` is the "tools" of a destination's shape: {"reads", "writes", "keys"}.
CREATE OR REPLACE FUNCTION outbox_private.is_configured_write(rules jsonb, name text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT outbox_private.matches_any_glob(name, rules -> 'writes') OR coalesce(rules -> 'keys' ? name, false)
$$;

-- Whether a tool that its server lists may run without review. Any sign of a write outweighs every sign of a read.
CREATE OR REPLACE FUNCTION outbox_private.is_read(rules jsonb, name text, annotations jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT NOT outbox_private.is_configured_write(rules, name)
         AND (annotations @> '{"destructiveHint": true}') IS NOT TRUE
         AND (outbox_private.matches_any_glob(name, rules -> 'reads') OR (annotations @> '{"readOnlyHint": true}') IS TRUE)
$$;

-- The destination, or a refusal if it has no tools or the caller may not use them. Its reviewers may, for the drill.
CREATE OR REPLACE FUNCTION outbox_private.tool_destination(wanted text) RETURNS outbox_private.destination
LANGUAGE plpgsql AS $$
DECLARE
  caller text := outbox_private.require_role('use a destination''s tools', 'agent', 'reviewer');
  d outbox_private.destination := outbox_private.find_destination(wanted, even_if_removed => false);
BEGIN
  IF NOT outbox_private.may_review_destination(d.name) THEN
    PERFORM outbox_private.require_role('use the tools of ' || d.name, 'agent'), outbox_private.open_to(caller, d);
  END IF;
  IF NOT d.shape @> '{"format": "tool"}' THEN
    PERFORM outbox_private.bad_input('destination', format('%s has no tools: its kind is %s, not mcp', d.name, d.kind));
  END IF;
  RETURN d;
END $$;

-- [{"tool", "is_read"}], where "tool" is an entry of tools/list as the dispatcher last saw it. It is empty if it never has.
CREATE OR REPLACE FUNCTION outbox.tools(destination text) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  d outbox_private.destination := outbox_private.tool_destination(destination);
BEGIN
  RETURN (SELECT coalesce(json_agg(json_build_object(
                   'tool', t.definition, 'is_read', outbox_private.is_read(d.shape -> 'tools', t.name, t.annotations))
                   ORDER BY t.place), '[]')
          FROM outbox_private.tool t WHERE t.destination = d.name);
END $$;
GRANT EXECUTE ON FUNCTION outbox.tools(text) TO outbox_agent, outbox_reviewer, outbox_web;

-- Makes `listed`, the entries of tools/list, the destination's tools. An unchanged list writes nothing. Of the entries
-- with one name it keeps the one that looks most like a write.
CREATE OR REPLACE FUNCTION outbox_private.record_tools(target text, listed json) RETURNS void
LANGUAGE sql AS $$
  WITH entry AS (
    SELECT DISTINCT ON (e ->> 'name') e ->> 'name' AS name, e AS definition, place
    FROM json_array_elements(listed) WITH ORDINALITY l (e, place)
    WHERE json_typeof(e -> 'name') = 'string' AND outbox_private.is_name(e ->> 'name')
    ORDER BY e ->> 'name', outbox_private.is_read('{"reads": ["*"]}', e ->> 'name', (e -> 'annotations')::jsonb),
             outbox_private.is_read('{}', e ->> 'name', (e -> 'annotations')::jsonb), place
  ), gone AS (
    DELETE FROM outbox_private.tool t WHERE t.destination = target AND t.name NOT IN (SELECT name FROM entry)
  )
  INSERT INTO outbox_private.tool (destination, name, title, description, input_schema, annotations, place, definition)
  SELECT target, e.name, coalesce(e.definition ->> 'title', e.definition #>> '{annotations, title}'),
         e.definition ->> 'description', (e.definition -> 'inputSchema')::jsonb, (e.definition -> 'annotations')::jsonb,
         e.place, e.definition
  FROM entry e
  WHERE NOT EXISTS (SELECT FROM outbox_private.tool t WHERE t.destination = target AND t.name = e.name
                      AND t.place = e.place AND t.definition::text = e.definition::text)
  ON CONFLICT (destination, name) DO UPDATE
    SET title = excluded.title, description = excluded.description, input_schema = excluded.input_schema,
        annotations = excluded.annotations, place = excluded.place, definition = excluded.definition
$$;
