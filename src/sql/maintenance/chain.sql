-- The hash chain of the log: docs/internals/log-chain.md. The dispatcher computes every hash, and these functions only
-- hand it rows and store its links.
--
-- The chain follows the reader in event_counts.sql. An id that is no longer unread there has either committed or never
-- will, so a link can vouch for it, and an open transaction holds up no event but its own.

CREATE OR REPLACE FUNCTION outbox_private.head_text(l outbox_private.chain_link) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT l.number || ':' || encode(l.hash, 'hex') $$;

-- The ids that no link has. `progress` remembers them, unless links were removed or loaded without it.
CREATE OR REPLACE FUNCTION outbox_private.unchained_ids() RETURNS int8multirange
LANGUAGE plpgsql STABLE AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
BEGIN
  IF p.last_link = (SELECT max(number) FROM outbox_private.chain_link) THEN
    RETURN p.unchained;
  END IF;
  -- In two steps, since range_agg holds all of its input.
  RETURN (SELECT '{[-9223372036854775808,)}'::int8multirange - coalesce(range_agg(ids), '{}')
          FROM (SELECT range_agg(ids) AS ids FROM outbox_private.chain_link GROUP BY number / 10000) parts);
END $$;

-- No row unless the caller is the active dispatcher. `next_ids` is null if none is ready for a link.
CREATE OR REPLACE FUNCTION outbox_private.chain_state(own_epoch bigint)
RETURNS TABLE (outbox_id uuid, latest text, next_ids int8multirange, more boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch CONSTANT integer := 2500;
  ready int8multirange := outbox_private.unchained_ids() - (SELECT unread FROM outbox_private.progress);
BEGIN
  -- Ids that were rolled back get a link even with no event beside them, so that none can be inserted there.
  next_ids := nullif(ready * int8multirange(int8range(NULL, (SELECT e.id + batch FROM outbox_private.events_in(ready, 1) e))), '{}');
  RETURN QUERY
  SELECT c.outbox_id, (SELECT outbox_private.head_text(l) FROM outbox_private.chain_link l ORDER BY l.number DESC LIMIT 1),
         next_ids, next_ids <> ready
  FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.chain_state(bigint) TO outbox_dispatcher;

-- By id.
CREATE OR REPLACE FUNCTION outbox_private.events_to_chain(ids int8multirange) RETURNS SETOF outbox_private.event
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT e.* FROM unnest(ids) span, LATERAL (
    SELECT * FROM outbox_private.event x WHERE x.id >= lower(span) AND x.id < upper(span) ORDER BY x.id) e
$$;
GRANT EXECUTE ON FUNCTION outbox_private.events_to_chain(int8multirange) TO outbox_dispatcher;

-- The next links, up to about a megabyte of them.
CREATE OR REPLACE FUNCTION outbox_private.links_after(known bigint) RETURNS SETOF outbox_private.chain_link
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT number, hash, ids, entries
  FROM (SELECT *, sum(octet_length(entries)) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) - octet_length(entries) AS before
        FROM outbox_private.chain_link WHERE number > known ORDER BY number LIMIT 2500) l
  WHERE before < 1024 * 1024 ORDER BY number
$$;
GRANT EXECUTE ON FUNCTION outbox_private.links_after(bigint) TO outbox_dispatcher;

-- The commit is durable, since the dispatcher then keeps this head outside the database. That flushes the events too.
CREATE OR REPLACE FUNCTION outbox_private.append_link(own_epoch bigint, number bigint, hash bytea, ids int8multirange,
                                                      entries bytea) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.commit_durably();
  UPDATE outbox_private.progress SET unchained = outbox_private.unchained_ids() - ids, last_link = number;
  INSERT INTO outbox_private.chain_link VALUES (number, hash, ids, entries);
  RETURN true;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.append_link(bigint, bigint, bytea, int8multirange, bytea) TO outbox_dispatcher;

CREATE OR REPLACE FUNCTION outbox_private.note_adopted_head(own_epoch bigint, head text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF outbox_private.lock_for_job(own_epoch) THEN
    PERFORM outbox_private.commit_durably(), outbox_private.log_event(NULL, 'head_adopted', jsonb_build_object('head', head));
  END IF;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.note_adopted_head(bigint, text) TO outbox_dispatcher;

-- Both arguments are arrays of heads from the dispatcher's state folder. With nothing new, it writes nothing.
CREATE OR REPLACE FUNCTION outbox_private.note_lost_heads(own_epoch bigint, lost jsonb, accepted jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  added text[] := ARRAY(SELECT jsonb_array_elements_text(lost) EXCEPT SELECT head FROM outbox_private.lost_head);
  removed text[] := ARRAY(SELECT head FROM outbox_private.lost_head WHERE accepted ? head);
BEGIN
  IF added || removed = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  PERFORM outbox_private.commit_durably();
  INSERT INTO outbox_private.lost_head SELECT unnest(added);
  DELETE FROM outbox_private.lost_head WHERE head = ANY (removed);
  PERFORM outbox_private.log_event(NULL, 'head_lost', jsonb_build_object('head', h)) FROM unnest(added) h;
  PERFORM outbox_private.log_event(NULL, 'head_accepted', jsonb_build_object('head', h)) FROM unnest(removed) h;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.note_lost_heads(bigint, jsonb, jsonb) TO outbox_dispatcher;

-- For the status and `outbox check`. Null while all is well.
CREATE OR REPLACE FUNCTION outbox_private.chain_problem() RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'the log''s chain lacks a head that a dispatcher held: the database was restored, or its log rewritten'
  WHERE EXISTS (SELECT FROM outbox_private.lost_head)
$$;

-- How long the first event that no link has has waited, in seconds.
CREATE OR REPLACE FUNCTION outbox_private.chain_lag() RETURNS numeric
LANGUAGE sql STABLE AS $$
  SELECT greatest(0, (SELECT round(extract(epoch FROM now() - e.at), 3)
                      FROM outbox_private.progress p, outbox_private.events_in(p.unchained, 1) e))
$$;
