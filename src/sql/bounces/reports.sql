-- Delivery reports and complaints. A report is {"message_ids", "server_ids", "recipients": [{"addresses", "status",
-- "diagnostic"}]}, as core/bounces.h describes.
--
-- Anyone can send one, so it counts only for an attempt whose id it quotes, and only for that attempt's recipients. Recording
-- it locks no action and changes none: evidence.sql does what follows for the action.

-- Whether a failure says that the address takes no mail, as against this mail or its sender being unwelcome. Where the status
-- is vague, the server's words decide.
CREATE OR REPLACE FUNCTION outbox_private.is_bad_address(status text, diagnostic text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT words !~ 'sender (address|verif|denied|rejected|unknown|domain)|mail from|at a rate' AND (
    status IN ('5.1.1', '5.1.2', '5.1.3', '5.1.6', '5.1.10', '5.1.351', '5.2.1', '5.4.4')
    OR status IN ('5.0.0', '5.1.0', '5.2.0', '5.3.0', '5.4.1', '5.5.0', '5.5.1') AND words ~ (
      '(unknown|invalid|no such|unroute?able) (user|recipient|mailbox|address(?! error))|'
      '(user|recipient|mailbox|account|address) ([^ ]+ ){0,6}does(n.t| not) (exist|have a .* account)|'
      '(user|recipient|mailbox|account|address|domain( name)?) (is |was |has been )?(unknown|not found|disabled|unavailable)|'
      '5[.]1[.]0 address rejected|5[.]4[.]1 recipient address rejected: access denied'))
  FROM outbox_private.lower_case(diagnostic) words
$$;

-- The attempt that a report is about; all null if there is none. Several attempts may share a Message-ID.
--
-- A provider's own id is long, and may stand alone or be part of a new Message-ID. A queue id is short: it can be guessed,
-- and the server gives it to another mail before long. So it counts only for a week, and only in a report that doesn't name
-- the mail by a Message-ID.
CREATE OR REPLACE FUNCTION outbox_private.reported_attempt(report jsonb, destinations text[]) RETURNS outbox_private.attempt
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
  message_ids CONSTANT text[] := ARRAY(SELECT jsonb_array_elements_text(report -> 'message_ids'));
  server_ids CONSTANT text[] := ARRAY(SELECT jsonb_array_elements_text(report -> 'server_ids'));
  long_ids CONSTANT text[] := ARRAY(
    SELECT id FROM unnest(server_ids || message_ids || ARRAY(SELECT split_part(m, '@', 1) FROM unnest(message_ids) m)) id
    WHERE length(id) >= 20);
  short_ids CONSTANT text[] := ARRAY(SELECT id FROM unnest(server_ids) id WHERE length(id) >= 6 AND message_ids = '{}');
  meant outbox_private.attempt;
BEGIN
  SELECT t.* INTO meant FROM outbox_private.attempt t
  WHERE t.reference COLLATE "C" = ANY (ARRAY(SELECT '<' || id || '>' FROM unnest(message_ids) id))
    AND (outbox_private.read_action(t.action_id)).destination = ANY (destinations)
  ORDER BY t.outcome = 'delivered' IS TRUE DESC, coalesce(t.outcome, 'unknown') = 'unknown' DESC, t.number DESC LIMIT 1;
  IF meant.action_id IS NOT NULL THEN
    RETURN meant;
  END IF;
  -- A delivery's reply is the action's result. That of a doubt or of an unfinished action stays with the attempt.
  SELECT t.* INTO meant
  FROM (SELECT s.id, s.attempts, s.result ->> 'server_id' FROM outbox_private.archive s
        WHERE left(s.result ->> 'server_id', 255) COLLATE "C" = ANY (long_ids || short_ids)
          AND s.result ->> 'server_id' IS NOT NULL
        UNION ALL
        SELECT x.action_id, x.number, x.result ->> 'server_id' FROM outbox_private.attempt x
        WHERE left(x.result ->> 'server_id', 255) COLLATE "C" = ANY (long_ids || short_ids)
          AND x.result ->> 'server_id' IS NOT NULL) named (action_id, last, server_id),
       LATERAL (SELECT * FROM outbox_private.attempt x WHERE x.action_id = named.action_id AND x.number <= named.last
                  AND x.outcome IN ('delivered', 'unknown') ORDER BY x.number DESC LIMIT 1) t
  WHERE (outbox_private.read_action(t.action_id)).destination = ANY (destinations)
    AND (named.server_id = ANY (long_ids) OR outbox_private.elapsed(t.passed_at) < interval '7 days')
  ORDER BY t.passed_at DESC LIMIT 1;
  RETURN meant;
END $$;

-- What a report says of those to whom the attempt went, each under the address that the payload gave. A complaint that names
-- nobody is the only recipient's, or else has no address.
CREATE OR REPLACE FUNCTION outbox_private.reported_recipients(report jsonb, d outbox_private.destination, addresses jsonb)
RETURNS TABLE (address text, status text, diagnostic text) LANGUAGE sql STABLE AS $$
  WITH sent_to AS MATERIALIZED (
    SELECT DISTINCT m.address, outbox_private.mailbox_of(m.address) AS mailbox FROM outbox_private.recipients_of(d, addresses) m
  ), said AS MATERIALIZED (
    SELECT place, r -> 'addresses' AS names, r ->> 'status' AS status, r ->> 'diagnostic' AS diagnostic
    FROM jsonb_array_elements(report -> 'recipients') WITH ORDINALITY e (r, place)
  ), named AS MATERIALIZED (
    SELECT s.*, n.name, n.rank, outbox_private.mailbox_of(n.name) AS mailbox
    FROM said s, jsonb_array_elements_text(s.names) WITH ORDINALITY n (name, rank))
  (SELECT DISTINCT ON (n.place) t.address, n.status, n.diagnostic FROM named n JOIN sent_to t USING (mailbox)
   ORDER BY n.place, n.rank, outbox_private.lower_case(t.address) = outbox_private.lower_case(n.name) DESC, t.address)
  UNION ALL
  SELECT (SELECT min(t.address) FROM sent_to t HAVING count(DISTINCT t.mailbox) = 1), s.status, s.diagnostic
  FROM said s WHERE s.names = '[]' AND s.status = 'complaint' AND EXISTS (TABLE sent_to)
$$;

-- Records a report, and returns {"outcome", "key"}; null if it matches no attempt. A recipient has at most one bounce of each
-- kind, so repeats add nothing, and a forged mild failure can't hide a real one.
CREATE OR REPLACE FUNCTION outbox_private.apply_report(report jsonb, destinations text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  t CONSTANT outbox_private.attempt := outbox_private.reported_attempt(report, destinations);
  a outbox_private.full_action;
  got record;
BEGIN
  IF t.action_id IS NULL THEN
    RETURN NULL;
  END IF;
  a := outbox_private.read_action(t.action_id);
  WITH reported AS MATERIALIZED (
    SELECT m.* FROM outbox_private.find_revision(t.action_id, t.revision) r,
                    outbox_private.reported_recipients(report, outbox_private.destination_of(a), r.addresses) m
  ), added AS (
    INSERT INTO outbox_private.bounce (action_id, attempt, address, kind, status, diagnostic)
    SELECT t.action_id, t.number, address,
           CASE WHEN status = 'complaint' THEN 'complaint'
                WHEN outbox_private.is_bad_address(status, diagnostic) THEN 'bad_address'
                WHEN starts_with(status, '5') THEN 'permanent' ELSE 'temporary' END, status, diagnostic
    FROM reported ON CONFLICT DO NOTHING RETURNING *
  ), suppressed AS (
    INSERT INTO outbox_private.suppression (mailbox, address, reason, status, actor, destination, action_id)
    SELECT outbox_private.mailbox_of(address), address, CASE kind WHEN 'complaint' THEN 'complained' ELSE 'bounced' END,
           nullif(status, 'complaint'), outbox_private.actor(), a.destination, a.id
    FROM added WHERE kind IN ('complaint', 'bad_address') AND address IS NOT NULL
    ON CONFLICT DO NOTHING RETURNING 1)
  SELECT EXISTS (TABLE reported) AS is_about_it, count(*) AS added, (SELECT count(*) FROM suppressed) AS suppressed,
         (array_agg(DISTINCT status))[:10] AS statuses
  INTO got FROM added;

  IF got.added > 0 THEN
    PERFORM outbox_private.log_event(a, 'bounced', jsonb_build_object(
      'attempt', t.number, 'recipients', got.added, 'statuses', got.statuses, 'suppressed', got.suppressed));
  END IF;
  IF got.added > 0 OR a.state <> 'sent' AND NOT t.arrived THEN
    INSERT INTO outbox_private.new_report VALUES (t.action_id, t.number);
  END IF;
  RETURN jsonb_build_object('key', a.key, 'outcome', CASE
    WHEN got.added > 0 THEN 'recorded' WHEN got.is_about_it THEN 'duplicate'
    WHEN report -> 'recipients' = '[]' THEN 'no_failure' ELSE 'other_recipient' END);
END $$;

-- The same, but a report that matches nothing is kept for a day: it may have overtaken the record of the server's id. Only
-- the latest 10,000 are kept, and none over 32 KiB.
CREATE OR REPLACE FUNCTION outbox_private.take_report(report jsonb, destinations text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  answer CONSTANT jsonb := outbox_private.apply_report(report, destinations);
  new_id bigint;
BEGIN
  IF answer IS NULL AND report -> 'recipients' <> '[]' AND (report -> 'message_ids') || (report -> 'server_ids') <> '[]'
     AND octet_length(report::text) <= 32 * 1024 THEN
    INSERT INTO outbox_private.unmatched_report (report, destinations) VALUES (report, destinations) RETURNING id INTO new_id;
    DELETE FROM outbox_private.unmatched_report
    WHERE id IN (SELECT id FROM outbox_private.unmatched_report WHERE id <= new_id - 10000 FOR UPDATE SKIP LOCKED);
  END IF;
  RETURN coalesce(answer, '{"outcome": "unmatched", "key": null}');
END $$;

-- Tries a batch of those again, each after as long as it has waited so far. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.retry_unmatched(own_epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 50;
  moment CONSTANT timestamptz := outbox_private.steady_now();
  u outbox_private.unmatched_report;
  tried integer := 0;
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.unmatched_report WHERE next_try <= moment)
     OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  FOR u IN
    SELECT * FROM outbox_private.unmatched_report WHERE next_try <= moment ORDER BY next_try LIMIT batch FOR UPDATE SKIP LOCKED
  LOOP
    tried := tried + 1;
    IF outbox_private.apply_report(u.report, u.destinations) IS NOT NULL OR outbox_private.elapsed(u.at) >= interval '1 day' THEN
      DELETE FROM outbox_private.unmatched_report WHERE id = u.id;
    ELSE
      UPDATE outbox_private.unmatched_report
      SET next_try = moment + least(greatest(outbox_private.elapsed(u.at), '1 s'), '1 hour') WHERE id = u.id;
    END IF;
  END LOOP;
  RETURN tried = batch;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_report(report jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF (report @@ 'strict $.message_ids.size() <= 4 && $.server_ids.size() <= 4 && $.recipients.size() <= 1000
                 && !exists($.message_ids[*] ? (@.type() != "string")) && !exists($.server_ids[*] ? (@.type() != "string"))
                 && !exists($.recipients[*] ? (!exists(@ ? (
                   @.addresses.size() <= 4 && !exists(@.addresses[*] ? (@.type() != "string")) && @.diagnostic.type() == "string"
                   && @.status like_regex "^([45][.][0-9]{1,3}[.][0-9]{1,3}|complaint)$"))))') IS NOT TRUE
     OR octet_length(report::text) > 4 * 1024 * 1024 THEN
    PERFORM outbox_private.bad_input('report', 'must have the lists message_ids, server_ids and recipients, and each recipient '
                                               'its addresses, a status such as 5.1.1, and a diagnostic');
  ELSIF EXISTS (SELECT FROM jsonb_array_elements(report -> 'recipients') r,
                            jsonb_array_elements_text((r -> 'addresses') || (r -> 'diagnostic')) words
                WHERE length(words) > 400 OR outbox_private.has_control(words)) THEN
    PERFORM outbox_private.bad_input('report', 'has an address or a diagnostic that is not one line of up to 400 characters');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox.record_bounce(report jsonb, destination text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s' AS $$
DECLARE
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  answer jsonb;
BEGIN
  -- A restore without grants lets everyone execute every function.
  IF NOT (SELECT bool_or(outbox_private.login_has_role(r)) FROM unnest('{bounces, dispatcher, reviewer}'::text[]) r) THEN
    RAISE insufficient_privilege USING MESSAGE = 'recording a bounce needs the role outbox_bounces';
  END IF;
  PERFORM outbox_private.check_report(report), outbox_private.commit_durably();
  PERFORM outbox_private.find_destination(destination, even_if_removed => true) WHERE destination IS NOT NULL;
  answer := outbox_private.take_report(report, ARRAY(
    SELECT d.name FROM outbox_private.destination d WHERE d.name = coalesce(destination, d.name) AND d.name <> ALL (hidden)));
  RETURN answer || jsonb_build_object('message', format(CASE answer ->> 'outcome'
    WHEN 'recorded' THEN 'Recorded the report about %s.'
    WHEN 'duplicate' THEN 'This report about %s was known already.'
    WHEN 'no_failure' THEN 'This report about %s tells of no failure and no complaint.'
    WHEN 'other_recipient' THEN 'This report about %s names none of its recipients, so it does not count.'
    ELSE 'This report quotes no id of a mail that has left%2$s, so it does not count.' END,
    answer -> 'key', ' through ' || destination));
END $$;
GRANT EXECUTE ON FUNCTION outbox.record_bounce(jsonb, text) TO outbox_bounces, outbox_dispatcher, outbox_reviewer;

-- The receipt's `bounces`.
CREATE OR REPLACE FUNCTION outbox_private.bounces_of(wanted bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object('address', b.address, 'status', b.status,
                                                       'permanent', b.kind <> 'temporary', 'diagnostic', b.diagnostic)
                                    ORDER BY b.id), '[]')
          FROM outbox_private.bounce b WHERE b.action_id = wanted);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.has_bounced(wanted bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT EXISTS (SELECT FROM outbox_private.bounce b WHERE b.action_id = wanted) $$;

-- For a digest. It leaves out the diagnostic, which a stranger may have written.
CREATE OR REPLACE FUNCTION outbox_private.bounces_in_words(wanted bigint) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT concat(coalesce(b.address, 'A recipient'),
                CASE b.kind WHEN 'complaint' THEN ' complained' ELSE ' was not reached (' || b.status || ')' END,
                ', and the mail has ' || nullif(count(*) OVER () - 1, 0) || ' more such', '.')
  FROM outbox_private.bounce b WHERE b.action_id = wanted ORDER BY b.id DESC LIMIT 1
$$;

-- For locked actions that are being erased. A suppressed address stays on the list, but no longer leads to the action.
CREATE OR REPLACE FUNCTION outbox_private.erase_bounces(ids bigint[]) RETURNS void
LANGUAGE sql AS $$
  DELETE FROM outbox_private.bounce WHERE action_id = ANY (ids);
  UPDATE outbox_private.suppression SET action_id = NULL WHERE action_id = ANY (ids);
$$;
