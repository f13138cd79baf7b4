-- Looking for a text in actions. A payload may be large, so a call bounds the bytes that it reads as well as the rows.

-- A text as it stands between the quotes of a JSON string.
CREATE OR REPLACE FUNCTION outbox_private.json_escaped(typed text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT left(substr(to_json(typed)::text, 2), -1) $$;

-- What a search reads of a revision. Of a mail that is its values and its files' names: the files' content is base64,
-- in which any short word turns up by chance. Any other payload is read whole, as JSON text.
CREATE OR REPLACE FUNCTION outbox_private.searched_text(payload jsonb, addresses jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF addresses IS NULL THEN
    RETURN payload::text;
  END IF;
  RETURN (SELECT string_agg(value #>> '{}', chr(10)) FROM jsonb_array_elements(jsonb_path_query_array(
    jsonb_build_array(payload - 'attachments', addresses, jsonb_path_query_array(payload, '$.attachments[*].filename')),
    'strict $.** ? (@.type() == "string" || @.type() == "number")')) value);
END $$;

-- Up to `wanted` of the candidates that hold `q`, in their order. `stopped_at` is the last one that it dealt with, or
-- null if it dealt with all. It deals with at least one, however large.
CREATE OR REPLACE FUNCTION outbox_private.search_among(candidates bigint[], q text, wanted integer, OUT ids bigint[],
                                                       OUT stopped_at bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  bytes_left bigint := 8 * 1024 * 1024;
  typed CONSTANT text := lower(q);
  escaped CONSTANT text := outbox_private.json_escaped(typed);
  candidate bigint;
  searched text;
BEGIN
  ids := '{}';
  FOREACH candidate IN ARRAY candidates LOOP
    IF bytes_left <= 0 THEN
      RETURN;
    END IF;
    SELECT bytes_left - r.bytes, lower(concat_ws(chr(10), a.key, a.reason, outbox_private.summary(a),
                                                 outbox_private.searched_text(r.payload, r.addresses)) COLLATE "default")
    INTO STRICT bytes_left, searched
    FROM outbox_private.read_action(candidate) a, outbox_private.latest_revision(a) r;
    IF strpos(searched, typed) > 0 OR (escaped <> typed AND strpos(searched, escaped) > 0) THEN
      IF cardinality(ids) = wanted THEN
        RETURN;
      END IF;
      ids := array_append(ids, candidate);
    END IF;
    stopped_at := candidate;
  END LOOP;
  stopped_at := NULL;
END $$;
