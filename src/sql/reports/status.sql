-- The state of the whole outbox. Each caller gets the counts of the actions that they may see.

-- Whether actions that need no person wait for a destination that is no longer configured.
CREATE OR REPLACE FUNCTION outbox_private.has_stranded_actions(target text, removed boolean) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT removed AND coalesce(
    (SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'sender' AND q.destination = target
     ORDER BY q.agent, q.release_at LIMIT 1),
    (SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'release' AND q.destination = target
     ORDER BY q.release_at LIMIT 1)) IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION outbox_private.most_counted() RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT 10000 $$;

-- What outbox.count answers for a state other than `sent`, or with a null `wanted`, for what needs a person. For
-- one who sees every action, it can come from an index alone.
CREATE OR REPLACE FUNCTION outbox_private.status_count(wanted text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  most CONSTANT integer := outbox_private.most_counted();
  n integer;
BEGIN
  IF NOT outbox_private.sees_all() THEN
    RETURN outbox.count(jsonb_build_object('state', wanted, 'attention', CASE WHEN wanted IS NULL THEN true END));
  ELSIF wanted IS NULL THEN
    SELECT count(*) INTO n
    FROM (SELECT FROM outbox_private.queue q WHERE outbox_private.queued_for_person(q.state, q.flags)
          ORDER BY q.id DESC LIMIT most + 1) s;
  ELSE
    SELECT count(*) INTO n FROM (SELECT FROM outbox_private.queue q WHERE q.state = ANY (ARRAY[wanted])
                                 ORDER BY q.state DESC, q.id DESC LIMIT most + 1) s;
  END IF;
  RETURN jsonb_build_object('count', least(n, most), 'exact', n <= most);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.dispatcher_status() RETURNS jsonb
LANGUAGE sql AS $$
  SELECT jsonb_build_object('alive', outbox_private.dispatcher_alive(), 'name', c.dispatcher,
                            'since', outbox_private.utc(c.active_since),
                            'heartbeat_at', outbox_private.utc(c.heartbeat_at))
  FROM outbox_private.control c
$$;

CREATE OR REPLACE FUNCTION outbox.status() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller text := outbox_private.require_role('read the status', 'agent', 'reviewer');
  counts jsonb := (SELECT jsonb_object_agg(s, outbox_private.status_count(s))
                   FROM unnest('{held, needs_approval, sending, retrying, in_doubt, failed}'::text[]) s);
  attention jsonb := outbox_private.status_count(NULL);
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'counts', (SELECT jsonb_object_agg(key, value -> 'count') FROM jsonb_each(counts)),
    'attention', attention -> 'count',
    'exact', NOT jsonb_path_exists(jsonb_build_array(counts, attention), 'strict $.** ? (@.exact == false)'),
    'agents', CASE WHEN outbox_private.has_role('reviewer') THEN outbox_private.agent_names()
                   ELSE jsonb_build_array(caller) END,
    'dispatcher', outbox_private.dispatcher_status(),
    'paused', outbox_private.pause_list(),
    'chain_problem', outbox_private.chain_problem(),
    'notice_problem', outbox_private.notice_problem(with_detail => outbox_private.has_role('reviewer') AND NOT EXISTS (
      SELECT FROM outbox_private.failing_digest() a WHERE NOT outbox_private.may_review(a))),
    'destinations', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'name', d.name, 'kind', d.kind, 'hold_seconds', trim_scale(extract(epoch FROM d.hold)),
                       'approval_required', d.approval_required, 'removed', d.removed,
                       'description', d.description, 'window_starts', coalesce(d.guards -> 'window_starts', '"queued"'),
                       'approvals', coalesce(d.guards -> 'approvals', '1'),
                       'may_review', may_review,
                       'awaiting_notice', CASE WHEN may_review THEN outbox_private.count_untold(d.name) END,
                       'stranded', outbox_private.has_stranded_actions(d.name, d.removed),
                       'down_since', outbox_private.utc(d.down_since), 'down_error', d.down_error,
                       'down_until', outbox_private.utc(d.down_until), 'down_as_asked', d.down_as_asked,
                       'mailbox_problem', outbox_private.mailbox_problem(d.name, may_review),
                       'lookup_wrong', outbox_private.lookup_wrong(d.name, may_review),
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, caller))) ORDER BY d.name), '[]')
                     FROM outbox.destinations d, outbox_private.may_review_destination(d.name) may_review));
END $$;
GRANT EXECUTE ON FUNCTION outbox.status() TO outbox_agent, outbox_reviewer, outbox_web;

-- For the dispatcher's login, which may not read the whole status.
CREATE OR REPLACE FUNCTION outbox_private.dispatcher_overview() RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_build_object(
    'dispatcher', outbox_private.dispatcher_status(), 'agents', outbox_private.agent_names(),
    'chain_problem', outbox_private.chain_problem(),
    'waiting', EXISTS (SELECT FROM outbox_private.queue WHERE state IN ('held', 'sending', 'retrying')))
$$;
GRANT EXECUTE ON FUNCTION outbox_private.dispatcher_overview() TO outbox_dispatcher;
