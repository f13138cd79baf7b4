-- Payloads are compared by what leaves, not by how they were typed. The forms here serve only for comparing.

-- The fields of a form, by name, each as text.
CREATE OR REPLACE FUNCTION outbox_private.form_content(payload jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
  WITH RECURSIVE field (name, value) AS (
    SELECT '', payload
    UNION ALL
    SELECT CASE f.name WHEN '' THEN c.step ELSE f.name || '[' || c.step || ']' END, c.value FROM field f, LATERAL (
      SELECT * FROM jsonb_each(CASE jsonb_typeof(f.value) WHEN 'object' THEN f.value END)
      UNION ALL
      SELECT (place - 1)::text, item
      FROM jsonb_array_elements(CASE jsonb_typeof(f.value) WHEN 'array' THEN f.value END) WITH ORDINALITY i (item, place)
    ) c (step, value))
  SELECT coalesce(jsonb_object_agg(name, coalesce(value #>> '{}', '')), '{}') FROM field
  WHERE jsonb_typeof(value) NOT IN ('object', 'array')
$$;

-- One member of a valid mail; null if it adds nothing.
CREATE OR REPLACE FUNCTION outbox_private.mail_member(name text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF value IN ('null', '""', '[]', '{}') THEN
    RETURN NULL;
  ELSIF name IN ('text', 'html') THEN
    RETURN to_jsonb(replace(value #>> '{}', E'\r\n', E'\n'));
  ELSIF name IN ('in_reply_to', 'references') THEN
    RETURN (SELECT jsonb_agg(id[1]) FROM jsonb_path_query(value, 'lax $[*]') line,
                                         regexp_matches(line #>> '{}', '[^<>, ]+', 'g') id);
  ELSIF name = 'calendar' THEN
    -- DTSTAMP says when it was written, as a mail's Date does.
    RETURN to_jsonb(rtrim(regexp_replace(replace(value #>> '{}', E'\r\n', E'\n'), E'\nDTSTAMP[;:][^\n]*', '', 'gi'), E'\n'));
  ELSIF name = 'headers' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(lower(h.key COLLATE "C"), h.value) ORDER BY lower(h.key COLLATE "C"), h.value)
            FROM jsonb_each(value) h WHERE h.value <> '""');
  ELSIF name = 'attachments' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(
                     file -> 'filename',
                     concat_ws(' ', coalesce(outbox_private.lower_case(file ->> 'content_type'), 'application/octet-stream'),
                               file ->> 'disposition'),
                     sha256(convert_to(rtrim(outbox_private.packed_base64(file ->> 'content_base64'), '='), 'UTF8')))
                     || jsonb_path_query_array(file, '$.content_id ? (@ != null)'))
            FROM jsonb_array_elements(value) file);
  END IF;
  RETURN value;
END $$;

-- A valid mail, with its addresses as they were parsed.
CREATE OR REPLACE FUNCTION outbox_private.mail_content(payload jsonb, addresses jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(key, sent), '{}') FROM jsonb_each(payload),
                 LATERAL (SELECT CASE WHEN key IN ('to', 'cc', 'bcc', 'reply_to', 'from') AND value::text NOT LIKE '%{{%'
                                      THEN addresses -> key ELSE outbox_private.mail_member(key, value) END) m (sent)
          WHERE sent IS NOT NULL);
END $$;

-- Whether `offered`, which may be invalid, would leave exactly as a stored payload does. `bind` is the action's.
CREATE OR REPLACE FUNCTION outbox_private.sends_the_same(target text, stored jsonb, addresses jsonb, offered jsonb, bind jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  d outbox_private.destination := outbox_private.without_guards(
    outbox_private.find_destination(target, even_if_removed => true));
  offered_addresses jsonb;
BEGIN
  IF d.shape ->> 'format' IN ('multipart', 'raw') THEN
    PERFORM outbox_private.check_payload(d, offered);
    RETURN outbox_private.body_content(d.shape ->> 'format', stored) = outbox_private.body_content(d.shape ->> 'format', offered);
  ELSIF d.kind <> 'smtp' AND NOT d.shape @> '{"form": true}' THEN
    RETURN false;
  END IF;
  IF d.kind = 'smtp' THEN
    offered := outbox_private.mail_as_meant(d, offered, bind);
    IF offered = stored THEN
      RETURN true;  -- also for a template, which the checks below may refuse
    END IF;
  END IF;
  offered_addresses := (outbox_private.check_payload(d, offered)).addresses;
  RETURN CASE d.kind WHEN 'smtp' THEN outbox_private.mail_content(stored, addresses)
                                      = outbox_private.mail_content(offered, offered_addresses)
                     ELSE outbox_private.form_content(stored) = outbox_private.form_content(offered) END;
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN false;
END $$;
