-- Everyone may execute the functions that these files have put in place of the outbox's own, and a dispatcher sends nothing then.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA outbox_private FROM PUBLIC;
