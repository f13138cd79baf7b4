-- The approval rules that depend on what an action says. Every verb that changes or revives a payload applies
-- them, so that its receipt tells. Arming applies them again and decides: it alone runs after the commit, and in
-- one session at a time.

-- The flags that a payload earns by itself: one term for each guard, which reads nothing unless it is configured.
CREATE OR REPLACE FUNCTION outbox_private.payload_flags(d outbox_private.destination, payload jsonb, addresses jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  flags jsonb := '[]';
BEGIN
  IF d.guards ? 'recipients' THEN
    flags := flags || outbox_private.recipient_flags(d, addresses);
  END IF;
  IF d.guards ? 'amount' THEN
    flags := flags || outbox_private.money_flags(d, payload);
  END IF;
  RETURN flags;
END $$;

-- Whether payload_flags has anything to do.
CREATE OR REPLACE FUNCTION outbox_private.judges_payloads(guards jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT guards ?| '{amount, recipients}' $$;

-- Whether arming has no window to start and no rule to apply, but for lookalikes. An action that awaits nothing
-- else is then ready from the start, and the gate arms it. A guard that isn't listed here rules that out.
CREATE OR REPLACE FUNCTION outbox_private.gate_can_arm(d outbox_private.destination) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT d.hold = '0' AND NOT d.approval_required AND NOT d.braked
         AND d.guards - '{lookalike, weak_keys, key_template, agents, rate}'::text[] = '{}'
$$;

-- The flags of one revision that are news: `known` holds those that it has, and those that a person approved.
-- It takes columns, since a whole row would have its payload read.
CREATE OR REPLACE FUNCTION outbox_private.fresh_flags(d outbox_private.destination, own_id bigint,
                                                      own_revision integer, known jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  flags jsonb := '[]';
BEGIN
  IF outbox_private.judges_payloads(d.guards) THEN
    SELECT coalesce(jsonb_agg(f), '[]') INTO flags
    FROM outbox_private.action a JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = own_revision,
         jsonb_array_elements(CASE WHEN a.unfilled IS NULL AND NOT a.own AND r.payload IS NOT NULL
                                   THEN outbox_private.payload_flags(d, r.payload, r.addresses) END) f
    WHERE a.id = own_id AND NOT known @> jsonb_build_array(f);
  END IF;
  IF d.guards ? 'lookalike' AND NOT known @> '[{"code": "lookalike"}]' THEN
    flags := flags || outbox_private.recheck_likeness(d, own_id, own_revision);
  END IF;
  RETURN flags;
END $$;

-- An action's flags without those that its previous revision earned.
CREATE OR REPLACE FUNCTION outbox_private.lasting_flags(d outbox_private.destination, a outbox_private.action)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  outdated jsonb := '[{"code": "lookalike"}]';
BEGIN
  IF a.flags <> '[]' AND outbox_private.judges_payloads(d.guards) THEN
    SELECT outdated || outbox_private.payload_flags(d, r.payload, r.addresses) INTO outdated
    FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision - 1;
  END IF;
  RETURN (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(a.flags) f
          WHERE NOT outdated @> jsonb_build_array(jsonb_build_object('code', f -> 'code')));
END $$;

-- Applies the rules to a locked action that was just 'replaced', 'edited', 'filled' or 'requeued', and returns it.
-- An earlier approval covers none of the flags found now. An edit never releases what waited for a person.
CREATE OR REPLACE FUNCTION outbox_private.rejudge(own_id bigint, cause text) RETURNS outbox_private.action
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
  kept jsonb;
  earned jsonb := '[]';
  judged outbox_private.action;
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = own_id;
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  kept := CASE WHEN cause IN ('replaced', 'edited') THEN outbox_private.lasting_flags(d, a) ELSE a.flags END;
  PERFORM outbox_private.store_fingerprint(d, a, cause);
  IF outbox_private.is_waiting(a.state) THEN
    earned := outbox_private.fresh_flags(d, a.id, a.revision, kept);
    IF cause = 'edited' AND a.flags @> '[{"code": "lookalike"}]' THEN  -- its twin may be a later one
      judged := a;
      judged.flags := kept || earned;
      earned := earned || outbox_private.overtaken_flags(d, judged);
    END IF;
  END IF;
  IF earned <> '[]' THEN
    a.state := 'needs_approval';
  ELSIF a.state = 'needs_approval' AND kept <> a.flags AND outbox_private.merged_flags(kept, '[]') = '[]' THEN
    IF cause = 'edited' THEN
      earned := outbox_private.flag('edited', 'An edit removed what it was flagged for. Approve it to send it.');
    ELSE
      a.state := 'held';
    END IF;
  END IF;
  UPDATE outbox_private.action
  SET state = a.state, flags = kept || earned, approved_flags = NULL,
      stage = CASE WHEN a.state IN ('held', 'needs_approval') AND (d.guards ? 'lookalike' OR earned <> '[]')
                   THEN 'new' ELSE stage END
  WHERE id = a.id RETURNING * INTO a;
  IF earned <> '[]' THEN
    PERFORM outbox_private.log_change(a, 'flagged', jsonb_build_object('flags', a.flags));
  END IF;
  RETURN a;
END $$;
