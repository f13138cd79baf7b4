-- The etag stands for what a reviewer saw of an action, and a verb that is given one acts on nothing else.
--
-- It is REVISION-HASH, and for a lookalike REVISION-HASH-TWIN-COPY. Only this file knows that. Times are no part of
-- it, so arming and postponing leave it alone.

-- The states in which a twin merely waits count as one.
CREATE OR REPLACE FUNCTION outbox_private.fate_of(t outbox_private.action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN t.finished_at IS NULL AND t.doubt_since IS NULL AND t.state <> 'sending' THEN 'waiting' ELSE t.state END
$$;

-- TWIN-COPY: what became of the twin that a lookalike's flag names, and of another copy if that is shown in its place.
CREATE OR REPLACE FUNCTION outbox_private.twin_fate(a outbox_private.action) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  shown outbox_private.action := outbox_private.shown_twin(a);
BEGIN
  RETURN (SELECT outbox_private.fate_of(t) || '-' || CASE shown.id WHEN t.id THEN 'none' ELSE outbox_private.fate_of(shown) END
          FROM outbox_private.action t WHERE t.key = outbox_private.twin_key(a.flags));
END $$;

-- Whether the receiver said that it has one of the calls that an action is in doubt about.
CREATE OR REPLACE FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN a.doubt_since IS NOT NULL AND EXISTS (
    SELECT FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number >= coalesce(a.doubt_from, 0) AND t.arrived);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.etag(a outbox_private.action) RETURNS text
LANGUAGE sql STABLE
RETURN concat(a.revision, '-', left(encode(sha256(convert_to(concat(
         a.key, ' ', a.revision, ' ', a.state, a.flags, a.attempts, ' ', a.generation, ' ', a.stops,
         a.doubt_since IS NULL, a.erased_at IS NULL,
         CASE WHEN a.doubt_since IS NOT NULL THEN outbox_private.is_known_to_have_arrived(a) END,
         CASE WHEN a.reviewed OR a.attempts > 0 OR a.state <> 'held'
              THEN outbox_private.correction_number(a.id, a.revision) END),
       'UTF8')), 'hex'), 16),
       CASE WHEN a.flags @? '$[*].twin' THEN '-' || outbox_private.twin_fate(a) END);

-- The same etag, but good whatever becomes of other copies.
CREATE OR REPLACE FUNCTION outbox_private.whatever_copy(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN array_to_string((string_to_array(etag, '-'))[:3], '-');

-- The same etag, but good whatever becomes of the twin too.
CREATE OR REPLACE FUNCTION outbox_private.whatever_twin(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN split_part(etag, '-', 1) || '-' || split_part(etag, '-', 2);

-- The same etag, but as one of a selection. A program may have fetched it, and nobody have looked at the attempts.
CREATE OR REPLACE FUNCTION outbox_private.as_selected(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN rtrim(etag, '+') || '+';

CREATE OR REPLACE FUNCTION outbox_private.was_looked_at(etag text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(etag <> outbox_private.as_selected(etag), false);

-- Whether the action has changed since `seen`. Stopping is safe, so only another text matters to a stop.
CREATE OR REPLACE FUNCTION outbox_private.is_stale(a outbox_private.action, seen text, stopping boolean)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN stopping THEN coalesce(substring(seen FROM '^([0-9]{1,9})-')::integer < a.revision, false)
              ELSE rtrim(seen, '+') NOT IN (outbox_private.etag(a), outbox_private.whatever_twin(outbox_private.etag(a)),
                                            outbox_private.whatever_copy(outbox_private.etag(a))) END
$$;
