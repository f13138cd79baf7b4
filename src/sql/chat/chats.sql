-- Which `outbox web` works for a chat, and whether its cards get through. The published `chats` are
-- {NAME: {"channel", "reviewers": {user's id: reviewer's name}}}.
--
-- The public functions in this folder take no token. Each begins with require_chat(), so the role outbox_web gets nothing
-- from them unless the dispatcher's config has that chat. Only taps.sql locks an action.

CREATE OR REPLACE FUNCTION outbox_private.require_chat(name text, channel text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT outbox_private.login_has_role('web') THEN  -- a restore without grants lets everyone execute every function
    RAISE insufficient_privilege USING MESSAGE = 'working for a chat needs the role outbox_web';
  END IF;
  IF (outbox_private.settings() -> 'chats' -> name ->> 'channel' = channel) IS NOT TRUE THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = format('the dispatcher has published no [chat.%s] for %s', name, channel),
      HINT = 'Give `outbox run` and `outbox web` the same config, then reload the one and restart the other';
  END IF;
END $$;

-- A step of the clock, either way, ends a lease early rather than late.
CREATE OR REPLACE FUNCTION outbox_private.has_holder(c outbox_private.chat) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT c.holder IS NOT NULL AND abs(extract(epoch FROM statement_timestamp() - c.heartbeat_at)) < 30
$$;

-- Takes or renews the right to post the chat's cards, for 30 seconds. Returns false if another has it. A null `account`
-- isn't known. Under another channel or account the old cards are out of reach, so all that waits is told again.
CREATE OR REPLACE FUNCTION outbox.lease_chat(chat text, channel text, holder text, account text, problem text)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  before outbox_private.chat;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  INSERT INTO outbox_private.chat VALUES (chat, channel, account, NULL, now()) ON CONFLICT DO NOTHING;
  SELECT * INTO before FROM outbox_private.chat c WHERE c.name = chat FOR UPDATE;
  IF outbox_private.has_holder(before) AND before.holder <> holder THEN
    RETURN false;
  ELSIF before.channel <> channel OR before.account <> account THEN
    DELETE FROM outbox_private.chat_notice n WHERE n.chat = before.name;
    DELETE FROM outbox_private.card c WHERE c.chat = before.name;
    DELETE FROM outbox_private.tap t WHERE t.chat = before.name;
  END IF;
  UPDATE outbox_private.chat c
  SET channel = lease_chat.channel, account = coalesce(lease_chat.account, c.account), holder = lease_chat.holder,
      heartbeat_at = clock_timestamp(), problem = left(lease_chat.problem, 500)
  WHERE c.name = chat;
  RETURN true;
END $$;
GRANT EXECUTE ON FUNCTION outbox.lease_chat(text, text, text, text, text) TO outbox_web;

CREATE OR REPLACE FUNCTION outbox.release_chat(chat text, channel text, holder text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  UPDATE outbox_private.chat c SET holder = NULL WHERE c.name = chat AND c.holder = release_chat.holder;
END $$;
GRANT EXECUTE ON FUNCTION outbox.release_chat(text, text, text) TO outbox_web;

-- What is wrong with the published chats, in sentences; null if nothing is.
CREATE OR REPLACE FUNCTION outbox_private.chat_problems(with_detail boolean) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT string_agg(
    CASE WHEN (outbox_private.has_holder(c) AND c.channel = p.value ->> 'channel') IS NOT TRUE
         THEN format('%s gets no cards: no `outbox web` is running with the dispatcher''s [chat.%s].', initcap(p.key), p.key)
         WHEN c.problem IS NOT NULL
         THEN concat('The cards in ', initcap(p.key), ' are not working',
                     CASE WHEN with_detail THEN ': ' || rtrim(c.problem, '.') END, '.') END, ' ' ORDER BY p.key)
  FROM jsonb_each(outbox_private.settings() -> 'chats') p LEFT JOIN outbox_private.chat c ON c.name = p.key
$$;

-- Those of these names that hold no reviewer's token.
CREATE OR REPLACE FUNCTION outbox_private.names_without_token(names jsonb) RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(jsonb_agg(DISTINCT wanted), '[]') FROM jsonb_array_elements_text(names) wanted
  WHERE NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.name = wanted AND t.role = 'reviewer')
$$;
GRANT EXECUTE ON FUNCTION outbox_private.names_without_token(jsonb) TO outbox_dispatcher;
