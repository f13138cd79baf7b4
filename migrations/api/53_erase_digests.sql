-- A digest's line about an action quotes its error or flag, so erasing the action erases those digests too.
-- Returns a warning for each that hasn't finished, and so still needs its text.
CREATE OR REPLACE FUNCTION outbox_private.erase_digests_about(a outbox_private.action) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  opening text := format('%s (%s, from ', outbox_private.inert(a.key), a.destination);  -- see digest_line
  as_text text := substr(left(to_jsonb(opening)::text, -1), 2);
  as_html text := substr(left(to_jsonb(outbox_private.as_html(opening))::text, -1), 2);
  digest record;
  warnings jsonb := '[]';
BEGIN
  FOR digest IN
    SELECT d.key, outbox_private.has_ended(d) AS ended
    FROM (SELECT * FROM outbox_private.action WHERE state = 'sent' AND agent = '(outbox)' AND id > a.id
          UNION ALL
          SELECT * FROM outbox_private.action WHERE state <> 'sent' AND own AND id > a.id) d
    WHERE d.own AND NOT a.own AND d.erased_at IS NULL
      AND EXISTS (SELECT FROM outbox_private.revision r WHERE r.action_id = d.id
                  AND (strpos(r.payload::text, as_text) > 0 OR strpos(r.payload::text, as_html) > 0))
    ORDER BY d.id
  LOOP
    IF digest.ended THEN
      PERFORM outbox.erase(digest.key);
    ELSE
      warnings := warnings || to_jsonb(format(
        'The digest %s quotes it, and has not ended: erase this action again once it has.', digest.key));
    END IF;
  END LOOP;
  RETURN warnings;
END $$;
