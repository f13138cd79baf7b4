-- Names to offer in a filter: agents, runs, whoever has acted, and the types of event.

-- The agents and destinations of the actions that these events queued.
CREATE OR REPLACE FUNCTION outbox_private.agents_in(ids int8multirange, most integer)
RETURNS SETOF outbox_private.known_agent LANGUAGE sql STABLE AS $$
  SELECT q.agent, q.destination
  FROM (SELECT min(e.action_id) AS id
        FROM (SELECT x.* FROM unnest(ids) span, LATERAL (
                SELECT action_id, type, actor, detail FROM outbox_private.event
                WHERE id >= lower(span) AND id < coalesce(upper(span), 9223372036854775807) ORDER BY id LIMIT most) x
              LIMIT most) e
        WHERE e.type = 'queued' GROUP BY e.actor, e.detail ->> 'destination') first,
       LATERAL (SELECT * FROM outbox_private.queue_or_archive x WHERE x.id = first.id LIMIT 1) q
$$;

-- Up to 10,000 agents that have an action which a reviewer may see. The dispatcher notes them as it reads the log.
-- Both ends of what it has yet to read are looked at too.
CREATE OR REPLACE FUNCTION outbox_private.agent_names() RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT to_jsonb(ARRAY(
    SELECT DISTINCT k.agent
    FROM (TABLE outbox_private.known_agent
          UNION SELECT n.* FROM outbox_private.progress p, outbox_private.agents_in(p.unread, 10000) n
          UNION (SELECT agent, destination FROM outbox_private.queue_or_archive ORDER BY id DESC LIMIT 1000)) k
    WHERE k.destination <> ALL ((SELECT outbox_private.hidden_destinations())::text[])
       OR k.agent = (SELECT outbox_private.actor())
    ORDER BY 1 LIMIT outbox_private.most_counted()))
$$;

-- {"names"}: up to 20 runs or actors that hold `q` in any case, with the one that equals it first. Runs come latest
-- first. Actors are the agents, and whoever is behind the latest events.
CREATE OR REPLACE FUNCTION outbox.names(of text, q text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most CONSTANT integer := 20;
  caller text := outbox_private.require_role('read the names of runs and actors', 'reviewer');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  part CONSTANT text := lower(coalesce(outbox_private.filter_text(jsonb_build_object('q', q), 'q'), ''));
  found_names text[];
BEGIN
  IF names.of = 'run' THEN
    found_names := ARRAY(SELECT r.name FROM unnest((outbox_private.find_runs(q, NULL, 1, NULL)).runs) r WHERE q IS NOT NULL)
             || ARRAY(SELECT r.name FROM unnest((outbox_private.find_runs(NULL, nullif(q, ''), most, NULL)).runs) r
                      WHERE r.name IS DISTINCT FROM q);
  ELSIF names.of = 'actor' THEN
    found_names := ARRAY(
      SELECT name FROM (
        SELECT e.actor FROM (SELECT *, row_number() OVER (PARTITION BY actor ORDER BY id DESC) AS place
                             FROM (SELECT * FROM outbox_private.event ORDER BY id DESC LIMIT 15000) latest) e
        WHERE CASE WHEN place > 100 THEN false
                   ELSE hidden = '{}' OR NOT outbox_private.is_hidden_event(e.action_id, e.type, e.detail, caller, hidden) END
        UNION SELECT jsonb_array_elements_text(outbox_private.agent_names())) n (name)
      WHERE strpos(lower(name), part) > 0 ORDER BY name IS DISTINCT FROM q, name LIMIT most);
  ELSE
    PERFORM outbox_private.bad_input('of', 'must be run or actor');
  END IF;
  RETURN jsonb_build_object('names', found_names[:most]);
END $$;
GRANT EXECUTE ON FUNCTION outbox.names(text, text) TO outbox_reviewer, outbox_web;

-- Every type of event: those of actions, then those of the whole outbox, then those of steps.
CREATE OR REPLACE FUNCTION outbox.event_types() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT '{queued, skipped, replaced, correction_refused, filled, flagged, notified, edited, held, sent_back, approval_given,
           approved, cancelled, requeued, sent, unfinished, retrying, failed, in_doubt, resolved, expired, erased, restored,
           hook_refused, bounced,
           paused, resumed, clock_stepped, destination_down, destination_up, lookup_wrong, lookup_trusted, published,
           unpublished, took_over, token_created, token_revoked, suppressed, unsuppressed, mailbox_down, mailbox_up,
           head_adopted, head_lost, head_accepted,
           step_begun, step_done, step_failed, step_skipped, step_reset}'::text[]
$$;
GRANT EXECUTE ON FUNCTION outbox.event_types() TO outbox_agent, outbox_reviewer, outbox_web;
