-- A destination's own `fields`. They are part of its shape, so a new payload that breaks one is refused (payload/check.sql).

-- The flag for a stored payload that breaks a rule which came after it. The refusal's words may quote the payload, which the
-- log must not, so the flag only names the member.
CREATE OR REPLACE FUNCTION outbox_private.field_flags(d outbox_private.destination, a outbox_private.full_action,
                                                      r outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  member text;
BEGIN
  PERFORM outbox_private.check_payload(d, r.payload, a.unfilled);
  RETURN '[]';
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  GET STACKED DIAGNOSTICS member = COLUMN_NAME;
  RETURN outbox_private.flag('fields', format(
    '%s breaks a rule that %s has gained since. Edit it, or approve it to send it as it is.', member, d.name));
END $$;
