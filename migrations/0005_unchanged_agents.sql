-- Schema 5: agents that reach Outbox through SMTP or a wrapped MCP server.

-- The tools of each `mcp` destination, as its server last listed them. Only the dispatcher writes it.
CREATE TABLE outbox_private.tool (
  destination  text,
  name         text,
  title        text,
  description  text,
  input_schema jsonb,
  annotations  jsonb,
  place        integer NOT NULL,  -- in the server's list
  definition   json NOT NULL,     -- the whole entry, with its members in the server's order
  PRIMARY KEY (destination, name)
);

-- Reads on their way to the dispatcher, and their answers on the way back. It is unlogged, so neither reaches the WAL.
CREATE UNLOGGED TABLE outbox_private.read_request (
  id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  destination  text NOT NULL,
  agent        text NOT NULL,
  by_reviewer  boolean NOT NULL DEFAULT false,  -- then the destination's `agents` needn't name it
  tool         text,                  -- null asks for the list of tools
  arguments    json,                  -- null once the dispatcher has them
  asked_at     timestamptz NOT NULL,  -- in steady time
  expires_at   timestamptz NOT NULL,  -- likewise
  epoch        bigint,                -- of the dispatcher that has taken it
  outcome      text NOT NULL DEFAULT 'waiting' CHECK (outcome IN ('waiting', 'answered', 'write', 'failed')),
  result       json,
  error        text
);
ALTER TABLE outbox_private.read_request ALTER result SET STORAGE EXTERNAL;  -- not worth compressing

-- A hash of a mail's recipients and subject, by which a reworded mail without a key is a lookalike.
ALTER TABLE outbox_private.revision ADD COLUMN subject_fingerprint uuid;
CREATE INDEX revision_subject ON outbox_private.revision (subject_fingerprint, has_twin, compared_at)
WHERE subject_fingerprint IS NOT NULL;
CREATE INDEX revision_approved_subject ON outbox_private.revision (subject_fingerprint, compared_at) WHERE approved_copy;
