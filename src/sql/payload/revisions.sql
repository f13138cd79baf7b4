-- How a payload becomes a revision of an action.

-- The revision that `a` would get. Refuses a payload that doesn't fit the destination's shape or its guards. `cause` is
-- 'enqueue', 'replace', 'edit' or 'fill'.
CREATE OR REPLACE FUNCTION outbox_private.checked_revision(d outbox_private.destination, a outbox_private.full_action,
                                                           new_payload jsonb, cause text) RETURNS outbox_private.revision
LANGUAGE plpgsql AS $$
DECLARE
  r outbox_private.revision;
  checked record;
BEGIN
  IF d.kind = 'smtp' THEN
    new_payload := outbox_private.mail_as_meant(d, new_payload, a.unfilled);
  END IF;
  r.payload := new_payload;
  IF a.unfilled IS NULL AND '{"object": false, "fields": []}' @> d.shape THEN
    r.bytes := outbox_private.payload_bytes(new_payload, false);
  ELSE
    checked := outbox_private.check_payload(d, new_payload, a.unfilled);
    r.addresses := checked.addresses;
    r.bytes := checked.bytes;
    IF d.kind = 'smtp' AND a.unfilled IS NULL AND NOT a.is_notification THEN
      r.warnings := outbox_private.mail_warnings(new_payload, r.addresses);
    END IF;
  END IF;
  checked := ROW(outbox_private.run_validate_guards(d, a, r, cause));
  IF outbox_private.is_large(r.bytes) THEN
    r.large_title := outbox_private.title_in(new_payload, r.addresses IS NOT NULL);
  END IF;
  r.compared_at := clock_timestamp();
  IF d.guards ? 'lookalike' AND NOT a.is_notification THEN
    r.fingerprint := outbox_private.fingerprint(d, new_payload, r.addresses, a.unfilled);
    IF r.addresses IS NOT NULL THEN
      r.subject_fingerprint := outbox_private.subject_fingerprint(d, new_payload, r.addresses, a.unfilled);
    END IF;
    r.batch_fingerprints := outbox_private.batch_fingerprints(d, new_payload, a.unfilled);
  END IF;
  RETURN r;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.latest_revision(a outbox_private.full_action) RETURNS outbox_private.revision
LANGUAGE plpgsql STABLE AS $$
DECLARE
  r outbox_private.revision;
BEGIN
  -- Built as a row in the query, a large payload would be read in full.
  SELECT * INTO STRICT r FROM outbox_private.revision x WHERE x.action_id = a.id AND x.revision = a.revision;
  RETURN r;
END $$;

-- Stores `r` as the next revision of a locked action, and returns the action as that leaves it. The flags that the old
-- payload earned are gone, also those that a cancel has put aside. Of its approvals only `approval_required` stays.
CREATE OR REPLACE FUNCTION outbox_private.add_revision(a outbox_private.full_action, r outbox_private.revision)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  payload_codes CONSTANT text[] := ARRAY(SELECT unnest(g.flags) FROM outbox_private.guard g);
BEGIN
  -- Content that is unchanged keeps its place among lookalikes.
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, large_title, fingerprint,
                                       batch_fingerprints, subject_fingerprint, warnings, compared_at)
  VALUES (a.id, a.revision + 1, outbox_private.actor(), r.payload, r.addresses, r.bytes, r.large_title, r.fingerprint,
          r.batch_fingerprints, r.subject_fingerprint, r.warnings,
          coalesce((SELECT p.compared_at FROM outbox_private.revision p
                    WHERE p.action_id = a.id AND p.revision = a.revision AND p.fingerprint = r.fingerprint), r.compared_at));
  a.revision := a.revision + 1;
  -- A provider that saw the old payload under its key would refuse the new one, or replay its old answer.
  a.generation := a.generation + (a.attempts > 0)::integer;
  a.flags := outbox_private.without_codes(a.flags, payload_codes);
  a.cancelled_from := jsonb_set(a.cancelled_from, '{flags}',
                                outbox_private.without_codes(coalesce(a.cancelled_from -> 'flags', '[]'), payload_codes));
  a.approved_flags := outbox_private.with_codes(a.approved_flags, '{approval_required}');
  RETURN a;
END $$;
