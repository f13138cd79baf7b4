-- Actions that wait for others. Arming notes each parent that a child awaits, and how that parent stood. When the parent's
-- outcome changes, the children that saw another outcome are armed again. A child that has seen the new outcome is
-- not woken again, so the work always ends.

CREATE OR REPLACE FUNCTION outbox_private.outcome_of(state text, flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN state IN ('failed', 'cancelled', 'expired') THEN state
              WHEN state = 'sent' AND NOT outbox_private.is_unfinished(state, flags) THEN 'done' ELSE 'open' END
$$;

-- Notes what an action awaits, and returns its flags, for ten parents at most: null if it awaits nothing.
CREATE OR REPLACE FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  parent record;
  flags jsonb;
BEGIN
  FOR parent IN SELECT id, key, destination, state, outbox_private.outcome_of(p.state, p.flags) AS outcome
                FROM outbox_private.unsent_parents(after_keys) p LOOP
    INSERT INTO outbox_private.dependency VALUES (parent.id, parent.outcome, child) ON CONFLICT DO NOTHING;
    flags := coalesce(flags, '[]');
    IF parent.outcome <> 'open' AND jsonb_array_length(flags) < 10 THEN
      flags := flags || outbox_private.flag('parent_not_sent', format(
        'It waits for %s, which is %s. Requeue that action, or cancel this one.',
        outbox_private.parent_in_words(parent.key, parent.destination, (outbox_private.read_action(child)).destination),
        parent.state));
    END IF;
  END LOOP;
  RETURN flags;
END $$;

-- The children of a parent that haven't seen its present outcome. OFFSET keeps this a lookup for each parent.
CREATE OR REPLACE FUNCTION outbox_private.outdated_children(parent bigint) RETURNS TABLE (place tid, child_id bigint)
LANGUAGE sql STABLE AS $$
  SELECT w.ctid, w.child_id FROM outbox_private.dependency w
  WHERE w.parent_id = parent AND w.seen_as = ANY (array_remove('{open, failed, cancelled, expired}', (
    SELECT outbox_private.outcome_of(p.state, p.flags) FROM outbox_private.queue_or_archive p WHERE p.id = parent)))
  OFFSET 0
$$;

-- Sends a batch of children back to arming. Returns whether there may be more.
CREATE OR REPLACE FUNCTION outbox_private.wake_dependants(batch integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  children bigint[];
  cleared integer;
BEGIN
  WITH woken AS MATERIALIZED (
    SELECT w.* FROM outbox_private.wakeup k, outbox_private.outdated_children(k.parent_id) w
    WHERE outbox_private.lock_row(w.child_id, waiting => false) LIMIT batch
  ), forgotten AS (
    DELETE FROM outbox_private.dependency w WHERE w.ctid = ANY (ARRAY(SELECT place FROM woken))
  )
  SELECT array_agg(child_id) INTO children FROM woken;
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q WHERE q.id = ANY (children) AND q.waits_for = 'parent'));

  DELETE FROM outbox_private.wakeup WHERE ctid = ANY (ARRAY(
    SELECT k.ctid FROM outbox_private.wakeup k
    WHERE (SELECT true FROM outbox_private.outdated_children(k.parent_id) LIMIT 1) IS NULL LIMIT batch));
  GET DIAGNOSTICS cleared = ROW_COUNT;
  RETURN greatest(cardinality(children), cleared) = batch;
END $$;
