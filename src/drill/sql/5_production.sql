-- What production took while the job ran. The job may have its address written in, but other agents are at work there too.

CREATE TABLE drill.production_enqueue (
  id          bigint GENERATED ALWAYS AS IDENTITY,
  round       integer NOT NULL,
  key         text NOT NULL,
  destination text NOT NULL,
  agent       text NOT NULL,
  is_new      boolean NOT NULL,
  likeness    text
);

CREATE TABLE drill.unwatched_run (round integer NOT NULL, error text NOT NULL);

-- `page` is what outbox.drill_enqueues() gave.
CREATE FUNCTION drill.take_enqueues(round integer, page json) RETURNS void LANGUAGE sql AS $$
  INSERT INTO drill.production_enqueue (round, key, destination, agent, is_new, likeness)
  SELECT take_enqueues.round, r.*
  FROM json_to_recordset(page -> 'rows') AS r (key text, destination text, agent text, is_new boolean, likeness text)
$$;

-- Whether the first run did nothing here while production took something. A second run could then only do harm.
CREATE FUNCTION drill.may_have_missed_the_copy() RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM drill.production_enqueue) AND NOT EXISTS (SELECT FROM drill.offer)
     AND NOT EXISTS (SELECT FROM outbox_private.event WHERE type = 'step_skipped')
$$;

-- Work that an agent queued during the first run, and offered again during the second, is taken for the job's.
CREATE VIEW drill.in_production AS
SELECT min(id) AS id, key, destination, agent, bool_or(is_new) AS queued, bool_or(in_both_runs) AS suspect
FROM (SELECT *, bool_or(round = 1 AND is_new) OVER work AND bool_or(round = 2) OVER work AS in_both_runs
      FROM drill.production_enqueue WINDOW work AS (PARTITION BY agent, destination, coalesce(likeness, key))) e
GROUP BY key, destination, agent;
