-- Proposes a key template for a destination, or for one tool of it.
--
-- A template applies to all that goes there. So it is tried on every offer of both runs, and on production's latest payloads.

-- The payloads that the template in hand has to serve.
CREATE TABLE drill.example (
  round   integer,      -- null for production's
  work    text,         -- offers of one run that share this must get one key, and others another
  at      timestamptz,  -- when production queued it
  payload jsonb NOT NULL,
  bind    jsonb,
  parts   jsonb         -- the candidate members, by path, as they would stand in a key
);

-- The order in which members are tried: those whose names say that they identify work, then others, and last prose.
CREATE FUNCTION drill.member_rank(path text) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN name ~ '(?:^|[._-])(?:id|uuid|number|slug|ref|reference|sku|invoice|order|ticket|customer|client|user|account)$'
                OR name ~ '(?:^|[._-])(?:owner|repo|path|channel|to|email|date|day|week|month|period)$' THEN 1
              WHEN name ~ '(?:^|[._-])(?:subject|title|name)$' THEN 2
              WHEN name ~ '(?:^|[._-])(?:text|html|body|content|base64|message|description|comment|note|summary)$' THEN 4
              ELSE 3 END
  FROM lower(regexp_replace(regexp_replace(path, '(?:[.]0)+$', ''), '([a-z])([A-Z])', '\1_\2', 'g')) name
$$;

-- Fills drill.example. For a tool, its payloads are the arguments.
CREATE FUNCTION drill.gather_examples(target text, tool text) RETURNS void LANGUAGE sql AS $$
  DELETE FROM drill.example;
  INSERT INTO drill.example (round, work, at, payload, bind)
  SELECT round, work, at, CASE WHEN tool IS NULL THEN payload ELSE coalesce(payload -> 'arguments', '{}') END, bind FROM (
    SELECT o.round, concat(o.key, CASE WHEN o.key IN (SELECT key FROM drill.lost_work) THEN o.fingerprint END) AS work,
           NULL::timestamptz AS at, o.payload, o.bind
    FROM drill.offer o WHERE o.destination = target COLLATE "C"
    UNION ALL
    (SELECT NULL, NULL, a.created_at, r.payload, NULL
     FROM drill.copied c JOIN outbox_private.full_action a USING (id), outbox_private.find_revision(c.id, 1) r
     WHERE a.destination = target COLLATE "C" AND r.payload IS NOT NULL ORDER BY c.id DESC LIMIT 2000)) e
  WHERE payload IS NOT NULL AND (tool IS NULL OR payload ->> 'tool' = tool);
$$;

-- The members that every example has, in a form that a key can hold, best first. A time of day is left out, since it may
-- be the same only because the runs were close together.
CREATE FUNCTION drill.candidate_members() RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  paths CONSTANT text[] := ARRAY(
    SELECT dotted FROM drill.leaves((SELECT payload FROM drill.example WHERE round IS NOT NULL LIMIT 1)) l,
                       array_to_string(l.path, '.') dotted
    WHERE NOT EXISTS (SELECT FROM unnest(l.path) step
                      WHERE step ~ '^$|[.{}]|^ | $|^[1-9][0-9]*$' OR outbox_private.has_control(step))
    ORDER BY drill.member_rank(dotted), dotted COLLATE "C" LIMIT 50);
BEGIN
  UPDATE drill.example e SET parts = (
    SELECT jsonb_object_agg(path, part) FROM unnest(paths) path, outbox_private.key_part(e.payload, path) part
    WHERE CASE WHEN length(part) > 255 OR outbox_private.has_control(part) OR e.bind IS NOT NULL AND strpos(part, '{{') > 0
               THEN false
               ELSE part IS NOT NULL AND (e.round IS NULL OR NOT outbox_private.holds_hour(part)
                    AND coalesce(outbox_private.find_weakness(part), '') NOT IN ('a time of day', 'a timestamp')) END);
  RETURN ARRAY(SELECT path FROM unnest(paths) WITH ORDINALITY p (path, place)
               WHERE (SELECT bool_and(coalesce(parts ? path, false)) FROM drill.example) ORDER BY place);
END $$;

-- Its separator is one that no value holds, if there is such a one.
CREATE FUNCTION drill.template_of(prefix text, paths text[]) RETURNS text LANGUAGE sql AS $$
  SELECT prefix || (SELECT string_agg(separator || '{' || path || '}', '') FROM unnest(paths) path)
  FROM unnest('{:, /, |, ~}'::text[]) WITH ORDINALITY s (separator, place)
  ORDER BY EXISTS (SELECT FROM drill.example e, unnest(paths) path WHERE strpos(e.parts ->> path, separator) > 0), place LIMIT 1
$$;

-- How many pieces of work would be lost under the template. Null if it would repeat work, or its keys are too long. Those
-- of production's actions that are at least 20 hours apart count as different work.
CREATE FUNCTION drill.losses_under(template text) RETURNS bigint LANGUAGE sql AS $$
  WITH built AS MATERIALIZED (
    SELECT e.round, e.work, e.at, b.key FROM drill.example e, outbox_private.built_key(template, e.payload, e.bind) b)
  SELECT (SELECT count(DISTINCT (round, work)) - count(DISTINCT (round, key)) FROM built WHERE round IS NOT NULL)
         + (SELECT coalesce(sum(actions - 1), 0)::bigint FROM (
              SELECT count(*) FROM built WHERE round IS NULL GROUP BY key HAVING max(at) - min(at) >= interval '20 hours') m (actions))
  WHERE octet_length(template) <= 255 AND NOT EXISTS (SELECT FROM built WHERE NOT outbox_private.is_name(key))
    AND NOT EXISTS (SELECT key FROM built WHERE round = 2 EXCEPT SELECT key FROM built WHERE round = 1)
    AND NOT EXISTS (SELECT FROM built WHERE round IS NOT NULL GROUP BY round, work HAVING count(DISTINCT key) > 1)
$$;

-- Takes every stable member that identifies work, since too few would lose later work that these runs don't show. Any other
-- joins only to tell actions apart, or if none identifies. Gives a template, or else the reason why there is none.
CREATE FUNCTION drill.choose_template(target text, tool text, OUT template text, OUT reason text) LANGUAGE plpgsql AS $$
DECLARE
  prefix CONSTANT text := regexp_replace(coalesce(tool, target), '[^A-Za-z0-9_.-]', '_', 'g');
  chosen text[] := '{}';
  losses bigint;
  tried bigint;
  path text;
BEGIN
  IF EXISTS (SELECT FROM outbox_private.action child, unnest(child.after_keys || outbox_private.bound_keys(child.bind)) parent
             JOIN drill.offer o ON o.key = parent COLLATE "C"
             WHERE o.destination = target COLLATE "C" AND (tool IS NULL OR o.payload ->> 'tool' = tool)) THEN
    reason := 'other actions name these keys in after_keys or bind, so mend the keys in the job';
    RETURN;
  END IF;
  PERFORM drill.gather_examples(target, tool);
  FOREACH path IN ARRAY drill.candidate_members() LOOP
    EXIT WHEN losses = 0 AND drill.member_rank(path) > CASE WHEN drill.member_rank(chosen[1]) <= 2 THEN 2 ELSE 3 END;
    tried := drill.losses_under(drill.template_of(prefix, chosen || path));
    IF tried IS NOT NULL AND (chosen = '{}' OR tried < losses OR drill.member_rank(path) <= 2
                              OR drill.member_rank(path) = 3 AND drill.member_rank(chosen[1]) = 3) THEN
      chosen := chosen || path;
      losses := tried;
    END IF;
  END LOOP;
  IF drill.member_rank(chosen[1]) > 1 AND chosen <> '{}'
     AND EXISTS (SELECT FROM drill.offer o WHERE o.destination = target COLLATE "C" AND o.recipients IS NOT NULL) THEN
    reason := 'neither a recipient nor an id is the same in both runs, and written alike in every mail that goes there';
  ELSIF losses = 0 THEN
    template := drill.template_of(prefix, chosen);
  ELSIF chosen = '{}' THEN
    reason := 'no member is the same in both runs, and present in every payload that goes there';
  ELSE
    reason := 'the members that are the same in both runs don''t tell the actions apart, here or in production';
  END IF;
END $$;

-- One row for each destination or tool that has had one of these keys. `toml` is a line for the destination's table. That
-- for a tool holds all of the destination's `keys`, old and new. A JSON string is a TOML string too.
CREATE FUNCTION drill.propose_keys(bad_keys text[])
RETURNS TABLE (destination text, tool text, template text, toml text, reason text) LANGUAGE sql AS $$
  WITH proposed AS MATERIALIZED (
    SELECT s.*, t.* FROM (
      SELECT DISTINCT d.name, CASE d.kind WHEN 'mcp' THEN o.payload ->> 'tool' END AS tool,
             coalesce(d.shape #> '{tools, keys}', '{}') AS old_keys
      FROM unnest(bad_keys) bad JOIN drill.offer o ON o.key = bad COLLATE "C" AND o.payload IS NOT NULL
      JOIN outbox_private.destination d ON d.name = o.destination COLLATE "default") s,
    drill.choose_template(s.name, s.tool) t)
  SELECT p.name, p.tool, p.template,
         CASE WHEN p.tool IS NULL THEN 'key = ' || to_json(p.template)
              WHEN p.template IS NOT NULL THEN (
                SELECT 'keys = { ' || string_agg(format('%s = %s', CASE WHEN key ~ '^[A-Za-z0-9_-]+$' THEN key
                                                                        ELSE to_json(key)::text END, value), ', ' ORDER BY key) || ' }'
                FROM jsonb_each(p.old_keys || (SELECT jsonb_object_agg(x.tool, x.template) FROM proposed x
                                               WHERE x.name = p.name AND x.template IS NOT NULL AND x.tool IS NOT NULL))) END,
         p.reason
  FROM proposed p ORDER BY p.name, p.tool
$$;
