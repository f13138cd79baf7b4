-- Time that counts only while people are there. guards.review_hours is {"days", "from", "length", "zone", "text"}:
-- on each of the days (Monday is 1) a span begins `from` seconds after midnight, and lasts `length` seconds by
-- the wall clock. Moments are seconds since 1970 here, so that the session's time zone plays no part.

CREATE OR REPLACE FUNCTION outbox_private.zone_offset(moment numeric, zone text) RETURNS numeric
LANGUAGE sql IMMUTABLE AS $$
  SELECT extract(epoch FROM to_timestamp(floor(moment)) AT TIME ZONE zone) - floor(moment)
$$;

-- When the zone's clocks change, if they do so by `until`, which is at most a day ahead. Otherwise `until`.
CREATE OR REPLACE FUNCTION outbox_private.next_offset_change(since numeric, until numeric, zone text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  shift CONSTANT numeric := outbox_private.zone_offset(since, zone);
  middle numeric;
BEGIN
  IF outbox_private.zone_offset(until, zone) = shift THEN
    RETURN until;
  END IF;
  since := floor(since);
  WHILE until - since > 1 LOOP
    middle := floor((since + until) / 2);
    IF outbox_private.zone_offset(middle, zone) = shift THEN since := middle; ELSE until := middle; END IF;
  END LOOP;
  RETURN until;
END $$;

-- The moment by which `wanted` of these hours has passed. If that is zero, the first moment within them.
CREATE OR REPLACE FUNCTION outbox_private.after_hours(hours jsonb, opens timestamptz, wanted interval)
RETURNS timestamptz LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  day CONSTANT integer := 86400;
  zone CONSTANT text := hours ->> 'zone';
  span CONSTANT integer := hours -> 'length';
  weekly CONSTANT integer := span * jsonb_array_length(hours -> 'days');
  moment numeric := extract(epoch FROM opens);
  owed numeric := extract(epoch FROM wanted);
  shift numeric;
  clock numeric;  -- the wall clock, set back so that spans begin at its midnight
  staffed boolean;
  until numeric;
BEGIN
  LOOP
    shift := outbox_private.zone_offset(moment, zone);
    IF owed > weekly AND outbox_private.zone_offset(moment + 7 * day, zone) = shift THEN
      moment := moment + 7 * day;
      owed := owed - weekly;
      CONTINUE;
    END IF;
    clock := moment + shift - (hours -> 'from')::integer;
    staffed := clock % day < span AND hours -> 'days' @> to_jsonb((div(clock, day) + 3) % 7 + 1);
    until := outbox_private.next_offset_change(moment, moment - clock % day + CASE WHEN staffed THEN span ELSE day END, zone);
    IF staffed THEN
      EXIT WHEN owed <= until - moment;
      owed := owed - (until - moment);
    END IF;
    moment := until;
  END LOOP;
  RETURN to_timestamp(moment + owed);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.review_hours_warning(d outbox_private.destination, a outbox_private.full_action)
RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN a.state = 'held' AND a.release_at > clock_timestamp() + d.hold
              THEN format('Its review window runs only %s.', d.guards #>> '{review_hours,text}') END
$$;
