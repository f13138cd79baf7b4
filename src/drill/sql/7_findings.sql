-- What the drill found. Each list is {"count", "items"}, with the first 10,000 items.

-- Each action beside what the receivers got for it. An arrival that no attempt explains has no action.
CREATE VIEW drill.effect AS
WITH tried AS (
  SELECT DISTINCT action_id, split_part(ltrim(coalesce(reference, provider_key), '<'), '@', 1) AS id
  FROM outbox_private.attempt
), got AS (
  SELECT t.action_id, count(*) AS arrivals FROM drill.arrival r LEFT JOIN tried t USING (id) GROUP BY 1
)
SELECT a.id, a.key, a.destination, a.state, a.error, a.flags, c.state AS production_state,
       coalesce(c.to_send, true) AS to_send, coalesce(g.arrivals, 0) AS arrivals,
       (a.state = 'sent' AND coalesce(c.to_send, true))::integer AS expected
FROM outbox_private.full_action a LEFT JOIN drill.copied c USING (id) FULL JOIN got g ON g.action_id = a.id;

-- Where the receivers and the outbox disagree, and what production sent but staging could not.
CREATE VIEW drill.mismatch AS
SELECT e.id, e.key, e.destination,
       CASE WHEN e.id IS NULL THEN format('%s calls arrived that belong to no action', e.arrivals)
            WHEN e.arrivals <> e.expected THEN format('arrived %s times, not %s', e.arrivals, e.expected)
            ELSE concat('was sent in production, but is ', e.state, ' here', ': ' || e.error) END AS problem
FROM drill.effect e
WHERE e.arrivals IS DISTINCT FROM e.expected OR (e.production_state = 'sent' AND e.state <> 'sent')
UNION ALL
SELECT m.id, a.key, a.destination, m.problem FROM drill.misfire m JOIN outbox_private.full_action a USING (id);

-- One payload under several keys. A daily job may say the same each day, so only those within 20 hours are suspect.
-- Two content keys never are: production's own rule has found that they are new work.
CREATE VIEW drill.same_payload AS
SELECT min(id) AS id, destination, count(*) AS count, array_agg(key ORDER BY id) FILTER (WHERE place <= 20) AS keys,
       array_agg(DISTINCT agent) FILTER (WHERE place <= 20) AS agents,
       coalesce(bool_or(gap < interval '20 hours' AND NOT both_by_content), false) AS suspect
FROM (SELECT a.id, a.key, a.destination, c.agent, c.fingerprint, row_number() OVER same AS place,
             a.created_at - lag(a.created_at) OVER same AS gap,
             outbox_private.content_stem(a.key) || outbox_private.content_stem(lag(a.key) OVER same) IS NOT NULL
               AS both_by_content
      FROM drill.copied c JOIN outbox_private.full_action a USING (id) WHERE c.fingerprint IS NOT NULL
      WINDOW same AS (PARTITION BY a.destination, c.fingerprint ORDER BY a.created_at, a.id)) s
GROUP BY destination, fingerprint HAVING count(*) > 1;

-- What the job's second run queued. A twin is an action of the first run for the same destination, whose key the second
-- run didn't use: the one with the same payload, or else the one in the same place among those left.
CREATE VIEW drill.repeated AS
WITH second AS (SELECT * FROM drill.round WHERE number = 2),
queued AS (
  SELECT a.id, a.key, a.destination, a.id > (SELECT action_id FROM second) AS again,
         sha256(convert_to(r.payload::text, 'UTF8')) AS fingerprint
  FROM outbox_private.full_action a JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.agent_revision
  WHERE a.id > (SELECT action_id FROM drill.round WHERE number = 1)
    AND (a.id > (SELECT action_id FROM second)
         OR NOT EXISTS (SELECT FROM outbox_private.event e
                        WHERE e.action_id = a.id AND e.type = 'skipped' AND e.id > (SELECT event_id FROM second)))
), by_payload AS (
  SELECT *, row_number() OVER (PARTITION BY again, destination, fingerprint ORDER BY id) AS nth FROM queued
), matched AS (
  SELECT *, count(*) OVER (PARTITION BY destination, fingerprint, nth) = 2 AS same_payload FROM by_payload
), placed AS (
  SELECT *, CASE WHEN same_payload THEN fingerprint::text || nth
                 ELSE (row_number() OVER (PARTITION BY again, destination, same_payload ORDER BY id))::text END AS pair
  FROM matched
), paired AS (
  SELECT *, min(key) FILTER (WHERE NOT again) OVER (PARTITION BY destination, pair) AS twin FROM placed
)
SELECT id, key, destination, twin, same_payload FROM paired WHERE again;

CREATE VIEW drill.unsent AS
SELECT id, key, destination, state, coalesce(error, flags -> 0 ->> 'message') AS reason
FROM drill.effect WHERE to_send AND state <> 'sent';

-- The job's actions that wait for a person, as they would in production.
CREATE VIEW drill.lookalike AS
SELECT a.id, a.key, a.destination, flag ->> 'twin' AS twin,
       (SELECT max(r.number) FROM drill.round r WHERE r.action_id < a.id) AS run
FROM outbox_private.queue a, jsonb_array_elements(a.flags) flag WHERE flag ->> 'code' = 'lookalike';

-- What deserves a look, and decides no verdict. A replay's weak keys are sought among its latest 10,000 actions.
CREATE FUNCTION drill.find_warnings(for_job boolean)
RETURNS TABLE (key text, destination text, code text, message text) LANGUAGE sql AS $$
  SELECT a.key, a.destination, 'weak_key', message
  FROM (SELECT DISTINCT outbox_private.action_id(o.key) FROM drill.offer o WHERE for_job
        UNION ALL
        (SELECT id FROM drill.copied WHERE NOT for_job AND to_send ORDER BY id DESC LIMIT 10000)) tried (id),
       outbox_private.read_action(tried.id) a, outbox_private.destination_of(a) d,
       outbox_private.weak_key_warning(d, a) message
  WHERE d.guards ? 'weak_keys' AND message IS NOT NULL
  UNION ALL
  SELECT key, destination, code, message FROM drill.doubtful_use WHERE for_job
  UNION ALL
  SELECT o.key, o.destination, 'mail_destination',
         'Several destinations take mail, and OUTBOX_SMTP_URL named this one: set OUTBOX_DESTINATION if the job uses another.'
  FROM (SELECT x.key, x.destination FROM drill.offer x JOIN drill.guessed_destination g ON g.name = x.destination
        WHERE outbox_private.content_stem(x.key) IS NOT NULL ORDER BY x.id LIMIT 1) o
  UNION ALL
  SELECT NULL, NULL, 'not_watched', format('Production could not be asked what it took during run %s: %s', round, error)
  FROM drill.unwatched_run
$$;

CREATE FUNCTION drill.list(findings regclass) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  list jsonb;
BEGIN
  EXECUTE format($q$
    WITH found AS MATERIALIZED (SELECT * FROM %s)
    SELECT jsonb_build_object('count', (SELECT count(*) FROM found),
                              'items', coalesce(jsonb_agg(to_jsonb(f) - 'id' ORDER BY f.id), '[]'))
    FROM (SELECT * FROM found ORDER BY id LIMIT 10000) f$q$, findings) INTO list;
  RETURN list;
END $$;

CREATE FUNCTION drill.rounds() RETURNS jsonb LANGUAGE sql AS $$
  SELECT jsonb_agg(jsonb_build_object(
           'queued', e.queued, 'duplicates', e.duplicates, 'steps_skipped', e.steps_skipped,
           'effects', (SELECT count(*) FROM drill.arrival WHERE round = r.number)) ORDER BY r.number)
  FROM (SELECT *, lead(event_id) OVER (ORDER BY number) AS last_id FROM drill.round) r,
  LATERAL (SELECT count(*) FILTER (WHERE type = 'queued') AS queued,
                  count(*) FILTER (WHERE type = 'skipped') AS duplicates,
                  count(*) FILTER (WHERE type = 'step_skipped') AS steps_skipped
           FROM outbox_private.event WHERE id > r.event_id AND (id <= r.last_id OR r.last_id IS NULL)) e
$$;

CREATE FUNCTION drill.findings(for_job boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE drill.warning AS SELECT row_number() OVER () AS id, * FROM drill.find_warnings(for_job);
  CREATE TABLE drill.lost AS SELECT * FROM drill.lost_work WHERE for_job;
  CREATE TABLE drill.proposal AS SELECT row_number() OVER () AS id, * FROM drill.propose_keys(ARRAY(
    SELECT key FROM drill.repeated WHERE for_job UNION SELECT key FROM drill.lost));
  RETURN jsonb_build_object(
    'actions', (SELECT count(*) FROM drill.copied WHERE in_period),
    'erased', (SELECT count(*) FROM drill.copied WHERE in_period AND fingerprint IS NULL),
    'older_keys', (SELECT count(*) FROM drill.copied WHERE NOT in_period),
    'rounds', drill.rounds(),
    'mismatches', drill.list('drill.mismatch'),
    'unsent', drill.list('drill.unsent'),
    'same_payload', drill.list('drill.same_payload')
                    || jsonb_build_object('suspect', (SELECT count(*) FROM drill.same_payload WHERE suspect)),
    'repeated', CASE WHEN for_job THEN drill.list('drill.repeated') ELSE '{"count": 0, "items": []}' END,
    'lost', drill.list('drill.lost'),
    'lookalikes', drill.list('drill.lookalike'),
    'warnings', drill.list('drill.warning'),
    'proposals', drill.list('drill.proposal'),
    'unanswered', drill.list('drill.unanswered_read'),
    'in_production', drill.list('drill.in_production')
                     || jsonb_build_object('suspect', (SELECT count(*) FROM drill.in_production WHERE suspect)));
END $$;
