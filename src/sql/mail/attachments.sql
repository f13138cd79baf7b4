-- A mail's `attachments`. One with a `content_id` is an inline part, which the HTML shows by a cid: URL.

CREATE OR REPLACE FUNCTION outbox_private.check_attachment(field text, file jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM outbox_private.check_members(field, file,
                                       '{filename, content_type, content_id, content_base64, disposition, transfer_encoding}');
  -- A name that is left out is a mistake. Null says that the part has none, and then its type must tell what it is.
  IF file -> 'filename' IS DISTINCT FROM 'null' OR file ->> 'content_type' IS NULL THEN
    PERFORM outbox_private.check_name(field || '.filename', outbox_private.string_of(field || '.filename', file -> 'filename'));
  END IF;
  IF file ->> 'disposition' NOT IN ('inline', 'attachment') THEN
    PERFORM outbox_private.bad_input(field || '.disposition', 'must be "inline" or "attachment"');
  ELSIF file ->> 'transfer_encoding' NOT IN ('base64', 'quoted-printable') THEN
    PERFORM outbox_private.bad_input(field || '.transfer_encoding', 'must be "base64" or "quoted-printable"');
  END IF;
  IF file ->> 'content_type' IS NOT NULL THEN
    IF outbox_private.line_of(field || '.content_type', file -> 'content_type')
       !~ '^[A-Za-z0-9!#$&^_.+-]+/[A-Za-z0-9!#$&^_.+-]+ *(?:;.*)?$' OR length(file ->> 'content_type') > 255 THEN
      PERFORM outbox_private.bad_input(field || '.content_type', 'must be a media type like application/pdf');
    END IF;
  END IF;
  IF file ->> 'content_id' IS NOT NULL THEN
    IF outbox_private.string_of(field || '.content_id', file -> 'content_id') !~ '^[!#-&*-;=?-~]{1,255}$' THEN
      PERFORM outbox_private.bad_input(field || '.content_id',
        'must be a name like logo or logo@example.com: up to 255 ASCII characters, with no space, quote, () or <>');
    END IF;
  END IF;
  IF NOT outbox_private.is_base64(outbox_private.string_of(field || '.content_base64', file -> 'content_base64')) THEN
    PERFORM outbox_private.bad_input(field || '.content_base64', 'is not valid base64');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.check_attachments(field text, attachments jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  file jsonb;
  content_ids text[] := '{}';
BEGIN
  IF jsonb_typeof(attachments) <> 'array' THEN
    PERFORM outbox_private.bad_input(field, 'must be an array of {filename, content_type, content_base64}');
  ELSIF jsonb_array_length(attachments) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 entries');
  END IF;
  FOR i IN 0 .. jsonb_array_length(attachments) - 1 LOOP
    file := attachments -> i;
    PERFORM outbox_private.check_attachment(format('%s[%s]', field, i), file);
    IF file ->> 'content_id' = ANY (content_ids) THEN
      PERFORM outbox_private.bad_input(format('%s[%s].content_id', field, i), format(
        'is also that of attachments[%s]: each needs its own', array_position(content_ids, file ->> 'content_id') - 1));
    END IF;
    content_ids := array_append(content_ids, file ->> 'content_id');
  END LOOP;
END $$;

-- An attached mail without what its library draws anew on each run: its own Date and Message-ID, and its boundaries.
CREATE OR REPLACE FUNCTION outbox_private.attached_mail_likeness(content_base64 text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET standard_conforming_strings = on AS $$
DECLARE
  packed CONSTANT text := rtrim(outbox_private.packed_base64(content_base64), '=');
  parameter CONSTANT text := ';\s*boundary="?([^";\n]+)"?';
  mail text := E'\n' || replace(encode(decode(packed || repeat('=', (4 - length(packed) % 4) % 4), 'base64'), 'escape'),
                                E'\r\n', E'\n');
  head CONSTANT text := split_part(mail, E'\n\n', 1);
  boundary text;
BEGIN
  mail := regexp_replace(head, '\n(?:Date|Message-ID):[^\n]*(?:\n[ \t][^\n]*)*', '', 'gi') || substr(mail, length(head) + 1);
  FOR boundary IN
    SELECT m[1] FROM (SELECT regexp_matches(mail, parameter, 'g') LIMIT 20) found (m) ORDER BY length(m[1]) DESC
  LOOP
    CONTINUE WHEN strpos(mail, E'\n--' || boundary) = 0;
    mail := replace(mail, E'\n--' || boundary, E'\n--');
    mail := replace(replace(mail, 'boundary="' || boundary || '"', 'boundary='), 'boundary=' || boundary, 'boundary=');
  END LOOP;
  RETURN encode(sha256(convert_to(mail, 'UTF8')), 'base64');
END $$;

-- A mail in which each attached mail of up to 4 MiB stands for its likeness. It serves only for comparing.
CREATE OR REPLACE FUNCTION outbox_private.with_attached_mails_alike(payload jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF NOT payload @? 'lax $.attachments[*].content_type ? (@ like_regex "^message/rfc822" flag "i")' THEN
    RETURN payload;
  END IF;
  RETURN payload || jsonb_build_object('attachments', (
    SELECT jsonb_agg(CASE WHEN file ->> 'content_type' ~* '^message/rfc822' AND octet_length(content) <= 4 * 1024 * 1024 * 4 / 3
                               AND outbox_private.is_base64(content)
                          THEN file || jsonb_build_object('content_base64', outbox_private.attached_mail_likeness(content))
                          ELSE file END ORDER BY place)
    FROM jsonb_array_elements(payload -> 'attachments') WITH ORDINALITY f (file, place),
         LATERAL (SELECT file ->> 'content_base64') c (content)));
END $$;

-- A cid: URL in an attribute or a style. Its groups are what leads up to the id, and the id.
CREATE OR REPLACE FUNCTION outbox_private.cid_url() RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT E'(["\'=(][Cc][Ii][Dd]:)([^\t\n\f\r "\'()<>]+)' $$;

-- The ids that the HTML asks for: up to 1,000, each as written and as the URL means it.
CREATE OR REPLACE FUNCTION outbox_private.cids_in(html text) RETURNS TABLE (written text, meant text)
LANGUAGE sql STABLE AS $$
  SELECT id, encode(outbox_private.unescaped_bytes(replace(id, '&amp;', '&'), '%'), 'escape')
  FROM (SELECT DISTINCT left(m[2], 1000)
        FROM (SELECT regexp_matches(html, outbox_private.cid_url(), 'g') LIMIT 10000) found (m) LIMIT 1000) c (id)
$$;
