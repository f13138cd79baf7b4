-- Arming: the dispatcher's look at an action after each change by anyone else. It is the only way to the gate.
--
-- It starts the review window, so no window runs while an enqueue is uncommitted or no dispatcher is at work. It runs in
-- one session at a time, holding `control`, so two actions that were queued at once can't both miss the other.

CREATE OR REPLACE FUNCTION outbox_private.send_to_arming(rows outbox_private.queue[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  q outbox_private.queue;
  changed outbox_private.queue[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    q.waits_for := 'arming';
    changed := array_append(changed, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('reschedule', changed);
END $$;

-- The action after a full look: filled if it is a template, judged, and blocked if it awaits a parent.
CREATE OR REPLACE FUNCTION outbox_private.examine(d outbox_private.destination, a outbox_private.full_action)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
DECLARE
  parent_flags jsonb;
BEGIN
  IF a.unfilled IS NOT NULL THEN
    a := outbox_private.fill_template(d, a);
    IF a.unfilled IS NOT NULL THEN
      RETURN a;
    END IF;
  END IF;
  a := outbox_private.rejudge(d, a);
  IF a.after_keys IS NOT NULL AND a.doubt_since IS NULL THEN
    parent_flags := outbox_private.await_parents(a.id, a.after_keys);
  END IF;
  a.flags := outbox_private.merged_flags(a.flags, coalesce(parent_flags, '[]'));
  a.waits_for := CASE WHEN parent_flags IS NOT NULL THEN 'parent' END;
  RETURN a;
END $$;

-- Arms locked actions in their order, for a tenth of a second at most, since `pause` waits for it. Returns those that it
-- has dealt with. The verdict of the last verb stands for an action without parents or a content key, unless the rules have
-- changed since or a guard asks for another.
CREATE OR REPLACE FUNCTION outbox_private.arm(rows outbox_private.queue[]) RETURNS outbox_private.queue[]
LANGUAGE plpgsql AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  armed_at CONSTANT timestamptz := moment - outbox_private.clock_lead();
  stepped_back CONSTANT boolean := EXISTS (SELECT FROM outbox_private.clock_step s WHERE s.size < '0');
  doubtful CONSTANT bigint[] := outbox_private.run_arm_guards(rows);
  announcing CONSTANT boolean := outbox_private.settings() @> '{"held": true}';
  quarantine_id CONSTANT uuid := (SELECT c.quarantine_id FROM outbox_private.control c);
  d outbox_private.destination;
  window_end timestamptz;
  q outbox_private.queue;
  old_flags jsonb;
  armed outbox_private.queue[] := '{}';
  details jsonb[];
  opened outbox_private.queue[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    -- The gate would do this too, but a reviewer should see the flag before the pause is lifted.
    IF q.quarantine_id IS DISTINCT FROM quarantine_id THEN
      PERFORM outbox_private.quarantine_rows(ARRAY[q]);
      CONTINUE;
    END IF;
    IF d.name IS DISTINCT FROM q.destination COLLATE "default" THEN
      d := outbox_private.find_destination(q.destination, even_if_removed => true);
    END IF;
    q.waits_for := NULL;
    old_flags := q.flags;
    IF q.has_parents OR q.judged_under IS DISTINCT FROM d.rules_version OR q.id = ANY (doubtful)
       OR outbox_private.may_be_content_key(q.key) THEN
      EXIT WHEN armed <> '{}' AND clock_timestamp() NOT BETWEEN moment AND moment + interval '100 ms';
      q := outbox_private.queue_row(outbox_private.examine(d, outbox_private.read_action(q.id)));
    END IF;
    IF q.armed_at IS NULL AND q.unfilled IS NULL THEN
      IF d.guards ? 'window_starts' AND outbox_private.lacks_notice(d, outbox_private.read_action(q.id)) THEN
        q.waits_for := coalesce(q.waits_for, 'notice');
      ELSE
        -- Windows open a microsecond apart, so that lists by release keep the order of queueing.
        window_end := outbox_private.window_end(d, moment + cardinality(armed) * interval '1 microsecond');
        IF stepped_back THEN
          q.release_at := least(q.release_at, outbox_private.late_commit_release(q.id, window_end));
        END IF;
        q.armed_at := armed_at;
        q.release_at := greatest(q.release_at, CASE WHEN NOT q.is_notification THEN window_end END);
      END IF;
      IF announcing THEN
        opened := array_append(opened, q);
      END IF;
    END IF;
    armed := array_append(armed, q);
    details := array_append(details, CASE WHEN NOT old_flags @> q.flags THEN jsonb_build_object('flags', q.flags) END);
  END LOOP;
  PERFORM outbox_private.apply_transition('arm', armed, details);
  IF opened IS NOT NULL THEN
    PERFORM outbox_private.announce(opened);
  END IF;
  RETURN armed;
END $$;
