-- The gate: the one durable write between an intention and the outside world.

-- A retrying action isn't armed again after an edit, so a twin that was let through before the edit committed is
-- found here. Turns the locked action back if it has one.
CREATE OR REPLACE FUNCTION outbox_private.stopped_as_lookalike(wanted bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
  flag jsonb := '[]';
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = wanted;
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  IF d.guards ? 'lookalike' AND NOT coalesce(a.approved_flags, '[]') @> '[{"code": "lookalike"}]' THEN
    flag := outbox_private.recheck_likeness(d, a.id, a.revision);
  END IF;
  PERFORM outbox_private.turn_back(a, flag) WHERE flag <> '[]';
  RETURN flag <> '[]';
END $$;

-- may_repeat, for an action that the caller has locked.
CREATE OR REPLACE FUNCTION outbox_private.may_repeat_locked(wanted bigint, call_digest text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT outbox_private.may_repeat(a, call_digest) FROM outbox_private.action a WHERE a.id = wanted);
END $$;

-- When an action's first call under this key passed, if any has. A provider counts the key's life from then.
-- It is early enough that a window of this `length` ends no later than it did for any of those calls.
CREATE OR REPLACE FUNCTION outbox_private.first_use(wanted bigint, used_key text, length interval) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT min(least(outbox_private.steady(t.passed_at) + outbox_private.clock_lead(), t.repeat_until - length))
          FROM outbox_private.attempt t WHERE t.action_id = wanted AND t.provider_key = used_key);
END $$;

-- Sets `sending` and writes the attempt for each request whose action is unchanged and may go now.
-- Returns their ids. The caller holds the control row.
--
-- The same write arms an action that is ready but unarmed, if arming would find nothing. If its destination has
-- changed or it may have a twin, it is armed in full first, and judged again.
CREATE OR REPLACE FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := outbox_private.checked_now();
  limited text[];
  gone text[];
  windowless text[];
  any_pause boolean;
  unmoved bigint[];
  passed bigint[];
  unarmed bigint[];
BEGIN
  SELECT coalesce(array_agg(d.name) FILTER (WHERE d.guards ?| '{amount, rate}'), '{}'),
         coalesce(array_agg(d.name) FILTER (WHERE d.removed), '{}'),
         coalesce(array_agg(d.name) FILTER (WHERE outbox_private.gate_can_arm(d)), '{}'),
         EXISTS (SELECT FROM outbox_private.pause), ARRAY(SELECT u.action_id FROM outbox_private.unmoved u)
  INTO limited, gone, windowless, any_pause, unmoved FROM outbox_private.destination d;

  WITH asked AS MATERIALIZED (
    -- Judged on the locked row, so on its latest version.
    SELECT r.*, NOT a.own AND a.destination = ANY (limited) AS is_limited,
           a.edited AND a.attempts > 0 AND a.doubt_since IS NULL AND NOT a.own AS may_be_unjudged,
           a.denied_from IS NOT NULL AND a.doubt_since IS NULL AS rests_on_a_no,
           NOT a.armed AND (a.destination <> ALL (windowless)
                            OR EXISTS (SELECT FROM outbox_private.shares_content(r.id, a.revision))) AS needs_arming,
           (a.key, a.revision, a.generation, a.attempts) = (r.key, r.revision, r.generation, r.attempts)
           AND a.state IN ('held', 'retrying') AND a.stage = 'ready' AND a.destination <> ALL (gone)
           AND a.release_at <= moment AND (a.expires_at IS NULL OR a.expires_at > moment)
           AND (a.withheld_until IS NULL OR a.withheld_until <= moment) AND r.id <> ALL (unmoved)
           AND (a.doubt_since IS NULL OR outbox_private.may_repeat_locked(r.id, r.digest))
           AND (a.own OR NOT any_pause OR NOT EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
           AS may_go
    FROM jsonb_to_recordset(requests) AS r (id bigint, revision integer, generation integer, attempts integer,
                                            ticket text, provider_key text, reference text, digest text,
                                            repeat_ms bigint, settling_ms bigint, key text,
                                            receiver_digest text, lookup_digest text),
    LATERAL (SELECT x.key, x.destination, x.agent, x.own, x.state, x.stage, x.armed, x.release_at, x.expires_at,
                    x.revision, x.generation, x.attempts, x.edited, x.doubt_since, x.withheld_until, x.denied_from
             FROM outbox_private.action x WHERE x.id = r.id FOR NO KEY UPDATE SKIP LOCKED) a
  ), allowed AS MATERIALIZED (
    SELECT r.* FROM asked r
    WHERE CASE WHEN r.may_go IS NOT TRUE OR r.needs_arming THEN false
               WHEN CASE WHEN r.rests_on_a_no THEN outbox_private.took_back_no(r.id) END THEN false
               WHEN CASE WHEN r.may_be_unjudged THEN outbox_private.stopped_as_lookalike(r.id) END THEN false
               WHEN r.is_limited THEN outbox_private.within_limits(r.id, moment)
               ELSE true END
  ), sending AS (
    UPDATE outbox_private.action a
    SET state = 'sending', armed = true, attempts = a.attempts + 1, spends = a.spends OR r.is_limited
    FROM allowed r WHERE a.id = r.id
    RETURNING r.*
  ), written AS (
    INSERT INTO outbox_private.attempt
      (action_id, number, revision, epoch, ticket, provider_key, reference, digest, passed_at, settling_ms,
       receiver_digest, lookup_digest, repeat_until)
    SELECT id, attempts + 1, revision, own_epoch, ticket, provider_key, reference, digest, moment, settling_ms,
           receiver_digest, lookup_digest,
           least(moment, CASE WHEN attempts > 0
                              THEN outbox_private.first_use(id, provider_key, repeat_ms * interval '1 ms') END)
           + repeat_ms * interval '1 ms'
    FROM sending s
    RETURNING action_id
  )
  SELECT array_agg(action_id), (SELECT array_agg(id) FROM asked WHERE may_go AND needs_arming)
  INTO passed, unarmed FROM written;

  IF unarmed IS NOT NULL THEN
    PERFORM outbox_private.arm_these(unarmed);
    RETURN passed || outbox_private.pass(own_epoch, (
      SELECT coalesce(jsonb_agg(r), '[]') FROM jsonb_array_elements(requests) r
      WHERE (SELECT a.armed FROM outbox_private.action a WHERE a.id = (r -> 'id')::bigint AND a.id = ANY (unarmed))));
  END IF;
  RETURN passed;
END $$;

-- One commit for many senders: records `reports`, then passes `requests`. A dispatcher that is no longer
-- the active one may still record. Returns {"active", "passed", "locked", "woke"}; `locked` lists the
-- reports to bring again. The answer stays small, so that it never waits, locks held, for a frozen reader.
CREATE OR REPLACE FUNCTION outbox_private.exchange(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  active boolean := outbox_private.lock_as_dispatcher(own_epoch, own_beat);
  deliveries outbox_private.report[];
  steps outbox_private.report[];
  step outbox_private.report;
  locked bigint[];
  passed bigint[];
  woke boolean := false;
BEGIN
  PERFORM outbox_private.commit_durably();
  IF reports <> '[]' THEN
    SELECT array_agg(r) FILTER (WHERE a.id IS NOT NULL AND r.next = 'sent' AND r.ticket IS NOT NULL),
           array_agg(r) FILTER (WHERE a.id IS NOT NULL AND (r.next <> 'sent' OR r.ticket IS NULL)),
           array_agg(r.id) FILTER (WHERE a.id IS NULL AND (SELECT true FROM outbox_private.action WHERE id = r.id))
    INTO deliveries, steps, locked
    FROM jsonb_populate_recordset(NULL::outbox_private.report, reports) r
    LEFT JOIN LATERAL (SELECT id FROM outbox_private.action WHERE id = r.id FOR NO KEY UPDATE SKIP LOCKED) a ON true;

    woke := deliveries IS NOT NULL AND outbox_private.record_deliveries(deliveries);
    FOREACH step IN ARRAY coalesce(steps, '{}') LOOP
      PERFORM outbox_private.record_step(step);
    END LOOP;
  END IF;
  IF active AND requests <> '[]' THEN
    passed := outbox_private.pass(own_epoch, requests);
  END IF;
  RETURN jsonb_build_object('active', active, 'passed', passed, 'locked', locked, 'woke', woke);
END $$;
