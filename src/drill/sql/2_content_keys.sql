-- How the copy treats a job that chooses no keys.
--
-- To add to a function of Outbox, the drill moves it into the schema `drill`, and puts one in its place that calls it there.

-- The agents of production whose content keys are now the job's.
CREATE TABLE drill.owned_agent (name text PRIMARY KEY);

-- Has a row if OUTBOX_SMTP_URL names one destination of several, and nobody said which.
CREATE TABLE drill.guessed_destination (name text NOT NULL);

CREATE FUNCTION drill.adopt_content_keys() RETURNS void LANGUAGE sql AS $$
  INSERT INTO drill.owned_agent
  SELECT DISTINCT c.agent FROM outbox_private.queue_or_archive a JOIN drill.copied c USING (id)
  WHERE a.agent = 'job' AND outbox_private.may_be_content_key(a.key)
$$;

-- Of the destinations that take the job's mail, the one that its agent used last.
CREATE FUNCTION drill.usual_mail_destination(open jsonb) RETURNS text LANGUAGE sql AS $$
  WITH usual AS (
    SELECT name FROM jsonb_array_elements_text(open) name
    ORDER BY (SELECT max(a.id) FROM outbox_private.queue_or_archive a
              WHERE a.agent = 'job' AND a.destination = name COLLATE "C") DESC NULLS LAST, name LIMIT 1
  ), noted AS (
    INSERT INTO drill.guessed_destination SELECT name FROM usual WHERE jsonb_array_length(open) > 1
  )
  TABLE usual
$$;

-- A content key holds its agent's name, so the job must also look under the names that it stands for.
ALTER FUNCTION outbox_private.content_key SET SCHEMA drill;
CREATE FUNCTION outbox_private.content_key(agent text, d outbox_private.destination, stem text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT coalesce(
    (SELECT key FROM drill.owned_agent o, drill.content_key(
       agent, d, normalize(overlay(stem PLACING left(o.name, 90) FROM length('by-content/') + 1 FOR length(agent)), NFC)) key
     WHERE outbox_private.action_id(key) IS NOT NULL ORDER BY o.name LIMIT 1),
    drill.content_key(agent, d, stem))
$$;

-- The lookalike guard is all that stops a reworded mail without a key, so it holds the job's content keys, and nothing else.
ALTER FUNCTION outbox_private.lookalike_flags SET SCHEMA drill;
CREATE FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, a outbox_private.full_action,
                                               own outbox_private.revision) RETURNS jsonb
LANGUAGE sql AS $$
  SELECT CASE WHEN outbox_private.content_stem(a.key) IS NOT NULL THEN drill.lookalike_flags(d, a, own) ELSE '[]' END
$$;

-- A replay sends at once what production sent on different days.
CREATE OR REPLACE FUNCTION outbox_private.content_twin_flags(d outbox_private.destination, a outbox_private.full_action)
RETURNS jsonb LANGUAGE sql STABLE AS $$ SELECT '[]'::jsonb $$;
