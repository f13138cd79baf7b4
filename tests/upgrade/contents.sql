-- All that an outbox holds, as its owner sees it through the public views and functions. It leaves out only
-- what the passing of time changes. Run it in the time zone UTC.
SELECT jsonb_pretty(jsonb_build_object(
  'actions', (SELECT jsonb_agg(r ORDER BY key) FROM outbox.actions r),
  'revisions', (SELECT jsonb_agg(r ORDER BY key, revision) FROM outbox.revisions r),
  'attempts', (SELECT jsonb_agg(r ORDER BY key, number) FROM outbox.attempts r),
  'events', (SELECT jsonb_agg(r ORDER BY id) FROM outbox.events r),
  'destinations', (SELECT jsonb_agg(r ORDER BY name) FROM outbox.destinations r),
  'steps', (SELECT jsonb_agg(CASE WHEN finished_at IS NULL THEN to_jsonb(r) - 'state' ELSE to_jsonb(r) END ORDER BY key)
            FROM outbox.steps r),
  'values', jsonb_build_array(outbox.recall('value')),
  'pauses', outbox.status() -> 'paused'))
