-- The most mails that one address gets in a period without a person's approval. guards.per_recipient is {"count",
-- "period_ms", "text"}. The gate counts while it holds `control`, so agents that work side by side can't exceed it.

-- What all spellings of an address share. Doubt counts against it, so letter case, quotes and a +tag make no other mailbox.
-- A leading + begins no tag, but a telephone number.
-- Of an international domain only the ASCII letters count, since its Unicode and punycode spellings both have those.
CREATE OR REPLACE FUNCTION outbox_private.mailbox_of(address text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT regexp_replace(plain, '((?<=.)[+].*)?@[^@]*$', '') || '@' || rtrim(regexp_replace(
           regexp_replace(split_part(plain, '@', -1), '(?<![^.])xn--(?:([^.]*)-)?[^.-]*', E'\\1', 'g'), '[^ -~]', '', 'g'), '.')
  FROM translate(lower(outbox_private.lower_case(normalize(address, NFKC)) COLLATE "C"), E'\u3002"\\', '.') plain
$$;

-- Each recipient, with a hash that stands for its mailbox, and how many mails it gets: more than one only from a batch.
CREATE OR REPLACE FUNCTION outbox_private.mails_by_mailbox(a outbox_private.full_action)
RETURNS TABLE (recipient uuid, address text, mails integer) LANGUAGE sql STABLE AS $$
  SELECT left(encode(outbox_private.secret_hash(s.salt || outbox_private.mailbox_of(m ->> 'address')), 'hex'), 32)::uuid,
         min(m ->> 'address'), greatest(count(DISTINCT m -> 'mail'), 1)::integer
  FROM outbox_private.find_revision(a.id, a.revision) r, unnest('{to, cc, bcc}'::text[]) field,
       jsonb_array_elements(r.addresses -> field) m, outbox_private.settings s
  GROUP BY 1
$$;

CREATE OR REPLACE FUNCTION outbox_private.recipient_period(d outbox_private.destination) RETURNS interval
LANGUAGE sql IMMUTABLE AS $$ SELECT (d.guards #> '{per_recipient, period_ms}')::bigint * interval '1 ms' $$;

-- A mail that has passed counts until it is known to have ended with no effect. A repeat of a call in doubt needs no room.
CREATE OR REPLACE FUNCTION outbox_private.recipient_gate(d outbox_private.destination, a outbox_private.full_action,
                                                         moment timestamptz) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  most CONSTANT integer := d.guards #> '{per_recipient, count}';
  full_up text[];
  flag jsonb;
BEGIN
  -- States are read only for addresses that may be at the limit, and once for each action.
  WITH crowded AS MATERIALIZED (
    SELECT m.address, m.mails, passes.ids FROM outbox_private.mails_by_mailbox(a) m, LATERAL (
      SELECT array_agg(p.action_id) AS ids FROM outbox_private.recipient_pass p, generate_series(1, p.mails)
      WHERE p.destination = d.name COLLATE "C" AND p.recipient = m.recipient AND p.action_id <> a.id
        AND p.at > moment - outbox_private.recipient_period(d)) passes
    WHERE a.doubt_since IS NULL AND coalesce(cardinality(passes.ids), 0) + m.mails > most
  ), void AS MATERIALIZED (
    SELECT id FROM (SELECT DISTINCT unnest(ids) FROM crowded) earlier (id)
    WHERE (outbox_private.read_action(id)).state IN ('failed', 'cancelled', 'expired'))
  SELECT coalesce(array_agg(c.address ORDER BY c.address), '{}') INTO full_up FROM crowded c
  WHERE (SELECT count(*) FROM unnest(c.ids) p (id) WHERE p.id NOT IN (TABLE void)) + c.mails > most;
  flag := jsonb_set(outbox_private.flag('per_recipient', format(
            '%s%s would get more mails from %s than its limit of %s. A person can approve it all the same, or cancel it.',
            full_up[1], ' and ' || nullif(cardinality(full_up) - 1, 0) || ' more', d.name, d.guards #>> '{per_recipient, text}')),
          '{0,covers}', jsonb_build_object('revision', a.revision));
  RETURN CASE WHEN full_up = '{}' OR outbox_private.is_waived(a, flag) THEN '[]' ELSE flag END;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.count_recipients(d outbox_private.destination, a outbox_private.full_action,
                                                           moment timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added integer;
BEGIN
  INSERT INTO outbox_private.recipient_pass
  SELECT d.name, m.recipient, a.id, moment, m.mails FROM outbox_private.mails_by_mailbox(a) m
  ON CONFLICT (destination, recipient, action_id) DO UPDATE SET at = excluded.at, mails = excluded.mails;
  GET DIAGNOSTICS added = ROW_COUNT;
  -- This deletes faster than it adds.
  DELETE FROM outbox_private.recipient_pass WHERE ctid = ANY (ARRAY(
    SELECT p.ctid FROM outbox_private.recipient_pass p
    WHERE p.destination = d.name COLLATE "C" AND p.at <= moment - outbox_private.recipient_period(d)
    ORDER BY p.at LIMIT 2 * added));
END $$;
