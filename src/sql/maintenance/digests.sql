-- Tells people what needs them. `notify` is {"destination", "payload", "every_ms", "url"}.

-- What needs a person and is no action. The digests' own destination is left out: it can't report on itself.
CREATE OR REPLACE FUNCTION outbox_private.problems(notify jsonb) RETURNS TABLE (name text, kind text, line text)
LANGUAGE sql STABLE AS $$
  SELECT concat_ws(' ', 'pause', extract(epoch FROM p.at), p.destination, p.agent), 'paused',
         format('Outbox paused %s. %s', outbox_private.safe_line(outbox_private.pause_scope(p.destination, p.agent)),
                p.reason)
  FROM outbox_private.pause p WHERE p.automatic
  UNION ALL
  SELECT 'removed ' || d.name, 'removed',
         format('Actions wait for %s, which is no longer configured. Put it back, or cancel them.', d.name)
  FROM outbox_private.destination d WHERE outbox_private.has_stranded_actions(d.name, d.removed)
  UNION ALL
  SELECT concat_ws(' ', 'lookup', w.id), 'lookup_wrong', line
  FROM outbox_private.wrong_lookup w, outbox_private.lookup_wrong(w.destination) AS line WHERE line IS NOT NULL
  UNION ALL
  SELECT 'down ' || d.name, 'down', format('The destination %s has been down since %s. %s', d.name,
                                           outbox_private.utc(d.down_since), outbox_private.safe_line(d.down_error))
  FROM outbox_private.destination d
  WHERE d.name <> notify ->> 'destination'
    AND outbox_private.elapsed(d.down_since) >= least((notify ->> 'every_ms')::bigint, 60000) * interval '1 ms'
$$;

-- A new dispatcher takes every destination to be up, so it forgets no outage until it has had time to look.
CREATE OR REPLACE FUNCTION outbox_private.note_problems(own_epoch bigint, notify jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  present text[] := ARRAY(SELECT name FROM outbox_private.problems(notify));
  known text[] := ARRAY(SELECT trouble FROM outbox_private.pending_alert WHERE trouble >= '');
  settled boolean := (SELECT outbox_private.elapsed(active_since) > interval '5 minutes' FROM outbox_private.control);
BEGIN
  IF (present <@ known AND (known <@ present OR NOT settled)) OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  DELETE FROM outbox_private.pending_alert WHERE settled AND trouble = ANY (known) AND trouble <> ALL (present);
  INSERT INTO outbox_private.pending_alert (trouble) SELECT unnest(present) ON CONFLICT DO NOTHING;
END $$;

-- {"summary", "details", "url"} for the alerts after a number that still hold; null if there are none. It names 20
-- actions and counts 1,000.
CREATE OR REPLACE FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  WITH actions AS MATERIALIZED (
    SELECT a AS whole, row_number() OVER (ORDER BY n.number ROWS UNBOUNDED PRECEDING) AS place
    FROM outbox_private.pending_alert n, outbox_private.read_action(n.action_id) a
    WHERE n.number > after_number AND outbox_private.needs_person(a.state, a.flags) ORDER BY n.number LIMIT 1001
  ), things AS MATERIALIZED (
    SELECT 0 AS place, t.kind, t.line, NULL AS link
    FROM outbox_private.problems(notify) t JOIN outbox_private.pending_alert n ON n.trouble = t.name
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

-- Adds an action that no hold, guard or pause stops. Nobody can guess its key.
CREATE OR REPLACE FUNCTION outbox_private.queue_notification(target text, new_payload jsonb) RETURNS outbox_private.full_action
LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.full_action := outbox_private.new_action();
  r outbox_private.revision;
BEGIN
  a.key := 'outbox:digest:' || gen_random_uuid();
  a.destination := target;
  a.agent := '(outbox)';
  a.reason := 'Tells people what needs them.';
  a.is_notification := true;
  a.created_at := now();
  a.release_at := now();
  r := outbox_private.checked_revision(outbox_private.without_guards(outbox_private.find_destination(target, false)), a,
                                       new_payload, 'enqueue');
  r.has_twin := false;
  a.id := outbox_private.insert_action(a, r);
  PERFORM outbox_private.log_event(a, 'queued', jsonb_build_object('destination', target));
  RETURN a;
END $$;

-- Queues a digest if there are new alerts and it is time. Only one is on its way at a time, so none pile up behind an
-- outage. A digest that failed raises no alert, but the next one repeats whatever of it still holds.
CREATE OR REPLACE FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  newest bigint := (SELECT max(number) FROM outbox_private.pending_alert);
  previous outbox_private.full_action;
  words jsonb;
BEGIN
  IF coalesce(newest, 0) <= p.told_to THEN
    RETURN;
  END IF;
  previous := outbox_private.read_action(p.digest_id);
  IF previous.state IN ('held', 'sending', 'retrying') AND NOT previous.reviewed
     AND previous.destination = notify ->> 'destination'
     OR least(outbox_private.elapsed(previous.created_at), outbox_private.elapsed(previous.finished_at),
              outbox_private.elapsed(previous.doubt_since)) < (notify ->> 'every_ms')::bigint * interval '1 ms' THEN
    RETURN;
  END IF;
  words := outbox_private.digest_words(notify, p.told_to);
  IF words IS NULL OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;

  IF previous.state NOT IN ('sent', 'cancelled', 'in_doubt') THEN
    p.told_to := p.told_from;
    words := outbox_private.digest_words(notify, p.told_to);
  ELSIF previous.state = 'in_doubt' THEN
    words := words || jsonb_build_object('details', (words ->> 'details') ||
      E'\nThe digest before this one may not have arrived: the review page shows all that waits.');
  END IF;
  previous := outbox_private.queue_notification(notify ->> 'destination',
                                                outbox_private.filled_digest(notify -> 'payload', words));
  UPDATE outbox_private.progress SET digest_id = previous.id, told_from = p.told_to, told_to = newest;
END $$;
