-- What an action is, in a line: its title, its recipients and its amount. A list never unpacks a large payload, so the
-- title of one is stored with its revision.

CREATE OR REPLACE FUNCTION outbox_private.is_large(bytes integer) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT bytes > 1024 * 1024 $$;

-- A mail's subject, or the first of the members in which receivers commonly take a title or a text; null if there is none.
-- A `status` of one word is a state, and one of several is a post.
CREATE OR REPLACE FUNCTION outbox_private.title_in(payload jsonb, is_mail boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  name text;
  value jsonb;
BEGIN
  IF is_mail THEN
    RETURN left(payload ->> 'subject', 160);
  END IF;
  FOREACH name IN ARRAY '{title, subject, text, content, message, body, status}'::text[] LOOP
    value := payload -> name;
    IF jsonb_typeof(value) = 'string' AND (value #>> '{}') ~ (CASE name WHEN 'status' THEN '\S\s+\S' ELSE '\S' END) THEN
      RETURN left(btrim(regexp_replace(left(value #>> '{}', 1000), '\s+', ' ', 'g')), 160);
    END IF;
  END LOOP;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.recipient_addresses(addresses jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_path_query_array(jsonb_build_array(addresses -> 'to', addresses -> 'cc', addresses -> 'bcc'), '$[*][*].address')
$$;

-- A short line that tells actions apart.
CREATE OR REPLACE FUNCTION outbox_private.summary(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT left(CASE WHEN r.payload IS NULL THEN '(erased)'
                     ELSE concat_ws(': ',
                       (mail.recipients ->> 0)
                       || coalesce(' +' || nullif(jsonb_array_length(mail.recipients) - 1, 0), ''),
                       CASE WHEN outbox_private.is_large(r.bytes)
                            THEN coalesce(r.large_title, '(' || pg_size_pretty(r.bytes::bigint) || ')')
                            ELSE coalesce(outbox_private.title_in(r.payload, r.addresses IS NOT NULL),
                                          CASE WHEN r.addresses IS NULL THEN r.payload::text ELSE '(no subject)' END) END) END,
                160)
    FROM outbox_private.revision r, outbox_private.recipient_addresses(r.addresses) AS mail (recipients)
    WHERE r.action_id = a.id AND r.revision = a.revision);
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

-- The amount in its currency, such as "$1,250.00"; null if there is none.
CREATE OR REPLACE FUNCTION outbox_private.shown_amount(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT outbox_private.money_text(money, spec)
           || CASE WHEN outbox_private.has_other_amounts(spec, r.payload) THEN ' and more' ELSE '' END
    FROM outbox_private.destination d, outbox_private.revision r, outbox_private.amount_format(d.guards, d.shape) spec,
         outbox_private.money_in(spec, CASE WHEN NOT outbox_private.is_large(r.bytes)
                                            THEN CASE WHEN r.payload #> string_to_array(spec ->> 'field', '.') IS NOT NULL
                                                      THEN r.payload END END) money
    WHERE d.name = a.destination COLLATE "default" AND r.action_id = a.id AND r.revision = a.revision
      AND (d.guards ? 'amount' OR outbox_private.is_known_currency(spec, money ->> 'currency')));
END $$;

-- A payload's first values, for a row that has no title. `spec` names the members that the row shows as its amount.
CREATE OR REPLACE FUNCTION outbox_private.first_values(payload jsonb, spec jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF spec IS NOT NULL THEN
    payload := jsonb_set(payload, string_to_array(spec ->> 'field', '.'), 'null');
    payload := coalesce(jsonb_set(payload, string_to_array(spec ->> 'currency_field', '.'), 'null', false), payload);
  END IF;
  RETURN nullif(left(array_to_string(ARRAY(
    SELECT jsonb_array_elements_text(jsonb_path_query_array(
      payload, 'strict $.** ? (@.type() == "string" || @.type() == "number" || @.type() == "boolean")')) LIMIT 40),
    U&' \00B7 '), 160), '');
END $$;

-- {"summary", "title", "recipients", "amount"}.
CREATE OR REPLACE FUNCTION outbox_private.summary_parts(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  amount CONSTANT text := outbox_private.shown_amount(a);
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'summary', outbox_private.summary(a), 'amount', amount,
      'title', CASE WHEN outbox_private.is_large(r.bytes) THEN r.large_title
                    ELSE coalesce(outbox_private.title_in(r.payload, r.addresses IS NOT NULL),
                                  CASE WHEN r.addresses IS NULL AND r.bytes <= 16384 THEN outbox_private.first_values(r.payload, (
                                    SELECT outbox_private.amount_format(d.guards, d.shape) FROM outbox_private.destination d
                                    WHERE d.name = a.destination COLLATE "default" AND amount IS NOT NULL)) END) END,
      'recipients', CASE WHEN mail.recipients <> '[]' THEN jsonb_build_object(
        'first', mail.recipients -> 0, 'count', jsonb_array_length(mail.recipients)) END)
    FROM outbox_private.revision r, outbox_private.recipient_addresses(r.addresses) AS mail (recipients)
    WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;
