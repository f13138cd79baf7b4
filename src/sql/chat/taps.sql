-- A tap on a card's button. begin_tap() makes the transaction act for the reviewer that the chat's user stands for, and
-- the caller then uses an ordinary verb, so a chat has no rule of its own.

-- Returns the card's present content, or null if this tap has taken effect before. A refusal by the verb rolls this back.
CREATE OR REPLACE FUNCTION outbox.begin_tap(chat text, channel text, id text, user_id text, message text, etag text)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reviewer text := outbox_private.settings() -> 'chats' -> chat -> 'reviewers' ->> user_id;
  tapped outbox_private.card;
  content jsonb;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  IF reviewer IS NULL THEN
    RAISE insufficient_privilege USING MESSAGE = format('your id %s is not among the reviewers of [chat.%s]', user_id, chat);
  ELSIF outbox_private.names_without_token(jsonb_build_array(reviewer)) <> '[]' THEN
    RAISE invalid_authorization_specification USING MESSAGE = outbox_private.quoted(reviewer) || ' holds no reviewer''s token';
  END IF;
  PERFORM outbox_private.bad_input('etag', 'is missing') WHERE coalesce(etag, '') = '';
  INSERT INTO outbox_private.tap VALUES (chat, id, outbox_private.steady_now(), user_id, message, etag) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  DELETE FROM outbox_private.tap WHERE ctid = ANY (ARRAY(
    SELECT t.ctid FROM outbox_private.tap t WHERE t.at < outbox_private.steady_now() - interval '2 days' FOR UPDATE SKIP LOCKED));

  SELECT * INTO tapped FROM outbox_private.card c WHERE (c.chat, c.message) = (begin_tap.chat, begin_tap.message);
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'Outbox has no record of this card', HINT = 'Use a newer one, or the review page';
  END IF;
  content := outbox_private.present_content(tapped);
  PERFORM outbox_private.act_via(chat, user_id);
  RETURN content;
END $$;
GRANT EXECUTE ON FUNCTION outbox.begin_tap(text, text, text, text, text, text) TO outbox_web;

-- Where a note comes as the reply to a message, this ties that message to the tap which it followed.
CREATE OR REPLACE FUNCTION outbox.record_prompt(chat text, channel text, tap text, prompt text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  UPDATE outbox_private.tap t SET prompt = record_prompt.prompt WHERE (t.chat, t.id) = (record_prompt.chat, record_prompt.tap);
END $$;
GRANT EXECUTE ON FUNCTION outbox.record_prompt(text, text, text, text) TO outbox_web;

-- That tap's {"message", "etag"}; null unless the prompt was for this user.
CREATE OR REPLACE FUNCTION outbox.find_prompt(chat text, channel text, prompt text, user_id text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  RETURN (SELECT jsonb_build_object('message', t.message, 'etag', t.etag) FROM outbox_private.tap t
          WHERE (t.chat, t.prompt, t.user_id) = (find_prompt.chat, find_prompt.prompt, find_prompt.user_id) LIMIT 1);
END $$;
GRANT EXECUTE ON FUNCTION outbox.find_prompt(text, text, text, text) TO outbox_web;
