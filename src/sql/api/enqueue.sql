-- Enqueue. For a new key it locks nothing that exists, and writes in no subtransaction.
--
-- Most of its time goes to setting up expressions and statements, which PostgreSQL does anew in each transaction, but only
-- for those that it reaches. So whatever the usual call doesn't need stands behind an IF.

-- Two serializable transactions that each read a page of an index and then add to it can't both commit, even with different
-- keys. So there enqueue looks up neither its key, which the insert finds anyway, nor lookalikes, which arming finds.
CREATE OR REPLACE FUNCTION outbox_private.is_serializable() RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT current_setting('transaction_isolation') = 'serializable' $$;

-- `a` holds enqueue's arguments. Returns the receipt, or null if the key is spent. With `only_check`, which is for
-- serializable transactions, it stores nothing.
CREATE OR REPLACE FUNCTION outbox_private.enqueue_new(a outbox_private.full_action, new_payload jsonb,
                                                      d outbox_private.destination, paused boolean,
                                                      only_check boolean DEFAULT false) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  r outbox_private.revision;
  warnings jsonb;
BEGIN
  IF d.removed IS NOT FALSE OR d.guards ? 'agents' THEN
    d := outbox_private.open_to(a.agent, outbox_private.find_destination(a.destination, even_if_removed => false));
  END IF;
  IF a.bind IS NOT NULL OR a.after_keys IS NOT NULL THEN
    a.bind := outbox_private.checked_bind(a.bind, new_payload, NULL);
    a.unfilled := a.bind;
    a.after_keys := outbox_private.checked_parents(a.after_keys, NULL);
    a.has_parents := a.bind IS NOT NULL OR a.after_keys IS NOT NULL;
  END IF;
  r := outbox_private.checked_revision(d, a, new_payload, 'enqueue');
  a.created_at := r.compared_at;
  IF a.not_before IS NULL AND a.expires_at IS NULL THEN
    a.release_at := outbox_private.window_end(d, a.created_at);
  ELSE
    a.release_at := outbox_private.earliest_release(d, a.not_before, a.expires_at);
  END IF;
  IF outbox_private.is_serializable() THEN
    IF only_check THEN
      RETURN NULL;
    END IF;
    d.guards := d.guards - 'lookalike';
  END IF;
  a := outbox_private.judge(d, a, r);
  r.has_twin := a.flags @> '[{"code": "lookalike"}]';

  a.id := outbox_private.insert_action(a, r);
  IF a.id IS NULL THEN
    RETURN NULL;
  END IF;
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, 'queued', a.agent, a.run, jsonb_build_object('destination', a.destination));
  IF outbox_private.is_imminent(a) AND outbox_private.dispatcher_is_idle() THEN
    PERFORM outbox_private.notify_dispatcher();
  END IF;
  warnings := outbox_private.warnings_under(a, d, paused);
  IF r.warnings IS NOT NULL THEN
    warnings := warnings || to_jsonb(r.warnings);
  END IF;
  RETURN outbox_private.receipt_with(a, 'Queued: the action', 'queued', false, warnings);
END $$;

-- Whether the call would be refused if its key were new. A duplicate never is, so then the key must be looked up after all.
CREATE OR REPLACE FUNCTION outbox_private.is_refused(a outbox_private.full_action, new_payload jsonb,
                                                     d outbox_private.destination) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.enqueue_new(a, new_payload, d, paused => false, only_check => true);
  RETURN false;
EXCEPTION WHEN SQLSTATE 'OB000' OR insufficient_privilege THEN  -- OB000 stands for its class
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.is_replaceable(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT a.agent = outbox_private.actor() AND (NOT a.reviewed OR outbox_private.is_sent_back(a.state, a.flags))
         AND a.state = ANY ((SELECT t.sources FROM outbox_private.transition t WHERE t.name = 'replace')::text[])
$$;

-- Returns null, and keeps no lock, if a reviewer or the dispatcher got there first. Only the flags that the old payload
-- earned are dropped. Its other flags, its parents, its bindings and its times stay, or grow.
CREATE OR REPLACE FUNCTION outbox_private.replace_action(asked outbox_private.full_action, new_payload jsonb)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  d outbox_private.destination := outbox_private.open_to(
    asked.agent, outbox_private.find_destination(asked.destination, even_if_removed => false));
  a outbox_private.full_action;
  kept_flags jsonb;
  is_answer boolean;
BEGIN
  a := outbox_private.lock_action(asked.key);
  IF NOT outbox_private.is_replaceable(a) THEN
    RAISE SQLSTATE 'OB003';  -- only rolling this block back frees the row
  END IF;
  a.bind := outbox_private.checked_bind(asked.bind, new_payload, a);
  a.unfilled := a.bind;
  PERFORM outbox_private.check_key_parts(a, new_payload);
  a := outbox_private.add_revision(a, outbox_private.checked_revision(d, a, new_payload, 'replace'));
  -- What an agent has replaced is nobody's twin any more. That may be a template and its fill.
  UPDATE outbox_private.revision SET fingerprint = NULL, subject_fingerprint = NULL
  WHERE action_id = a.id AND revision BETWEEN a.revision - 2 AND a.revision - 1;

  is_answer := outbox_private.is_sent_back(a.state, a.flags);
  IF is_answer THEN
    a := outbox_private.resubmitted(d, a);
  END IF;
  a.agent_revision := a.revision;
  a.reason := coalesce(asked.reason, a.reason);
  a.not_before := greatest(a.not_before, asked.not_before);
  a.expires_at := coalesce(asked.expires_at, a.expires_at);
  a.after_keys := outbox_private.checked_parents(a.after_keys || asked.after_keys, a.id);
  a.has_parents := a.bind IS NOT NULL OR a.after_keys IS NOT NULL;
  a.release_at := outbox_private.earliest_release(d, greatest(a.release_at, asked.not_before), a.expires_at);
  a.armed_at := NULL;
  a.state := outbox_private.state_under(a.flags);
  a.run := asked.run;  -- for the event alone
  kept_flags := a.flags;
  a := outbox_private.rejudge(d, a);
  PERFORM outbox_private.change_action(
    'replace', a, jsonb_build_object('revision', a.revision, 'after_send_back', nullif(is_answer, false)), kept_flags);
  RETURN a;
EXCEPTION WHEN SQLSTATE 'OB003' THEN
  RETURN NULL;
END $$;

-- Answers a call whose key is spent. Unless it replaces the action, it locks and checks nothing.
CREATE OR REPLACE FUNCTION outbox_private.enqueue_again(asked outbox_private.full_action, new_payload jsonb,
                                                        if_different text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action;
  differs boolean;
BEGIN
  a := outbox_private.read_key(asked.key);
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
                 AND NOT outbox_private.sends_the_same(a.destination, r.payload, r.addresses, new_payload, a.bind))
  INTO differs
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.agent_revision;

  IF differs AND if_different = 'error' THEN
    RAISE SQLSTATE 'OB005' USING MESSAGE = format('the key %s already names an action with another payload, which %s',
                                                  outbox_private.quoted(a.key), outbox_private.describe_state(a));
  ELSIF differs AND if_different = 'replace' AND outbox_private.is_replaceable(a) THEN
    a := outbox_private.replace_action(asked, new_payload);
    IF a.id IS NOT NULL THEN
      RETURN outbox_private.receipt_of(a, 'Replaced: the action has the new payload, and', 'replaced', differs);
    END IF;
    a := outbox_private.read_key(asked.key);
  END IF;

  a.run := asked.run;
  IF differs AND if_different = 'replace' AND a.agent = asked.agent THEN
    PERFORM outbox_private.log_event(a, 'correction_refused', jsonb_build_object('revision', a.revision))
    WHERE outbox_private.keep_correction(a, new_payload);
  END IF;
  PERFORM outbox_private.log_event(a, 'skipped', jsonb_build_object('differs', differs, 'state', a.state));
  RETURN outbox_private.receipt_of(a, concat(
    'Duplicate: nothing new was queued', CASE WHEN differs THEN ' and this different payload was not used' END,
    ', because the first action with this key',
    CASE WHEN a.erased_at IS NOT NULL THEN ', whose payload and result are no longer kept,'
         WHEN a.edited THEN ', which a reviewer edited,' END),
    'duplicate', coalesce(differs, false));
END $$;

-- A session keeps the plans that it made while the tables were tiny. Without the switch, each of 8,000 enqueues in one
-- transaction then took 2 ms, against 0.4 ms with it.
CREATE OR REPLACE FUNCTION outbox.enqueue(
  key text DEFAULT NULL, destination text DEFAULT NULL, payload jsonb DEFAULT NULL, not_before timestamptz DEFAULT NULL,
  expires_at timestamptz DEFAULT NULL, after_keys text[] DEFAULT NULL, bind jsonb DEFAULT NULL,
  run text DEFAULT NULL, reason text DEFAULT NULL, if_different text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  asked outbox_private.full_action := outbox_private.new_action();
  seen record;
  d outbox_private.destination;
  template text;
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
    asked.bind := outbox_private.bind_as_meant(bind);
  END IF;

  SELECT (SELECT x FROM outbox_private.destination x WHERE x.name = enqueue.destination COLLATE "default") AS destination,
         EXISTS (SELECT FROM outbox_private.pauses_on(asked.destination, asked.agent)) AS paused,
         CASE WHEN NOT outbox_private.is_serializable()
              THEN EXISTS (SELECT FROM outbox_private.action known WHERE known.key = asked.key) END AS known_key INTO seen;
  d := seen.destination;
  IF d.guards ? 'key_template' OR d.shape ? 'tools' THEN
    template := outbox_private.key_template(d, payload);
    IF template IS NOT NULL THEN
      SELECT b.key, b.parts || outbox_private.tool_part(d, payload),
             CASE WHEN NOT outbox_private.is_serializable()
                  THEN EXISTS (SELECT FROM outbox_private.action known WHERE known.key = b.key) END
      INTO asked.key, asked.key_parts, seen.known_key FROM outbox_private.built_key(template, payload, asked.bind) b;
    END IF;
  END IF;

  IF d.name IS NULL OR NOT outbox_private.is_name(asked.key) THEN
    PERFORM outbox_private.bad_input('key', 'is missing') WHERE asked.key IS NULL;
    PERFORM outbox_private.check_name('key', asked.key), outbox_private.check_name('destination', destination);
  END IF;
  IF num_nonnulls(run, reason, if_different) > 0 THEN
    asked.run := nullif(run, '');
    asked.reason := nullif(reason, '');
    PERFORM CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
            outbox_private.check_note('reason', reason);
    IF if_different NOT IN ('ignore', 'error', 'replace', '') THEN
      PERFORM outbox_private.bad_input('if_different', 'must be ignore, error or replace');
    END IF;
  END IF;
  IF NOT outbox_private.commits_durably() THEN
    PERFORM outbox_private.commit_durably();
  END IF;

  IF seen.known_key IS NULL THEN
    seen.known_key := CASE WHEN outbox_private.is_refused(asked, payload, d)
                           THEN outbox_private.action_id(asked.key) IS NOT NULL ELSE false END;
  END IF;
  IF NOT seen.known_key THEN
    receipt := outbox_private.enqueue_new(asked, payload, d, seen.paused);
  END IF;
  IF receipt IS NULL THEN
    RETURN outbox_private.enqueue_again(asked, payload, if_different);
  END IF;
  RETURN receipt;
END $$;
GRANT EXECUTE ON FUNCTION outbox.enqueue(text, text, jsonb, timestamptz, timestamptz, text[], jsonb, text, text, text)
TO outbox_agent, outbox_web;
