-- Which actions a caller may see and review. This is the only file that decides it.
--
-- An agent sees its own actions. A reviewer sees and reviews all, except those of a destination whose guards.reviewers
-- doesn't name them, and the digests and hooks' calls about such an action. Those are hidden.

-- The destinations that the caller, as a reviewer, is kept from. Empty for the schema's owner, and for whoever is no
-- reviewer. A link names nobody, so no list admits it.
CREATE OR REPLACE FUNCTION outbox_private.hidden_destinations() RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT d.name FROM outbox_private.destination d
    WHERE d.guards ? 'reviewers'
      AND (SELECT outbox_private.has_role('reviewer')
                  AND (outbox_private.is_acting() OR NOT pg_has_role(session_user, current_user, 'MEMBER')))
      AND (d.guards -> 'reviewers' ? (SELECT outbox_private.actor() WHERE outbox_private.acting_via() IS DISTINCT FROM 'link'))
          IS NOT TRUE);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.hidden_destinations() TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.sees_all() RETURNS boolean
LANGUAGE sql STABLE RETURN outbox_private.has_role('reviewer') AND outbox_private.hidden_destinations() = '{}';
GRANT EXECUTE ON FUNCTION outbox_private.sees_all() TO outbox_agent, outbox_reviewer, outbox_web;

-- Whether a notification is about an action of one of these destinations. A digest may have named one before its destination
-- had `reviewers`.
CREATE OR REPLACE FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN destinations <> '{}' AND EXISTS (
    SELECT FROM outbox_private.mention m WHERE m.notification_id = notification AND m.destination = ANY (destinations));
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.is_about_any(bigint, text[]) TO outbox_agent, outbox_reviewer, outbox_web;

-- `hidden` is hidden_destinations(), which a query over many actions asks for once.
CREATE OR REPLACE FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) RETURNS boolean
LANGUAGE sql STABLE
RETURN destination = ANY (hidden) OR agent IN ('(hook)', '(outbox)') AND outbox_private.is_about_any(id, hidden);
GRANT EXECUTE ON FUNCTION outbox_private.is_hidden(bigint, text, text, text[]) TO outbox_agent, outbox_reviewer, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.may_review_destination(name text) RETURNS boolean
LANGUAGE sql STABLE RETURN outbox_private.has_role('reviewer') AND name <> ALL (outbox_private.hidden_destinations());
GRANT EXECUTE ON FUNCTION outbox_private.may_review_destination(text)
TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

-- Whether the caller may use a reviewer's verbs on the action.
CREATE OR REPLACE FUNCTION outbox_private.may_review(a outbox_private.full_action) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT outbox_private.has_role('reviewer') THEN
    RETURN false;
  END IF;
  -- A list asks this for each row, and mostly no destination names its reviewers.
  PERFORM FROM outbox_private.destination d WHERE d.guards ? 'reviewers';
  RETURN NOT FOUND
         OR NOT outbox_private.is_hidden(a.id, a.destination COLLATE "default", a.agent, outbox_private.hidden_destinations());
END $$;

-- Whether the caller may see and cancel the action.
CREATE OR REPLACE FUNCTION outbox_private.may_see(a outbox_private.full_action) RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT a.agent = outbox_private.actor() OR outbox_private.may_review(a) $$;

-- For an event of no action. Of a hidden destination's own events only the pauses are shown, since the others may quote a
-- key or the receiver's words.
CREATE OR REPLACE FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN type NOT IN ('paused', 'resumed') AND (detail ->> 'destination' = ANY (hidden)) IS TRUE;
GRANT EXECUTE ON FUNCTION outbox_private.is_about_hidden(text, jsonb, text[]) TO outbox_agent, outbox_reviewer, outbox_web;

-- Whether an event is kept from the reviewer `caller`.
CREATE OR REPLACE FUNCTION outbox_private.is_hidden_event(action_id bigint, type text, detail jsonb, caller text,
                                                          hidden text[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF action_id IS NULL THEN
    RETURN outbox_private.is_about_hidden(type, detail, hidden);
  END IF;
  RETURN EXISTS (SELECT FROM outbox_private.queue_or_archive q
                 WHERE q.id = action_id AND q.agent <> caller
                   AND outbox_private.is_hidden(q.id, q.destination, q.agent, hidden));
END $$;

-- The key of a parent of this agent's action, or "(hidden)" if the caller may see the child alone.
CREATE OR REPLACE FUNCTION outbox_private.shown_parent(parent_key text, child_agent text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF child_agent <> outbox_private.actor() AND outbox_private.hidden_destinations() <> '{}'
     AND NOT outbox_private.may_see(outbox_private.read_key(outbox_private.normal_key(parent_key))) THEN
    RETURN '(hidden)';
  END IF;
  RETURN parent_key;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT outbox_private.shown_parent(k, child_agent) FROM unnest(after_keys) k);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.shown_after_keys(text[], text) TO outbox_agent, outbox_reviewer, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg(b.key, b.value || jsonb_build_object(
                   'key', outbox_private.shown_parent(b.value ->> 'key', child_agent))) FROM jsonb_each(bind) b);
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.shown_bind(jsonb, text) TO outbox_agent, outbox_reviewer, outbox_web;

-- What a flag of a child calls its parent. All who see the child read that, so it has the key only if they all may.
CREATE OR REPLACE FUNCTION outbox_private.parent_in_words(parent_key text, parent_destination text, child_destination text)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN EXISTS (SELECT FROM outbox_private.destination p, outbox_private.destination c
                           WHERE p.name = parent_destination COLLATE "default" AND c.name = child_destination COLLATE "default"
                             AND p.guards ? 'reviewers' AND (p.guards -> 'reviewers' @> (c.guards -> 'reviewers')) IS NOT TRUE)
              THEN 'an action of ' || parent_destination ELSE parent_key END
$$;
