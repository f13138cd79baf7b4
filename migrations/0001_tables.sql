-- The private tables. Only the functions and views in api/ touch them.
--
-- No table has a foreign key: its check would lock the parent row for as long as an agent keeps its
-- transaction open, and no action is ever deleted.

-- One row: who this outbox is, and which dispatcher may send. The gate and `pause` both lock it first,
-- so nothing passes once `pause` has returned. Nothing that an agent can call locks it.
CREATE TABLE outbox_private.control (
  only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  outbox_id    uuid NOT NULL DEFAULT gen_random_uuid(),
  epoch        bigint NOT NULL DEFAULT 0,  -- raised by each takeover and each reconnect
  dispatcher   text,                       -- the active one, as "host:pid/random"; null after a clean stop
  backend_pid  integer,
  lock_key     integer,                    -- of the advisory lock that its session holds
  active_since timestamptz,
  heartbeat_at timestamptz,
  -- Signs of going back in time.
  beat           bigint NOT NULL DEFAULT 0,  -- counts heartbeats; the journal knows how far it had come
  whereabouts    jsonb,                      -- the cluster, timeline and tables that it was last seen in
  quarantined_to bigint                      -- set while actions are being flagged after a restore
);
INSERT INTO outbox_private.control DEFAULT VALUES;

CREATE TABLE outbox_private.destination (
  name              text PRIMARY KEY,
  kind              text NOT NULL,
  hold              interval NOT NULL CHECK (hold >= interval '0'),
  approval_required boolean NOT NULL,
  shape             jsonb NOT NULL,                  -- what a payload must look like
  guards            jsonb NOT NULL DEFAULT '{}',     -- by setting; each guard's file says what it holds
  removed           boolean NOT NULL DEFAULT false,  -- no longer in the config: its actions wait
  braked            boolean NOT NULL DEFAULT false,  -- some destination's `pause_agent_above` may stop its actions
  down_since        timestamptz,
  down_error        text
) WITH (toast_tuple_target = 8160);  -- or each enqueue would decompress a mail's shape several times

-- Null stands for every destination, or every agent.
CREATE TABLE outbox_private.pause (
  destination text,
  agent       text,
  actor       text NOT NULL,
  reason      text,
  at          timestamptz NOT NULL DEFAULT clock_timestamp(),
  automatic   boolean NOT NULL DEFAULT false,  -- no person ordered it, so one has to be told
  UNIQUE NULLS NOT DISTINCT (destination, agent)
);

-- The enqueues that count towards `pause_agent_above`. Only the dispatcher writes it.
CREATE TABLE outbox_private.intake (
  destination text COLLATE "C",
  agent       text COLLATE "C",
  at          timestamptz,
  action_id   bigint,
  PRIMARY KEY (destination, agent, at, action_id)
);

-- When a person last lifted a pause of the whole agent: what it had queued by then no longer counts.
CREATE TABLE outbox_private.resumed (
  agent text COLLATE "C" PRIMARY KEY,
  at    timestamptz NOT NULL
);

-- Secrets are stored as SHA-256 hashes. Revoking deletes the row, without which its sessions are void.
CREATE TABLE outbox_private.token (
  hash       bytea PRIMARY KEY,
  name       text NOT NULL UNIQUE,
  role       text NOT NULL CHECK (role IN ('agent', 'reviewer')),
  created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- A signed-in browser. A token keeps its latest hundred.
CREATE TABLE outbox_private.session (
  hash       bytea PRIMARY KEY,
  token_hash bytea NOT NULL,
  expires_at timestamptz NOT NULL
);

-- What holds for every action. PostgreSQL parses a table's checks anew for each statement, which takes longer than
-- the write itself; a function's body it keeps.
CREATE FUNCTION outbox_private.is_sound(state text, stage text, armed boolean, template boolean, doubted boolean,
                                        witnessed boolean, finished boolean) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF stage <> ALL ('{new, blocked, ready}') OR template AND (armed OR stage = 'ready') THEN
    RETURN false;
  ELSIF NOT (doubted OR witnessed OR finished) THEN
    RETURN state = ANY ('{held, sending, needs_approval, retrying}');
  ELSIF doubted THEN
    RETURN state = ANY ('{sending, retrying, in_doubt}') AND NOT (witnessed OR finished);
  END IF;
  RETURN finished AND CASE WHEN witnessed THEN state = 'sent' ELSE state = ANY ('{failed, cancelled, expired}') END;
END $$;

CREATE TABLE outbox_private.action (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key         text COLLATE "C" NOT NULL UNIQUE,
  destination text COLLATE "C" NOT NULL,
  agent       text COLLATE "C" NOT NULL,
  run         text,
  reason      text,
  created_at  timestamptz NOT NULL,
  not_before  timestamptz,
  expires_at  timestamptz,
  after_keys  text[],  -- null if there are none
  bind        jsonb,
  unfilled    jsonb,   -- the part of `bind` that is still awaited; null once the payload is no template
  own         boolean NOT NULL DEFAULT false,  -- a digest: no hold, approval or pause stops it

  state       text COLLATE "C" NOT NULL,
  -- Where a waiting action stands with the dispatcher. 'new': it has to be armed, or looked at again;
  -- 'blocked': it awaits a parent; 'ready': only `release_at` and, in `needs_approval`, a person hold it.
  stage       text COLLATE "C" NOT NULL DEFAULT 'new',
  -- False until a dispatcher has started the window and applied the approval rules. Until then
  -- `release_at` is only the earliest time, and arming moves it to the window's end if that is later.
  -- One that is 'ready' all the same has no window, and is armed by the gate.
  armed       boolean NOT NULL DEFAULT false,
  release_at  timestamptz NOT NULL,  -- also the time of the next try; never before `not_before`
  flags       jsonb NOT NULL DEFAULT '[]',  -- [{"code", "message"}]: why a person is needed
  approved_flags jsonb,  -- those that a person saw and approved, since the latest change or requeue
  key_parts   jsonb,     -- if the destination built the key: the values in it, by path
  spends      boolean NOT NULL DEFAULT false,  -- it has passed the gate under a limit, so it may be in `spending`

  revision       integer NOT NULL DEFAULT 1,
  agent_revision integer NOT NULL DEFAULT 1,      -- the latest that the agent itself wrote
  edited         boolean NOT NULL DEFAULT false,  -- by a reviewer
  reviewed       boolean NOT NULL DEFAULT false,  -- edited, approved, held or requeued: no more `replace`
  generation     integer NOT NULL DEFAULT 1,      -- part of the provider key

  attempts    integer NOT NULL DEFAULT 0,  -- numbers the rows in `attempt`, and never goes back
  -- For backoff and giving up; `requeue` clears both.
  failures      integer NOT NULL DEFAULT 0,
  failing_since timestamptz,
  questions     integer NOT NULL DEFAULT 0,  -- lookups in a row that settled nothing
  doubt_since timestamptz,  -- set while an attempt may have arrived
  doubt_from  integer,      -- the attempt that began the latest doubt
  repeatable  boolean,      -- false once anything has barred a repeat during that doubt

  finished_at timestamptz,
  result      jsonb,
  settled_by  text,
  error       text,
  erased_at   timestamptz,
  -- While cancelled: the `state` and `flags` that it had, and who may undo that (`by`; null if several cancelled).
  cancelled_from jsonb,

  CONSTRAINT sound CHECK (outbox_private.is_sound(state, stage, armed, unfilled IS NOT NULL, doubt_since IS NOT NULL,
                                                  settled_by IS NOT NULL, finished_at IS NOT NULL))
);

-- The dispatcher's indexes hold only waiting actions, so history never slows it down.
CREATE INDEX action_to_arm ON outbox_private.action (agent, id)
  WHERE unfilled IS NULL AND stage = 'new' AND state IN ('held', 'needs_approval');
CREATE INDEX action_to_fill ON outbox_private.action (agent, id)
  WHERE unfilled IS NOT NULL AND stage = 'new' AND state IN ('held', 'needs_approval');
CREATE INDEX action_due ON outbox_private.action (destination, agent, release_at, id)
  WHERE stage = 'ready' AND state IN ('held', 'retrying');
CREATE INDEX action_expiry ON outbox_private.action (expires_at)
  WHERE expires_at IS NOT NULL AND state IN ('held', 'needs_approval', 'retrying');
CREATE INDEX action_unsent ON outbox_private.action (state, id) WHERE state <> 'sent';
CREATE INDEX action_run ON outbox_private.action (run, id) WHERE run IS NOT NULL;
-- For reviewers. The first is outbox_private.needs_person. No query of the dispatcher's implies the second's
-- condition, so none strays onto it. The last two are written once in an action's life.
CREATE INDEX action_attention ON outbox_private.action (id)
  WHERE state IN ('needs_approval', 'in_doubt', 'failed') OR (state = 'held' AND flags <> '[]');
CREATE INDEX action_release ON outbox_private.action (release_at, (-id)) WHERE finished_at IS NULL OR state = 'failed';
CREATE INDEX action_sent_to ON outbox_private.action (destination, id) WHERE state = 'sent';
CREATE INDEX action_sent_by ON outbox_private.action (agent, id) WHERE state = 'sent';

-- Every payload that an action has had.
CREATE TABLE outbox_private.revision (
  action_id bigint NOT NULL,
  revision  integer NOT NULL,
  at        timestamptz NOT NULL DEFAULT clock_timestamp(),
  actor     text NOT NULL,
  payload   jsonb,  -- null once erased
  addresses jsonb,  -- the address fields, parsed: {"to": [{"name", "address"}]}; null if there are none
  bytes     integer NOT NULL,  -- of the payload as text, so that the dispatcher can bound its memory
  fingerprint uuid,         -- a hash of what makes a lookalike; null if this can't be anyone's twin
  compared_at timestamptz,  -- when that content was queued, or requeued
  echo        boolean NOT NULL DEFAULT false,  -- it was found to have a twin
  PRIMARY KEY (action_id, revision)
);
CREATE INDEX revision_likeness ON outbox_private.revision (fingerprint, echo, compared_at) WHERE fingerprint IS NOT NULL;

-- One try. The gate writes it before the call leaves; a try that failed earlier has no `passed_at`.
CREATE TABLE outbox_private.attempt (
  action_id    bigint NOT NULL,
  number       integer NOT NULL,
  revision     integer NOT NULL,
  epoch        bigint NOT NULL,
  ticket       text NOT NULL,  -- random: ids and numbers can recur once a backup is restored
  provider_key text NOT NULL,
  reference    text,           -- what the receiver calls it, if not `provider_key`: a mail's Message-ID
  digest       text,           -- covers the account's secret: no view shows it
  passed_at    timestamptz,
  settling_ms  bigint,         -- how long after that the call may still turn up
  repeat_until timestamptz,    -- while the provider is sure to know its key; null if it carried none
  finished_at  timestamptz,
  outcome      text,           -- delivered, try_later, rejected, destination_down or unknown
  presumed     boolean NOT NULL DEFAULT false,  -- the outcome isn't from the dispatcher that made the call
  result       jsonb,          -- null if delivered: the action has it
  error        text,
  PRIMARY KEY (action_id, number)
) WITH (fillfactor = 50);  -- each row is updated once, which costs least on its own page
CREATE INDEX attempt_presumed ON outbox_private.attempt (ticket) WHERE presumed;

-- The log. Append-only, but for `erase`. `detail` never holds a payload or a reply.
CREATE TABLE outbox_private.event (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at        timestamptz NOT NULL DEFAULT clock_timestamp(),
  action_id bigint,  -- null for an event that concerns no single action, such as a pause
  key       text COLLATE "C",
  type      text NOT NULL,
  actor     text NOT NULL,
  run       text,
  detail    jsonb NOT NULL DEFAULT '{}',
  xid       xid8 NOT NULL DEFAULT pg_current_xact_id()  -- ids commit out of order: a follower goes by this
);
CREATE INDEX event_action ON outbox_private.event (action_id, id) WHERE action_id IS NOT NULL;
CREATE INDEX event_xid ON outbox_private.event (xid);

-- The log by the minute, but for `progress.unread`. Only the dispatcher writes it.
CREATE TABLE outbox_private.tally (
  minute    timestamptz PRIMARY KEY,
  first_id  bigint NOT NULL,
  last_id   bigint NOT NULL,
  sent      bigint NOT NULL,
  skipped   bigint NOT NULL,
  cancelled bigint NOT NULL,
  failed    bigint NOT NULL
);

-- Which blocked action awaits which parent. Only the dispatcher writes it.
CREATE TABLE outbox_private.waiter (
  parent_id bigint NOT NULL,
  child_id  bigint NOT NULL,
  PRIMARY KEY (parent_id, child_id)
);

-- Actions that were sent, ended or requeued, and whose waiters the dispatcher must look at again. A verb
-- adds a row without checking for waiters, since one may appear before the verb commits.
CREATE TABLE outbox_private.wake (
  parent_id bigint NOT NULL
);

-- Whose results a template that had to wait binds, so that `retain` spares them. Only the dispatcher adds to it.
CREATE TABLE outbox_private.bound (
  parent_id bigint NOT NULL,
  child_id  bigint NOT NULL,
  PRIMARY KEY (parent_id, child_id)
);

-- The destinations that have `retain`, and the last event that it has dealt with for each.
CREATE TABLE outbox_private.retention (
  destination text COLLATE "C" PRIMARY KEY,
  retain      interval NOT NULL CHECK (retain > interval '0'),
  read_to     bigint NOT NULL DEFAULT 0
);

-- Actions that `retain` has passed over, and when it looks at each again.
CREATE TABLE outbox_private.spared (
  action_id bigint PRIMARY KEY,
  until     timestamptz NOT NULL
);
CREATE INDEX spared_until ON outbox_private.spared (until);

-- An agent's earliest ready action for a destination.
CREATE TYPE outbox_private.queue_head AS (agent text COLLATE "C", release_at timestamptz, id bigint, own boolean);

-- What a dispatcher says of one attempt, and the step that its policy chose (store/dispatch.h).
CREATE TYPE outbox_private.report AS (
  -- The action as it was read. The key counts too, since ids can recur once a backup is restored.
  id bigint, key text, revision integer, generation integer, attempts integer,
  ticket text,                                                        -- null if it never reached the gate
  attempted boolean,                                                  -- false if only a lookup was asked
  presumed boolean, fact text, result jsonb, error text,
  next text, delay_ms bigint, doubt boolean, repeatable boolean, counts boolean, questions integer, settled_by text
);

-- A call that left, as a dispatcher's journal knows it (store/restore.h).
CREATE TYPE outbox_private.journal_entry AS (
  ticket text, key text, destination text, agent text, generation integer, number integer, at_ms bigint,
  reference text, delivered boolean, result jsonb
);

-- One row: how far the dispatcher has read the log, and what it has told people. Only it writes here.
CREATE TABLE outbox_private.progress (
  only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  unread       int8multirange NOT NULL DEFAULT '{[1,)}',  -- event ids; the holes are those of open transactions
  holes_below  bigint,                                    -- holes below this id can be filled only by ...
  hole_writers text[],                                    -- ... these transactions
  totals       jsonb NOT NULL DEFAULT '{}',               -- the events read, by kind
  digest_id    bigint,                                    -- the latest digest, which covers the news ...
  told_from    bigint NOT NULL DEFAULT 0,                 -- ... after this number ...
  told_to      bigint NOT NULL DEFAULT 0                  -- ... and up to this
);
INSERT INTO outbox_private.progress DEFAULT VALUES;

-- What needs a person. A thing that needs one anew gets a new number. Only the dispatcher writes it.
CREATE TABLE outbox_private.news (
  number    bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
  action_id bigint UNIQUE,
  trouble   text UNIQUE,  -- names an outage or a pause
  CHECK ((action_id IS NULL) <> (trouble IS NULL))
);

-- The depth of each state by destination, which the dispatcher counts a batch at a time.
CREATE TABLE outbox_private.census (
  state      text PRIMARY KEY,
  depths     jsonb NOT NULL DEFAULT '{}',  -- of the latest complete count
  partial    jsonb NOT NULL DEFAULT '{}',  -- of the count under way, which has come ...
  counted_to bigint NOT NULL DEFAULT 0,    -- ... to this action
  began_at   timestamptz NOT NULL DEFAULT '-infinity',
  began_with jsonb                         -- the log's totals then: while they stand, so does the count
);
INSERT INTO outbox_private.census (state)
VALUES ('held'), ('needs_approval'), ('sending'), ('retrying'), ('in_doubt'), ('failed');

-- A named piece of an agent's job, and its latest attempt.
CREATE TABLE outbox_private.step (
  key         text COLLATE "C" PRIMARY KEY,
  state       text NOT NULL CHECK (state IN ('running', 'done', 'failed', 'reset')),
  token       bigint NOT NULL,
  attempt     integer NOT NULL,
  agent       text NOT NULL,
  run         text,
  begun_id    bigint,  -- the event that began the attempt
  began_at    timestamptz NOT NULL,
  lease       interval NOT NULL,
  lease_until timestamptz NOT NULL,
  ttl         interval,
  finished_at timestamptz,
  expires_at  timestamptz,  -- `ttl` after the attempt, or else its lease, ended
  result      jsonb,
  error       text
);
CREATE INDEX step_expiry ON outbox_private.step (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE outbox_private.memo (
  key        text COLLATE "C" PRIMARY KEY,
  value      jsonb NOT NULL,
  agent      text NOT NULL,
  stored_at  timestamptz NOT NULL,
  expires_at timestamptz
);
CREATE INDEX memo_expiry ON outbox_private.memo (expires_at) WHERE expires_at IS NOT NULL;

-- What agents did in each run, as far as the log has been read. Only the dispatcher writes it.
CREATE TABLE outbox_private.run (
  name     text PRIMARY KEY,
  last_id  bigint NOT NULL UNIQUE,
  first_at timestamptz NOT NULL,
  last_at  timestamptz NOT NULL,
  counts   jsonb NOT NULL  -- its events by type
);
-- The condition is outbox_private.tells_of_run.
CREATE INDEX event_run ON outbox_private.event (run, type, id)
  WHERE run IS NOT NULL AND type IN ('queued', 'replaced', 'skipped', 'step_begun', 'step_done', 'step_failed', 'step_skipped');

-- The money of each action that passed the gate in the last 24 hours. Only the gate writes it, and its totals.
CREATE TABLE outbox_private.spending (
  action_id   bigint PRIMARY KEY,
  destination text NOT NULL,
  currency    text NOT NULL,
  amount      bigint NOT NULL,
  until       timestamptz NOT NULL,
  counts      boolean NOT NULL  -- false once it proved to have no effect; a late report can still undo that
);
CREATE INDEX spending_age ON outbox_private.spending (destination, currency, until);

CREATE TABLE outbox_private.spent (
  destination text,
  currency    text,
  total       numeric NOT NULL,      -- of the spending that counts
  swept_to    timestamptz NOT NULL,  -- no spending ends before this
  PRIMARY KEY (destination, currency)
);

-- Spending whose `counts` may be out of date.
CREATE TABLE outbox_private.recount (
  destination text NOT NULL,
  currency    text NOT NULL,
  action_id   bigint NOT NULL
);
CREATE INDEX recount_total ON outbox_private.recount (destination, currency);
CREATE INDEX recount_action ON outbox_private.recount (action_id);

-- A destination's latest passes, as many as its rate allows in a period. Only the gate writes it.
CREATE TABLE outbox_private.recent_pass (
  destination text,
  number      bigint,
  at          timestamptz NOT NULL,
  action_id   bigint NOT NULL,
  attempt     integer NOT NULL,
  agent       text NOT NULL,
  PRIMARY KEY (destination, number)
);
