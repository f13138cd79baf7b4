-- Seeds an empty, migrated outbox with a day's history and a queue, straight into its tables. As the owner:
--
--   psql -v finished=1000000 -v held=100000 -v blocked=0 -f tests/bench/fill.sql URL
--
-- Among the oldest are a rare agent (auditor), destination (letters) and run (run-0). One finished action in a
-- thousand failed, ten were cancelled, and one waiting action in a thousand needs approval.
\set ON_ERROR_STOP on
SET maintenance_work_mem = '512MB';
SET jit = off;
SET synchronous_commit = off;
BEGIN;
-- Indexes are built once, after the load.
CREATE TEMP TABLE dropped ON COMMIT DROP AS
SELECT coalesce('ALTER TABLE ' || i.indrelid::regclass || ' DROP CONSTRAINT ' || quote_ident(c.conname),
                'DROP INDEX ' || i.indexrelid::regclass) AS undo,
       coalesce('ALTER TABLE ' || i.indrelid::regclass || ' ADD CONSTRAINT ' || quote_ident(c.conname) || ' '
                || pg_get_constraintdef(c.oid), pg_get_indexdef(i.indexrelid)) AS redo
FROM pg_index i LEFT JOIN pg_constraint c ON c.conindid = i.indexrelid
WHERE i.indrelid::regclass::text ~ '^outbox_private[.](action|queue|archive|revision|attempt|event)$';
SELECT undo FROM dropped \gexec

INSERT INTO outbox_private.destination (name, kind, hold, approval_required, shape)
VALUES ('email', 'smtp', '10 min', false, '{}'), ('posts', 'http', '10 min', false, '{}'),
       ('letters', 'http', '10 min', false, '{}')
ON CONFLICT DO NOTHING;

CREATE TEMP VIEW seed AS
SELECT n::bigint AS id, CASE WHEN n > :finished AND n <= :finished + :held THEN at + interval '2 days' ELSE at END AS release_at,
       1 AS revision, 1 AS generation, (state IN ('sent', 'failed'))::integer AS attempts, 1 AS judged_under,
       at AS created_at, false AS is_notification, n > :finished + :held AS has_parents, 'digest-client-' || n AS key,
       'run-' || n / 500 AS run, CASE WHEN n <= 5 THEN 'letters' WHEN n % 3 = 0 THEN 'posts' ELSE 'email' END AS destination,
       CASE WHEN n BETWEEN 6 AND 10 THEN 'auditor' ELSE 'agent-' || n % 8 END AS agent, state,
       CASE WHEN n > :finished + :held THEN 'parent' WHEN state = 'held' THEN 'release' END AS waits_for,
       CASE state WHEN 'needs_approval' THEN outbox_private.flag('held_by_reviewer', 'Held for approval.') ELSE '[]' END AS flags,
       NULL::jsonb AS unfilled, NULL::timestamptz AS expires_at, NULL::timestamptz AS withheld_until,
       NULL::timestamptz AS doubt_since, CASE state WHEN 'failed' THEN 'The receiver refused it.' END AS error,
       CASE WHEN n <= :finished THEN at END AS finished_at, CASE state WHEN 'sent' THEN 'reply' END AS settled_by,
       CASE state WHEN 'sent' THEN '{"status": 200}'::jsonb END AS result, NULL::timestamptz AS erased_at,
       (SELECT quarantine_id FROM outbox_private.control) AS quarantine_id
FROM (SELECT n, now() - interval '23 hours' * (1 - n::float / (:finished + :held + :blocked + 1)) AS at,
             CASE WHEN n > :finished THEN CASE WHEN n % 1000 = 0 THEN 'needs_approval' ELSE 'held' END
                  WHEN n % 1000 = 0 THEN 'failed' WHEN n % 100 = 50 THEN 'cancelled' ELSE 'sent' END AS state
      FROM generate_series(1, :finished + :held + :blocked) n) numbered;

INSERT INTO outbox_private.action (id, key, run, reason, created_at) OVERRIDING SYSTEM VALUE
SELECT id, key, run, 'The weekly digest for client ' || id, created_at FROM seed;
SELECT setval('outbox_private.action_id_seq', max(id)) FROM outbox_private.action;
INSERT INTO outbox_private.queue SELECT * FROM seed WHERE NOT outbox_private.is_archived(state);
INSERT INTO outbox_private.archive SELECT * FROM seed WHERE outbox_private.is_archived(state);

INSERT INTO outbox_private.revision (action_id, revision, at, actor, payload, addresses, bytes, fingerprint, compared_at)
SELECT id, 1, created_at, agent,
       jsonb_build_object('to', 'client' || id || '@example.com', 'subject', 'Your week ' || id,
                          'text', 'Hello, here is what happened in your account this week.'),
       CASE destination WHEN 'email' THEN jsonb_build_object('to', jsonb_build_array(
         jsonb_build_object('name', '', 'address', 'client' || id || '@example.com'))) END, 130,
       md5(key)::uuid, created_at
FROM seed;

INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, passed_at, finished_at, outcome)
SELECT id, 1, 1, 0, id::text, md5(key), finished_at, finished_at, CASE state WHEN 'sent' THEN 'delivered' ELSE 'rejected' END
FROM seed WHERE attempts > 0;

INSERT INTO outbox_private.event (at, action_id, key, type, actor, run)
SELECT a.created_at, a.id, a.key, e.type, CASE e.type WHEN 'queued' THEN a.agent ELSE 'dispatcher' END, a.run
FROM seed a,
     LATERAL (VALUES ('queued'), (CASE WHEN a.finished_at IS NOT NULL THEN a.state END)) e (type)
WHERE e.type IS NOT NULL;

SELECT redo FROM dropped \gexec
COMMIT;
VACUUM ANALYZE;

-- As a dispatcher would have read it.
SET enable_seqscan = off;
SET plan_cache_mode = force_generic_plan;
DO $$ BEGIN WHILE outbox_private.read_batch(false) LOOP COMMIT; END LOOP; END $$;
UPDATE outbox_private.queue_depth c
SET began_at = now(), began_with = (SELECT totals FROM outbox_private.progress),
    depths = (SELECT coalesce(jsonb_object_agg(destination, n), '{}')
              FROM (SELECT destination, count(*) AS n FROM outbox_private.queue WHERE state = c.state GROUP BY 1) counted);
VACUUM ANALYZE outbox_private.event_count, outbox_private.progress, outbox_private.pending_alert, outbox_private.run;
