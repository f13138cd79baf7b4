-- The most that may leave in 24 hours. guards.daily_cap has it for each currency, in minor units.
--
-- `spent` is a running total of `spending`, so the check costs the same however much was sent. Only the gate writes them,
-- while it holds `control`, and they hold steady time. Money is counted for every destination with an `amount`, so that a
-- cap that is added later knows of it.

CREATE OR REPLACE FUNCTION outbox_private.is_unsettled(state text, doubt_since timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT state = 'sending' OR doubt_since IS NOT NULL $$;

CREATE OR REPLACE FUNCTION outbox_private.may_have_effect(state text, doubt_since timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT state = 'sent' OR outbox_private.is_unsettled(state, doubt_since) $$;

-- A change may show that a call had no effect, or had one after all. This leaves a note for the gate.
CREATE OR REPLACE FUNCTION outbox_private.ask_for_recount(changed_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.recount
  SELECT s.destination, s.currency, s.action_id FROM outbox_private.spending s WHERE s.action_id = changed_id;
END $$;

-- Takes an action out of its total. Returns what was counted, if anything is on record.
CREATE OR REPLACE FUNCTION outbox_private.uncount(wanted bigint) RETURNS outbox_private.spending
LANGUAGE plpgsql AS $$
DECLARE
  s outbox_private.spending;
BEGIN
  DELETE FROM outbox_private.spending WHERE action_id = wanted RETURNING * INTO s;
  IF s.counts THEN
    UPDATE outbox_private.spent SET total = total - s.amount WHERE destination = s.destination AND currency = s.currency;
  END IF;
  RETURN s;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.count_in(s outbox_private.spending) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.spending VALUES (s.*);
  INSERT INTO outbox_private.spent AS t VALUES (s.destination, s.currency, s.amount * s.counts::integer, s.until)
  ON CONFLICT (destination, currency)
  DO UPDATE SET total = t.total + excluded.total, swept_to = least(t.swept_to, excluded.swept_to);
END $$;

-- Brings a total up to date, by a bounded step. Returns whether that was enough. What is in flight or in doubt
-- goes on counting past its day, so a repeat never needs room.
CREATE OR REPLACE FUNCTION outbox_private.update_total(target text, code text, moment timestamptz, batch integer)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  since timestamptz := (SELECT swept_to FROM outbox_private.spent WHERE destination = target AND currency = code);
  noted bigint[];
  aged bigint[];
  a record;
  s outbox_private.spending;
BEGIN
  WITH taken AS (
    DELETE FROM outbox_private.recount WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM outbox_private.recount WHERE destination = target AND currency = code LIMIT batch))
    RETURNING action_id)
  SELECT coalesce(array_agg(action_id), '{}') INTO noted FROM taken;
  SELECT coalesce(array_agg(action_id), '{}'), max(until) INTO aged, since FROM (
    SELECT action_id, until FROM outbox_private.spending
    WHERE destination = target AND currency = code AND until BETWEEN since AND moment ORDER BY until LIMIT batch) oldest;

  FOR a IN SELECT x.id, x.state, x.doubt_since FROM unnest(noted || aged) id, outbox_private.read_action(id) x
  LOOP
    s := outbox_private.uncount(a.id);
    CONTINUE WHEN s IS NULL;
    s.counts := outbox_private.may_have_effect(a.state, a.doubt_since);
    IF s.until <= moment THEN
      CONTINUE WHEN NOT outbox_private.is_unsettled(a.state, a.doubt_since);
      s.until := moment + interval '1 hour';
    END IF;
    PERFORM outbox_private.count_in(s);
  END LOOP;
  IF since IS NOT NULL THEN
    UPDATE outbox_private.spent SET swept_to = since WHERE destination = target AND currency = code;
  END IF;
  RETURN greatest(cardinality(noted), cardinality(aged)) < batch;
END $$;

-- The flag for money that the cap has no room for; null if it has. It doesn't tell what other agents have spent.
CREATE OR REPLACE FUNCTION outbox_private.cap_flag(d outbox_private.destination, money jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  cap jsonb := d.guards -> 'daily_cap' -> (money ->> 'currency');
BEGIN
  IF money IS NULL THEN
    RETURN outbox_private.money_flag('daily_cap', 'null',
      'It has no valid amount and currency to count against the daily cap. Edit it, or approve it as it is.');
  ELSIF cap IS NULL THEN
    RETURN outbox_private.unlisted_currency_flag(d, money);
  ELSIF cap::numeric < (money -> 'amount')::numeric + coalesce((
          SELECT total FROM outbox_private.spent WHERE destination = d.name AND currency = money ->> 'currency'), 0) THEN
    RETURN outbox_private.money_flag('daily_cap', money, format(
      '%s would take %s over its cap of %s in 24 hours. A person can approve it all the same, or cancel it.',
      outbox_private.money_text(money, d.guards -> 'amount'), d.name,
      outbox_private.money_text(jsonb_set(money, '{amount}', cap), d.guards -> 'amount')));
  END IF;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.money_of(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql STABLE AS $$ SELECT outbox_private.money_in(d.guards -> 'amount', (outbox_private.latest_revision(a)).payload) $$;

-- A repeat of a call in doubt needs no room, since that call still counts.
CREATE OR REPLACE FUNCTION outbox_private.cap_gate(d outbox_private.destination, a outbox_private.full_action,
                                                   moment timestamptz)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  money jsonb := outbox_private.money_of(d, a);
  is_current boolean := true;
  flag jsonb;
BEGIN
  IF money IS NOT NULL THEN
    is_current := outbox_private.update_total(d.name, money ->> 'currency', moment, 200);
  END IF;
  flag := outbox_private.cap_flag(d, money);
  IF flag IS NULL OR a.doubt_since IS NOT NULL OR outbox_private.is_waived(a, flag) THEN
    RETURN '[]';
  END IF;
  RETURN CASE WHEN is_current THEN flag END;  -- a total that is out of date may yet fall
END $$;

CREATE OR REPLACE FUNCTION outbox_private.count_spending(d outbox_private.destination, a outbox_private.full_action,
                                                         moment timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  money jsonb := outbox_private.money_of(d, a);
BEGIN
  PERFORM outbox_private.uncount(a.id);
  -- The action isn't `sending` until the whole batch is written, so a recount would drop it again.
  DELETE FROM outbox_private.recount WHERE action_id = a.id;
  IF money IS NOT NULL THEN
    PERFORM outbox_private.update_total(d.name, money ->> 'currency', moment, 20);
    PERFORM outbox_private.count_in(ROW(a.id, d.name, money ->> 'currency', (money -> 'amount')::bigint,
                                        moment + interval '24 hours' + outbox_private.pass_lifetime(), true));
  END IF;
END $$;
