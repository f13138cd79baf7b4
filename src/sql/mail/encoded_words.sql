-- Text as it is written for the wire: RFC 2047's encoded words in a display name, and the percent signs of a URL.

-- Its groups are the charset, without a language, the encoding and the text.
CREATE OR REPLACE FUNCTION outbox_private.encoded_word() RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT '=[?]([A-Za-z0-9_.:-]+)(?:[*][A-Za-z0-9-]+)?[?]([BbQq])[?]([^?]*)[?]=' $$;

-- The bytes of a text in which `sign` and two hex digits stand for one byte.
CREATE OR REPLACE FUNCTION outbox_private.unescaped_bytes(escaped text, sign text) RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT coalesce(string_agg(CASE WHEN m[1] IS NULL THEN convert_to(m[2], 'UTF8') ELSE decode(m[1], 'hex') END, ''
                             ORDER BY place), '')
  FROM regexp_matches(escaped, format('%1$s([0-9A-Fa-f]{2})|([^%1$s]+|%1$s)', sign), 'g') WITH ORDINALITY piece (m, place)
$$;

-- One line of text from bytes in a charset as mail names it. A label that mail programs use for a larger charset is
-- read as that one.
CREATE OR REPLACE FUNCTION outbox_private.line_from_bytes(field text, bytes bytea, charset text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  label text := regexp_replace(translate(lower(charset COLLATE "C"), '-_', ''), '^cp(125[0-8]|866|874)$', E'win\\1');
  line text;
BEGIN
  label := coalesce('{"usascii": "utf8", "ascii": "utf8", "iso88591": "win1252", "iso88598i": "iso88598", "gb2312": "gbk",
                      "euckr": "uhc", "ksc56011987": "uhc", "cp949": "uhc", "cp932": "sjis", "windows31j": "sjis",
                      "tis620": "win874", "ibm866": "win866"}'::jsonb ->> label, label);
  IF length(label) > 40 OR pg_char_to_encoding(label::name) < 0 THEN
    PERFORM outbox_private.bad_input(field, format(
      'has a name in the charset %s, which PostgreSQL can''t convert: write the name in plain Unicode',
      outbox_private.quoted(charset)));
  END IF;
  BEGIN
    line := convert_from(bytes, label::name);
  EXCEPTION WHEN data_exception OR undefined_function THEN
    PERFORM outbox_private.bad_input(field, format('has encoded text that is not valid %s', charset));
  END;
  IF outbox_private.has_control(line) THEN
    PERFORM outbox_private.bad_input(field, 'has encoded text that holds a line break or another control character');
  END IF;
  RETURN line;
END $$;

-- The address that follows "mailto:".
CREATE OR REPLACE FUNCTION outbox_private.percent_decoded(field text, escaped text) RETURNS text
LANGUAGE sql AS $$
  SELECT CASE WHEN strpos(escaped, '%') = 0 THEN escaped
              ELSE outbox_private.line_from_bytes(field, outbox_private.unescaped_bytes(escaped, '%'), 'utf-8') END
$$;

-- A URL with whatever isn't ASCII percent-encoded.
CREATE OR REPLACE FUNCTION outbox_private.ascii_url(url text) RETURNS text
LANGUAGE sql STABLE SET standard_conforming_strings = on AS $$
  SELECT string_agg(coalesce(m[1], outbox_private.percent_encoded(m[2])), '' ORDER BY place)
  FROM regexp_matches(url, '([ -~]+)|([^ -~]+)', 'g') WITH ORDINALITY piece (m, place)
$$;

CREATE OR REPLACE FUNCTION outbox_private.word_bytes(field text, encoding text, content text) RETURNS bytea
LANGUAGE plpgsql AS $$
BEGIN
  IF encoding IN ('Q', 'q') AND content !~ '=(?![0-9A-Fa-f]{2})' THEN
    RETURN outbox_private.unescaped_bytes(replace(content, '_', ' '), '=');
  ELSIF encoding IN ('Q', 'q') OR NOT outbox_private.is_base64(content) THEN
    PERFORM outbox_private.bad_input(field, format('has the broken encoded word %s', outbox_private.quoted(content)));
  END IF;
  content := rtrim(outbox_private.packed_base64(content), '=');
  RETURN decode(content || repeat('=', (4 - length(content) % 4) % 4), 'base64');
END $$;

-- A display name as its reader sees it. Call it only once the name is parted from its address, so that nothing in it
-- can become one. Neighbouring words are joined as bytes, since some programs split a character between two.
CREATE OR REPLACE FUNCTION outbox_private.decoded_name(field text, name text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  between_words text[] := regexp_split_to_array(name, outbox_private.encoded_word());
  word record;
  decoded text := between_words[1];
  bytes bytea := '';
  after_word text;
BEGIN
  FOR word IN
    SELECT m[1] AS charset, m[2] AS encoding, m[3] AS content, lead(m[1]) OVER (ORDER BY place) AS next_charset, place
    FROM regexp_matches(name, outbox_private.encoded_word(), 'g') WITH ORDINALITY w (m, place)
  LOOP
    bytes := bytes || outbox_private.word_bytes(field, word.encoding, word.content);
    after_word := between_words[word.place + 1];
    IF word.next_charset IS NOT NULL AND btrim(after_word) = '' THEN
      CONTINUE WHEN lower(word.next_charset COLLATE "C") = lower(word.charset COLLATE "C");
      after_word := '';
    END IF;
    decoded := decoded || outbox_private.line_from_bytes(field, bytes, word.charset) || after_word;
    bytes := '';
  END LOOP;
  -- Each edit would decode it once more.
  IF decoded ~ outbox_private.encoded_word() THEN
    PERFORM outbox_private.bad_input(field, 'has a name that is encoded twice: write it in plain Unicode');
  END IF;
  RETURN btrim(decoded);
END $$;
