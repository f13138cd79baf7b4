-- Enqueue. A new key is the hot path: it locks nothing that exists, and opens no subtransaction.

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
  IF not_before IS NOT NULL OR expires_at IS NOT NULL THEN
    PERFORM outbox_private.check_time('not_before', not_before), outbox_private.check_time('expires_at', expires_at);
  END IF;
  IF expires_at <= release_at THEN
    PERFORM outbox_private.bad_input('expires_at', format(
      'is %s, but the action can''t be sent before %s', outbox_private.utc(expires_at), outbox_private.utc(release_at)));
  END IF;
  RETURN release_at;
END $$;

-- `asked` holds enqueue's arguments. Returns null if another transaction took the key first.
CREATE OR REPLACE FUNCTION outbox_private.insert_action(asked outbox_private.action, new_payload jsonb)
RETURNS outbox_private.action LANGUAGE plpgsql AS $$
DECLARE
  d outbox_private.destination := outbox_private.open_to(
    asked.agent, outbox_private.find_destination(asked.destination, even_if_removed => false));
  checked record;
  print uuid;
  likeness jsonb := '[]';
  a outbox_private.action;
BEGIN
  IF asked.bind IS NOT NULL THEN
    asked.bind := outbox_private.checked_bind(asked.bind, new_payload, NULL);
  END IF;
  checked := outbox_private.check_payload(d, new_payload, asked.bind);
  asked.after_keys := outbox_private.checked_parents(asked.after_keys, NULL);
  asked.flags := CASE WHEN asked.bind IS NULL THEN outbox_private.approval_flags(d) ELSE '[]' END;
  IF asked.bind IS NULL AND outbox_private.judges_payloads(d.guards) THEN
    asked.flags := asked.flags || outbox_private.payload_flags(d, new_payload, checked.addresses);
  END IF;
  IF d.guards ->> 'weak_keys' = 'refuse' AND asked.key_parts IS NULL THEN
    PERFORM outbox_private.refuse_weak_key(asked.key);
  END IF;
  asked.created_at := clock_timestamp();
  IF d.guards ? 'lookalike' THEN
    print := outbox_private.fingerprint(d, new_payload, checked.addresses, asked.bind);
    likeness := outbox_private.lookalike_flags(d, 0, print, asked.created_at);
    asked.flags := asked.flags || likeness;
  END IF;
  asked.release_at := outbox_private.earliest_release(d, asked.not_before, asked.expires_at);
  WITH added AS (
    INSERT INTO outbox_private.action (key, destination, agent, run, reason, created_at, not_before, expires_at,
                                       after_keys, bind, unfilled, state, release_at, flags, key_parts)
    VALUES (asked.key, d.name, asked.agent, asked.run, asked.reason, asked.created_at, asked.not_before,
            asked.expires_at, asked.after_keys, asked.bind, asked.bind, outbox_private.state_under(asked.flags),
            asked.release_at, asked.flags, asked.key_parts)
    ON CONFLICT (key) DO NOTHING RETURNING *
  ), first_revision AS (
    INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, fingerprint,
                                         compared_at, echo)
    SELECT id, revision, agent, new_payload, checked.addresses, checked.bytes, print, created_at, likeness <> '[]'
    FROM added
  ), logged AS (
    INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
    SELECT id, key, 'queued', agent, run, jsonb_build_object('destination', destination) FROM added
  )
  SELECT * INTO a FROM added;
  RETURN a;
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
         AND (r.payload IS DISTINCT FROM new_payload OR NOT coalesce(a.bind, '{}') @> coalesce(asked.bind, '{}'))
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
    RETURN outbox_private.enqueue_again(asked, new_payload, NULL);
  END IF;

  a.run := asked.run;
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
  template text;
  known_key boolean;
  a outbox_private.action;
BEGIN
  asked.agent := outbox_private.require_role('enqueue', 'agent');
  asked.key := outbox_private.normal_key(key);
  asked.destination := destination;
  asked.not_before := not_before;
  asked.expires_at := expires_at;
  asked.after_keys := after_keys;
  asked.bind := nullif(nullif(outbox_private.decoded(bind), 'null'), '{}');
  asked.run := nullif(run, '');
  asked.reason := reason;
  payload := outbox_private.decoded(payload);

  SELECT (SELECT d.guards ->> 'key_template' FROM outbox_private.destination d WHERE d.name = enqueue.destination),
         EXISTS (SELECT FROM outbox_private.action known WHERE known.key = asked.key) INTO template, known_key;
  IF template IS NOT NULL THEN
    SELECT b.key, b.parts, EXISTS (SELECT FROM outbox_private.action known WHERE known.key = b.key)
    INTO asked.key, asked.key_parts, known_key FROM outbox_private.built_key(template, payload, asked.bind) b;
  ELSIF key IS NULL THEN
    PERFORM outbox_private.bad_input('key', 'is missing');
  END IF;

  PERFORM outbox_private.check_name('key', asked.key), outbox_private.check_name('destination', destination),
          CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
          outbox_private.check_note('reason', reason), outbox_private.commit_durably();
  IF if_different NOT IN ('ignore', 'error', 'replace') THEN
    PERFORM outbox_private.bad_input('if_different', 'must be ignore, error or replace');
  END IF;

  IF NOT known_key THEN
    a := outbox_private.insert_action(asked, payload);
  END IF;
  IF a.id IS NULL THEN
    RETURN outbox_private.enqueue_again(asked, payload, if_different);
  ELSIF outbox_private.is_imminent(a) THEN
    PERFORM outbox_private.hurry();
  END IF;
  RETURN outbox_private.receipt_of(a, 'Queued: the action', 'queued');
END $$;
