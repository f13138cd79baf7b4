"""Enqueues through the caller's own psycopg connection, without importing psycopg."""

import inspect
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ._arguments import IfDifferent, enqueue_arguments
from ._errors import BadInput, error_class
from ._json import dumps, loads
from ._receipt import Receipt, read_receipt

# Text goes in and text comes out, so no adapter of the driver's or the caller's touches a number.
_ENQUEUE = """
SELECT outbox.enqueue(key, destination, payload, not_before, expires_at, after_keys, bind, run, reason,
                      if_different)::text AS receipt
FROM jsonb_to_record(%s::text::jsonb)
     AS given (key text, destination text, payload jsonb, not_before timestamptz, expires_at timestamptz,
               after_keys text[], bind jsonb, run text, reason text, if_different text)
"""


def enqueue_in(
    database: Any,
    key: str | None,
    destination: str,
    payload: object,
    *,
    not_before: datetime | None = None,
    expires_at: datetime | None = None,
    after_keys: Sequence[str] | None = None,
    bind: Mapping[str, object] | None = None,
    run: str | None = None,
    reason: str | None = None,
    if_different: IfDifferent = "ignore",
) -> Receipt:
    """Like `Outbox.enqueue`, but in the transaction of a connection or cursor of psycopg 2 or 3.

    It never commits, rolls back or retries. A refusal by the database aborts the transaction, like any SQL
    error. Errors that aren't refusals, such as a serialization failure, stay the driver's own.
    """
    is_connection = callable(getattr(database, "cursor", None))
    connection: Any = database if is_connection else getattr(database, "connection", None)
    if not hasattr(connection, "commit") or inspect.iscoroutinefunction(connection.commit):
        raise BadInput("database must be a synchronous connection or cursor of psycopg")
    arguments = dumps(
        enqueue_arguments(
            key, destination, payload, not_before, expires_at, after_keys, bind, run, reason, if_different
        )
    )
    try:
        # A cursor of its own leaves the rows of the caller's cursor alone.
        with connection.cursor() as cursor:
            cursor.execute(_ENQUEUE, (arguments,))
            row = cursor.fetchone()
    except Exception as cause:
        diagnosis: Any = getattr(cause, "diag", None)
        kind = error_class(getattr(diagnosis, "sqlstate", None))
        if kind is None:
            raise
        raise kind(diagnosis.message_primary, diagnosis.sqlstate) from cause
    # The connection's row factory decides what a row is.
    text = row if isinstance(row, str) else row["receipt"] if isinstance(row, Mapping) else row[0]
    return read_receipt(loads(text))
