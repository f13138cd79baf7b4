-- The etag stands for what a reviewer saw of an action, and a verb that is given one acts on nothing else.
--
-- It is REVISION-HASH, and for a lookalike REVISION-HASH-TWIN-COPY. Only this file knows that. Times are no part of
-- it, so arming and postponing leave it alone.

-- The states in which a twin merely waits count as one.
CREATE OR REPLACE FUNCTION outbox_private.twin_state(t outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN t.finished_at IS NULL AND t.doubt_since IS NULL AND t.state <> 'sending' THEN 'waiting' ELSE t.state END
$$;

-- TWIN-COPY: what became of the twin that a lookalike's flag names, and of another copy if that is shown in its place.
CREATE OR REPLACE FUNCTION outbox_private.twin_states(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  shown outbox_private.full_action := outbox_private.shown_twin(a);
BEGIN
  RETURN (SELECT outbox_private.twin_state(t) || '-'
                 || CASE shown.id WHEN t.id THEN 'none' ELSE outbox_private.twin_state(shown) END
          FROM outbox_private.read_key(outbox_private.twin_key(a.flags)) t WHERE t.id IS NOT NULL);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.twin_states(outbox_private.full_action)
TO outbox_agent, outbox_reviewer, outbox_web;

-- Whether the receiver said that it has one of the calls that an action is in doubt about.
CREATE OR REPLACE FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN a.doubt_since IS NOT NULL AND EXISTS (
    SELECT FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number >= coalesce((outbox_private.retry_of(a.id)).doubt_from, 0) AND t.arrived);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.is_known_to_have_arrived(outbox_private.full_action)
TO outbox_agent, outbox_reviewer, outbox_web;

-- The latest correction of this revision; null if there is none.
CREATE OR REPLACE FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT max(c.number) FROM outbox_private.correction c WHERE c.action_id = this_id AND c.revision = this_revision);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.correction_number(bigint, integer) TO outbox_agent, outbox_reviewer, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.etag(a outbox_private.full_action) RETURNS text
LANGUAGE sql STABLE
RETURN concat(a.revision, '-', left(encode(sha256(convert_to(concat(
         a.key, ' ', a.revision, ' ', a.state, a.flags, a.attempts, ' ', a.generation, ' ', a.stops,
         a.doubt_since IS NULL, a.erased_at IS NULL,
         CASE WHEN a.doubt_since IS NOT NULL THEN outbox_private.is_known_to_have_arrived(a) END,
         CASE WHEN a.reviewed OR a.attempts > 0 OR a.state <> 'held'
              THEN outbox_private.correction_number(a.id, a.revision) END),
       'UTF8')), 'hex'), 16),
       CASE WHEN a.flags @? '$[*].twin' THEN '-' || outbox_private.twin_states(a) END);
GRANT EXECUTE ON FUNCTION outbox_private.etag(outbox_private.full_action) TO outbox_agent, outbox_reviewer, outbox_web;

-- The same etag, but valid whatever becomes of other copies.
CREATE OR REPLACE FUNCTION outbox_private.without_copy_state(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN array_to_string((string_to_array(etag, '-'))[:3], '-');

-- The same etag, but valid whatever becomes of the twin too.
CREATE OR REPLACE FUNCTION outbox_private.without_twin_state(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN split_part(etag, '-', 1) || '-' || split_part(etag, '-', 2);

-- The same etag, but as one of a selection. A program may have fetched it, and nobody have looked at the attempts.
CREATE OR REPLACE FUNCTION outbox_private.as_selected(etag text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN rtrim(etag, '+') || '+';

CREATE OR REPLACE FUNCTION outbox_private.was_looked_at(etag text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(etag <> outbox_private.as_selected(etag), false);

-- Whether the action has changed since `seen`. Stopping is safe, so only another text matters to a stop.
CREATE OR REPLACE FUNCTION outbox_private.is_stale(a outbox_private.full_action, seen text, stopping boolean)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN stopping THEN coalesce(substring(seen COLLATE "C" FROM '^([0-9]{1,9})-')::integer < a.revision, false)
              ELSE rtrim(seen, '+') NOT IN (outbox_private.etag(a), outbox_private.without_twin_state(outbox_private.etag(a)),
                                            outbox_private.without_copy_state(outbox_private.etag(a))) END
$$;
