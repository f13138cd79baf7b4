-- Checks of the small arguments, and the wording of refusals.

-- A caller's text as it may appear in a message: short, and on one line.
CREATE OR REPLACE FUNCTION outbox_private.quoted(value text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT coalesce(to_json(CASE WHEN length(left(value, 256)) > 255 THEN left(value, 100) || '...'
                               ELSE value END)::text, 'null')
$$;

CREATE OR REPLACE FUNCTION outbox_private.bad_input(field text, problem text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'OB001' USING MESSAGE = field || ' ' || problem, COLUMN = field;
END $$;

-- The same in every session, whatever its time zone.
CREATE OR REPLACE FUNCTION outbox_private.utc(moment timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
$$;

-- Lower case in which I is always i. In a Turkish database, lower() makes it a dotless one.
CREATE OR REPLACE FUNCTION outbox_private.lower_case(value text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT lower(lower(value COLLATE "C") COLLATE "default") $$;

CREATE OR REPLACE FUNCTION outbox_private.has_control(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT value COLLATE "C" ~ E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028\\u2029]'
$$;

-- A key as it is stored. Text far too long to be one is left alone: normalising can take quadratic time.
CREATE OR REPLACE FUNCTION outbox_private.normal_key(key text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN octet_length(key) > 4096 THEN key
              ELSE normalize(btrim(key, E' \t\n\r\f\u000b\u00a0\u2002\u2003\u2009\u202f\u3000\ufeff'), NFC) END
$$;

CREATE OR REPLACE FUNCTION outbox_private.is_name(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(length(value), 0) BETWEEN 1 AND 255 AND NOT outbox_private.has_control(value)
$$;

CREATE OR REPLACE FUNCTION outbox_private.check_name(field text, value text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT outbox_private.is_name(value) THEN
    PERFORM outbox_private.bad_input(field, CASE
      WHEN length(value) BETWEEN 1 AND 255 THEN 'must not hold a control character'
      ELSE format('must have 1 to 255 characters, and has %s', coalesce(length(value), 0)) END);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_note(field text, value text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF length(value) > 10000 THEN
    PERFORM outbox_private.bad_input(field, 'must have at most 10,000 characters');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_time(field text, value timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF value NOT BETWEEN '0001-01-01Z' AND '9999-12-31 23:59:59Z' THEN
    PERFORM outbox_private.bad_input(field, 'must be a time in the years 1 to 9999');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_span(field text, span interval) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF span NOT BETWEEN '1 millisecond' AND '100 years' THEN
    PERFORM outbox_private.bad_input(field, 'must be from a millisecond to 100 years');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.unknown_key(key text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'OB002' USING MESSAGE = 'no action has the key ' || outbox_private.quoted(key);
END $$;
