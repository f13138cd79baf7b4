"""The errors, and which SQLSTATE stands for which."""


class OutboxError(Exception):
    """`code` is the SQLSTATE and `status` the HTTP status, where there was one."""

    def __init__(self, message: str, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class BadInput(OutboxError, ValueError):
    """An argument or a setting is wrong, or a guard refused the payload."""


class NotFound(OutboxError):
    """There is no such key or destination."""


class TooLate(OutboxError):
    """The state of the action or step doesn't allow it."""


class Stale(OutboxError):
    """The action has changed since the etag was read."""


class KeyCollision(OutboxError):
    """The key names another action."""


class Unauthorized(OutboxError):
    """The token is unknown or revoked."""


class Forbidden(OutboxError):
    """The caller isn't allowed to do this."""


class Unavailable(OutboxError):
    """Outbox gave no answer in time, and the call changed nothing."""


class OutcomeUnknown(OutboxError):
    """The call may or may not have taken effect. Never answer this with a new key."""


class StepBusy(OutboxError):
    """Another run is doing the step."""


class StepAbandoned(OutboxError):
    """An earlier run was cut off in the step, and `once` forbids another."""


class LeaseLost(OutboxError):
    """Another run has taken the step over, or soon may."""


_BY_CODE = {
    "OB001": BadInput,
    "OB002": NotFound,
    "OB003": TooLate,
    "OB004": Stale,
    "OB005": KeyCollision,
    "28000": Unauthorized,
    "42501": Forbidden,
}


def error_class(code: str | None) -> type[OutboxError] | None:
    # PostgreSQL's own classes for data that it can't take, and for its limits.
    if code is not None and code.startswith(("22", "54")):
        return BadInput
    return _BY_CODE.get(code or "")
