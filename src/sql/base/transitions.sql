-- The state machine. change.sql refuses any change that this table doesn't allow. The diagram in the architecture's
-- page and each action's `allowed_verbs` are made from it too.

-- The state, with two special cases that allow different changes: 'settling' is `retrying` while an attempt may have
-- arrived, and 'unfinished' is `sent` while the work isn't done.
CREATE OR REPLACE FUNCTION outbox_private.exact_state(state text, doubt_since timestamptz, flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN state = 'retrying' AND doubt_since IS NOT NULL THEN 'settling'
              WHEN outbox_private.is_unfinished(state, flags) THEN 'unfinished' ELSE state END
$$;

-- An action in one of the `sources` may go to one of the `targets`, or keep its state. From the `fixed` sources it may only
-- keep it. A verb is `made_by` a 'reviewer', or by 'either' a reviewer or the action's agent. `if_erased` says whether a verb
-- applies to an erased action too.
CREATE OR REPLACE VIEW outbox_private.transition (name, made_by, event, if_erased, sources, targets, fixed) AS
VALUES
  ('approve',    'reviewer',   'approved',   false, '{held, needs_approval, retrying, settling}'::text[], '{held}'::text[],
                                                    '{retrying, settling}'::text[]),
  ('hold',       'reviewer',   'held',       false, '{held, retrying}', '{needs_approval}', '{}'),
  ('send_back',  'reviewer',   'sent_back',  false, '{held, needs_approval, retrying}', '{needs_approval}', '{}'),
  ('edit',       'reviewer',   'edited',     false, '{held, needs_approval, retrying, failed, cancelled, expired}',
                                                    '{needs_approval}', '{failed, cancelled, expired}'),
  ('cancel',     'either',     'cancelled',  true,  '{held, needs_approval, retrying, failed, cancelled}', '{cancelled}', '{}'),
  ('uncancel',   'reviewer',   'requeued',   false, '{cancelled}', '{held, needs_approval, retrying, failed}', '{}'),
  ('requeue',    'reviewer',   'requeued',   false, '{failed, cancelled, expired}', '{held, needs_approval}', '{}'),
  ('resolve',    'reviewer',   'resolved',   true,  '{in_doubt, settling, unfinished}', '{sent, failed}', '{}'),
  ('erase',      'reviewer',   'erased',     true,  '{sent, failed, cancelled, expired}', '{}', '{}'),

  -- These are parts of `enqueue` and `begin_bulk`.
  ('replace',    'caller',     'replaced',   false, '{held, needs_approval}', '{held, needs_approval}', '{}'),
  ('withhold',   'caller',     NULL,         false, '{held, needs_approval, retrying}', '{}', '{}'),

  -- Before the gate.
  ('fill',       'dispatcher', 'filled',     false, '{held, needs_approval}', '{held, needs_approval}', '{}'),
  ('arm',        'dispatcher', 'flagged',    false, '{held, needs_approval, retrying, settling}', '{held, needs_approval}',
                                                    '{settling}'),
  ('reschedule', 'dispatcher', NULL,         false, '{held, needs_approval, retrying, settling, sending, in_doubt, cancelled}',
                                                    '{}', '{}'),
  ('expire',     'dispatcher', 'expired',    false, '{held, needs_approval, retrying}', '{expired}', '{}'),
  ('pass',       'dispatcher', NULL,         false, '{held, retrying, settling}', '{sending}', '{}'),

  -- What an attempt, a lookup or a guard at the gate leads to. A report may come late, and evidence that the call
  -- arrived counts in any state.
  ('flag',       'dispatcher', 'flagged',    true,  '{held, retrying, settling, sending, in_doubt}', '{needs_approval}', '{}'),
  ('retry',      'dispatcher', 'retrying',   true,  '{held, retrying, settling, sending, in_doubt}', '{retrying, settling}',
                                                    '{}'),
  ('fail',       'dispatcher', 'failed',     true,  '{held, retrying, settling, sending, in_doubt}', '{failed}', '{}'),
  ('doubt',      'dispatcher', 'in_doubt',   true,  array_remove(outbox_private.all_states(), 'sent') || '{settling}',
                                                    '{in_doubt}', '{}'),
  ('deliver',    'dispatcher', 'sent',       true,  outbox_private.all_states() || '{settling, unfinished}', '{sent}', '{}'),
  ('arrive',     'dispatcher', 'unfinished', true,  outbox_private.all_states() || '{settling, unfinished}', '{unfinished}',
                                                    '{}'),

  -- After the database has gone back in time.
  ('quarantine', 'dispatcher', 'flagged',    true,  array_remove(outbox_private.all_states(), 'sent')
                                                    || '{settling, unfinished}',
                                                    '{needs_approval, in_doubt}', '{}'),
  ('restore',    'dispatcher', 'restored',   true,  array_remove(outbox_private.all_states(), 'sent')
                                                    || '{settling, unfinished}',
                                                    '{in_doubt}', '{}');

CREATE OR REPLACE FUNCTION outbox_private.allows(t outbox_private.transition, source text, target text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT source = ANY (t.sources) AND (target = source OR target = ANY (t.targets) AND source <> ALL (t.fixed))
$$;

-- Whether a verb can only delay or stop an action. For such a verb only a new payload makes an etag stale, and its bulk
-- form first keeps all its actions from the gate.
CREATE OR REPLACE FUNCTION outbox_private.only_stops(verb text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT verb IN ('cancel', 'hold') $$;

-- The states from which a verb may be allowed; null for an unknown verb.
CREATE OR REPLACE FUNCTION outbox.verb_states(verb text) RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT ARRAY(SELECT DISTINCT CASE s WHEN 'settling' THEN 'retrying' WHEN 'unfinished' THEN 'sent' ELSE s END
               FROM unnest(t.sources) s ORDER BY 1)
  FROM outbox_private.transition t WHERE t.name = verb AND t.made_by IN ('reviewer', 'either')
$$;
GRANT EXECUTE ON FUNCTION outbox.verb_states(text) TO outbox_agent, outbox_reviewer, outbox_web;

-- The verbs that the caller may use on the action as it stands. A verb may still refuse for a reason of its own.
CREATE OR REPLACE FUNCTION outbox_private.allowed_verbs(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  callers text[] := CASE WHEN outbox_private.may_review(a) THEN '{reviewer, either}'
                         WHEN a.agent = outbox_private.actor() THEN '{either}' END;
BEGIN
  RETURN to_jsonb(ARRAY(
    SELECT t.name FROM outbox_private.transition t
    WHERE t.made_by = ANY (callers) AND outbox_private.exact_state(a.state, a.doubt_since, a.flags) = ANY (t.sources)
      AND (t.if_erased OR a.erased_at IS NULL) AND NOT (t.name = 'send_back' AND a.is_notification)));
END $$;
