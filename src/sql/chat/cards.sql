-- Which cards a chat lacks, and which have fallen behind their actions. Both are worked out from the queue each time, and
-- nothing is written before a card has arrived, so no crash or outage leaves an action untold.

-- Whether a notice is about the text that the agent has now. A reviewer's edit is no other text: the card just follows it.
CREATE OR REPLACE FUNCTION outbox_private.is_same_text(n outbox_private.chat_notice, agent_revision integer,
                                                       generation integer, unfilled jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT n.revision >= agent_revision AND n.generation = $3 AND n.is_template = (unfilled IS NOT NULL)
$$;

-- Why a card shows nothing of its action: 'erased', 'restricted' or 'superseded'. Null if it does show it.
CREATE OR REPLACE FUNCTION outbox_private.why_blank(c outbox_private.card, a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN a.erased_at IS NOT NULL THEN 'erased'
              WHEN outbox_private.is_restricted(a.destination) THEN 'restricted'
              WHEN NOT EXISTS (SELECT FROM outbox_private.chat_notice n
                               WHERE n.chat = c.chat AND n.action_id = a.id AND n.message = c.message
                                 AND outbox_private.is_same_text(n, a.agent_revision, a.generation, a.unfilled))
              THEN 'superseded' END;
END $$;

-- Changes when the action's card should, and costs much less than card_content().
CREATE OR REPLACE FUNCTION outbox_private.card_version(a outbox_private.full_action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  RETURN concat_ws(' ', outbox_private.etag(a), extract(epoch FROM a.release_at), a.armed_at IS NULL,
    d.rules_version, d.removed, d.down_since IS NULL, outbox_private.rest_in_words(d),
    EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)),
    jsonb_array_length(outbox_private.blocked_by(a)),
    (SELECT max(e.id) FROM outbox_private.event e WHERE e.action_id = a.id AND e.type IN ('approved', 'approval_given', 'held')));
END $$;

-- What a card is made from: the outline, the verbs that the state allows, and the payload as text unless it is far too long.
CREATE OR REPLACE FUNCTION outbox_private.card_content(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  r outbox_private.revision := outbox_private.latest_revision(a);
BEGIN
  RETURN outbox_private.outline(a) || jsonb_build_object(
    'version', outbox_private.card_version(a), 'kind', (outbox_private.destination_of(a)).kind,
    'format', outbox_private.payload_format(outbox_private.destination_of(a)),
    'is_template', a.unfilled IS NOT NULL, 'is_sent_back', outbox_private.is_sent_back(a.state, a.flags),
    'standing', outbox_private.describe_state(a), 'listed_tool', outbox_private.listed_tool(a),
    'payload', CASE WHEN r.bytes <= 64 * 1024 THEN r.payload::text END,
    'verbs', ARRAY(SELECT t.name FROM outbox_private.transition t
                   WHERE t.name IN ('approve', 'hold', 'cancel', 'send_back') AND outbox_private.is_waiting(a.state)
                     AND a.doubt_since IS NULL AND a.state = ANY (t.sources)));
END $$;

-- The same for a card that exists, or else {"version", "blank"}.
CREATE OR REPLACE FUNCTION outbox_private.present_content(c outbox_private.card) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(c.action_id);
  blank text := outbox_private.why_blank(c, a);
BEGIN
  IF blank IS NULL THEN
    RETURN outbox_private.card_content(a);
  END IF;
  RETURN jsonb_build_object('version', blank, 'blank', blank, 'key', CASE blank WHEN 'superseded' THEN a.key END);
END $$;

-- Whether a person could still do something about it. A window must outlast the wait for a burst to end.
CREATE OR REPLACE FUNCTION outbox_private.deserves_card(a outbox_private.full_action) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE a.state WHEN 'needs_approval' THEN NOT outbox_private.is_sent_back(a.state, a.flags)
                      ELSE outbox_private.awaits_notice(outbox_private.destination_of(a), a)
                           OR outbox_private.is_worth_announcing(a)
                              AND a.release_at > statement_timestamp() + interval '2 seconds' END;
END $$;

-- The actions that the chat is yet to be told of, 5,000 at most. One is told again if it still awaits notice, or if Outbox
-- has stopped it for approval since. Arming may add flags, so it comes first while there is a dispatcher to do it.
CREATE OR REPLACE FUNCTION outbox_private.untold_actions(chat_name text) RETURNS SETOF outbox_private.full_action
LANGUAGE sql STABLE AS $$
  SELECT a.* FROM (
    SELECT q.id FROM outbox_private.queue q JOIN outbox_private.action x USING (id)
    LEFT JOIN outbox_private.chat_notice n ON n.chat = chat_name AND n.action_id = q.id
    WHERE NOT q.is_notification
      AND (q.state = 'needs_approval' OR q.state = 'held' AND (q.armed_at IS NULL OR q.release_at > statement_timestamp()))
      AND (q.waits_for IS DISTINCT FROM 'arming' OR NOT (SELECT outbox_private.dispatcher_alive()))
      AND CASE WHEN outbox_private.is_same_text(n, x.agent_revision, q.generation, q.unfilled) IS NOT TRUE THEN true
               WHEN q.state = 'needs_approval'
               THEN (n.state = 'held' AND NOT x.edited OR x.approved_flags IS DISTINCT FROM n.approved)
                    AND NOT q.flags @> '[{"code": "held_by_reviewer"}]'
               WHEN q.armed_at IS NULL
               THEN outbox_private.awaits_notice(outbox_private.find_destination(q.destination, even_if_removed => true),
                                                 outbox_private.read_action(q.id)) END
    OFFSET 0) candidate, outbox_private.read_action(candidate.id) a
  WHERE outbox_private.deserves_card(a) LIMIT 5000
$$;

-- Each of those as {"notice", "leaves_at", "content"}. `notice` is for record_card(). `content` is null for an action that
-- may only be counted: its destination names its reviewers, or more than `most` others are due.
CREATE OR REPLACE FUNCTION outbox.due_cards(chat text, channel text, most integer) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_object(
      'notice', jsonb_build_object('action_id', a.id, 'revision', a.revision, 'generation', a.generation,
                                   'is_template', a.unfilled IS NOT NULL, 'state', a.state, 'approved', a.approved_flags),
      'leaves_at', CASE WHEN a.state = 'held' THEN outbox_private.utc(a.release_at) END,
      'content', CASE WHEN NOT restricted AND count(*) FILTER (WHERE NOT restricted) OVER () <= most
                      THEN outbox_private.card_content(a) END)
    FROM outbox_private.untold_actions(chat) a, outbox_private.is_restricted(a.destination) restricted ORDER BY a.id));
END $$;
GRANT EXECUTE ON FUNCTION outbox.due_cards(text, text, integer) TO outbox_web;

-- Records that the chat has confirmed a card. `shown` is the version of its one action, or null if it only counts them.
-- It may be repeated.
CREATE OR REPLACE FUNCTION outbox.record_card(chat text, channel text, message text, notices jsonb, shown text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  n outbox_private.chat_notice;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  FOR n IN SELECT * FROM jsonb_populate_recordset(NULL::outbox_private.chat_notice, notices) LOOP
    n.chat := chat;
    n.message := message;
    INSERT INTO outbox_private.chat_notice VALUES (n.*) ON CONFLICT ON CONSTRAINT chat_notice_pkey DO UPDATE
    SET (message, revision, generation, is_template, state, approved)
      = (n.message, n.revision, n.generation, n.is_template, n.state, n.approved);
    PERFORM outbox_private.note_notice(n.action_id, n.revision, n.generation, chat) WHERE NOT n.is_template;
  END LOOP;
  IF shown IS NOT NULL THEN
    INSERT INTO outbox_private.card VALUES (chat, message, n.action_id, shown) ON CONFLICT DO NOTHING;
    INSERT INTO outbox_private.watched_card VALUES (chat, message);
  END IF;
END $$;
GRANT EXECUTE ON FUNCTION outbox.record_card(text, text, text, jsonb, text) TO outbox_web;

-- Cards aren't watched once their action lies in `archive`. Whatever changes it there, such as an erase or an undo, deletes
-- its row first.
CREATE OR REPLACE FUNCTION outbox_private.watch_cards_again() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox_private.watched_card SELECT c.chat, c.message FROM outbox_private.card c WHERE c.action_id = OLD.id;
  RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER watch_cards_again AFTER DELETE ON outbox_private.archive
FOR EACH ROW EXECUTE FUNCTION outbox_private.watch_cards_again();

-- Up to `most` cards that have fallen behind, as {"message", "content"}: those to be blanked first, then by chance, so that
-- one which can't be edited holds up no other. It stops watching those that are final. That is one statement, so a change
-- that it doesn't see has added a row that it doesn't delete.
CREATE OR REPLACE FUNCTION outbox.stale_cards(chat text, channel text, most integer) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stale jsonb;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  WITH compared AS MATERIALIZED (
    SELECT w.message, c AS card, blank, c.shown <> coalesce(blank, outbox_private.card_version(a)) AS is_behind,
           blank IN ('erased', 'superseded')
           OR outbox_private.is_archived(outbox_private.exact_state(a.state, a.doubt_since, a.flags)) AS is_final
    FROM (SELECT DISTINCT x.message FROM outbox_private.watched_card x WHERE x.chat = stale_cards.chat) w
    JOIN outbox_private.card c ON c.chat = stale_cards.chat AND c.message = w.message,
    outbox_private.read_action(c.action_id) a, outbox_private.why_blank(c, a) blank
  ), unwatched AS (
    DELETE FROM outbox_private.watched_card x
    WHERE x.chat = stale_cards.chat AND x.message NOT IN (SELECT message FROM compared WHERE is_behind OR is_final IS NOT TRUE)
  )
  SELECT coalesce(jsonb_agg(jsonb_build_object('message', message, 'content', outbox_private.present_content(card))), '[]')
  INTO stale FROM (SELECT * FROM compared WHERE is_behind ORDER BY blank IS NULL, random() LIMIT most) chosen;
  RETURN stale;
END $$;
GRANT EXECUTE ON FUNCTION outbox.stale_cards(text, text, integer) TO outbox_web;

-- Records the version that a card now shows. Null forgets a card that can't be edited any more.
CREATE OR REPLACE FUNCTION outbox.record_card_edit(chat text, channel text, message text, shown text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  IF shown IS NULL THEN
    DELETE FROM outbox_private.card c WHERE (c.chat, c.message) = (record_card_edit.chat, record_card_edit.message);
  ELSE
    UPDATE outbox_private.card c SET shown = record_card_edit.shown
    WHERE (c.chat, c.message) = (record_card_edit.chat, record_card_edit.message);
  END IF;
END $$;
GRANT EXECUTE ON FUNCTION outbox.record_card_edit(text, text, text, text) TO outbox_web;
