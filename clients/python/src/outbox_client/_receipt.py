"""What Outbox says about an action."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Receipt:
    """The manual's page on SQL explains each member. `raw` has all that the server sent."""

    key: str
    destination: str
    #: held, needs_approval, sending, retrying, in_doubt, sent, failed, cancelled or expired.
    state: str
    #: queued, duplicate or replaced, from an enqueue; otherwise None.
    outcome: str | None
    #: From `wait` and `status`: the action has ended, or was sent back.
    news: bool
    revision: int
    etag: str
    release_at: datetime | None
    differs: bool
    edited: bool
    blocked_by: list[str]
    flags: list[dict[str, Any]]
    warnings: list[str]
    result: Any
    error: str | None
    settled_by: str | None
    bounces: list[dict[str, Any]]
    review: dict[str, Any] | None
    message: str
    raw: dict[str, Any] = field(repr=False)


def read_receipt(raw: dict[str, Any]) -> Receipt:
    members: dict[str, Any] = {member.name: raw.get(member.name) for member in fields(Receipt)}
    if members["release_at"] is not None:
        members["release_at"] = datetime.fromisoformat(members["release_at"].replace("Z", "+00:00"))
    members.update(news=raw.get("news") is True, raw=raw)
    return Receipt(**members)
