-- Links in digests, which need no sign-in. A digest's links share one secret, and cover only the actions that it counted.
--
-- The stored digest holds a placeholder. The dispatcher draws the secret as it sends, and only the hash is kept. The
-- published `links` is 'none', 'stop' or 'all', and is asked at each use.

-- It holds the random part of the digest's key, so no agent's text can have the secret filled in.
CREATE OR REPLACE FUNCTION outbox_private.link_placeholder(digest_key text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT 'link-' || split_part(digest_key, ':', 3) $$;

-- The verbs that a link may offer; empty if there are no links.
CREATE OR REPLACE FUNCTION outbox_private.link_verbs() RETURNS text[]
LANGUAGE sql STABLE AS $$
  SELECT CASE outbox_private.settings() ->> 'links' WHEN 'stop' THEN '{cancel, hold, send_back}'::text[]
                                                    WHEN 'all' THEN '{cancel, hold, send_back, approve}' ELSE '{}' END
$$;

-- Lets `secret` open a digest's links for a week. Returns the placeholder that it stands for, or null if there is to be none.
-- The gate's commit makes this durable before the digest leaves.
CREATE OR REPLACE FUNCTION outbox_private.open_link(digest bigint, secret text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(digest);
  placeholder text := outbox_private.link_placeholder(a.key);
BEGIN
  PERFORM outbox_private.require_dispatcher();
  IF NOT outbox_private.is_digest(a.is_notification, a.agent) OR a.edited
     OR strpos((outbox_private.latest_revision(a)).payload::text, placeholder) = 0 THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_lazily();
  DELETE FROM outbox_private.link WHERE expires_at < outbox_private.steady_now();
  INSERT INTO outbox_private.link
  VALUES (outbox_private.secret_hash(secret), digest, outbox_private.steady_now() + interval '7 days')
  ON CONFLICT (hash) DO UPDATE SET expires_at = excluded.expires_at;
  RETURN placeholder;
END $$;
GRANT EXECUTE ON FUNCTION outbox_private.open_link(bigint, text) TO outbox_dispatcher;

-- All null unless the secret is good.
CREATE OR REPLACE FUNCTION outbox_private.find_link(secret text) RETURNS outbox_private.link
LANGUAGE sql STABLE AS $$
  SELECT l.* FROM outbox_private.link l
  WHERE l.hash = outbox_private.secret_hash(secret) AND l.expires_at > outbox_private.steady_now()
    AND outbox_private.link_verbs() <> '{}'
$$;

CREATE OR REPLACE FUNCTION outbox_private.unknown_link() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'OB002' USING MESSAGE = 'this link is unknown, or has expired', HINT = 'Sign in to the review page';
END $$;

-- Acts for the link until the commit, and returns what it covers.
CREATE OR REPLACE FUNCTION outbox_private.use_link(secret text) RETURNS SETOF outbox_private.mention
LANGUAGE plpgsql AS $$
DECLARE
  digest bigint := (outbox_private.find_link(secret)).digest_id;
BEGIN
  IF digest IS NULL THEN
    PERFORM outbox_private.unknown_link();
  END IF;
  PERFORM outbox_private.act_via('link', secret);
  RETURN QUERY SELECT m.* FROM outbox_private.mention m
               WHERE m.notification_id = digest AND NOT outbox_private.is_restricted(m.destination);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.linked_action(secret text, wanted integer) RETURNS outbox_private.full_action
LANGUAGE plpgsql AS $$
DECLARE
  covered bigint := (SELECT m.action_id FROM outbox_private.use_link(secret) m WHERE m.place = wanted);
BEGIN
  IF covered IS NULL THEN
    PERFORM outbox_private.unknown_link();
  END IF;
  RETURN outbox_private.read_action(covered);
END $$;

-- What the link offers for this action. It deals only with one that waits. It approves no template, and is nobody's approval
-- where several are needed.
CREATE OR REPLACE FUNCTION outbox_private.offered_verbs(a outbox_private.full_action) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT to_jsonb(ARRAY(
    SELECT verb FROM unnest(outbox_private.link_verbs()) verb
    WHERE outbox_private.is_waiting(a.state) AND a.doubt_since IS NULL AND outbox_private.allowed_verbs(a) ? verb
      AND (verb <> 'approve'
           OR a.unfilled IS NULL AND outbox_private.approvals_needed(outbox_private.destination_of(a), a) = 1)))
$$;

-- The first hundred of the link's actions, with those that still wait first.
CREATE OR REPLACE FUNCTION outbox.link_list(secret text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  most CONSTANT integer := 100;
  covered outbox_private.mention[] := ARRAY(SELECT m FROM outbox_private.use_link(secret) m);
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'expires_at', outbox_private.utc((outbox_private.find_link(secret)).expires_at + outbox_private.clock_lead()),
    'more', greatest(cardinality(covered) - most, 0),
    'actions', to_jsonb(ARRAY(
      SELECT outbox_private.outline(shown.a) || jsonb_build_object('place', shown.place)
      FROM (SELECT a, m.place FROM unnest(covered) m, outbox_private.read_action(m.action_id) a
            ORDER BY a.state <> 'held', NOT outbox_private.is_waiting(a.state), m.place LIMIT most) shown)));
END $$;
GRANT EXECUTE ON FUNCTION outbox.link_list(text) TO outbox_web;

CREATE OR REPLACE FUNCTION outbox.link_show(secret text, place integer) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.linked_action(secret, place);
  r outbox_private.revision := outbox_private.latest_revision(a);
  -- A small mail keeps its files, so that its inline pictures and attached mails can be shown.
  payload jsonb := CASE WHEN r.addresses IS NOT NULL AND r.bytes <= 256 * 1024 THEN r.payload
                        ELSE outbox_private.without_files(outbox_private.destination_of(a), r) END;
  is_too_large boolean := octet_length(payload::text) > 256 * 1024;  -- mail scanners open links unasked
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'kind', (outbox_private.destination_of(a)).kind,
    'format', outbox_private.payload_format(outbox_private.destination_of(a)),
    'action', outbox_private.outline(a) || jsonb_build_object(
      'payload', CASE WHEN NOT is_too_large THEN payload END, 'listed_tool', outbox_private.listed_tool(a),
      'calendar', CASE WHEN NOT is_too_large THEN outbox_private.shown_calendar(payload, r.addresses) END),
    'is_too_large', is_too_large, 'is_template', a.unfilled IS NOT NULL,
    'verbs', outbox_private.offered_verbs(a));
END $$;
GRANT EXECUTE ON FUNCTION outbox.link_show(text, integer) TO outbox_web;

CREATE OR REPLACE FUNCTION outbox.link_decide(secret text, place integer, verb text, etag text, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.linked_action(secret, place);
BEGIN
  IF (verb = ANY (outbox_private.link_verbs())) IS NOT TRUE THEN
    RAISE insufficient_privilege USING MESSAGE = 'a link may only ' || array_to_string(outbox_private.link_verbs(), ', ');
  END IF;
  PERFORM outbox_private.bad_input('etag', 'is missing') WHERE coalesce(etag, '') = '';
  -- This refuses an old view, or a state that the verb doesn't allow, in the verb's own words.
  a := outbox_private.begin_verb(verb, a.key, NULL, etag);
  IF NOT outbox_private.offered_verbs(a) ? verb AND (verb, a.state) <> ('cancel', 'cancelled') THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Sign in to the review page',
      MESSAGE = format('a link can''t %s %s, which %s', replace(verb, '_', ' '), outbox_private.quoted(a.key),
                       outbox_private.describe_state(a));
  END IF;
  note := nullif(note, '');
  RETURN CASE verb WHEN 'cancel' THEN outbox.cancel(a.key, note, etag => etag)
                   WHEN 'hold' THEN outbox.hold(a.key, etag => etag, note => note)
                   WHEN 'send_back' THEN outbox.send_back(a.key, note, etag)
                   WHEN 'approve' THEN outbox.approve(a.key, etag => etag, note => note) END;
END $$;
GRANT EXECUTE ON FUNCTION outbox.link_decide(text, integer, text, text, text) TO outbox_web;
