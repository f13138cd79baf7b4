-- What reviewers are told of an action that calls a tool.

-- Whether the payload has nothing but a tool's name and its arguments.
CREATE OR REPLACE FUNCTION outbox_private.is_tool_call(payload jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN jsonb_typeof(payload -> 'tool') = 'string'
              THEN coalesce(jsonb_typeof(payload -> 'arguments'), 'null') IN ('object', 'null')
                   AND payload - 'tool' - 'arguments' = '{}'
              ELSE false END
$$;

-- The tool's name, then its first strings and numbers. Short ones come first, since they tend to say what the call acts on.
CREATE OR REPLACE FUNCTION outbox_private.tool_call_title(payload jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT left(concat_ws(': ', payload ->> 'tool', string_agg(line, E' \u00b7 ' ORDER BY length(line) > 60, place)), 160)
  FROM (SELECT btrim(regexp_replace(left(value #>> '{}', 1000), E'\\s+', ' ', 'g')), place
        FROM jsonb_array_elements(jsonb_path_query_array(jsonb_path_query_array(
               payload -> 'arguments', 'strict $.**{1 to 4} ? (@.type() == "string" || @.type() == "number")'), '$[0 to 39]'))
             WITH ORDINALITY found (value, place)) first (line, place)
  WHERE line <> ''
$$;

-- {"name", "title", "description"} as the server last listed the tool; null if it didn't. An agent has no say in them.
CREATE OR REPLACE FUNCTION outbox_private.listed_tool(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF outbox_private.payload_format(outbox_private.destination_of(a)) IS DISTINCT FROM 'tool' THEN
    RETURN NULL;
  END IF;
  RETURN (SELECT jsonb_build_object('name', t.name, 'title', left(t.title, 200), 'description',
                                    left(t.description, 10000) || CASE WHEN length(t.description) > 10000 THEN E'\u2026' ELSE '' END)
          FROM outbox_private.revision r
          JOIN outbox_private.tool t ON t.destination = a.destination COLLATE "default" AND t.name = r.payload ->> 'tool'
          WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;
