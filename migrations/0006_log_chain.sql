-- The hash chain of the log, and what a shared database needs.
SELECT;
