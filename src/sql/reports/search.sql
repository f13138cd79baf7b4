-- Looking for words in actions and events. A payload may be large, so a call bounds the bytes that it reads as well as
-- the rows.

-- A text as it stands between the quotes of a JSON string.
CREATE OR REPLACE FUNCTION outbox_private.json_escaped(typed text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT left(substr(to_json(typed)::text, 2), -1) $$;

-- The words of a search, in lower case. Words in double quotes count as one, and so does a text of more than 20.
CREATE OR REPLACE FUNCTION outbox_private.search_words(q text) RETURNS text[]
LANGUAGE sql STABLE STRICT AS $$
  SELECT CASE WHEN count(*) BETWEEN 1 AND 20 THEN array_agg(coalesce(m[1], m[2])) ELSE ARRAY[lower(q)] END
  FROM regexp_matches(lower(q), '"([^"]+)"(?!\S)|(\S+)', 'g') m
$$;

-- Those of the words that a text lacks, in any case, both as typed and as they would stand in JSON text.
CREATE OR REPLACE FUNCTION outbox_private.words_missing(words text[], searched text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  word text;
BEGIN
  searched := lower(coalesce(searched, '') COLLATE "default");
  FOREACH word IN ARRAY words LOOP
    IF strpos(searched, word) > 0 OR strpos(searched, outbox_private.json_escaped(word)) > 0 THEN
      words := array_remove(words, word);
    END IF;
  END LOOP;
  RETURN words;
END $$;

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

-- Whether an action holds these words in its amount, given that nothing else of it does. A longer word of plain letters
-- can't be there, which spares most searches the cost.
CREATE OR REPLACE FUNCTION outbox_private.amount_holds(a outbox_private.full_action, words text[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF words = '{}' OR array_to_string(words, '') COLLATE "C" ~ '^[a-z@._-]{4,}$' THEN
    RETURN words = '{}';
  END IF;
  RETURN outbox_private.words_missing(words, outbox_private.shown_amount(a)) = '{}';
END $$;

-- Whether an action holds all the words, and the bytes that were read to find out.
CREATE OR REPLACE FUNCTION outbox_private.search_action(wanted bigint, words text[], OUT is_match boolean, OUT bytes integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  a CONSTANT outbox_private.full_action := outbox_private.read_action(wanted);
BEGIN
  SELECT r.bytes, outbox_private.words_missing(words, concat_ws(chr(10), a.key, a.destination, a.agent, a.run, a.reason,
                    outbox_private.summary(a), outbox_private.searched_text(r.payload, r.addresses)))
  INTO STRICT bytes, words FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision;
  is_match := outbox_private.amount_holds(a, words);
END $$;

-- The same for an event, with its action's summary, addresses and amount. An agent sees that it was skipped on another's
-- action, but must learn nothing of that action's content.
CREATE OR REPLACE FUNCTION outbox_private.search_event(wanted bigint, words text[], OUT is_match boolean, OUT bytes integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  about bigint;
  a outbox_private.full_action;
BEGIN
  SELECT e.action_id, outbox_private.words_missing(words, concat_ws(chr(10), e.key, e.type, e.actor, e.run, e.detail))
  INTO STRICT about, words FROM outbox_private.event e WHERE e.id = wanted;
  is_match := words = '{}';
  bytes := 0;
  IF NOT is_match AND about IS NOT NULL THEN
    a := outbox_private.read_action(about);
    SELECT CASE WHEN outbox_private.is_large(r.bytes) THEN length(concat(r.addresses)) ELSE r.bytes END,
           outbox_private.words_missing(words, concat_ws(chr(10), outbox_private.summary(a),
                                                         jsonb_path_query_array(r.addresses, '$.*[*].*')))
    INTO bytes, words FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision;
    is_match := FOUND AND outbox_private.amount_holds(a, words) AND outbox_private.may_see(a);
  END IF;
END $$;

-- Up to `wanted` of the candidates, which are 'actions' or 'events', that hold every word of `q`, in their order.
-- `stopped_at` is the last one that it dealt with, or null if it dealt with all. It deals with at least one, however large.
CREATE OR REPLACE FUNCTION outbox_private.search_among(kind text, candidates bigint[], q text, wanted integer,
                                                       OUT ids bigint[], OUT stopped_at bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  words CONSTANT text[] := outbox_private.search_words(q);
  bytes_left bigint := 8 * 1024 * 1024;
  candidate bigint;
  searched record;
BEGIN
  ids := '{}';
  FOREACH candidate IN ARRAY candidates LOOP
    IF bytes_left <= 0 THEN
      RETURN;
    ELSIF kind = 'actions' THEN
      searched := outbox_private.search_action(candidate, words);
    ELSE
      searched := outbox_private.search_event(candidate, words);
    END IF;
    bytes_left := bytes_left - coalesce(searched.bytes, 0);
    IF searched.is_match THEN
      IF cardinality(ids) = wanted THEN
        RETURN;
      END IF;
      ids := array_append(ids, candidate);
    END IF;
    stopped_at := candidate;
  END LOOP;
  stopped_at := NULL;
END $$;
