-- What a published destination means for an action: its review window, and the pauses that apply.

CREATE OR REPLACE FUNCTION outbox_private.find_destination(wanted text, even_if_removed boolean)
RETURNS outbox_private.destination LANGUAGE plpgsql STABLE AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  SELECT * INTO d FROM outbox_private.destination WHERE name = wanted COLLATE "default" AND (even_if_removed OR NOT removed);
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'there is no destination ' || outbox_private.quoted(wanted),
      HINT = coalesce('The destinations are: ' || (SELECT string_agg(name, ', ' ORDER BY name)
                                                   FROM outbox_private.destination
                                                   WHERE NOT removed AND outbox_private.is_shown(guards)),
                      'None is published yet: add one to the config, and start or reload the dispatcher');
  END IF;
  RETURN d;
END $$;

-- The destination of an action that exists.
CREATE OR REPLACE FUNCTION outbox_private.destination_of(a outbox_private.full_action) RETURNS outbox_private.destination
LANGUAGE sql STABLE AS $$ SELECT outbox_private.find_destination(a.destination COLLATE "default", even_if_removed => true) $$;

-- The destination as a notification sees it: with no guards, and with the sender's shape alone, without its own `fields`.
CREATE OR REPLACE FUNCTION outbox_private.without_guards(d outbox_private.destination) RETURNS outbox_private.destination
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  d.guards := '{}';
  d.shape := coalesce(d.shape -> 'base', d.shape);
  RETURN d;
END $$;

-- When `length` of reviewing that begins at `opens` is over.
CREATE OR REPLACE FUNCTION outbox_private.review_end(d outbox_private.destination, opens timestamptz, length interval)
RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF d.guards ? 'review_hours' THEN
    RETURN outbox_private.after_hours(d.guards -> 'review_hours', opens, length);
  END IF;
  RETURN opens + length;
END $$;

-- When a review window that opens at `opens` closes.
CREATE OR REPLACE FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT outbox_private.review_end(d, opens, d.hold)
$$;

-- The earliest release of a window that opens now, which must come before the expiry.
CREATE OR REPLACE FUNCTION outbox_private.earliest_release(d outbox_private.destination, not_before timestamptz,
                                                           expires_at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
  release_at timestamptz := greatest(outbox_private.window_end(d, clock_timestamp()), not_before);
BEGIN
  PERFORM outbox_private.check_time('not_before', not_before), outbox_private.check_time('expires_at', expires_at);
  IF expires_at <= release_at THEN
    PERFORM outbox_private.bad_input('expires_at', format(
      'is %s, but the action can''t be sent before %s', outbox_private.utc(expires_at), outbox_private.utc(release_at)));
  END IF;
  RETURN release_at;
END $$;

-- The pauses that hold back this agent's actions for this destination.
CREATE OR REPLACE FUNCTION outbox_private.pauses_on(destination text, agent text)
RETURNS SETOF outbox_private.pause LANGUAGE sql STABLE AS $$
  SELECT p.* FROM outbox_private.pause p
  WHERE (p.destination IS NULL OR p.destination = $1) AND (p.agent IS NULL OR p.agent = $2)
$$;

-- Whether the destination names its reviewers. Messages and links that anyone may read then tell nothing of its actions.
CREATE OR REPLACE FUNCTION outbox_private.is_restricted(target text) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM outbox_private.destination d WHERE d.name = target COLLATE "default" AND d.guards ? 'reviewers')
$$;
