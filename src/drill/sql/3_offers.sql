-- Every enqueue of the job, and the keys that lose work. An outbox keeps only the first payload of a key, so the copy notes
-- each one as it is offered.

CREATE TABLE drill.offer (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  round       integer NOT NULL,
  key         text COLLATE "C" NOT NULL,
  destination text COLLATE "C" NOT NULL,
  payload     jsonb,             -- as offered; null if it was refused
  bind        jsonb,
  fingerprint uuid NOT NULL,     -- equal for payloads that would leave alike
  recipients  text,              -- null unless it is a mail
  replaces    boolean NOT NULL,  -- if_different was 'replace'
  collision   text               -- the refusal, if the key was another destination's, or built from other values
);
CREATE INDEX ON drill.offer (key, round);

CREATE FUNCTION drill.recipients_in(addresses jsonb) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(DISTINCT lower(address), ', ' ORDER BY lower(address))
  FROM jsonb_array_elements_text(outbox_private.recipient_addresses(addresses)) address
$$;

-- The payload of a duplicate may be one that its destination would refuse.
CREATE FUNCTION drill.offer_of(a outbox_private.full_action, payload jsonb, if_different text) RETURNS drill.offer
LANGUAGE plpgsql AS $$
DECLARE
  o drill.offer := ROW(NULL, (SELECT max(number) FROM drill.round), a.key, a.destination, payload, a.bind,
                       md5(concat(a.destination, payload, a.bind))::uuid, NULL, if_different IS NOT DISTINCT FROM 'replace', NULL);
  d outbox_private.destination;
  r outbox_private.revision;
BEGIN
  BEGIN
    d := outbox_private.without_guards(outbox_private.destination_of(a));
    a.unfilled := outbox_private.checked_bind(a.bind, payload, NULL);
    r := outbox_private.checked_revision(d, a, payload, 'enqueue');
    o.fingerprint := outbox_private.fingerprint(d, r.payload, r.addresses, a.unfilled);
    o.recipients := drill.recipients_in(r.addresses);
  EXCEPTION WHEN SQLSTATE 'OB001' OR SQLSTATE 'OB002' THEN
    NULL;
  END;
  RETURN o;
END $$;

CREATE FUNCTION drill.keep_offer(o drill.offer) RETURNS void LANGUAGE sql AS $$
  INSERT INTO drill.offer OVERRIDING USER VALUE SELECT (o).*
$$;

ALTER FUNCTION outbox_private.enqueue_new SET SCHEMA drill;
CREATE FUNCTION outbox_private.enqueue_new(a outbox_private.full_action, new_payload jsonb, d outbox_private.destination,
                                           paused boolean, only_check boolean DEFAULT false) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  receipt CONSTANT jsonb := drill.enqueue_new(a, new_payload, d, paused, only_check);
BEGIN
  IF receipt IS NOT NULL AND a.agent = 'job' THEN
    PERFORM drill.keep_offer(drill.offer_of(a, new_payload, NULL));
  END IF;
  RETURN receipt;
END $$;

-- A refusal rolls back whatever is written here, so it goes to the server's log, from where the drill takes it back.
ALTER FUNCTION outbox_private.enqueue_again SET SCHEMA drill;
CREATE FUNCTION outbox_private.enqueue_again(asked outbox_private.full_action, new_payload jsonb, if_different text)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  o drill.offer;
  hint text;
BEGIN
  IF asked.agent <> 'job' THEN
    RETURN drill.enqueue_again(asked, new_payload, if_different);
  END IF;
  o := drill.offer_of(asked, new_payload, if_different);
  BEGIN
    PERFORM drill.keep_offer(o);
    RETURN drill.enqueue_again(asked, new_payload, if_different);
  EXCEPTION WHEN SQLSTATE 'OB005' THEN
    -- Only the refusal that the job asked for, with if_different = 'error', has no hint.
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    o.collision := CASE WHEN hint <> '' THEN SQLERRM END;
    RAISE LOG 'refused offer: %', to_jsonb(o) - '{payload, bind}'::text[];
    RAISE;
  END;
END $$;

CREATE FUNCTION drill.take_refused_offer(logged jsonb) RETURNS void LANGUAGE sql AS $$
  SELECT drill.keep_offer(jsonb_populate_record(NULL::drill.offer, logged))
$$;

-- The values in a JSON document that are neither objects nor arrays.
CREATE FUNCTION drill.leaves(document jsonb) RETURNS TABLE (path text[], value jsonb) LANGUAGE sql IMMUTABLE AS $$
  WITH RECURSIVE member (path, value) AS (
    SELECT '{}'::text[], document
    UNION ALL
    SELECT m.path || c.step, c.value FROM member m, LATERAL (
      SELECT * FROM jsonb_each(CASE jsonb_typeof(m.value) WHEN 'object' THEN m.value END)
      UNION ALL
      SELECT (place - 1)::text, item
      FROM jsonb_array_elements(CASE jsonb_typeof(m.value) WHEN 'array' THEN m.value END) WITH ORDINALITY i (item, place)
    ) c (step, value))
  SELECT * FROM member WHERE jsonb_typeof(value) NOT IN ('object', 'array')
$$;

-- A member in which two offers of one run differ, and which is more than wording; null if there is none. Wording is what
-- the job writes anew each time: the other run used the same key, and had neither value there.
CREATE FUNCTION drill.other_work_in(one drill.offer, two drill.offer) RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN one.bind IS DISTINCT FROM two.bind THEN 'bind' ELSE (
    SELECT array_to_string(ARRAY['payload'] || path, '.')
    FROM (SELECT path, a.value, b.value FROM drill.leaves(one.payload) a FULL JOIN drill.leaves(two.payload) b USING (path)
          WHERE a.value IS DISTINCT FROM b.value ORDER BY path LIMIT 100) differing (path, first, second)
    WHERE (SELECT bool_or(o.payload #> path IS NOT DISTINCT FROM first OR o.payload #> path IS NOT DISTINCT FROM second)
           FROM drill.offer o WHERE o.key = one.key AND o.round <> one.round AND o.payload IS NOT NULL) IS NOT FALSE
    ORDER BY path LIMIT 1) END
$$;

-- Each offer that brings its key something new: recipients that neither run has had under it, or content that this run hasn't.
-- A plain retry brings nothing. `first_id` is the key's first offer, and `run_first_id` its first in this run.
CREATE VIEW drill.reuse AS
SELECT *, row_number() OVER (PARTITION BY key, round, replaces ORDER BY id) AS nth FROM (
  SELECT id, round, key, destination, recipients, replaces, collision, payload IS NULL AS refused,
         min(id) OVER (PARTITION BY key) AS first_id, min(id) OVER (PARTITION BY key, round) AS run_first_id,
         id = min(id) OVER (PARTITION BY key, recipients) AND recipients IS NOT NULL
           AND id > min(id) FILTER (WHERE recipients IS NOT NULL) OVER (PARTITION BY key) AS new_recipients,
         id = min(id) OVER (PARTITION BY key, round, fingerprint) AND id > min(id) OVER (PARTITION BY key, round) AS new_content
  FROM drill.offer) o
WHERE new_recipients OR new_content;

-- The keys that the job used for different work, each with its first sign. A replace is meant, and so is no sign.
CREATE VIEW drill.lost_work AS
SELECT DISTINCT ON (key) id, key, destination, run, cause, problem FROM (
  SELECT u.id, u.key, first.destination, u.round AS run, found.*
  FROM drill.reuse u JOIN drill.offer first ON first.id = u.first_id, LATERAL (
    SELECT 'collision', 'was used again, and refused: ' || u.collision WHERE u.collision IS NOT NULL
    UNION ALL
    SELECT 'recipients', format('was used for %s, and then for %s', left(first.recipients, 200), left(u.recipients, 200))
    WHERE u.new_recipients AND NOT u.replaces
    UNION ALL
    SELECT 'payload', 'was used again with another ' || left(member, 200)
    FROM drill.offer one, drill.offer two, drill.other_work_in(one, two) member
    WHERE one.id = u.run_first_id AND two.id = u.id AND member IS NOT NULL
      AND u.new_content AND u.nth <= 20 AND NOT u.replaces AND NOT u.refused
    LIMIT 1) found (cause, problem)) signs
ORDER BY key, id;

-- Uses of a key that may lose work, and may as well be meant.
CREATE VIEW drill.doubtful_use AS
SELECT DISTINCT ON (code, key) key, destination, code, message FROM (
  SELECT key, destination, 'reworded', format('Run %s used it again with other words, which were not sent.', round)
  FROM drill.reuse WHERE new_content AND NOT replaces AND key NOT IN (SELECT key FROM drill.lost_work)
  UNION ALL
  SELECT key, destination, 'replaced', 'A replace gave it other recipients. Only one of the payloads is sent.'
  FROM drill.reuse WHERE new_recipients AND replaces
  UNION ALL
  SELECT key, destination, 'same_content', format(
    'Run %s gave the same content %s times, and that is sent once. If each is meant, each needs a key.', round, count(*))
  FROM drill.offer WHERE outbox_private.content_stem(key) IS NOT NULL GROUP BY key, destination, round HAVING count(*) > 1
  UNION ALL
  SELECT o.key, o.destination, 'spent', 'Production has used it for other recipients, so this mail is not sent.'
  FROM drill.offer o JOIN drill.copied c ON c.id = outbox_private.action_id(o.key), outbox_private.find_revision(c.id, 1) r
  WHERE o.recipients <> drill.recipients_in(r.addresses)
  UNION ALL
  SELECT key, NULL, 'step', format(
    'Run %s finished this step, and began it again. If that was for other work, the work was skipped.', round)
  FROM (SELECT e.id, e.key, e.type, (SELECT max(r.number) FROM drill.round r WHERE r.event_id < e.id) AS round
        FROM outbox_private.event e WHERE e.type = 'step_done' OR e.type = 'step_skipped' AND e.detail @> '{"because": "done"}') s
  GROUP BY key, round HAVING count(DISTINCT type) = 2
) doubts (key, destination, code, message)
ORDER BY code, key, message;
