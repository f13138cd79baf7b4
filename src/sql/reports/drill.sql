-- What `outbox drill` reads from production. It makes its copy in one READ ONLY transaction, a page at a time.
-- A page is {"last", "rows"}, or null after the end; the next page comes after "last".

-- A copy that lacked the hidden actions would take their repeats for new work, so a drill needs a reviewer who sees all.
CREATE OR REPLACE FUNCTION outbox_private.require_drill_rights() RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
  caller CONSTANT text := outbox_private.require_role('run a drill', 'reviewer');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  IF hidden <> '{}' THEN
    RAISE insufficient_privilege USING HINT = 'An operator can add it to that setting', MESSAGE = format(
      '%s may not run a drill: that copies every action, and it is not among the reviewers of %s',
      outbox_private.quoted(caller), array_to_string(hidden, ', '));
  END IF;
END $$;

-- The latest real result, for the stand-in to answer with. An MCP server has one for each tool, by name.
CREATE OR REPLACE FUNCTION outbox_private.sample_result(d outbox_private.destination) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN d.kind = 'mcp' THEN (
    SELECT jsonb_object_agg(r.payload ->> 'tool', a.result ORDER BY a.id)
    FROM (SELECT x.id, x.revision, x.result FROM outbox_private.archive x
          WHERE x.state = 'sent' AND x.destination = d.name COLLATE "C" ORDER BY x.id DESC LIMIT 200) a,
         outbox_private.find_revision(a.id, a.revision) r
    WHERE r.payload ->> 'tool' IS NOT NULL AND a.result ? 'content' AND NOT a.result ? 'truncated'
  ) ELSE (
    SELECT a.result FROM outbox_private.archive a
    WHERE a.state = 'sent' AND a.destination = d.name COLLATE "C" ORDER BY a.id DESC LIMIT 1) END
$$;

CREATE OR REPLACE FUNCTION outbox.drill_destinations() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT coalesce(jsonb_agg((to_jsonb(d) - '{rules_version, down_until, down_as_asked, time_down}'::text[])
                                    || jsonb_build_object('sample', outbox_private.sample_result(d)) ORDER BY d.name), '[]')
          FROM outbox_private.destination d);
END $$;
GRANT EXECUTE ON FUNCTION outbox.drill_destinations() TO outbox_agent, outbox_reviewer;

-- The period's actions, less the digests, which no agent queued. With `as_they_stand`, also the older ones and
-- every result; an older finished action comes without its payload. A page ends after about 8 MB.
CREATE OR REPLACE FUNCTION outbox.drill_actions(after text, period interval, as_they_stand boolean) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (
    WITH candidate AS MATERIALIZED (
      SELECT a.id, a.key, a.destination, a.agent, a.run, a.created_at, a.after_keys, a.bind, a.state, a.finished_at,
             a.settled_by, a.erased_at, a.agent_revision, a.created_at >= now() - period AS in_period,
             a.key_parts, outbox_private.is_unfinished(a.state, a.flags) AS unfinished,
             CASE WHEN as_they_stand THEN a.result END AS result,
             -- One that will be sent needs its latest payload; a duplicate is compared with the agent's own.
             CASE WHEN NOT as_they_stand OR a.finished_at IS NULL THEN a.revision
                  WHEN a.created_at >= now() - period THEN a.agent_revision END AS revision
      FROM outbox_private.full_action a
      WHERE a.id > coalesce(after::bigint, 0) AND NOT a.is_notification AND (as_they_stand OR a.created_at >= now() - period)
      ORDER BY a.id LIMIT 2000
    ), sized AS (
      SELECT c.*, r.payload, r.addresses, r.bytes,
             sum(coalesce(r.bytes, 0) + octet_length(concat(c.result, c.after_keys)))
               OVER (ORDER BY c.id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
      FROM candidate c LEFT JOIN LATERAL (
        SELECT * FROM outbox_private.revision r WHERE r.action_id = c.id AND r.revision = c.revision LIMIT 1) r ON true
    ), page AS (
      SELECT s.*, (SELECT sha256(convert_to(concat(r.payload, s.bind), 'UTF8')) FROM outbox_private.revision r
                   WHERE s.in_period AND r.action_id = s.id AND r.revision = s.agent_revision
                     AND r.payload IS NOT NULL) AS fingerprint
      FROM sized s WHERE coalesce(s.bytes_before, 0) < 8000000
    )
    SELECT json_build_object('last', max(p.id), 'rows', json_agg(p)) FROM page p HAVING count(*) > 0);
END $$;
GRANT EXECUTE ON FUNCTION outbox.drill_actions(text, interval, boolean) TO outbox_reviewer;

CREATE OR REPLACE FUNCTION outbox.drill_steps(after text) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT json_build_object('last', max(s.key), 'rows', json_agg(s)) FROM (
    SELECT *, sum(octet_length(concat(result, error))) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.step WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) s
    WHERE coalesce(s.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;
GRANT EXECUTE ON FUNCTION outbox.drill_steps(text) TO outbox_reviewer;

CREATE OR REPLACE FUNCTION outbox.drill_values(after text) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT json_build_object('last', max(m.key), 'rows', json_agg(m)) FROM (
    SELECT *, sum(octet_length(value::text)) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.memo WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) m
    WHERE coalesce(m.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;
GRANT EXECUTE ON FUNCTION outbox.drill_values(text) TO outbox_reviewer;

-- The first 10,000 enqueues after the event `after`, by which a drill notices a job that has reached production. "last" is
-- the latest event, and a null `after` asks only for that. Actions with one `likeness` seem to be the same work.
CREATE OR REPLACE FUNCTION outbox.drill_enqueues(after bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN json_build_object('last', (SELECT coalesce(max(id), 0) FROM outbox_private.event), 'rows', ARRAY(
    SELECT json_build_object(
      'key', a.key, 'destination', a.destination, 'agent', e.actor, 'is_new', e.type = 'queued',
      'likeness', coalesce(r.subject_fingerprint::text, r.fingerprint::text, sha256(convert_to(r.payload::text, 'UTF8'))::text))
    FROM (SELECT * FROM outbox_private.event x WHERE x.id > after AND x.type IN ('queued', 'skipped') ORDER BY x.id LIMIT 10000) e,
         outbox_private.read_action(e.action_id) a, outbox_private.find_revision(a.id, a.agent_revision) r
    WHERE NOT a.is_notification ORDER BY e.id));
END $$;
GRANT EXECUTE ON FUNCTION outbox.drill_enqueues(bigint) TO outbox_reviewer;
