CREATE TABLE invoices (
  number   text PRIMARY KEY,
  customer text NOT NULL,
  cents    bigint NOT NULL CHECK (cents > 0)
);
GRANT SELECT, INSERT ON invoices TO outbox_agent;
