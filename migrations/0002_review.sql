-- A reply that was too long for an action's `result`, whole, so that `bind` can read it.
CREATE TABLE outbox_private.reply (
  action_id bigint PRIMARY KEY,
  result    jsonb NOT NULL
);
