"""Turns Python's values into the API's arguments. What they may be is for the server to say."""

import math
import os
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal
from urllib.parse import quote

from ._errors import BadInput
from ._json import checked_text

Duration = float | timedelta
IfDifferent = Literal["ignore", "error", "replace"]


def seconds(name: str, duration: Duration) -> float:
    number = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(number, (int, float)) or not 0 <= number < math.inf:
        raise BadInput(f"{name} must be a timedelta or a number of seconds, finite and not negative")
    return number


def duration_text(name: str, duration: Duration | None) -> str | None:
    return None if duration is None else f"{math.ceil(seconds(name, duration) * 1000)}ms"


def path_segment(key: str) -> str:
    # Proxies drop the segments "", "." and "..". A space in front saves them, and the server trims it.
    return quote(key if checked_text(key, "key").strip(".") else f" {key}", safe="")


def run_name(run: str | None) -> str | None:
    return os.environ.get("OUTBOX_RUN") if run is None else run


def enqueue_arguments(
    key: str | None,
    destination: str,
    payload: object,
    not_before: datetime | None,
    expires_at: datetime | None,
    after_keys: Sequence[str] | None,
    bind: Mapping[str, object] | None,
    run: str | None,
    reason: str | None,
    if_different: IfDifferent,
) -> dict[str, object]:
    # SQL would read a date, or a string with no zone, in the session's time zone.
    for name, moment in ("not_before", not_before), ("expires_at", expires_at):
        if moment is not None and not isinstance(moment, datetime):
            raise BadInput(f"{name} must be a datetime with a time zone")
    return {
        "key": None if key is None else checked_text(key, "key"),
        "destination": destination,
        "payload": payload,
        "not_before": not_before,
        "expires_at": expires_at,
        "after_keys": after_keys,
        "bind": bind,
        "run": run_name(run),
        "reason": reason,
        "if_different": if_different,
    }
