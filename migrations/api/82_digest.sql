-- Tells people what needs them. `notify` is {"destination", "payload", "every_ms", "url"}.

-- What needs a person and is no action. The digests' own destination is left out: it can't report on itself.
CREATE OR REPLACE FUNCTION outbox_private.troubles(notify jsonb) RETURNS TABLE (name text, kind text, line text)
LANGUAGE sql STABLE AS $$
  SELECT concat_ws(' ', 'pause', extract(epoch FROM p.at), p.destination, p.agent), 'paused',
         format('Outbox paused %s. %s', outbox_private.inert(outbox_private.pause_scope(p.destination, p.agent)),
                p.reason)
  FROM outbox_private.pause p WHERE p.automatic
  UNION ALL
  SELECT 'removed ' || d.name, 'removed',
         format('Actions wait for %s, which is no longer configured. Put it back, or cancel them.', d.name)
  FROM outbox_private.destination d WHERE outbox_private.strands_actions(d.name, d.removed)
  UNION ALL
  SELECT concat_ws(' ', 'lookup', w.id), 'lookup_wrong', line
  FROM outbox_private.wrong_lookup w, outbox_private.lookup_wrong(w.destination) AS line WHERE line IS NOT NULL
  UNION ALL
  SELECT 'down ' || d.name, 'down', format('The destination %s has been down since %s. %s', d.name,
                                           outbox_private.utc(d.down_since), outbox_private.inert(d.down_error))
  FROM outbox_private.destination d
  WHERE d.name <> notify ->> 'destination'
    AND outbox_private.elapsed(d.down_since) >= least((notify ->> 'every_ms')::bigint, 60000) * interval '1 ms'
$$;

-- A new dispatcher takes every destination to be up, so it forgets no outage until it has had time to look.
CREATE OR REPLACE FUNCTION outbox_private.note_troubles(own_epoch bigint, notify jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  present text[] := ARRAY(SELECT name FROM outbox_private.troubles(notify));
  known text[] := ARRAY(SELECT trouble FROM outbox_private.news WHERE trouble >= '');
  settled boolean := (SELECT outbox_private.elapsed(active_since) > interval '5 minutes' FROM outbox_private.control);
BEGIN
  IF (present <@ known AND (known <@ present OR NOT settled)) OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  DELETE FROM outbox_private.news WHERE settled AND trouble = ANY (known) AND trouble <> ALL (present);
  INSERT INTO outbox_private.news (trouble) SELECT unnest(present) ON CONFLICT DO NOTHING;
END $$;

-- {"summary", "details", "url"} for the news after a number that still holds; null if there is none. It names
-- 20 actions and counts 1,000.
CREATE OR REPLACE FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  WITH actions AS MATERIALIZED (
    SELECT a.whole, row_number() OVER (ORDER BY n.number ROWS UNBOUNDED PRECEDING) AS place
    FROM outbox_private.news n,
    LATERAL (SELECT x AS whole FROM outbox_private.action x
             WHERE x.id = n.action_id AND outbox_private.needs_person(x) OFFSET 0) a
    WHERE n.number > after_number ORDER BY n.number LIMIT 1001
  ), things AS MATERIALIZED (
    SELECT 0 AS place, t.kind, t.line, NULL AS link
    FROM outbox_private.troubles(notify) t JOIN outbox_private.news n ON n.trouble = t.name
    WHERE n.number > after_number
    UNION ALL
    SELECT place, CASE WHEN (whole).state IN ('held', 'retrying') THEN 'blocked' ELSE (whole).state END,
           CASE WHEN place <= 20 THEN rtrim(outbox_private.digest_line(whole)) END,
           CASE WHEN place <= 20
                THEN (notify ->> 'url') || '/#/actions/' || outbox_private.percent_encoded((whole).key) END
    FROM actions WHERE place <= 1000
  ), cut AS (SELECT count(*) > 1000 AS short FROM actions)
  SELECT jsonb_build_object(
    'summary', concat('Outbox: ', (
      SELECT string_agg(format(CASE n WHEN 1 THEN one ELSE many END, n), ', ' ORDER BY rank)
      FROM (VALUES (1, 'paused', 'sending is paused', 'sending is paused'),
                   (2, 'down', '1 destination is down', '%s destinations are down'),
                   (0, 'removed', '1 destination is missing', '%s destinations are missing'),
                   (3, 'lookup_wrong', '1 lookup is wrong', '%s lookups are wrong'),
                   (4, 'in_doubt', '1 in doubt', '%s in doubt'), (5, 'sent', '1 unfinished', '%s unfinished'),
                   (6, 'failed', '1 failed', '%s failed'), (7, 'needs_approval', '1 needs approval', '%s need approval'),
                   (8, 'blocked', '1 blocked', '%s blocked')) AS phrase (rank, kind, one, many)
      JOIN (SELECT kind, count(*) AS n FROM things GROUP BY kind) counted USING (kind)),
      CASE WHEN (TABLE cut) THEN ', and more' END),
    'details', concat(string_agg(line || coalesce(E'\n  ' || link, ''), E'\n' ORDER BY place), E'\n' ||
      CASE WHEN (TABLE cut) THEN 'And over ' ELSE 'And ' END || nullif(count(*) - count(line), 0) || ' more.'),
    'url', coalesce(CASE count(*) WHEN 1 THEN min(link) END, (notify ->> 'url') || '/'))
  FROM things HAVING count(*) > 0
$$;

-- Adds an action that is armed and due, so no hold or approval applies. Nobody can guess its key.
CREATE OR REPLACE FUNCTION outbox_private.queue_own(target text, new_payload jsonb) RETURNS outbox_private.action
LANGUAGE plpgsql AS $$
DECLARE
  checked record := outbox_private.check_payload(
    outbox_private.unguarded(outbox_private.find_destination(target, false)), new_payload);
  a outbox_private.action;
BEGIN
  INSERT INTO outbox_private.action (key, destination, agent, reason, created_at, release_at, state, stage, armed, own)
  VALUES ('outbox:digest:' || gen_random_uuid(), target, '(outbox)', 'Tells people what needs them.', now(), now(),
          'held', 'ready', true, true)
  RETURNING * INTO a;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
  VALUES (a.id, a.revision, a.agent, new_payload, checked.addresses, checked.bytes);
  PERFORM outbox_private.log_change(a, 'queued', jsonb_build_object('destination', target));
  RETURN a;
END $$;

-- Queues a digest if there is news and it is time. One is on its way at a time, so none pile up behind an
-- outage. A digest that failed is no news, but the next one repeats whatever of it still holds.
CREATE OR REPLACE FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  newest bigint := (SELECT max(number) FROM outbox_private.news);
  previous outbox_private.action;
  words jsonb;
BEGIN
  IF coalesce(newest, 0) <= p.told_to THEN
    RETURN;
  END IF;
  SELECT * INTO previous FROM outbox_private.action WHERE id = p.digest_id;
  IF previous.state IN ('held', 'sending', 'retrying') AND NOT previous.reviewed
     AND previous.destination = notify ->> 'destination'
     OR least(outbox_private.elapsed(previous.created_at), outbox_private.elapsed(previous.finished_at),
              outbox_private.elapsed(previous.doubt_since)) < (notify ->> 'every_ms')::bigint * interval '1 ms' THEN
    RETURN;
  END IF;
  words := outbox_private.digest_words(notify, p.told_to);
  IF words IS NULL OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;

  IF previous.state NOT IN ('sent', 'cancelled', 'in_doubt') THEN
    p.told_to := p.told_from;
    words := outbox_private.digest_words(notify, p.told_to);
  ELSIF previous.state = 'in_doubt' THEN
    words := words || jsonb_build_object('details', (words ->> 'details') ||
      E'\nThe digest before this one may not have arrived: the review page shows all that waits.');
  END IF;
  previous := outbox_private.queue_own(notify ->> 'destination', outbox_private.filled(notify -> 'payload', words));
  UPDATE outbox_private.progress SET digest_id = previous.id, told_from = p.told_to, told_to = newest;
END $$;

-- The active dispatcher calls this every second, and sooner if it returns true. `notify` may be null.
CREATE OR REPLACE FUNCTION outbox_private.take_stock(own_epoch bigint, notify jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- If a crash loses this it is done again, and a digest's pass flushes all that came before it.
  PERFORM set_config('synchronous_commit', 'off', true);
  IF outbox_private.read_log(own_epoch) THEN
    RETURN true;
  END IF;
  PERFORM outbox_private.take_census(own_epoch);
  IF notify <> 'null' THEN
    PERFORM outbox_private.note_troubles(own_epoch, notify);
    PERFORM outbox_private.send_digest(own_epoch, notify);
  END IF;
  RETURN greatest(outbox_private.clear_expired(), outbox_private.apply_retention(own_epoch));
END $$;
