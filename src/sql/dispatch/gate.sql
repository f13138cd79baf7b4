-- The gate: the one durable write between an intention and the outside world.
--
-- A call leaves only after a commit here has set its action to `sending` and written its attempt. That happens only for
-- the very version of the action that the call was prepared from, once it is armed under the present rules, and due.
--
-- It locks `control`, then the actions. `pause` locks `control` too, so nothing passes once a pause has committed. A verb
-- holds its action's lock, which the gate never waits for, so the verb always wins against the send.

-- The checks that need more than the action's row in `queue`. If they let it pass, it is counted against the limits.
CREATE OR REPLACE FUNCTION outbox_private.passes_checks(a outbox_private.full_action, call_hash text, moment timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  d outbox_private.destination := outbox_private.destination_of(a);
  flags jsonb;
BEGIN
  IF a.attempts > 0 AND outbox_private.weigh_reports(a.id) THEN
    RETURN false;
  ELSIF a.doubt_since IS NOT NULL AND NOT outbox_private.may_repeat(a, call_hash) THEN
    RETURN false;
  ELSIF a.doubt_since IS NULL AND outbox_private.reopen_denied_doubt(a) THEN
    RETURN false;
  ELSIF a.doubt_since IS NULL AND a.judged_under IS DISTINCT FROM d.rules_version THEN
    PERFORM outbox_private.send_to_arming(ARRAY[outbox_private.queue_row(a)]);
    RETURN false;
  END IF;
  moment := moment - outbox_private.clock_lead();
  flags := outbox_private.run_gate_guards(d, a, moment);
  IF flags = '[]' THEN
    PERFORM outbox_private.run_count_guards(d, a, moment);
  ELSIF flags IS NOT NULL THEN
    PERFORM outbox_private.ask_for_approval(a, flags);
  END IF;
  RETURN coalesce(flags = '[]', false);
END $$;

-- Passes each request whose action is unchanged and may go now, and returns their ids. The caller holds `control`.
CREATE OR REPLACE FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.checked_now();
  known record;
  asked record;
  q outbox_private.queue;
  passing outbox_private.queue[];
  granted outbox_private.gate_request[];
  passed bigint[];
  has_checked boolean := false;
BEGIN
  -- `plain` has the rules' version of each destination that has no guard at the gate.
  SELECT array_agg(d.name) AS names, EXISTS (SELECT FROM outbox_private.pause) AS any_pause,
         (SELECT c.quarantine_id FROM outbox_private.control c) AS quarantine_id,
         ARRAY(SELECT u.action_id FROM outbox_private.unmoved u) AS unmoved,
         jsonb_object_agg(d.name, d.rules_version) FILTER (WHERE NOT outbox_private.may_suppress(d) AND NOT d.guards ?| ARRAY(
           SELECT g.setting FROM outbox_private.guard g WHERE g.phases ?| '{gate, count}')) AS plain
  INTO known FROM outbox_private.destination d WHERE NOT d.removed;

  FOR asked IN
    SELECT r AS request, locked.q, (SELECT true FROM outbox_private.archive a WHERE a.id = r.id) AS has_ended
    FROM jsonb_populate_recordset(NULL::outbox_private.gate_request, requests) r,
    LATERAL (SELECT x AS q FROM outbox_private.queue x WHERE x.id = r.id FOR UPDATE SKIP LOCKED) locked
  LOOP
    q := asked.q;
    CONTINUE WHEN (
      (q.key, q.revision, q.generation, q.attempts)
        = ((asked.request).key, (asked.request).revision, (asked.request).generation, (asked.request).attempts)
      AND q.waits_for IN ('sender', 'release') AND q.release_at <= moment
      AND (q.expires_at IS NULL OR q.expires_at > moment) AND (q.withheld_until IS NULL OR q.withheld_until <= moment)
      AND q.destination = ANY (known.names) AND q.id <> ALL (known.unmoved)) IS NOT TRUE;
    IF known.any_pause AND NOT outbox_private.is_digest(q.is_notification, q.agent) THEN
      CONTINUE WHEN EXISTS (SELECT FROM outbox_private.pauses_on(q.destination, q.agent));
    END IF;
    IF asked.has_ended THEN
      PERFORM outbox_private.notice_doubled_rows();
      EXIT;
    ELSIF q.quarantine_id IS DISTINCT FROM known.quarantine_id THEN
      PERFORM outbox_private.quarantine_rows(ARRAY[q]);
      CONTINUE;
    END IF;
    IF q.attempts > 0 OR (q.judged_under = (known.plain -> q.destination)::integer) IS NOT TRUE THEN
      -- `pause` waits for the gate, so slow checks leave the rest of the batch to be asked for again.
      CONTINUE WHEN has_checked AND clock_timestamp() > moment + interval '1 second';
      has_checked := true;
      CONTINUE WHEN NOT outbox_private.passes_checks(outbox_private.read_action(q.id), (asked.request).call_hash, moment);
    END IF;
    q.state := 'sending';
    q.attempts := q.attempts + 1;
    passing := array_append(passing, q);
    granted := array_append(granted, asked.request);
  END LOOP;

  PERFORM outbox_private.apply_transition('pass', passing);
  WITH written AS (
    INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, reference, call_hash,
                                        passed_at, settling_ms, receiver_hash, lookup_hash, repeat_until)
    SELECT id, attempts + 1, revision, own_epoch, ticket, provider_key, reference, call_hash, moment, settling_ms,
           receiver_hash, lookup_hash,
           least(moment, CASE WHEN attempts > 0
                              THEN outbox_private.first_use(id, provider_key, repeat_ms * interval '1 ms') END)
           + repeat_ms * interval '1 ms'
    FROM unnest(granted)
    RETURNING action_id)
  SELECT array_agg(action_id) INTO passed FROM written;
  RETURN passed;
END $$;

-- One commit for many senders: it records `reports`, and then passes `requests`. A dispatcher that is no longer the active
-- one may still record. Returns {"active", "passed", "locked", "woke"}, where `locked` lists the reports to bring again.
-- The answer stays small, so that it never waits for a frozen reader while it holds locks.
CREATE OR REPLACE FUNCTION outbox_private.commit_batch(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  active boolean := outbox_private.lock_as_dispatcher(own_epoch, own_beat);
  locked bigint[];
  passed bigint[];
  woke boolean := false;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably();
  IF reports <> '[]' THEN
    locked := outbox_private.record_reports(reports);
    woke := EXISTS (SELECT FROM outbox_private.wakeup);
  END IF;
  IF active AND requests <> '[]' THEN
    passed := outbox_private.pass(own_epoch, requests);
  END IF;
  RETURN jsonb_build_object('active', active, 'passed', passed, 'locked', locked, 'woke', woke);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.commit_batch(bigint, bigint, jsonb, jsonb) TO outbox_dispatcher;
