-- The public views. Each is a security barrier, so that a reader's own functions never see a hidden row.

-- The actions that the caller may see. The subqueries ask once a statement, not once a row. The columns are listed because
-- a view that is replaced may gain new ones only at its end.
CREATE OR REPLACE VIEW outbox_private.visible_action AS
SELECT a.id, a.created_at, a.key, a.run, a.key_parts, a.reason, a.not_before, a.after_keys, a.bind, a.agent_revision, a.stops,
       a.edited, a.reviewed, a.held_until, a.approved_flags, a.cancelled_from, a.release_at, a.revision, a.generation,
       a.attempts, a.judged_under, a.armed_at, a.is_notification, a.has_parents, a.destination, a.agent, a.state, a.waits_for,
       a.flags, a.unfilled, a.expires_at, a.withheld_until, a.doubt_since, a.error, a.finished_at, a.settled_by, a.result,
       a.erased_at, outbox_private.etag(a) AS etag
FROM outbox_private.full_action a
WHERE (SELECT outbox_private.may_read())
  AND ((SELECT outbox_private.sees_all()) OR a.agent = (SELECT outbox_private.actor())
       OR (SELECT outbox_private.has_role('reviewer'))
          AND NOT outbox_private.is_hidden(a.id, a.destination, a.agent, (SELECT outbox_private.hidden_destinations())));

-- `if_different` is only for INSERT, and `outcome` only for its RETURNING. The barrier must be here, since
-- PostgreSQL ignores one on a view that is a UNION ALL.
CREATE OR REPLACE VIEW outbox_private.action_row WITH (security_barrier) AS
SELECT a.key, a.destination, r.payload, a.state, a.agent, a.run, a.reason, a.revision, a.flags, a.created_at,
       a.release_at, a.expires_at, CASE a.state WHEN 'sent' THEN a.finished_at END AS sent_at, a.attempts,
       a.result, a.settled_by, a.error, a.not_before,
       CASE WHEN (SELECT outbox_private.hidden_destinations() = '{}') THEN a.after_keys
            ELSE outbox_private.shown_after_keys(a.after_keys, a.agent COLLATE "default") END AS after_keys,
       CASE WHEN (SELECT outbox_private.hidden_destinations() = '{}') THEN a.bind
            ELSE outbox_private.shown_bind(a.bind, a.agent) END AS bind,
       NULL::text AS if_different, NULL::text AS outcome, a.etag
FROM outbox_private.visible_action a
LEFT JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.revision;

-- The empty branch keeps SELECT ... FOR UPDATE from locking the tables' rows.
CREATE OR REPLACE VIEW outbox.actions WITH (security_barrier) AS
SELECT * FROM outbox_private.action_row UNION ALL SELECT * FROM outbox_private.action_row WHERE false;

CREATE OR REPLACE VIEW outbox.revisions WITH (security_barrier) AS
SELECT a.key, r.revision, r.at, r.actor, r.payload
FROM outbox_private.visible_action a JOIN outbox_private.revision r ON r.action_id = a.id;

CREATE OR REPLACE VIEW outbox.attempts WITH (security_barrier) AS
SELECT a.key, t.number, t.revision, t.provider_key, t.reference, t.passed_at, t.finished_at, t.outcome,
       CASE t.outcome WHEN 'delivered' THEN coalesce(t.result, a.result) ELSE t.result END AS result, t.error
FROM outbox_private.visible_action a JOIN outbox_private.attempt t ON t.action_id = a.id;

-- An agent sees what it did, and what happened to its own actions.
CREATE OR REPLACE VIEW outbox.events WITH (security_barrier) AS
SELECT e.id, e.at, e.key, e.type, e.actor, e.detail, e.run, e.xid
FROM outbox_private.event e
WHERE (SELECT outbox_private.may_read())
  AND ((SELECT outbox_private.sees_all())
       OR (SELECT outbox_private.has_role('agent')) AND e.actor = (SELECT outbox_private.actor())
       OR CASE WHEN e.action_id IS NOT NULL
               THEN (SELECT a.agent = (SELECT outbox_private.actor())
                            OR (SELECT outbox_private.has_role('reviewer')) AND NOT outbox_private.is_hidden(
                                 a.id, a.destination, a.agent, (SELECT outbox_private.hidden_destinations()))
                     FROM outbox_private.queue_or_archive a WHERE a.id = e.action_id)
               ELSE (SELECT outbox_private.has_role('reviewer')) AND NOT outbox_private.is_about_hidden(
                      e.type, e.detail, (SELECT outbox_private.hidden_destinations())) END);

CREATE OR REPLACE VIEW outbox.destinations WITH (security_barrier) AS
SELECT d.name, d.kind, d.hold, d.approval_required, d.shape, d.removed, d.down_since,
       CASE WHEN d.down_error IS NOT NULL AND outbox_private.may_review_destination(d.name)
            THEN d.down_error END AS down_error, d.guards,
       (SELECT outbox_private.has_role('agent')) AND NOT d.removed
       AND outbox_private.admits(d.guards, (SELECT outbox_private.actor())) AS may_enqueue,
       (SELECT r.retain FROM outbox_private.retention r WHERE r.destination = d.name) AS retain, d.description,
       outbox_private.next_trial(d.down_until) AS down_until, d.down_as_asked
FROM outbox_private.destination d WHERE outbox_private.is_shown(d.guards);

GRANT SELECT ON outbox.actions, outbox.revisions, outbox.attempts, outbox.events, outbox.destinations
TO outbox_agent, outbox_reviewer, outbox_web;
GRANT SELECT ON outbox.destinations TO outbox_dispatcher;  -- `outbox check` compares them with the config
