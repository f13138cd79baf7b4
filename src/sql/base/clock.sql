-- Lengths of time, measured across steps of the clock. PostgreSQL has only a wall clock, so the dispatcher watches it
-- and records each step (dispatch/clock_steps.sql). Steady time is the clock's reading less all steps so far.
--
-- A stored time of something that happened is evidence and never changes: steady() and elapsed() measure from it.
-- A deadline that people see is moved by each step. What only the dispatcher sees is stored in steady time.

-- What the clock has read between each step and the next, which is null for the present stretch. Stretches overlap
-- after a step backwards, and around any step, since its moment isn't known exactly. Each runs a second over, as
-- checked_now() may.
CREATE OR REPLACE VIEW outbox_private.clock_stretch AS
SELECT s.id AS next_step, s.total - s.size AS total,
       tstzrange(lower(s.earlier), upper(s.earlier) + interval '1 second', '[]') AS readings
FROM outbox_private.clock_step s
UNION ALL
SELECT NULL, coalesce(latest.total, '0'),
       tstzrange(latest.began, CASE WHEN latest.began IS NOT NULL
                                    THEN greatest(latest.began, clock_timestamp() + interval '1 second') END, '[]')
FROM (SELECT) one_row LEFT JOIN (
  SELECT s.total, s.since + s.size AS began FROM outbox_private.clock_step s ORDER BY s.id DESC LIMIT 1) latest ON true;

-- How far the clock is ahead of steady time.
CREATE OR REPLACE FUNCTION outbox_private.clock_lead() RETURNS interval
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((SELECT s.total FROM outbox_private.clock_step s ORDER BY s.id DESC LIMIT 1), '0');
END $$;

-- The steady time of a past reading. If the clock has read that twice, the later one, so that no wait is cut short. For
-- the same reason, one that a step seems to have jumped over counts from when that step was noticed.
CREATE OR REPLACE FUNCTION outbox_private.steady(reading timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.clock_step) THEN
    RETURN reading;
  END IF;
  RETURN coalesce(reading - (SELECT min(s.total) FROM outbox_private.clock_stretch s WHERE s.readings @> reading),
                  (SELECT max(upper(s.earlier) - (s.total - s.size)) FROM outbox_private.clock_step s
                   WHERE reading BETWEEN s.since AND s.since + s.size),
                  reading - outbox_private.clock_lead());
END $$;

-- At the start of the statement, which is when the dispatcher has the clock checked.
CREATE OR REPLACE FUNCTION outbox_private.steady_now() RETURNS timestamptz
LANGUAGE sql STABLE AS $$ SELECT statement_timestamp() - outbox_private.clock_lead() $$;

CREATE OR REPLACE FUNCTION outbox_private.elapsed(reading timestamptz) RETURNS interval
LANGUAGE sql STABLE AS $$ SELECT outbox_private.steady_now() - outbox_private.steady(reading) $$;

-- The ranges of what the clock read between two steady times.
CREATE OR REPLACE FUNCTION outbox_private.readings_between(earliest timestamptz, latest timestamptz)
RETURNS SETOF tstzrange LANGUAGE sql STABLE AS $$
  SELECT r FROM outbox_private.clock_stretch s,
  LATERAL (SELECT s.readings * tstzrange(earliest + s.total, latest + s.total, '[]')) clipped (r)
  WHERE NOT isempty(r)
$$;

-- The present, within a second of the statement's start, so that a step during the statement can't go unchecked.
CREATE OR REPLACE FUNCTION outbox_private.checked_now() RETURNS timestamptz
LANGUAGE sql AS $$
  SELECT least(greatest(clock_timestamp(), statement_timestamp()), statement_timestamp() + interval '1 second')
$$;

-- The present, for callers other than the dispatcher. While one is connected but its heartbeat seems late, the clock
-- may just have stepped, so time stands at that heartbeat. It also stands until a step's deadlines are moved.
CREATE OR REPLACE FUNCTION outbox_private.trusted_now() RETURNS timestamptz
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  last_good timestamptz := least(
    (SELECT c.heartbeat_at FROM outbox_private.control c WHERE c.heartbeat_at < moment - interval '3 seconds'),
    (SELECT min(s.since) FROM outbox_private.clock_step s WHERE s.moving <> 'action'));
BEGIN
  IF last_good < moment THEN
    RETURN CASE WHEN outbox_private.dispatcher_connected() THEN last_good ELSE moment END;
  END IF;
  RETURN moment;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.trusted_now() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

-- Whether the end of a lease, a ttl or a session has come. False for null.
CREATE OR REPLACE FUNCTION outbox_private.has_passed(deadline timestamptz) RETURNS boolean
LANGUAGE sql
RETURN CASE WHEN deadline <= clock_timestamp() THEN deadline <= outbox_private.trusted_now() ELSE false END;
GRANT EXECUTE ON FUNCTION outbox_private.has_passed(timestamptz)
TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.whole_ms(length interval) RETURNS numeric
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(floor(1000 * extract(epoch FROM length)), 0) $$;

CREATE OR REPLACE FUNCTION outbox_private.ms_since(moment timestamptz) RETURNS numeric
LANGUAGE sql STABLE AS $$ SELECT outbox_private.whole_ms(outbox_private.elapsed(moment)) $$;
