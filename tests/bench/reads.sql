-- Times the review page's reads on an outbox seeded by fill.sql: the best and the worst of three, in milliseconds.
DO $$
DECLARE
  call text;
  started timestamptz;
  answer jsonb;
  times numeric[];
BEGIN
  FOREACH call IN ARRAY ARRAY[
    'status()', 'list()', 'list(''{"attention": true}'')', 'list(''{"attention": false, "order": "release"}'')',
    'list(''{"state": ["sent"]}'')', 'list(''{"agent": "auditor"}'')', 'list(''{"destination": "letters"}'')',
    'list(''{"run": "run-0"}'')', 'list(''{"q": "no such text"}'')', 'count(''{"agent": "agent-1"}'')', 'log()',
    'log(''{"key": "digest-client-7"}'')', 'log(''{"actor": "auditor"}'')', 'log(''{"q": "no such text"}'')',
    format('log(''{"until": "%s"}'')', now() - interval '20 hours'), 'activity()']
  LOOP
    times := '{}';
    FOR round IN 1 .. 3 LOOP
      started := clock_timestamp();
      EXECUTE 'SELECT outbox.' || call INTO answer;
      times := times || round(extract(epoch FROM clock_timestamp() - started) * 1000);
    END LOOP;
    RAISE INFO '% to % ms, % rows: %', (SELECT min(t) FROM unnest(times) t), (SELECT max(t) FROM unnest(times) t),
      coalesce(jsonb_array_length(coalesce(answer -> 'actions', answer -> 'events', answer -> 'buckets')), 1), call;
  END LOOP;
END $$;
