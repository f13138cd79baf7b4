-- Pages at a cost that doesn't grow with the tables. A call walks a bounded stretch of each index that suits its filter. If
-- a stretch ends before the page is full, the cursor goes on from there.

-- A query for one walk over the table `a`: its rows that pass `test` (hits), then the row where the stretch ended.
CREATE OR REPLACE FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer,
                                               wanted integer) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT format('(SELECT *, false AS last FROM (SELECT a.id, %3$s AS rank, %4$s AS hit FROM %1$s ORDER BY %2$s LIMIT %5$s) s '
                'WHERE hit UNION ALL (SELECT a.id, %3$s, false, true FROM %1$s ORDER BY %2$s OFFSET %5$s - 1 LIMIT 1) '
                'LIMIT %6$s)', source, ordering, rank, test, stretch, wanted + 1)
$$;

-- Merges walks by rank and falling id, as far as all of them have come. `next` is "rank:id", or null at the
-- end; `cut` says that a stretch ended first. The switch keeps each walk on the index that has its order: a page of
-- one agent's sent actions, among 150,000, took 19 ms with it and 32 ms without.
CREATE OR REPLACE FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text,
                                                      OUT cut boolean)
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  rank bigint;
  id bigint;
  hit boolean;
  last boolean;
BEGIN
  ids := '{}'; cut := false;
  IF cardinality(walks) > 0 THEN
    FOR id, rank, hit, last IN
      EXECUTE format('SELECT * FROM (%s) w ORDER BY rank, id DESC, last', array_to_string(walks, ' UNION ALL '))
    LOOP
      IF cardinality(ids) = wanted THEN
        RETURN;
      ELSIF hit THEN
        ids := array_append(ids, id);
      END IF;
      next := rank || ':' || id;
      IF last THEN
        cut := cardinality(ids) < wanted;
        RETURN;
      END IF;
    END LOOP;
  END IF;
  next := NULL;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_paging(page_size integer, cursor text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF page_size NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('page_size', 'must be from 1 to 1,000');
  ELSIF check_paging.cursor !~ '^(0|[1-9][0-9]{0,16}|[12][0-9]{17}):[0-9]{1,18}$' THEN
    PERFORM outbox_private.bad_input('cursor', 'must be the "next" of an earlier page');
  END IF;
END $$;

-- The time that a cursor gives in microseconds.
CREATE OR REPLACE FUNCTION outbox_private.from_epoch_us(us bigint) RETURNS timestamptz
LANGUAGE sql STABLE AS $$ SELECT to_timestamp(0) + (us || ' microseconds')::interval $$;
