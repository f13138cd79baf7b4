-- The filters of the reports. Each is checked, and becomes a condition on the table `a` for the walks of paging.sql.

-- A member of a filter, or null if it is absent. An empty text to look for counts as absent.
CREATE OR REPLACE FUNCTION outbox_private.filter_text(filter jsonb, name text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('string', 'null') OR length(filter ->> name) > 1000 THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be a string of at most 1,000 characters');
  END IF;
  RETURN CASE WHEN name IN ('q', 'run_contains', 'actor_contains') THEN nullif(filter ->> name, '') ELSE filter ->> name END;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.filter_flag(filter jsonb, name text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('boolean', 'null') THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be true or false');
  END IF;
  RETURN (filter ->> name)::boolean;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.filter_time(filter jsonb, name text) RETURNS timestamptz
LANGUAGE plpgsql AS $$
BEGIN
  RETURN outbox_private.filter_text(filter, name)::timestamptz;
EXCEPTION WHEN data_exception THEN
  PERFORM outbox_private.bad_input('filter.' || name, 'must be a time like 2030-07-24T09:00Z');
END $$;

-- A condition that `column_name` equals `value`; null if `value` is.
CREATE OR REPLACE FUNCTION outbox_private.equals(column_name text, value text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT 'a.' || column_name || ' = ' || quote_literal(value) $$;

-- A condition that `column_name` holds `value`, in any case; null if `value` is.
CREATE OR REPLACE FUNCTION outbox_private.contains(column_name text, value text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'strpos(lower(a.' || column_name || ' COLLATE "default"), ' || quote_literal(lower(value)) || ') > 0'
$$;

-- The states that a list's filter asks for or implies, or null for all.
CREATE OR REPLACE FUNCTION outbox_private.filter_states(filter jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  known CONSTANT text[] := outbox_private.all_states();
  finished CONSTANT text[] := '{sent, failed, cancelled, expired}';
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(filter -> 'state', 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  IF filter ->> 'order' NOT IN ('newest', 'release', 'finished') THEN
    PERFORM outbox_private.bad_input('filter.order', 'must be newest, release or finished');
  ELSIF filter ->> 'order' = 'release' AND states && '{sent, cancelled, expired}' THEN
    PERFORM outbox_private.bad_input('filter.order', 'can''t be release for sent, cancelled or expired actions');
  ELSIF filter ->> 'order' = 'finished' AND NOT states <@ finished THEN
    PERFORM outbox_private.bad_input('filter.order', 'can be finished only for sent, failed, cancelled or expired actions');
  END IF;
  RETURN CASE WHEN states <> '{}' THEN states WHEN filter ->> 'order' = 'finished' THEN finished
              WHEN filter ->> 'pause' IS NOT NULL OR filter -> 'due' = 'true' THEN '{held, retrying}' END;
END $$;

-- A condition that an action waits for nothing but a sender, or the end of a pause. One that the dispatcher has yet to
-- arm counts only if its window can't be still to come.
CREATE OR REPLACE FUNCTION outbox_private.due_condition() RETURNS text
LANGUAGE sql IMMUTABLE AS $f$
  SELECT $$(a.state IN ('held', 'retrying') AND a.release_at <= statement_timestamp()
    AND (a.expires_at IS NULL OR a.expires_at > statement_timestamp() OR a.doubt_since IS NOT NULL)
    AND (a.waits_for IN ('release', 'sender') OR a.waits_for = 'arming' AND NOT a.has_parents AND (
           a.armed_at IS NOT NULL OR a.destination IN (SELECT d.name FROM outbox_private.destination d WHERE d.hold = '0')))
    ) IS TRUE$$
$f$;

-- A condition that the caller may see an action, and that it matches all of the filter but `q`.
CREATE OR REPLACE FUNCTION outbox_private.action_condition(filter jsonb, states text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  own CONSTANT text := outbox_private.equals('agent', outbox_private.actor());
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  RETURN concat_ws(' AND ', 'true',
    outbox_private.equals('agent', outbox_private.filter_text(filter, 'agent')),
    outbox_private.equals('destination', outbox_private.filter_text(filter, 'destination')),
    outbox_private.equals('run', outbox_private.filter_text(filter, 'run')),
    outbox_private.contains('run', outbox_private.filter_text(filter, 'run_contains')),
    'a.state = ANY (' || quote_literal(states) || ')',
    'outbox_private.needs_person(a.state, a.flags) = ' || outbox_private.filter_flag(filter, 'attention'),
    '(' || outbox_private.due_condition() || ') = ' || outbox_private.filter_flag(filter, 'due'),
    'a.state IN (''held'', ''retrying'') AND NOT outbox_private.is_digest(a.is_notification, a.agent) AND '
    || 'ARRAY(SELECT p.id::text FROM outbox_private.pauses_on(a.destination, a.agent) p) = ARRAY['
    || quote_literal(outbox_private.filter_text(filter, 'pause')) || ']',
    CASE WHEN NOT outbox_private.has_role('reviewer') THEN own
         WHEN hidden <> '{}'
         THEN format('(%s OR NOT outbox_private.is_hidden(a.id, a.destination, a.agent, %L))', own, hidden) END);
END $$;

-- A condition that the caller may see an event, as in the view outbox.events; null if they may see all.
CREATE OR REPLACE FUNCTION outbox_private.event_condition() RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  caller CONSTANT text := outbox_private.actor();
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  IF NOT outbox_private.has_role('reviewer') THEN
    RETURN format('%L IN (a.actor, (SELECT o.agent FROM outbox_private.queue_or_archive o WHERE o.id = a.action_id))', caller);
  ELSIF hidden <> '{}' THEN
    RETURN format('(%L AND a.actor = %2$L OR NOT outbox_private.is_hidden_event(a.action_id, a.type, a.detail, %2$L, %3$L))',
                  outbox_private.has_role('agent'), caller, hidden);
  END IF;
  RETURN NULL;
END $$;
