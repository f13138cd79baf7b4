-- Flags say why an action needs a person. They are a JSON array of {"code", "message"}.

CREATE OR REPLACE FUNCTION outbox_private.flag(code text, message text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', code, 'message', message))
$$;

CREATE OR REPLACE FUNCTION outbox_private.with_codes(flags jsonb, codes text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f WHERE f ->> 'code' = ANY (codes)
$$;

CREATE OR REPLACE FUNCTION outbox_private.without_codes(flags jsonb, codes text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f WHERE f ->> 'code' <> ALL (codes)
$$;

-- `flags` and `added`, without repeats. A flag about a parent stays only if `added` has it too. The order of `flags` is
-- kept, since the etag depends on it.
CREATE OR REPLACE FUNCTION outbox_private.merged_flags(flags jsonb, added jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f
          WHERE f ->> 'code' <> 'parent_not_sent' OR added @> jsonb_build_array(f))
         || (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(added) f WHERE NOT flags @> jsonb_build_array(f));
END $$;

-- The state of a waiting action that has these flags. A flag about a parent asks for no approval.
CREATE OR REPLACE FUNCTION outbox_private.state_under(flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN flags @? '$[*] ? (@.code != "parent_not_sent")' THEN 'needs_approval' ELSE 'held' END
$$;

-- Some flags are raised just before the send, after any approval. Such a flag says what an approval of it `covers`, and
-- only the approval of that very flag lets the action pass.
CREATE OR REPLACE FUNCTION outbox_private.is_waived(a outbox_private.full_action, flag jsonb) RETURNS boolean
LANGUAGE sql STABLE AS $$ SELECT coalesce(a.approved_flags @> (flag #- '{0,message}'), false) $$;
