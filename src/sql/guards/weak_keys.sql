-- Keys that won't be the same in the next run. guards.weak_keys is "warn" or "refuse", and absent if they are allowed.

CREATE OR REPLACE FUNCTION outbox_private.day_pattern() RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT '(?:19|20)[0-9]{2}[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12][0-9]|3[01])' $$;

-- What in a key seems to change from run to run; null if nothing does.
CREATE OR REPLACE FUNCTION outbox_private.find_weakness(key text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  day CONSTANT text := outbox_private.day_pattern();
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  sixty CONSTANT text := '[0-5][0-9]';
  word text;
BEGIN
  IF outbox_private.content_stem(key) IS NOT NULL THEN
    RETURN NULL;
  END IF;
  -- Hashes, name-based UUIDs and Stripe's ids are the same in every run.
  key := regexp_replace(key COLLATE "C", '[[:<:]](?:[0-9a-f]{64}|[0-9a-f]{40})[[:>:]]'
    '|[0-9a-f]{8}-[0-9a-f]{4}-[35][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
    '|[[:<:]](?:in|pi|ch|cus|sub|evt|re|po|pm|txn)_[A-Za-z0-9]{14,}', '#', 'g');
  IF key ~* '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}' THEN
    RETURN 'a random id';
  ELSIF key ~ format('(?:^|[^0-9])%1$s(?:T%2$s[-_.:]?%3$s|[-_ :]%2$s[-_.]%3$s[-_.]%3$s(?![0-9])'
                     '|[-_ ]?(?!00)%2$s%3$s%3$s(?:[0-9]{3}){0,2}(?![0-9])|:%2$s:%3$s:%3$s)', day, hour, sixty)
     OR regexp_replace(key, day, '#', 'g') ~ format('(?:^|[^0-9:])(?:[0-9]|%1$s):%2$s(?![0-9])|:%1$s:%2$s:%2$s(?![0-9])',
                                                    hour, sixty) THEN
    RETURN 'a time of day';
  END IF;
  FOREACH word IN ARRAY regexp_split_to_array(key, '[^A-Za-z0-9]+') LOOP
    IF substring(word FROM '^[A-Za-z]*([0-9]{10})(?:[0-9]{3}){0,3}$')::bigint
       BETWEEN 1500000000 AND extract(epoch FROM now() + interval '1 year') THEN
      RETURN 'a timestamp';
    ELSIF length(word) >= 12 AND regexp_count(word, '[0-9][A-Za-z]|[a-z][A-Z][A-Z0-9]')
                                 >= (CASE WHEN word ~ '^[0-9a-f]+$' THEN 2 WHEN length(word) >= 16 THEN 3 ELSE 4 END) THEN
      RETURN 'a random id';
    END IF;
  END LOOP;
  RETURN CASE WHEN key ~ '0[.][0-9]{12}' THEN 'a random id' END;
END $$;

-- Whether a key seems to hold a date with its hour. An hourly job needs one, so this is never a reason to refuse.
CREATE OR REPLACE FUNCTION outbox_private.holds_hour(key text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  day CONSTANT text := outbox_private.day_pattern();
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  rest CONSTANT text := regexp_replace(key COLLATE "C", '(?<![0-9])' || day, E'\n', 'g');  -- no key holds a line end
BEGIN
  -- 2026-12-25-19 or T19; then 19h or 19h30 after the date; then 7pm or hour-19 anywhere.
  RETURN outbox_private.content_stem(key) IS NULL AND (
    rest ~* format(E'\n(?:[-_/ .]?|[-_:]?[TH])%1$sZ?(?![0-9a-z])'
                   '|\n[-_/ .:T]?(?:%1$s|[0-9])(?:h|hrs?)(?:[0-5][0-9])?(?![0-9a-z])', hour)
    OR rest ~ E'\n(?![0-9])'
       AND rest ~* format('(?<![0-9a-z])(?:(?:0?[1-9]|1[0-2])[-_ ]?[ap]m|(?:hour|hr)[-_=: ]?(?:%s|[0-9]))(?![0-9a-z])', hour));
END $$;

-- What is wrong with the action's key, in words that follow "key"; null if nothing is. One pattern clears most keys.
CREATE OR REPLACE FUNCTION outbox_private.weak_key_advice(a outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN a.key_parts IS NULL
                   AND a.key ~ '[0-9][:T][0-9]|[0-9]{10}|[0-9]{2}[-_ ][0-9]{6}|[A-Za-z0-9]{12}'
                               '|[0-9]{2}[-_ ][0-9]{2}[-_.][0-9]{2}[-_.][0-9]'
              THEN 'seems to hold ' || outbox_private.find_weakness(a.key)
                   || ', so the next run would use another and send this again: '
                   || 'build keys only from what names the work, like weekly-digest-2026-07-24-client-17' END
$$;

CREATE OR REPLACE FUNCTION outbox_private.refuse_weak_key(d outbox_private.destination, a outbox_private.full_action,
                                                          r outbox_private.revision, cause text) RETURNS void
LANGUAGE sql AS $$
  SELECT CASE WHEN cause = 'enqueue' AND d.guards ->> 'weak_keys' = 'refuse' AND outbox_private.weak_key_advice(a) IS NOT NULL
              THEN outbox_private.bad_input('key', outbox_private.weak_key_advice(a)) END
$$;

CREATE OR REPLACE FUNCTION outbox_private.weak_key_warning(d outbox_private.destination,
                                                           a outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'Its key ' || coalesce(outbox_private.weak_key_advice(a), CASE
    WHEN a.key_parts IS NULL AND a.key ~ '(?:19|20)[0-9]{2}[-_./]?[01][0-9]' AND outbox_private.holds_hour(a.key)
    THEN 'seems to hold the hour, so a run in the next hour would use another and send this again: '
         || 'keep it only if this work is due once an hour' END) || '.'
$$;
