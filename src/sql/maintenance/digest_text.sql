-- The words of a digest, and how they get into the configured payload.

CREATE OR REPLACE FUNCTION outbox_private.percent_encoded(value text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT string_agg(CASE WHEN c COLLATE "C" ~ '[A-Za-z0-9_~-]' THEN c
                         ELSE upper(regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g')) END,
                    '' ORDER BY n)
  FROM string_to_table(value, NULL) WITH ORDINALITY AS t (c, n)
$$;

-- Others' text as part of a line. It can't break or reorder the line, nor open a chat's <!mention> or <link|label>.
CREATE OR REPLACE FUNCTION outbox_private.safe_line(value text) RETURNS text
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

CREATE OR REPLACE FUNCTION outbox_private.digest_line(a outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('%s (%s, from %s) %s. %s', outbox_private.safe_line(a.key), a.destination, outbox_private.safe_line(a.agent),
    CASE a.state WHEN 'needs_approval' THEN 'needs approval' WHEN 'in_doubt' THEN 'is in doubt'
                 WHEN 'failed' THEN 'failed' WHEN 'sent' THEN 'is unfinished' ELSE 'is blocked' END,
    outbox_private.safe_line(CASE WHEN a.state IN ('failed', 'in_doubt') THEN a.error ELSE a.flags #>> '{-1,message}' END))
$$;

-- Fills each {{name}} in the template's strings, in one pass, so that what is filled in is never read again. A string is
-- HTML if its member's name says so, or if it holds a closing tag.
CREATE OR REPLACE FUNCTION outbox_private.filled_digest(template jsonb, words jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  string record;
BEGIN
  FOR string IN
    WITH RECURSIVE part (path, member, value) AS (
      SELECT '{}'::text[], '', template
      UNION ALL
      SELECT p.path || c.step, coalesce(c.member, p.member), c.value FROM part p, LATERAL (
        SELECT key, key, value FROM jsonb_each(CASE jsonb_typeof(p.value) WHEN 'object' THEN p.value END)
        UNION ALL
        SELECT (place - 1)::text, NULL, item
        FROM jsonb_array_elements(CASE jsonb_typeof(p.value) WHEN 'array' THEN p.value END) WITH ORDINALITY i (item, place)
      ) c (step, member, value))
    SELECT path, value #>> '{}' AS text, member ILIKE '%html%' OR value #>> '{}' ~ '</[A-Za-z]' AS is_html
    FROM part WHERE jsonb_typeof(value) = 'string'
  LOOP
    template := jsonb_set(template, string.path, (
      SELECT to_jsonb(coalesce(string_agg(CASE WHEN piece[2] IS NULL THEN piece[1]
                                               WHEN string.is_html THEN outbox_private.as_html(words ->> piece[2])
                                               ELSE words ->> piece[2] END, '' ORDER BY n), ''))
      FROM regexp_matches(string.text, '(\{\{(summary|details|url)\}\}|[^{]+|\{)', 'g') WITH ORDINALITY t (piece, n)));
  END LOOP;
  RETURN template;
END $$;

-- Refuses a template whose digests wouldn't fit a destination of this shape.
CREATE OR REPLACE FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  d.shape := shape;
  d := outbox_private.without_guards(d);
  PERFORM outbox_private.check_payload(d, outbox_private.filled_digest(template, jsonb_build_object(
    'summary', 'Outbox: 1 failed', 'details', E'several\nlines', 'url', 'https://example.com/')));
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.check_digest(jsonb, jsonb) TO outbox_dispatcher;
