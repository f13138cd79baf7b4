-- The words of a digest, and how they get into the configured payload.

CREATE OR REPLACE FUNCTION outbox_private.percent_encoded(value text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT string_agg(CASE WHEN c COLLATE "C" ~ '[A-Za-z0-9_~-]' THEN c
                         ELSE upper(regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g')) END,
                    '' ORDER BY n)
  FROM string_to_table(value, NULL) WITH ORDINALITY AS t (c, n)
$$;

-- Others' text as part of a line. It can't break or reorder the line, nor open a chat's <!mention> or <link|label>.
CREATE OR REPLACE FUNCTION outbox_private.inert(value text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT regexp_replace(
    regexp_replace(left(value, 255), E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028-\\u202e\\u2066-\\u2069]+', ' ', 'g'),
    '<(?=[!@#]|[A-Za-z]+:)', '< ', 'g')
$$;

CREATE OR REPLACE FUNCTION outbox_private.as_html(value text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT replace(replace(replace(replace(replace(replace(value,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;'), E'\n', E'<br>\n')
$$;

CREATE OR REPLACE FUNCTION outbox_private.digest_line(a outbox_private.action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('%s (%s, from %s) %s. %s', outbox_private.inert(a.key), a.destination, outbox_private.inert(a.agent),
    CASE a.state WHEN 'needs_approval' THEN 'needs approval' WHEN 'in_doubt' THEN 'is in doubt'
                 WHEN 'failed' THEN 'failed' WHEN 'sent' THEN 'is unfinished' ELSE 'is blocked' END,
    outbox_private.inert(CASE WHEN a.state IN ('failed', 'in_doubt') THEN a.error ELSE a.flags #>> '{-1,message}' END))
$$;

-- Fills each {{name}} in the template's strings, in one pass: what is filled in is never read again. A string
-- is HTML if its member's name says so, or if it holds a closing tag.
CREATE OR REPLACE FUNCTION outbox_private.filled(template jsonb, words jsonb, member text DEFAULT '') RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  CASE jsonb_typeof(template)
  WHEN 'object' THEN
    RETURN (SELECT coalesce(jsonb_object_agg(key, outbox_private.filled(value, words, key)), '{}')
            FROM jsonb_each(template));
  WHEN 'array' THEN
    RETURN (SELECT coalesce(jsonb_agg(outbox_private.filled(item, words, member) ORDER BY n), '[]')
            FROM jsonb_array_elements(template) WITH ORDINALITY AS t (item, n));
  WHEN 'string' THEN
    RETURN (SELECT to_jsonb(coalesce(string_agg(
              CASE WHEN part[2] IS NULL THEN part[1]
                   WHEN member ILIKE '%html%' OR template #>> '{}' ~ '</[A-Za-z]'
                   THEN outbox_private.as_html(words ->> part[2])
                   ELSE words ->> part[2] END, '' ORDER BY n), ''))
            FROM regexp_matches(template #>> '{}', '(\{\{(summary|details|url)\}\}|[^{]+|\{)', 'g')
                 WITH ORDINALITY AS t (part, n));
  ELSE
    RETURN template;
  END CASE;
END $$;

-- Refuses a template whose digests wouldn't fit a destination of this shape.
CREATE OR REPLACE FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  d.shape := shape;
  d := outbox_private.unguarded(d);
  PERFORM outbox_private.check_payload(d, outbox_private.filled(template, jsonb_build_object(
    'summary', 'Outbox: 1 failed', 'details', E'several\nlines', 'url', 'https://example.com/')));
END $$;
