-- Amounts of money. The guard `amount` is {"field", "currency_field" or "currency", "unit", "exponents"}, where
-- `unit` is absent or "major". `exponents`, `approve_above` and `daily_cap` go by currency, in lower case.
-- Whatever a payload's unit, all that is counted and compared is in minor units.

-- ISO 4217's minor units where they aren't 2. The review page reads them too.
CREATE OR REPLACE FUNCTION outbox.currency_exponents() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT '{"BIF": 0, "CLP": 0, "DJF": 0, "GNF": 0, "ISK": 0, "JPY": 0, "KMF": 0, "KRW": 0, "PYG": 0, "RWF": 0,
           "UGX": 0, "UYI": 0, "VND": 0, "VUV": 0, "XAF": 0, "XOF": 0, "XPF": 0, "BHD": 3, "IQD": 3, "JOD": 3,
           "KWD": 3, "LYD": 3, "OMR": 3, "TND": 3, "CLF": 4, "UYW": 4}'::jsonb
$$;
GRANT EXECUTE ON FUNCTION outbox.currency_exponents() TO outbox_agent, outbox_reviewer, outbox_web;

-- The digits after the point, as the destination's provider counts them.
CREATE OR REPLACE FUNCTION outbox_private.currency_exponent(spec jsonb, currency text) RETURNS integer
LANGUAGE sql STABLE AS $$
  SELECT coalesce(spec -> 'exponents' -> currency, outbox.currency_exponents() -> upper(currency COLLATE "C"), '2')::integer
$$;

-- `money` is {"amount", "currency"}. Gives "$1,200.50", "¥700" or "KWD 0.700".
CREATE OR REPLACE FUNCTION outbox_private.money_text(money jsonb, spec jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  code text := upper(money ->> 'currency' COLLATE "C");
  exponent integer := outbox_private.currency_exponent(spec, money ->> 'currency');
  digits text := repeat('0', exponent + 1 - length(money ->> 'amount')) || (money ->> 'amount');
  point integer := length(digits) - exponent;
BEGIN
  RETURN concat(CASE code WHEN 'USD' THEN '$' WHEN 'EUR' THEN U&'\20AC' WHEN 'GBP' THEN U&'\00A3'
                          WHEN 'JPY' THEN U&'\00A5' ELSE code || ' ' END,
                regexp_replace(left(digits, point), '(\d)(?=(\d{3})+$)', '\1,', 'g'),
                '.' || nullif(substr(digits, point + 1), ''));
END $$;

-- An amount as a whole number of minor units; null unless it is exactly that, positive and of at most 18 digits.
CREATE OR REPLACE FUNCTION outbox_private.minor_units(value jsonb, spec jsonb, currency text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF spec ->> 'unit' = 'major' THEN
    IF (value #>> '{}') COLLATE "C" !~ '^[0-9]{1,18}([.][0-9]{1,18})?$' THEN
      RETURN NULL;
    END IF;
    value := to_jsonb(trim_scale((value #>> '{}')::numeric
                                 * 10::numeric ^ outbox_private.currency_exponent(spec, currency)));
  END IF;
  RETURN CASE WHEN jsonb_typeof(value) = 'number' AND value::text ~ '^[1-9][0-9]{0,17}$' THEN value END;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.currency_code(value jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN jsonb_typeof(value) = 'string' AND (value #>> '{}') COLLATE "C" ~ '^[A-Za-z]{3}$'
              THEN lower((value #>> '{}') COLLATE "C") END
$$;

CREATE OR REPLACE FUNCTION outbox_private.currency_in(spec jsonb, payload jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT outbox_private.currency_code(
    coalesce(spec -> 'currency', payload #> string_to_array(spec ->> 'currency_field', '.')))
$$;

-- A payload's {"amount", "currency"}; null unless both are valid.
CREATE OR REPLACE FUNCTION outbox_private.money_in(spec jsonb, payload jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  currency text := outbox_private.currency_in(spec, payload);
  amount jsonb := outbox_private.minor_units(payload #> string_to_array(spec ->> 'field', '.'), spec, currency);
BEGIN
  RETURN CASE WHEN amount IS NOT NULL AND currency IS NOT NULL
              THEN jsonb_build_object('amount', amount, 'currency', currency) END;
END $$;

-- Whether `field` picks one item of a list that has more. The receiver would charge for those too.
CREATE OR REPLACE FUNCTION outbox_private.has_other_amounts(spec jsonb, payload jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  step text;
BEGIN
  FOREACH step IN ARRAY string_to_array(spec ->> 'field', '.') LOOP
    -- A form writes {"0": x, "1": y} just as it writes [x, y].
    IF step ~ '^-?[0-9]+$' AND (CASE jsonb_typeof(payload) WHEN 'array' THEN jsonb_array_length(payload) > 1
                                                           WHEN 'object' THEN payload - step <> '{}' END) THEN
      RETURN true;
    END IF;
    payload := payload #> ARRAY[step];
  END LOOP;
  RETURN false;
END $$;

-- Some receivers ignore letter case, and a form writes a.b as a[b]: such a member could override the checked one.
CREATE OR REPLACE FUNCTION outbox_private.refuse_other_spellings(payload jsonb, path text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1 .. cardinality(path) LOOP
    EXIT WHEN jsonb_typeof(payload #> path[: i - 1]) IS DISTINCT FROM 'object';
    PERFORM outbox_private.bad_input('payload', format('has the member %s, which a receiver could take for %s',
                                                       outbox_private.quoted(name), array_to_string(path, '.')))
    FROM jsonb_object_keys(payload #> path[: i - 1]) name
    WHERE name <> path[i] AND outbox_private.lower_case(btrim(split_part(name, '[', 1))) = outbox_private.lower_case(path[i]);
  END LOOP;
END $$;

-- A member that awaits a binding is checked once it is filled. A stored payload without an amount gets a flag instead.
CREATE OR REPLACE FUNCTION outbox_private.check_money(d outbox_private.destination, a outbox_private.full_action,
                                                      r outbox_private.revision, cause text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  payload jsonb := r.payload;
  setting text;
  path text[];
  currency text := outbox_private.currency_in(spec, payload);
BEGIN
  FOREACH setting IN ARRAY '{field, currency_field}'::text[] LOOP
    path := string_to_array(spec ->> setting, '.');
    CONTINUE WHEN path IS NULL OR cause = 'release';
    IF a.unfilled IS NOT NULL THEN
      CONTINUE WHEN outbox_private.names_in(coalesce(payload #> path, payload #> path[:1])::text, a.unfilled) <> '{}';
    END IF;
    PERFORM outbox_private.refuse_other_spellings(payload, path);
    IF setting = 'currency_field' AND currency IS NULL THEN
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting), 'must be a three-letter currency code, like usd');
    END IF;
    CONTINUE WHEN setting <> 'field' OR outbox_private.minor_units(payload #> path, spec, currency) IS NOT NULL;
    IF spec ->> 'unit' IS DISTINCT FROM 'major' THEN
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting),
        'must be a positive whole number of minor units, with no point or quotes and at most 18 digits: '
        '1999 for 19.99 usd, 700 for 700 jpy');
    ELSIF currency IS NOT NULL THEN  -- the currency decides how many decimals there may be
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting), format(
        'must be a positive amount in digits, like "19.99" for usd, with at most %s decimals for %s and 18 digits in all',
        outbox_private.currency_exponent(spec, currency), currency));
    END IF;
  END LOOP;
END $$;

-- A flag that names its money, so that approving it covers no other amount.
CREATE OR REPLACE FUNCTION outbox_private.money_flag(code text, money jsonb, message text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_set(outbox_private.flag(code, message), '{0,covers}', money)
$$;

CREATE OR REPLACE FUNCTION outbox_private.unlisted_currency_flag(d outbox_private.destination, money jsonb)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT outbox_private.money_flag('unlisted_currency', money, format(
    '%s is in a currency that the limits of %s don''t list, so it needs a person''s approval.',
    outbox_private.money_text(money, d.guards -> 'amount'), d.name))
$$;

CREATE OR REPLACE FUNCTION outbox_private.money_flags(d outbox_private.destination, a outbox_private.full_action,
                                                      r outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  money jsonb := outbox_private.money_in(spec, r.payload);
  flags jsonb := '[]';
BEGIN
  IF a.unfilled IS NOT NULL THEN
    RETURN flags;
  ELSIF money IS NULL THEN  -- it was queued before the guard was configured
    RETURN outbox_private.flag('no_amount', 'It has no valid amount and currency. Edit it, or approve it as it is.');
  END IF;
  IF NOT (d.guards -> 'approve_above') ? (money ->> 'currency') OR NOT (d.guards -> 'daily_cap') ? (money ->> 'currency') THEN
    flags := outbox_private.unlisted_currency_flag(d, money);
  END IF;
  IF outbox_private.has_other_amounts(spec, r.payload) THEN
    flags := flags || outbox_private.flag('other_amounts', format(
      'The limits of %s count only the %s in payload.%s, but its list has more items. Read them all before you approve it.',
      d.name, outbox_private.money_text(money, spec), spec ->> 'field'));
  END IF;
  RETURN flags;
END $$;
