"""A step: work that is done once. One run holds its lease, renews it, and records how the work ended."""

import inspect
import logging
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._arguments import Duration, duration_text, path_segment, seconds
from ._errors import (
    BadInput,
    LeaseLost,
    NotFound,
    OutboxError,
    OutcomeUnknown,
    Stale,
    StepAbandoned,
    StepBusy,
    TooLate,
)
from ._json import dumps, loads
from ._transport import Call, Reply, Transport

# The only member of the result that is stored in place of one that can't be.
REFUSED = "result_refused"

log = logging.getLogger("outbox_client")


class _Lease:
    """Renews itself from a thread, six times in its length, for the duration of a `with` block."""

    def __init__(self, transport: Transport, key: str, length: float, claim: Reply) -> None:
        self._transport = transport
        self._key = key
        self._token = claim.value["token"]
        self._length = length
        # Counted from before each call, so that it ends here no later than in the database.
        self._renewed_at = claim.asked_at
        self._taken_over = False
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew, name="outbox-lease", daemon=True)

    def __enter__(self) -> None:
        self._renewer.start()

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        self._renewer.join()

    def is_lost(self) -> bool:
        """The last tenth of a lease that couldn't be renewed is the work's time to clean up."""
        return self._taken_over or time.monotonic() > self._renewed_at + 0.9 * self._length

    def finish(self, result: object) -> None:
        try:
            self._transport.send(self._call("finish", result=result))
        except (Stale, NotFound) as error:
            raise LeaseLost(str(error), error.code, error.status) from None

    def give_up(self, cause: BaseException) -> None:
        """Work that was cut off may have happened, so it counts as abandoned, not as failed."""
        if isinstance(cause, Exception) and not isinstance(cause, LeaseLost) and not self.is_lost():
            # Only the type is recorded: every agent can read it, and a message may hold a secret.
            call = self._call("fail", error=type(cause).__name__)
        else:
            call = self._extension("0s")
        try:
            self._transport.send(call)
        except OutboxError as error:
            log.warning("the end of the step %r was not recorded: %s", self._key, error)

    def _call(self, verb: str, **members: object) -> Call:
        return Call("POST", f"/v1/steps/{path_segment(self._key)}/{verb}", {"token": self._token, **members})

    def _extension(self, lease: str | None = None) -> Call:
        call = self._call("extend", lease=lease)
        call.timeout, call.retry_for = self._length / 3, 0
        return call

    def _renew(self) -> None:
        while not self._taken_over and not self._released.wait(self._length / 6):
            try:
                self._renewed_at = self._transport.send(self._extension()).asked_at
            except OutboxError as error:
                self._taken_over = isinstance(error, (Stale, TooLate, NotFound))
                log.warning("the lease on the step %r was not renewed: %s", self._key, error)


class Step:
    """What `Outbox.step` gives. Do the work only if `should_run`, and put what it yields in `result`."""

    def __init__(self, key: str, answer: dict[str, Any], lease: _Lease | None) -> None:
        self.key = key
        #: Rises with each attempt. This and the next two are None for a step that was done before.
        self.token: int | None = answer.get("token")
        self.attempt: int | None = answer.get("attempt")
        #: How the attempt before ended: None, "failed", or "abandoned" if its work may have happened.
        self.previous: str | None = answer.get("previous")
        self._result = answer.get("result")
        self._lease = lease
        self._was_asked = False

    @property
    def should_run(self) -> bool:
        """False if an earlier run has done the work."""
        self._was_asked = True
        return self._lease is not None

    @property
    def result(self) -> Any:
        """After the block, it is what JSON makes of the value, so the first run sees what later ones will."""
        return self._result

    @result.setter
    def result(self, value: Any) -> None:
        if self._lease is None:
            raise TooLate(f"the step {self.key!r} is done already: put its work under `if step.should_run:`")
        if inspect.isawaitable(value) or inspect.isgenerator(value):
            raise BadInput(f"the result of the step {self.key!r} is work that hasn't run: await or list it")
        self._result = value

    def check(self) -> None:
        """Raises LeaseLost if the work should stop. Call it between the parts of long work."""
        if self._lease is not None and self._lease.is_lost():
            raise LeaseLost(f"the lease on the step {self.key!r} was lost")


@contextmanager
def open_step(
    transport: Transport, key: str, run: str | None, lease: Duration, ttl: Duration | None, once: bool
) -> Iterator[Step]:
    length = seconds("lease", lease)
    if length < 1:
        raise BadInput("lease must be at least a second")
    times = {"lease": duration_text("lease", lease), "ttl": duration_text("ttl", ttl)}
    body = {"run": run, "once": once, **times}
    claim = transport.send(Call("POST", f"/v1/steps/{path_segment(key)}/begin", body, expects="outcome"))
    if claim.value["outcome"] == "done":
        _refuse_if_unstored(key, claim.value["result"])
        yield Step(key, claim.value, None)
        return
    if claim.value["outcome"] != "go":
        raise _obstacle(key, claim)

    held = _Lease(transport, key, length, claim)
    step = Step(key, claim.value, held)
    try:
        with held:
            yield step
    except BaseException as cause:
        held.give_up(cause)
        raise
    step._lease = None
    # Even past the lease, the token is good until another run takes over.
    try:
        step._result = loads(dumps({"result": step.result}), transport.parse_float)["result"]
        held.finish(step.result)
    except BadInput as error:
        # The work has happened, so the step must count as done.
        unstored = {REFUSED: ascii(str(error))[1:-1][:1000]}
        held.finish(unstored)
        _refuse_if_unstored(key, unstored)
    if not step._was_asked:
        message = f"the step {key!r} never read `should_run`, so the next run will repeat its work"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def _obstacle(key: str, claim: Reply) -> OutboxError:
    outcome = claim.value["outcome"]
    if claim.repeated:
        return OutcomeUnknown(
            f"the step {key!r} is {outcome}, perhaps through this call's own claim, whose reply was lost; "
            "this call has not run the work"
        )
    if outcome == "busy":
        return StepBusy(f"another run is doing the step {key!r}")
    if outcome == "abandoned":
        return StepAbandoned(
            f"the step {key!r} was cut off and may have done its work; `outbox reset-step` lets it run again"
        )
    return OutboxError(f"the step {key!r} can't begin: it is {outcome}")


def _refuse_if_unstored(key: str, result: object) -> None:
    if isinstance(result, dict) and result.keys() == {REFUSED}:
        raise BadInput(
            f"the step {key!r} is done and won't run again before `outbox reset-step`, "
            f"but its result could not be stored: {result[REFUSED]}"
        )
