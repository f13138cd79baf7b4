-- Amounts that need a person's approval. guards.approve_above has the threshold for each currency, in minor units.

CREATE OR REPLACE FUNCTION outbox_private.threshold_flags(d outbox_private.destination, a outbox_private.full_action,
                                                          r outbox_private.revision) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  money jsonb := outbox_private.money_in(spec, r.payload);
  threshold jsonb := d.guards -> 'approve_above' -> (money ->> 'currency');
BEGIN
  IF a.unfilled IS NULL AND money -> 'amount' > threshold THEN
    RETURN outbox_private.flag('approve_above', format(
      '%s is more than the %s that %s sends without a person''s approval.', outbox_private.money_text(money, spec),
      outbox_private.money_text(jsonb_set(money, '{amount}', threshold), spec), d.name));
  END IF;
  RETURN '[]';
END $$;
