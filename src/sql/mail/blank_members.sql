-- Models fill the members of a mail that they don't need with null, "", [] or {}. Those count as absent. This is only for
-- mail that Outbox writes itself: to another receiver, an empty member may be content.

-- Whether a member counts as absent. `spec` is its entry in the shape. A list or an object with nothing but blanks in it does
-- too, like [{"name": "", "address": ""}]. An empty subject is sent, and a required member is left for its own rules to judge.
CREATE OR REPLACE FUNCTION outbox_private.is_blank_member(spec jsonb, value jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF spec @> '{"required": true}' OR pg_column_size(value) > 1024 THEN
    RETURN false;
  ELSIF spec ->> 'type' IN ('address', 'addresses', 'message_ids', 'attachments') THEN
    RETURN NOT outbox_private.decoded_container(value)
               @? 'strict $.** ? (@.type() == "number" || @.type() == "boolean" || @.type() == "string" && @ != "")';
  END IF;
  RETURN value IN ('null', '[]', '{}') OR value = '""' AND spec ->> 'name' <> 'subject';
END $$;

-- A header with a name and the value "" stays, since a mail may have one.
CREATE OR REPLACE FUNCTION outbox_private.without_blank_headers(headers jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN jsonb_typeof(headers) = 'object'
              THEN headers - ARRAY(SELECT key FROM jsonb_each(headers) WHERE value IN ('null', '[]', '{}') OR key = '' AND value = '""')
              ELSE headers END
$$;
