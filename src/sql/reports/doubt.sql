-- What a person needs in order to settle a doubt, in words that every interface shows alike.

-- As one word of a POSIX shell's command line.
CREATE OR REPLACE FUNCTION outbox_private.shell_word(word text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN word ~ '^[A-Za-z0-9_./:@+-]+$' THEN word ELSE '''' || replace(word, '''', '''\''''') || '''' END
$$;

-- Some providers replace the Message-ID, so the advice names all else that a log knows a mail by.
CREATE OR REPLACE FUNCTION outbox_private.where_to_look_for_mail(a outbox_private.full_action, message_id text,
                                                                 server_id text, left_at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'Search the mail server''s log or the provider''s activity page for '
         || concat_ws(', or for ', 'the server''s own id ' || server_id, 'the Message-ID ' || message_id,
                      'a mail' || coalesce(' to ' || (parts #>> '{recipients,first}'), '')
                      || coalesce(' and ' || nullif((parts #>> '{recipients,count}')::integer - 1, 0) || ' more', '')
                      || coalesce(' with the subject "' || nullif(parts ->> 'title', '') || '"', '')
                      || coalesce(' at about ' || outbox_private.utc(left_at), ''))
         || '. Some providers, such as Amazon SES, replace the Message-ID. You can also ask a recipient. '
         || 'A mail that is missing from a Sent folder may still have left.'
  FROM outbox_private.summary_parts(a) AS parts
$$;

CREATE OR REPLACE FUNCTION outbox_private.where_to_look(kind text, reference text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE kind
    WHEN 'http' THEN 'Search the receiver''s dashboard or request log for the payload''s values'
                     || coalesce(', or for ' || reference || ' if the destination sends an idempotency key', '') || '.'
    WHEN 'mcp' THEN 'Look at what the tool acts on, for the values of its arguments. The server was given no key or id.'
    ELSE 'Look at what the destination''s program acts on, and search its log for the action''s key'
         || coalesce(' or the id ' || reference, '') || '.' END
$$;

CREATE OR REPLACE FUNCTION outbox_private.resolving_commands(key text, etag text, arrived boolean) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(
    jsonb_build_object('when', CASE WHEN arrived THEN 'If it had its effect' ELSE 'If it arrived' END,
                       'command', format('outbox resolve %s sent', word)),
    jsonb_build_object('when', 'If you are sure that it ' || CASE WHEN arrived THEN 'had none' ELSE 'did not' END, 'command',
                       CASE WHEN key LIKE '-%' THEN format('outbox resolve --etag %s %s not_sent', etag, word)
                            ELSE format('outbox resolve %s not_sent --etag %s', word, etag) END),
    jsonb_build_object('when', 'After that, to send it again', 'command', format('outbox requeue %s', word)))
  FROM concat(CASE WHEN key LIKE '-%' THEN '-- ' END, outbox_private.shell_word(key)) AS word
$$;

-- Null unless an attempt may have arrived. After a restore, the attempt itself may have been forgotten.
CREATE OR REPLACE FUNCTION outbox_private.explain_doubt(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  kind text := (SELECT d.kind FROM outbox_private.destination d WHERE d.name = a.destination);
  has_arrived CONSTANT boolean := outbox_private.is_known_to_have_arrived(a);
  latest outbox_private.attempt;
  reference text;
  server_id text;
  calls integer;
  first_left timestamptz;
BEGIN
  IF a.doubt_since IS NULL THEN
    RETURN NULL;
  END IF;
  SELECT * INTO latest FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.passed_at IS NOT NULL AND coalesce(t.outcome, 'unknown') = 'unknown'
  ORDER BY t.number DESC LIMIT 1;
  reference := CASE WHEN kind IS DISTINCT FROM 'mcp' THEN coalesce(latest.reference, latest.provider_key) END;
  server_id := latest.result ->> 'server_id';
  SELECT count(*), min(t.passed_at) INTO calls, first_left FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.provider_key = latest.provider_key AND t.passed_at IS NOT NULL
    AND coalesce(t.outcome, 'unknown') = 'unknown';
  RETURN jsonb_build_object(
    'settling', a.state <> 'in_doubt',
    'summary', format(CASE WHEN outbox_private.has_bounced(a.id) AND has_arrived
                           THEN 'This %s %s left, since it has bounced or drawn a complaint. Other recipients may have it. '
                           WHEN has_arrived
                           THEN 'This %s %s arrived, by the receiver''s own reply, but what came of it isn''t known. '
                           ELSE 'This %s %s may have arrived, and nothing has confirmed it. ' END,
                      CASE kind WHEN 'smtp' THEN 'mail through' WHEN 'http' THEN 'request to' ELSE 'call to' END,
                      a.destination)
               || CASE a.state WHEN 'in_doubt' THEN 'Outbox will not send it again: a person has to find out.'
                       ELSE 'Outbox is still settling that by itself, and needs nobody yet.' END,
    'arrived', has_arrived,
    'what', outbox_private.summary(a),
    'calls', calls,
    'left_at', outbox_private.utc(first_left),
    'last_left_at', outbox_private.utc(latest.passed_at),
    'reference', reference,
    'reference_name', CASE kind WHEN 'smtp' THEN 'Message-ID' ELSE 'Id' END,
    'server_id', server_id,
    'why', coalesce(a.error, latest.error),
    'where', CASE kind WHEN 'smtp' THEN outbox_private.where_to_look_for_mail(a, reference, server_id, latest.passed_at)
                  ELSE outbox_private.where_to_look(kind, reference) END,
    'commands', outbox_private.resolving_commands(a.key, outbox_private.etag(a), has_arrived));
END $$;
