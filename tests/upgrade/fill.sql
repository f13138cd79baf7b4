-- For scripts/keep-dump: brings an action into every state, with the real dispatcher at work.
CREATE PROCEDURE pg_temp.await(wanted_key text, wanted_state text)
LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1 .. 1200 LOOP
    IF EXISTS (SELECT FROM outbox.actions WHERE key = wanted_key AND state = wanted_state) THEN
      RETURN;
    END IF;
    COMMIT;
    PERFORM pg_sleep(0.05);
  END LOOP;
  RAISE '% never became %', wanted_key, wanted_state;
END $$;

SELECT outbox.pause(destination => 'paused'), outbox.pause(agent => 'runaway');
SELECT outbox.enqueue(key, destination, jsonb_build_object('key', key, 'text', 'Grüße', 'rate', 0.10),
                      run => 'run-1', reason => 'An example')
FROM (VALUES ('sent', 'api'), ('erased', 'api'), ('failed', 'refuses'), ('retrying', 'busy'), ('in-doubt', 'crashes'),
             ('resolved', 'crashes'), ('doubted', 'asked'), ('sending', 'slow'),
             ('paused', 'paused')) AS example (key, destination);
BEGIN;
SELECT outbox.enqueue('needs-approval', 'api', '{"key": "draft"}');
SELECT outbox.hold('needs-approval');
SELECT outbox.edit('needs-approval', '{"key": "needs-approval"}');
COMMIT;
SELECT outbox.enqueue('expired', 'paused', '{"key": "expired"}', expires_at => clock_timestamp() + '2 s');
SELECT outbox.enqueue('held', 'api', '{"key": "held"}', not_before => now() + '300 days');
SELECT outbox.enqueue('blocked', 'api', '{"key": "blocked"}', after_keys => '{held}');
SELECT outbox.enqueue('template', 'api', '{"link": "{{link}}"}', bind => '{"link": {"key": "held", "pointer": "/url"}}');
SELECT outbox.enqueue('filled', 'api', '{"link": "{{link}}"}', bind => '{"link": {"key": "sent", "pointer": "/url"}}');
SELECT outbox.enqueue('cancelled', 'api', '{"key": "cancelled"}', not_before => now() + '1 day');
SELECT outbox.cancel('cancelled', 'A note');

SELECT outbox.finish_step('step-done', (outbox.begin_step('step-done', 'run-1') ->> 'token')::bigint, '{"pages": 3}');
SELECT outbox.fail_step('step-failed', (outbox.begin_step('step-failed') ->> 'token')::bigint, 'An error');
SELECT outbox.begin_step('step-running');
SELECT outbox.remember('value', '{"n": 9223372036854775809}');

-- The only token that is kept has a secret that anyone may know.
DELETE FROM outbox_private.token WHERE name <> 'agent';
UPDATE outbox_private.token SET hash = outbox_private.secret_hash('obt_example');

CALL pg_temp.await('filled', 'sent');
CALL pg_temp.await('erased', 'sent');
CALL pg_temp.await('failed', 'failed');
CALL pg_temp.await('retrying', 'retrying');
CALL pg_temp.await('doubted', 'retrying');
CALL pg_temp.await('in-doubt', 'in_doubt');
CALL pg_temp.await('resolved', 'in_doubt');
CALL pg_temp.await('sending', 'sending');
CALL pg_temp.await('expired', 'expired');
SELECT outbox.erase('erased'), outbox.resolve('resolved', 'sent', 'It is there');
SELECT outbox.enqueue('sent', 'api', '{"key": "a duplicate"}');
