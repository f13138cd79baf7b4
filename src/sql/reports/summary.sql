-- What an action is, in a line: its title, its recipients and its amount. A list never unpacks a large payload, so the
-- title of one is stored with its revision.
--
-- The functions take a revision's columns, since building its row would read the whole payload.

CREATE OR REPLACE FUNCTION outbox_private.is_large(bytes integer) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT bytes > 1024 * 1024 $$;

-- A mail's subject, a tool with its values, or the first of the members in which receivers commonly take a title or a text, or
-- else the names of its files; null if there is none. A batch goes by its first mail. A `status` of one word is a state, and one
-- of several is a post.
CREATE OR REPLACE FUNCTION outbox_private.title_in(payload jsonb, is_mail boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  name text;
  value jsonb;
BEGIN
  IF is_mail THEN
    RETURN left(coalesce(payload ->> 'subject', payload #>> '{0,subject}', 'Template ' || (payload #>> '{template,id}')), 160);
  ELSIF outbox_private.is_tool_call(payload) THEN
    RETURN outbox_private.tool_call_title(payload);
  END IF;
  FOREACH name IN ARRAY '{title, subject, text, content, message, body, status}'::text[] LOOP
    value := payload -> name;
    IF jsonb_typeof(value) = 'string' AND (value #>> '{}') ~ (CASE name WHEN 'status' THEN E'\\S\\s+\\S' ELSE E'\\S' END) THEN
      RETURN left(btrim(regexp_replace(left(value #>> '{}', 1000), E'\\s\\s+|[\\t\\n\\r]', ' ', 'g')), 160);
    END IF;
  END LOOP;
  RETURN outbox_private.file_names(payload);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.recipient_addresses(addresses jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_path_query_array(jsonb_build_array(addresses -> 'to', addresses -> 'cc', addresses -> 'bcc'), '$[*][*].address')
$$;

CREATE OR REPLACE FUNCTION outbox_private.title_of(payload jsonb, addresses jsonb, bytes integer, large_title text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN outbox_private.is_large(bytes) THEN large_title
              ELSE outbox_private.title_in(payload, addresses IS NOT NULL) END
$$;

-- A short line that tells actions apart.
CREATE OR REPLACE FUNCTION outbox_private.summary_of(payload jsonb, addresses jsonb, bytes integer, large_title text)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  recipients CONSTANT jsonb := outbox_private.recipient_addresses(addresses);
BEGIN
  RETURN CASE WHEN payload IS NULL THEN '(erased)' ELSE left(concat_ws(': ',
    (recipients ->> 0) || coalesce(' +' || nullif(jsonb_array_length(recipients) - 1, 0), ''),
    coalesce(outbox_private.title_of(payload, addresses, bytes, large_title),
             CASE WHEN outbox_private.is_large(bytes) THEN '(' || pg_size_pretty(bytes::bigint) || ')'
                  WHEN addresses IS NULL THEN outbox_private.without_base64(payload::text)
                  ELSE '(no subject)' END)), 160) END;
END $$;

-- The summary of an action's latest revision.
CREATE OR REPLACE FUNCTION outbox_private.latest_summary(wanted bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title) FROM outbox_private.revision r
          WHERE r.action_id = wanted ORDER BY r.revision DESC LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.summary(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title)
          FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;

-- Where a destination's payloads have their amount, in the form of the guard `amount`.
CREATE OR REPLACE FUNCTION outbox_private.amount_format(guards jsonb, shape jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(guards -> 'amount',
                  '{"field": "amount", "currency_field": "currency"}' || coalesce(shape -> 'amount_format', '{}'))
$$;

-- Whether the code is one of ISO 4217's currencies, or has an exponent in `spec`. Any other may have any minor unit.
CREATE OR REPLACE FUNCTION outbox_private.is_known_currency(spec jsonb, currency text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT (spec -> 'exponents' ? currency) IS TRUE OR outbox.currency_exponents() ? upper(currency COLLATE "C") OR strpos(
    'aed afn all amd ang aoa ars aud awg azn bam bbd bdt bgn bmd bnd bob brl bsd btn bwp byn bzd cad cdf chf cny cop crc cup '
    'cve czk dkk dop dzd egp ern etb eur fjd fkp gbp gel ghs gip gmd gtq gyd hkd hnl htg huf idr ils inr irr jmd kes kgs khr '
    'kpw kyd kzt lak lbp lkr lrd lsl mad mdl mga mkd mmk mnt mop mru mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd pab pen '
    'pgk php pkr pln qar ron rsd rub sar sbd scr sdg sek sgd shp sle sos srd ssp stn svc syp szl thb tjs tmt top try ttd twd '
    'tzs uah usd uyu uzs ves wst xcd xcg yer zar zmw zwg', currency) > 0
$$;

-- An amount that the guard would refuse, such as a negative one. A number with a point is shown as it was written.
CREATE OR REPLACE FUNCTION outbox_private.unchecked_amount(spec jsonb, payload jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN (written ~ '^-?[0-9]{1,40}([.][0-9]{1,40})?$') IS NOT TRUE THEN NULL
              WHEN written ~ '[.]' OR spec ->> 'unit' = 'major' THEN written || ' ' || upper(currency)
              ELSE CASE WHEN written ~ '^-' THEN U&'\2212' ELSE '' END
                   || outbox_private.money_text(jsonb_build_object('amount', ltrim(written, '-'), 'currency', currency), spec) END
  FROM (VALUES ((payload #>> string_to_array(spec ->> 'field', '.')) COLLATE "C",
                outbox_private.currency_in(spec, payload) COLLATE "C")) v (written, currency)
$$;

-- The amount in its currency, such as "$1,250.00"; null if there is none. `guards` and `shape` are the destination's.
CREATE OR REPLACE FUNCTION outbox_private.amount_of(guards jsonb, shape jsonb, payload jsonb, bytes integer) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  spec CONSTANT jsonb := outbox_private.amount_format(guards, shape);
  money jsonb;
BEGIN
  IF outbox_private.is_large(bytes) OR payload #> string_to_array(spec ->> 'field', '.') IS NULL THEN
    RETURN NULL;
  END IF;
  money := outbox_private.money_in(spec, payload);
  RETURN CASE WHEN guards ? 'amount' OR outbox_private.is_known_currency(spec, outbox_private.currency_in(spec, payload))
              THEN coalesce(outbox_private.money_text(money, spec), outbox_private.unchecked_amount(spec, payload))
                   || CASE WHEN outbox_private.has_other_amounts(spec, payload) THEN ' and more' ELSE '' END END;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.shown_amount(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT outbox_private.amount_of(d.guards, d.shape, r.payload, r.bytes)
          FROM outbox_private.destination d, outbox_private.revision r
          WHERE d.name = a.destination COLLATE "default" AND r.action_id = a.id AND r.revision = a.revision);
END $$;

-- A payload's first values, for a row that has no title. `spec` names the members that the row shows as its amount.
CREATE OR REPLACE FUNCTION outbox_private.first_values(payload jsonb, spec jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  payload := outbox_private.without_base64(payload::text);
  IF spec IS NOT NULL THEN
    payload := jsonb_set(payload, string_to_array(spec ->> 'field', '.'), 'null');
    payload := coalesce(jsonb_set(payload, string_to_array(spec ->> 'currency_field', '.'), 'null', false), payload);
  END IF;
  RETURN nullif(left(array_to_string(ARRAY(
    SELECT jsonb_array_elements_text(jsonb_path_query_array(
      payload, 'strict $.** ? (@.type() == "string" || @.type() == "number" || @.type() == "boolean")')) LIMIT 40),
    E' \u00b7 '), 160), '');
END $$;

-- {"summary", "title", "recipients", "amount"}, and "tool" for a call of one.
CREATE OR REPLACE FUNCTION outbox_private.summary_parts(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  r record;
  amount text;
  title text;
  recipients jsonb;
BEGIN
  SELECT x.payload, x.addresses, x.bytes, x.large_title, d.guards, d.shape INTO r
  FROM outbox_private.revision x LEFT JOIN outbox_private.destination d ON d.name = a.destination COLLATE "default"
  WHERE x.action_id = a.id AND x.revision = a.revision;
  amount := outbox_private.amount_of(r.guards, r.shape, r.payload, r.bytes);
  title := outbox_private.title_of(r.payload, r.addresses, r.bytes, r.large_title);
  recipients := outbox_private.recipient_addresses(r.addresses);
  IF title IS NULL AND r.addresses IS NULL AND r.bytes <= 16384 THEN
    title := outbox_private.first_values(
      r.payload, CASE WHEN amount IS NOT NULL THEN outbox_private.amount_format(r.guards, r.shape) END);
  END IF;
  RETURN jsonb_build_object(
    'summary', outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title), 'title', title, 'amount', amount,
    'recipients', CASE WHEN recipients <> '[]'
                       THEN jsonb_build_object('first', recipients -> 0, 'count', jsonb_array_length(recipients)) END)
    || CASE WHEN r.shape ->> 'format' = 'tool' AND NOT outbox_private.is_large(r.bytes)
            THEN jsonb_build_object('tool', left(r.payload ->> 'tool', 160)) ELSE '{}' END;
END $$;
