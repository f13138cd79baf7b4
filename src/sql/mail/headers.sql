-- A mail's `headers`, and its Message-IDs. The shape's entry for `headers` has "reserved", the names that it can't set, and
-- "syntax", which says of each structured header whether it holds "addresses", "urls", a "label" or "tokens". Any other
-- header is text.

-- A header's value on one line.
CREATE OR REPLACE FUNCTION outbox_private.unfolded(value text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT replace(regexp_replace(value, E'\r?\n(?=[ \t])', '', 'g'), E'\t', ' ')
$$;

-- Without brackets, a word could as well be a piece of a sentence or of a printed list, so it must look like an id.
CREATE OR REPLACE FUNCTION outbox_private.check_message_ids(field text, value jsonb) RETURNS void
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
BEGIN
  PERFORM outbox_private.bad_input(field, format('holds %s, which is not a message id like <id@example.com>',
                                                 outbox_private.quoted(id)))
  FROM unnest(outbox_private.lines_of(field, value)) line,
       regexp_split_to_table(replace(line, '><', '> <'), '[ ,]+') id
  WHERE octet_length(id) > 900 OR id !~ '^(?:<[!-;=?-~]+>|[!-;=?-~]*)$'
     OR (id ~ '^[^<]' AND (regexp_replace(id, '@\[[0-9A-Za-z:.]+\]$', '@') ~ '[]["();\\]|^[{'']|[}'']$'
                           OR id ~* '^(?:none|null|nil|undefined)$|^mailto:|^=\?'
                           OR (strpos(id, '@') = 0 AND id <> btrim(line))));
END $$;

-- Refuses what the sender couldn't write as it stands. Only names and comments can be encoded, and a line can be folded
-- only between the parts.
CREATE OR REPLACE FUNCTION outbox_private.check_structured_header(field text, name text, syntax text, line text)
RETURNS void LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
DECLARE
  -- An escaped quote is passed over, or the search for a closing one would begin anew at each.
  uncommented CONSTANT text := regexp_replace(line, '(<[^<>]*>|\\")|"(?:[^"\\]|\\.)*"|\((?:[^()]|\([^()]*\))*\)', '\1', 'g');
  part text;
BEGIN
  IF syntax <> 'tokens' AND regexp_replace(uncommented, '<[^<>]*>', '', 'g') ~ '<|^ *\[ *['']' THEN
    PERFORM outbox_private.bad_input(field, 'must have its parts in <>, with commas between them');
  END IF;
  part := (SELECT m[1] FROM regexp_matches(uncommented, '<[^<>]*>|[^ ,<]+', 'g') m
           WHERE m[1] ~ '[^ -~]' AND (syntax = 'tokens' OR m[1] ~ '^<|@|://') LIMIT 1);
  IF part IS NOT NULL THEN
    PERFORM outbox_private.bad_input(field, format('holds %s, but only a name or a comment in it may go beyond ASCII',
                                                   outbox_private.quoted(part)));
  END IF;
  PERFORM outbox_private.bad_input(field, format('has a part of %s characters, which no line of a mail can hold', length(m[1])))
  FROM regexp_matches(line, CASE syntax WHEN 'tokens' THEN '[^ <]*<[^<>]*>[^ <]*|[^ ]+'
                                        ELSE '[^ ,<]*<[^<>]*>[^ ,<]*,?|[^ ,]+,?' END, 'g') m
  WHERE length(name) + 2 + length(m[1]) > 998;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_headers(field text, headers jsonb, spec jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  header record;
  line text;
BEGIN
  IF jsonb_typeof(headers) <> 'object' THEN
    PERFORM outbox_private.bad_input(field, 'must be an object of names and strings');
  ELSIF (SELECT count(*) FROM jsonb_object_keys(headers)) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 headers');
  END IF;
  FOR header IN SELECT key AS name, lower(key COLLATE "C") AS folded, value FROM jsonb_each(headers) LOOP
    IF octet_length(header.name) > 76 OR header.name !~ '^[!-9;-~]+$' THEN
      PERFORM outbox_private.bad_input(field, format('holds %s, which is not a header name',
                                                     outbox_private.quoted(header.name)));
    ELSIF EXISTS (SELECT FROM jsonb_array_elements_text(spec -> 'reserved') r
                  WHERE header.folded = r OR (right(r, 1) = '*' AND starts_with(header.folded, left(r, -1)))) THEN
      PERFORM outbox_private.bad_input(field || '.' || header.name,
                                       'is set by Outbox, or by another member of the payload');
    END IF;
    -- An array repeats the header.
    FOREACH line IN ARRAY CASE jsonb_typeof(header.value)
      WHEN 'array' THEN outbox_private.lines_of(field || '.' || header.name, header.value)
      ELSE ARRAY[outbox_private.line_of(field || '.' || header.name, header.value)] END
    LOOP
      CONTINUE WHEN (spec -> 'syntax' ? header.folded) IS NOT TRUE;
      IF octet_length(line) > 32768 THEN
        PERFORM outbox_private.bad_input(field || '.' || header.name, 'is too long: the limit is 32 KiB');
      END IF;
      PERFORM outbox_private.check_structured_header(field || '.' || header.name, header.name,
                                                     spec -> 'syntax' ->> header.folded, line);
    END LOOP;
  END LOOP;
END $$;
