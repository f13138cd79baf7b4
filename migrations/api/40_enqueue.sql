-- Enqueue. A new key is the hot path: it locks nothing that exists, and opens no subtransaction.
--
-- Its time goes to setting up expressions, calls and statements, which PostgreSQL does anew in each transaction,
-- but only for those that it reaches. So whatever the usual call doesn't need stands behind an IF.

-- A parent must exist. An action may only await older ones, which rules out cycles; `child_id` is null for a
-- new action.
CREATE OR REPLACE FUNCTION outbox_private.check_parent(field text, parent_key text, child_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  parent_id bigint := (SELECT p.id FROM outbox_private.action p WHERE p.key = parent_key);
BEGIN
  IF parent_key IS NULL THEN
    PERFORM outbox_private.bad_input(field, 'must not hold null');
  ELSIF parent_id IS NULL THEN
    RAISE SQLSTATE 'OB002' USING HINT = 'Enqueue that one first',
      MESSAGE = field || ': no action has the key ' || outbox_private.quoted(parent_key);
  ELSIF parent_id >= child_id THEN
    PERFORM outbox_private.bad_input(field, format('names %s, which was not queued before this action',
                                                   outbox_private.quoted(parent_key)));
  END IF;
END $$;

-- The keys as they are stored, or null for none.
CREATE OR REPLACE FUNCTION outbox_private.checked_parents(after_keys text[], child_id bigint) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  keys text[];
BEGIN
  IF coalesce(cardinality(after_keys), 0) = 0 THEN
    RETURN NULL;
  END IF;
  keys := ARRAY(SELECT DISTINCT outbox_private.normal_key(k) FROM unnest(after_keys) k ORDER BY 1);
  IF cardinality(keys) > 1000 THEN
    PERFORM outbox_private.bad_input('after_keys', 'has more than 1,000 keys');
  END IF;
  PERFORM outbox_private.check_parent('after_keys', k, child_id) FROM unnest(keys) k;
  RETURN keys;
END $$;

-- The earliest release of a window that opens now, which must come before the expiry.
CREATE OR REPLACE FUNCTION outbox_private.earliest_release(d outbox_private.destination, not_before timestamptz,
                                                           expires_at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
  release_at timestamptz := greatest(outbox_private.window_end(d, clock_timestamp()), not_before);
BEGIN
  PERFORM outbox_private.check_time('not_before', not_before), outbox_private.check_time('expires_at', expires_at);
  IF expires_at <= release_at THEN
    PERFORM outbox_private.bad_input('expires_at', format(
      'is %s, but the action can''t be sent before %s', outbox_private.utc(expires_at), outbox_private.utc(release_at)));
  END IF;
  RETURN release_at;
END $$;

-- `a` holds enqueue's arguments. Returns the receipt, or null if another transaction took the key first.
CREATE OR REPLACE FUNCTION outbox_private.insert_action(a outbox_private.action, new_payload jsonb,
                                                        d outbox_private.destination, paused boolean) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  checked record;
  addresses jsonb;
  bytes integer;
  print uuid;
  likeness jsonb;
BEGIN
  IF d.removed IS NOT FALSE OR d.guards ? 'agents' THEN
    d := outbox_private.open_to(a.agent, outbox_private.find_destination(a.destination, even_if_removed => false));
  END IF;
  IF a.bind IS NOT NULL THEN
    a.bind := outbox_private.checked_bind(a.bind, new_payload, NULL);
    a.unfilled := a.bind;
  END IF;
  IF a.bind IS NOT NULL OR outbox_private.has_fields(d) THEN
    checked := outbox_private.check_payload(d, new_payload, a.bind);
    addresses := checked.addresses; bytes := checked.bytes;
  ELSE
    bytes := outbox_private.payload_bytes(new_payload, false);
  END IF;
  IF a.after_keys IS NOT NULL THEN
    a.after_keys := outbox_private.checked_parents(a.after_keys, NULL);
  END IF;
  a.flags := '[]';
  IF a.bind IS NULL AND (d.approval_required OR outbox_private.judges_payloads(d.guards)) THEN
    a.flags := outbox_private.approval_flags(d) || outbox_private.payload_flags(d, new_payload, addresses);
  END IF;
  IF d.guards ->> 'weak_keys' = 'refuse' AND a.key_parts IS NULL THEN
    PERFORM outbox_private.refuse_weak_key(a.key);
  END IF;
  a.created_at := clock_timestamp();
  IF d.guards ? 'lookalike' THEN
    print := outbox_private.fingerprint(d, new_payload, addresses, a.bind);
    PERFORM FROM outbox_private.same_content(0, print);
    IF FOUND THEN
      likeness := nullif(outbox_private.lookalike_flags(d, 0, print, a.created_at), '[]');
      a.flags := a.flags || coalesce(likeness, '[]');
    END IF;
  END IF;
  a.state := outbox_private.state_under(a.flags);
  IF a.not_before IS NULL AND a.expires_at IS NULL THEN
    a.release_at := outbox_private.window_end(d, a.created_at);
  ELSE
    a.release_at := outbox_private.earliest_release(d, a.not_before, a.expires_at);
  END IF;
  a.stage := CASE WHEN outbox_private.gate_can_arm(d) AND a.state = 'held' AND a.not_before IS NULL
                       AND NOT outbox_private.has_parents(a) THEN 'ready' ELSE 'new' END;

  INSERT INTO outbox_private.action (key, destination, agent, run, reason, created_at, not_before, expires_at,
                                     after_keys, bind, unfilled, state, stage, release_at, flags, key_parts)
  VALUES (a.key, a.destination, a.agent, a.run, a.reason, a.created_at, a.not_before, a.expires_at, a.after_keys,
          a.bind, a.unfilled, a.state, a.stage, a.release_at, a.flags, a.key_parts)
  ON CONFLICT (key) DO NOTHING RETURNING id, revision, edited, own, attempts, generation, stops
  INTO a.id, a.revision, a.edited, a.own, a.attempts, a.generation, a.stops;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, fingerprint, compared_at,
                                       echo)
  VALUES (a.id, a.revision, a.agent, new_payload, addresses, bytes, print, a.created_at, likeness IS NOT NULL);
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, 'queued', a.agent, a.run, jsonb_build_object('destination', a.destination));
  IF outbox_private.is_imminent(a) AND outbox_private.dispatcher_rests() THEN
    PERFORM outbox_private.hurry();
  END IF;
  RETURN outbox_private.receipt_with(a, 'Queued: the action', 'queued', false, outbox_private.warnings_under(a, d, paused));
END $$;

CREATE OR REPLACE FUNCTION outbox_private.is_replaceable(a outbox_private.action) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT a.agent = outbox_private.actor() AND a.state IN ('held', 'needs_approval') AND NOT a.reviewed
$$;

-- Returns null, and keeps no lock, if a reviewer or the dispatcher got there first. Only the flags that the
-- old payload earned are dropped: its other flags, its parents, its bindings and its times stay, or grow.
CREATE OR REPLACE FUNCTION outbox_private.replace_action(asked outbox_private.action, new_payload jsonb)
RETURNS outbox_private.action LANGUAGE plpgsql AS $$
DECLARE
  d outbox_private.destination := outbox_private.open_to(
    asked.agent, outbox_private.find_destination(asked.destination, even_if_removed => false));
  a outbox_private.action;
BEGIN
  a := outbox_private.lock_action(asked.key);
  IF NOT outbox_private.is_replaceable(a) THEN
    RAISE SQLSTATE 'OB003';  -- only rolling this block back frees the row
  END IF;
  a.unfilled := outbox_private.checked_bind(asked.bind, new_payload, a);
  PERFORM outbox_private.add_revision(a, d, new_payload);
  UPDATE outbox_private.action
  SET revision = revision + 1, agent_revision = revision + 1, generation = generation + (attempts > 0)::integer,
      stage = 'new', armed = false, bind = a.unfilled, unfilled = a.unfilled, reason = coalesce(asked.reason, reason),
      not_before = greatest(not_before, asked.not_before), expires_at = coalesce(asked.expires_at, expires_at),
      after_keys = outbox_private.checked_parents(after_keys || asked.after_keys, id),
      release_at = outbox_private.earliest_release(d, greatest(release_at, asked.not_before),
                                                   coalesce(asked.expires_at, expires_at))
  WHERE id = a.id RETURNING * INTO a;
  a.run := asked.run;
  PERFORM outbox_private.log_change(a, 'replaced', jsonb_build_object('revision', a.revision));
  RETURN outbox_private.rejudge(a.id, 'replaced');
EXCEPTION WHEN SQLSTATE 'OB003' THEN
  RETURN NULL;
END $$;

-- Answers a call whose key is spent. Unless it replaces the action, it locks and checks nothing.
CREATE OR REPLACE FUNCTION outbox_private.enqueue_again(asked outbox_private.action, new_payload jsonb,
                                                        if_different text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.action;
  differs boolean;
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE key = asked.key;
  IF a.agent <> asked.agent THEN
    PERFORM outbox_private.open_to(asked.agent, d) FROM outbox_private.destination d
    WHERE d.name = asked.destination COLLATE "default";
  END IF;
  IF a.destination <> asked.destination THEN
    RAISE SQLSTATE 'OB005' USING HINT = 'Each action needs a key of its own', MESSAGE = format(
      'the key %s already names an action for the destination %s', outbox_private.quoted(a.key), a.destination);
  ELSIF a.key_parts <> asked.key_parts THEN
    PERFORM outbox_private.check_same_parts(a, asked.key_parts);
  END IF;
  SELECT r.payload IS NOT NULL
         AND (NOT coalesce(a.bind, '{}') @> coalesce(asked.bind, '{}')
              OR r.payload IS DISTINCT FROM new_payload
                 AND NOT outbox_private.sends_the_same(a.destination, r.payload, r.addresses, new_payload))
  INTO differs
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.agent_revision;

  IF differs AND if_different = 'error' THEN
    RAISE SQLSTATE 'OB005' USING MESSAGE = format('the key %s already names an action with another payload, which %s',
                                                  outbox_private.quoted(a.key), outbox_private.standing(a));
  ELSIF differs AND if_different = 'replace' AND outbox_private.is_replaceable(a) THEN
    a := outbox_private.replace_action(asked, new_payload);
    IF a.id IS NOT NULL THEN
      RETURN outbox_private.receipt_of(a, 'Replaced: the action has the new payload, and', 'replaced', differs);
    END IF;
    SELECT * INTO STRICT a FROM outbox_private.action WHERE key = asked.key;
  END IF;

  a.run := asked.run;
  IF differs AND if_different = 'replace' AND a.agent = asked.agent THEN
    PERFORM outbox_private.log_change(a, 'correction_refused', jsonb_build_object('revision', a.revision))
    WHERE outbox_private.keep_correction(a, new_payload);
  END IF;
  PERFORM outbox_private.log_change(a, 'skipped', jsonb_build_object('differs', differs, 'state', a.state));
  RETURN outbox_private.receipt_of(a, concat(
    'Duplicate: nothing new was queued', CASE WHEN differs THEN ' and this different payload was not used' END,
    ', because the first action with this key',
    CASE WHEN a.erased_at IS NOT NULL THEN ', whose payload and result are no longer kept,'
         WHEN a.edited THEN ', which a reviewer edited,' END),
    'duplicate', coalesce(differs, false));
END $$;

CREATE OR REPLACE FUNCTION outbox.enqueue(
  key text DEFAULT NULL, destination text DEFAULT NULL, payload jsonb DEFAULT NULL, not_before timestamptz DEFAULT NULL,
  expires_at timestamptz DEFAULT NULL, after_keys text[] DEFAULT NULL, bind jsonb DEFAULT NULL,
  run text DEFAULT NULL, reason text DEFAULT NULL, if_different text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  asked outbox_private.action;
  seen record;
  d outbox_private.destination;
  receipt jsonb;
BEGIN
  IF NOT outbox_private.is_acting() AND outbox_private.login_has_role('agent') THEN
    asked.agent := session_user;
  ELSE
    asked.agent := outbox_private.require_role('enqueue', 'agent');
  END IF;
  asked.key := outbox_private.normal_key(key);
  asked.destination := destination;
  payload := outbox_private.decoded(payload);
  IF num_nonnulls(not_before, expires_at, after_keys, bind) > 0 THEN
    asked.not_before := not_before;
    asked.expires_at := expires_at;
    asked.after_keys := after_keys;
    asked.bind := nullif(nullif(outbox_private.decoded(bind), 'null'), '{}');
  END IF;

  SELECT (SELECT x FROM outbox_private.destination x WHERE x.name = enqueue.destination) AS destination,
         EXISTS (SELECT FROM outbox_private.pauses_on(asked.destination, asked.agent)) AS paused,
         EXISTS (SELECT FROM outbox_private.action known WHERE known.key = asked.key) AS known_key INTO seen;
  d := seen.destination;
  IF d.guards ? 'key_template' THEN
    SELECT b.key, b.parts, EXISTS (SELECT FROM outbox_private.action known WHERE known.key = b.key)
    INTO asked.key, asked.key_parts, seen.known_key
    FROM outbox_private.built_key(d.guards ->> 'key_template', payload, asked.bind) b;
  END IF;

  IF d.name IS NULL OR NOT outbox_private.is_name(asked.key) THEN
    PERFORM outbox_private.bad_input('key', 'is missing') WHERE asked.key IS NULL;
    PERFORM outbox_private.check_name('key', asked.key), outbox_private.check_name('destination', destination);
  END IF;
  IF num_nonnulls(run, reason, if_different) > 0 THEN
    asked.run := nullif(run, '');
    asked.reason := reason;
    PERFORM CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
            outbox_private.check_note('reason', reason);
    IF if_different NOT IN ('ignore', 'error', 'replace') THEN
      PERFORM outbox_private.bad_input('if_different', 'must be ignore, error or replace');
    END IF;
  END IF;
  IF NOT outbox_private.commits_durably() THEN
    PERFORM outbox_private.commit_durably();
  END IF;

  IF NOT seen.known_key THEN
    receipt := outbox_private.insert_action(asked, payload, d, seen.paused);
  END IF;
  IF receipt IS NULL THEN
    RETURN outbox_private.enqueue_again(asked, payload, if_different);
  END IF;
  RETURN receipt;
END $$;
