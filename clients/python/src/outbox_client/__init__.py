"""A client for Outbox. Start with `Outbox`, or with `enqueue_in` for a transaction of your own."""

from ._client import Outbox
from ._errors import (
    BadInput,
    Forbidden,
    KeyCollision,
    LeaseLost,
    NotFound,
    OutboxError,
    OutcomeUnknown,
    Stale,
    StepAbandoned,
    StepBusy,
    TooLate,
    Unauthorized,
    Unavailable,
)
from ._receipt import Receipt
from ._steps import Step
from ._transaction import enqueue_in

__all__ = [
    "BadInput",
    "Forbidden",
    "KeyCollision",
    "LeaseLost",
    "NotFound",
    "Outbox",
    "OutboxError",
    "OutcomeUnknown",
    "Receipt",
    "Stale",
    "Step",
    "StepAbandoned",
    "StepBusy",
    "TooLate",
    "Unauthorized",
    "Unavailable",
    "enqueue_in",
]
