-- The destinations that take a mail's payload and to which the caller may enqueue, in order of name.
CREATE OR REPLACE FUNCTION outbox.mail_destinations() RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  agent text := outbox_private.require_role('submit a mail', 'agent');
BEGIN
  RETURN ARRAY(SELECT d.name FROM outbox_private.destination d
               WHERE NOT d.removed AND outbox_private.payload_format(d) = 'mail' AND outbox_private.admits(d.guards, agent)
               ORDER BY d.name);
END $$;
GRANT EXECUTE ON FUNCTION outbox.mail_destinations() TO outbox_agent, outbox_web;
