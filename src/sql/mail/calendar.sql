-- What a mail's `calendar` says. The checks, the guards and every interface learn it from read_calendar(), which gives it
-- in words. An `event` here is an object of its own properties, each an array, by name.

CREATE OR REPLACE FUNCTION outbox_private.clock_in_words(clock timestamp, is_date boolean) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT to_char(clock, CASE WHEN is_date THEN 'Dy FMDD Mon YYYY' ELSE 'Dy FMDD Mon YYYY, HH24:MI' END)
$$;

-- An event's time in words, and the moment of its start if that is certain.
CREATE OR REPLACE FUNCTION outbox_private.event_time(event jsonb, zones jsonb, OUT words text, OUT moment timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
  starts record := outbox_private.calendar_time(event #> '{DTSTART, 0}', zones);
  ends record := outbox_private.calendar_time(coalesce(event #> '{DTEND, 0}', event #> '{DTSTART, 0}'), zones);
  span interval;
BEGIN
  moment := starts.moment;
  IF event ?& '{DTEND, DURATION}' THEN
    PERFORM outbox_private.bad_calendar('has an event with both DTEND and DURATION');
  ELSIF event ? 'DURATION' THEN
    -- Days go by the clock, and hours by the time that passes.
    span := outbox_private.calendar_duration(event #> '{DURATION, 0}');
    ends.clock := starts.clock + span;
    IF moment IS NOT NULL THEN
      ends.clock := (((starts.clock + date_trunc('day', span)) AT TIME ZONE starts.zone) + (span - date_trunc('day', span)))
                    AT TIME ZONE starts.zone;
    END IF;
  ELSIF starts.is_date <> ends.is_date THEN
    PERFORM outbox_private.bad_calendar('has an event whose DTSTART and DTEND are not both dates, or both times');
  ELSIF coalesce(ends.moment < starts.moment, ends.clock < starts.clock AND ends.zone IS NOT DISTINCT FROM starts.zone) THEN
    PERFORM outbox_private.bad_calendar('has an event whose DTEND is before its DTSTART');
  END IF;
  words := outbox_private.clock_in_words(starts.clock, starts.is_date) || CASE
    -- An event of whole days ends before the day that DTEND names.
    WHEN starts.is_date AND ends.clock > starts.clock + interval '1 day'
      THEN ' to ' || outbox_private.clock_in_words(ends.clock - interval '1 second', true) || ', all day'
    WHEN starts.is_date THEN ', all day'
    WHEN ends.zone_in_words <> starts.zone_in_words THEN format(
      ' (%s) to %s (%s)', starts.zone_in_words, outbox_private.clock_in_words(ends.clock, false), ends.zone_in_words)
    WHEN ends.clock = starts.clock THEN format(' (%s)', starts.zone_in_words)
    WHEN ends.clock::date = starts.clock::date THEN format(' to %s (%s)', to_char(ends.clock, 'HH24:MI'), starts.zone_in_words)
    ELSE format(' to %s (%s)', outbox_private.clock_in_words(ends.clock, false), starts.zone_in_words) END;
END $$;

-- "20270112T100000Z,20270119" as "2027-01-12 10:00 UTC, 2027-01-19".
CREATE OR REPLACE FUNCTION outbox_private.dates_in_words(dates text) RETURNS text
LANGUAGE sql IMMUTABLE SET standard_conforming_strings = on AS $$
  SELECT replace(regexp_replace(regexp_replace(regexp_replace(
    dates, '(\d{4})(\d\d)(\d\d)', '\1-\2-\3', 'g'), 'T(\d\d)(\d\d)\d\d', ' \1:\2', 'g'), '(\d)Z', '\1 UTC', 'g'), ',', ', ')
$$;

-- "MO,-1FR" as "Monday, the last Friday".
CREATE OR REPLACE FUNCTION outbox_private.weekdays_in_words(days text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT string_agg(coalesce(
    ('{"": "", "1": "the first ", "2": "the second ", "3": "the third ", "4": "the fourth ", "-1": "the last "}'::jsonb
     ->> ltrim(left(day, -2), '+'))
    || ('{"MO": "Monday", "TU": "Tuesday", "WE": "Wednesday", "TH": "Thursday", "FR": "Friday", "SA": "Saturday",
          "SU": "Sunday"}'::jsonb ->> right(day, 2)), day), ', ')
  FROM string_to_table(days, ',') day
$$;

-- The parts of a rule that have no words here are shown as they are written.
CREATE OR REPLACE FUNCTION outbox_private.rule_in_words(rule text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  written CONSTANT text[] := array_remove(string_to_array(upper(rule COLLATE "C"), ';'), '');
  parts CONSTANT jsonb := (SELECT jsonb_object_agg(split_part(p, '=', 1), split_part(p, '=', 2)) FROM unnest(written) p);
  unit CONSTANT text := '{"SECONDLY": "second", "MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day", "WEEKLY": "week",
                          "MONTHLY": "month", "YEARLY": "year"}'::jsonb ->> (parts ->> 'FREQ');
BEGIN
  IF unit IS NULL OR length(rule) > 2000 OR cardinality(written) <> (SELECT count(*) FROM jsonb_object_keys(parts))
     OR EXISTS (SELECT FROM unnest(written) p WHERE p !~ CASE split_part(p, '=', 1)
                  WHEN 'UNTIL' THEN '=[0-9]{8}(?:T[0-9]{6}Z?)?$' WHEN 'COUNT' THEN '=[0-9]+$' WHEN 'INTERVAL' THEN '=[0-9]+$'
                  ELSE '^[A-Z-]+=[A-Z0-9,+-]+$' END) THEN
    PERFORM outbox_private.bad_calendar(format('has the rule %s, which is not one like FREQ=WEEKLY;BYDAY=MO;COUNT=10',
                                               outbox_private.quoted(rule)));
  END IF;
  RETURN concat(
    'every ', coalesce(nullif(parts ->> 'INTERVAL', '1') || ' ' || unit || 's', unit),
    ' on ' || outbox_private.weekdays_in_words(parts ->> 'BYDAY'), ' on day ' || (parts ->> 'BYMONTHDAY'),
    (SELECT ' (' || string_agg(key || '=' || value, ';') || ')'
     FROM jsonb_each_text(parts - '{FREQ, INTERVAL, BYDAY, BYMONTHDAY, COUNT, UNTIL, WKST}'::text[])),
    CASE parts ->> 'COUNT' WHEN '1' THEN ', once' ELSE ', ' || (parts ->> 'COUNT') || ' times' END,
    ', until ' || outbox_private.dates_in_words(parts ->> 'UNTIL'),
    CASE WHEN NOT parts ?| '{COUNT, UNTIL}' THEN ', with no end' END);
END $$;

-- Null for an event that happens once.
CREATE OR REPLACE FUNCTION outbox_private.repeats_in_words(event jsonb) RETURNS text
LANGUAGE sql AS $$
  SELECT upper(left(words, 1)) || substr(words, 2) FROM (
    SELECT string_agg(kind.lead || CASE WHEN kind.name LIKE '%RULE' THEN outbox_private.rule_in_words(p ->> 'value')
                                        ELSE outbox_private.dates_in_words(p ->> 'value') END
                      || CASE p #>> '{parameters, RANGE}' WHEN 'THISANDFUTURE' THEN ', and all after it' ELSE '' END,
                      '; ' ORDER BY kind.place)
    FROM (VALUES (1, 'RECURRENCE-ID', 'this concerns only the occurrence of '), (2, 'RRULE', ''), (3, 'RDATE', 'also on '),
                 (4, 'EXRULE', 'but not '), (5, 'EXDATE', 'but not on ')) kind (place, name, lead),
         jsonb_array_elements(event -> kind.name) p) r (words)
$$;

-- A person as in an address field. Comments give the role, the answer, and any further address.
CREATE OR REPLACE FUNCTION outbox_private.person_in_words(property jsonb) RETURNS text
LANGUAGE sql AS $$
  SELECT concat(outbox_private.written_mailbox(mailboxes -> 0),
    CASE WHEN property ->> 'component' <> 'VEVENT' THEN ' (gets a reminder by mail)' END,
    CASE upper(property #>> '{parameters, ROLE}' COLLATE "C") WHEN 'OPT-PARTICIPANT' THEN ' (optional)' END,
    ' (' || substring(lower(property #>> '{parameters, PARTSTAT}' COLLATE "C") FROM '^(?:accepted|declined|tentative|delegated)$') || ')',
    (SELECT ' (also ' || string_agg(DISTINCT m ->> 'address', ', ') || ')' FROM jsonb_array_elements(mailboxes) m
     WHERE m -> 'address' <> mailboxes #> '{0, address}'))
  FROM outbox_private.calendar_mailboxes(property) mailboxes
$$;

-- `guests` are the ATTENDEEs, with those of the event's alarms.
CREATE OR REPLACE FUNCTION outbox_private.read_event(method text, event jsonb, guests jsonb, zones jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  words text;
  moment timestamptz;
BEGIN
  -- Programs differ in which of two they would show.
  PERFORM outbox_private.bad_calendar(format('has an event with more than one %s', name))
  FROM unnest('{UID, SUMMARY, DTSTART, DTEND, DURATION, LOCATION, DESCRIPTION, URL, ORGANIZER, STATUS, RECURRENCE-ID}'::text[]) name
  WHERE jsonb_array_length(event -> name) > 1;
  IF event ? 'DTSTART' THEN
    SELECT * INTO words, moment FROM outbox_private.event_time(event, zones);
  ELSIF method IN ('PUBLISH', 'REQUEST', 'ADD', 'COUNTER') THEN
    PERFORM outbox_private.bad_calendar('has an event without DTSTART');
  END IF;
  RETURN jsonb_build_object(
    'kind', CASE WHEN method = 'CANCEL' OR upper(event #>> '{STATUS, 0, value}') = 'CANCELLED' THEN 'Cancellation'
                 WHEN method = 'REQUEST' AND event #>> '{SEQUENCE, 0, value}' ~ '[1-9]' THEN 'Updated invitation'
                 WHEN method IN ('REQUEST', 'ADD') THEN 'Invitation' WHEN method = 'PUBLISH' THEN 'Event'
                 WHEN method = 'COUNTER' THEN 'Proposed change' ELSE 'Answer to an invitation' END,
    'uid', event #>> '{UID, 0, value}', 'title', outbox_private.calendar_text(event #> '{SUMMARY, 0}'),
    'when', words, 'starts_at', outbox_private.utc(moment), 'repeats', outbox_private.repeats_in_words(event),
    'location', outbox_private.calendar_text(event #> '{LOCATION, 0}'), 'url', event #>> '{URL, 0, value}',
    'description', outbox_private.calendar_text(event #> '{DESCRIPTION, 0}'),
    'organizer', (SELECT outbox_private.person_in_words(p) FROM jsonb_array_elements(event -> 'ORGANIZER') p),
    'guests', ARRAY(SELECT outbox_private.person_in_words(p) FROM jsonb_array_elements(guests) p));
END $$;

-- {"method", "events", "people"}, where "people" is every mailbox that the calendar names. Refuses one that isn't sound.
CREATE OR REPLACE FUNCTION outbox_private.read_calendar(calendar text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  properties CONSTANT jsonb[] := outbox_private.calendar_properties(calendar);
  methods CONSTANT jsonb[] := ARRAY(SELECT p FROM unnest(properties) p WHERE p ->> 'name' = 'METHOD');
  method CONSTANT text := upper(methods[1] ->> 'value' COLLATE "C");
  people jsonb;
  zones jsonb;
  events jsonb;
BEGIN
  IF cardinality(methods) <> 1 OR methods[1] ->> 'component' <> 'VCALENDAR' OR methods[1] -> 'parameters' <> '{}'
     OR method NOT IN ('PUBLISH', 'REQUEST', 'REPLY', 'ADD', 'CANCEL', 'REFRESH', 'COUNTER', 'DECLINECOUNTER') THEN
    PERFORM outbox_private.bad_calendar('must have one line like METHOD:REQUEST, METHOD:CANCEL or METHOD:PUBLISH, outside its events');
  ELSIF (SELECT count(*) FROM unnest(properties) p WHERE p @> '{"name": "BEGIN", "component": "VEVENT"}') NOT BETWEEN 1 AND 100 THEN
    PERFORM outbox_private.bad_calendar('must have 1 to 100 events, each from BEGIN:VEVENT to END:VEVENT');
  ELSIF (SELECT sum(regexp_count(p::text, '@|%40')) FROM unnest(properties) p
         WHERE p ->> 'name' IN ('ATTENDEE', 'ORGANIZER')) > 10000 THEN
    PERFORM outbox_private.bad_calendar('has more than 10,000 addresses, if repeats are counted');
  END IF;
  SELECT coalesce(jsonb_agg(DISTINCT m), '[]') INTO people
  FROM (SELECT p FROM unnest(properties) p WHERE p ->> 'name' IN ('ATTENDEE', 'ORGANIZER') OFFSET 0) named,
       jsonb_array_elements(outbox_private.calendar_mailboxes(p)) m;
  IF jsonb_array_length(people) > 1000 THEN
    PERFORM outbox_private.bad_calendar('names more than 1,000 people');
  END IF;
  SELECT coalesce(jsonb_object_agg(name, offsets) FILTER (WHERE name IS NOT NULL AND offsets IS NOT NULL), '{}') INTO zones
  FROM (SELECT min(outbox_private.calendar_text(p)) FILTER (WHERE p @> '{"name": "TZID", "component": "VTIMEZONE"}') AS name,
               jsonb_agg(DISTINCT left(p ->> 'value', 5)) FILTER (WHERE p ->> 'name' = 'TZOFFSETTO') AS offsets
        FROM unnest(properties) p GROUP BY p -> 'top') z;
  SELECT jsonb_agg(outbox_private.read_event(method, event, guests, zones) ORDER BY top) INTO events
  FROM (SELECT top, jsonb_object_agg(name, own) FILTER (WHERE own IS NOT NULL) AS event,
               jsonb_agg(every) FILTER (WHERE name = 'ATTENDEE') -> 0 AS guests
        FROM (SELECT p -> 'top' AS top, p ->> 'name' AS name, jsonb_agg(p ORDER BY place) AS every,
                     jsonb_agg(p ORDER BY place) FILTER (WHERE p ->> 'component' = 'VEVENT') AS own
              FROM unnest(properties) WITH ORDINALITY l (p, place) GROUP BY 1, 2) by_name
        GROUP BY top) by_top
  WHERE event IS NOT NULL;
  RETURN jsonb_build_object('method', method, 'events', events, 'people', people);
END $$;

-- {"method", "events"}, for those who show a revision. Null without a calendar, or for a template's that can't be read yet.
CREATE OR REPLACE FUNCTION outbox_private.shown_calendar(payload jsonb, addresses jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  IF addresses ? 'guests' THEN
    RETURN outbox_private.read_calendar(payload ->> 'calendar') - 'people';
  END IF;
  RETURN NULL;
END $$;
