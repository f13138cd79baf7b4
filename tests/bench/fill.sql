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
WHERE i.indrelid = ANY ('{outbox_private.action, outbox_private.revision, outbox_private.attempt, outbox_private.event}'::regclass[]);
SELECT undo FROM dropped \gexec

INSERT INTO outbox_private.destination (name, kind, hold, approval_required, shape)
VALUES ('email', 'smtp', '10 min', false, '{}'), ('posts', 'http', '10 min', false, '{}'),
       ('letters', 'http', '10 min', false, '{}')
ON CONFLICT DO NOTHING;

INSERT INTO outbox_private.action (key, destination, agent, run, reason, created_at, state, stage, armed, release_at,
                                   flags, attempts, finished_at, result, settled_by, error)
SELECT 'digest-client-' || n, CASE WHEN n <= 5 THEN 'letters' WHEN n % 3 = 0 THEN 'posts' ELSE 'email' END,
       CASE WHEN n BETWEEN 6 AND 10 THEN 'auditor' ELSE 'agent-' || n % 8 END, 'run-' || n / 500,
       'The weekly digest for client ' || n, at, state,
       CASE WHEN n > :finished + :held THEN 'blocked' ELSE 'ready' END, true,
       CASE WHEN n > :finished AND n <= :finished + :held THEN at + interval '2 days' ELSE at END,
       CASE state WHEN 'needs_approval' THEN outbox_private.flag('held_by_reviewer', 'Held for approval.') ELSE '[]' END,
       (state IN ('sent', 'failed'))::integer, CASE WHEN n <= :finished THEN at END,
       CASE state WHEN 'sent' THEN '{"status": 200}'::jsonb END, CASE state WHEN 'sent' THEN 'reply' END,
       CASE state WHEN 'failed' THEN 'The receiver refused it.' END
FROM (SELECT n, now() - interval '23 hours' * (1 - n::float / (:finished + :held + :blocked + 1)) AS at,
             CASE WHEN n > :finished THEN CASE WHEN n % 1000 = 0 THEN 'needs_approval' ELSE 'held' END
                  WHEN n % 1000 = 0 THEN 'failed' WHEN n % 100 = 50 THEN 'cancelled' ELSE 'sent' END AS state
      FROM generate_series(1, :finished + :held + :blocked) n) seed;

INSERT INTO outbox_private.revision (action_id, revision, at, actor, payload, addresses, bytes, fingerprint, compared_at)
SELECT id, 1, created_at, agent,
       jsonb_build_object('to', 'client' || id || '@example.com', 'subject', 'Your week ' || id,
                          'text', 'Hello, here is what happened in your account this week.'),
       CASE destination WHEN 'email' THEN jsonb_build_object('to', jsonb_build_array(
         jsonb_build_object('name', '', 'address', 'client' || id || '@example.com'))) END, 130,
       md5(key)::uuid, created_at
FROM outbox_private.action;

INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, passed_at, finished_at, outcome)
SELECT id, 1, 1, 0, id::text, md5(key), finished_at, finished_at, CASE state WHEN 'sent' THEN 'delivered' ELSE 'rejected' END
FROM outbox_private.action WHERE attempts > 0;

INSERT INTO outbox_private.event (at, action_id, key, type, actor, run)
SELECT a.created_at, a.id, a.key, e.type, CASE e.type WHEN 'queued' THEN a.agent ELSE 'dispatcher' END, a.run
FROM outbox_private.action a,
     LATERAL (VALUES ('queued'), (CASE WHEN a.finished_at IS NOT NULL THEN a.state END)) e (type)
WHERE e.type IS NOT NULL;

SELECT redo FROM dropped \gexec
COMMIT;
VACUUM ANALYZE outbox_private.action, outbox_private.revision, outbox_private.attempt, outbox_private.event;

-- As a dispatcher would have read it.
SET enable_seqscan = off;
SET plan_cache_mode = force_generic_plan;
DO $$ BEGIN WHILE outbox_private.read_batch(false) LOOP COMMIT; END LOOP; END $$;
UPDATE outbox_private.census c
SET began_at = now(), began_with = (SELECT totals FROM outbox_private.progress),
    depths = (SELECT coalesce(jsonb_object_agg(destination, n), '{}')
              FROM (SELECT destination, count(*) AS n FROM outbox_private.action
                    WHERE state = c.state AND state <> 'sent' GROUP BY 1) counted);
VACUUM ANALYZE outbox_private.tally, outbox_private.progress, outbox_private.news, outbox_private.run;
