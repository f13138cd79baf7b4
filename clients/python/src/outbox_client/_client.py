"""The client's calls, each with what a repeat of it does."""

import math
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from decimal import Decimal
from typing import Any

from ._arguments import (
    Duration,
    IfDifferent,
    duration_text,
    enqueue_arguments,
    path_segment,
    run_name,
    seconds,
)
from ._errors import BadInput, NotFound
from ._receipt import Receipt, read_receipt
from ._settings import find_server
from ._steps import Step, open_step
from ._transport import Call, Transport

# Well under the minute after which proxies commonly give up.
LONGEST_POLL_SECONDS = 25.0
PAUSE_BETWEEN_POLLS_SECONDS = 0.1


class Outbox:
    """A client of `outbox web`. It holds no connection, and threads may share it.

    `url`, `token` and `run` default to OUTBOX_URL, OUTBOX_TOKEN and OUTBOX_RUN. With neither a URL nor a
    token, it uses the `outbox dev` that runs in the current folder. `timeout` limits each wait for the
    network, and no attempt starts later than `retry_for` after the first. Durations are seconds or
    timedeltas. `parse_float` reads the numbers that have a fraction.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        run: str | None = None,
        timeout: Duration = 30,
        retry_for: Duration = 60,
        ssl_context: ssl.SSLContext | None = None,
        parse_float: Callable[[str], object] = Decimal,
    ) -> None:
        if not 0 < seconds("timeout", timeout) <= 86400:
            raise BadInput("timeout must be more than zero, and at most a day")
        self._run = run_name(run)
        self._transport = Transport(
            *find_server(url, token),
            seconds("timeout", timeout),
            seconds("retry_for", retry_for),
            ssl_context,
            parse_float,
        )

    def __repr__(self) -> str:
        return f"Outbox({self._transport.url.geturl()!r})"

    def enqueue(
        self,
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
        """Queues an action, unless its key is known. `key` may be None if the destination builds its keys.

        After a lost reply the outcome may be "duplicate" though this very call queued the action.
        """
        run = self._run if run is None else run
        body = enqueue_arguments(
            key, destination, payload, not_before, expires_at, after_keys, bind, run, reason, if_different
        )
        # A repeated replacement could put its text back over a later one.
        call = Call("POST", "/v1/actions", body, "write_once" if if_different == "replace" else "write")
        return read_receipt(self._transport.send(call).value)

    def status(self, key: str) -> Receipt:
        """The action's receipt as it is now."""
        return self._poll(key, 0, math.inf)

    def wait(self, key: str, timeout: Duration | None = None) -> Receipt:
        """Waits until the action has ended or was sent back. At the timeout, `news` is False."""
        deadline = math.inf if timeout is None else time.monotonic() + seconds("timeout", timeout)
        while True:
            left = max(0, deadline - time.monotonic())
            receipt = self._poll(key, min(left, LONGEST_POLL_SECONDS), left)
            if receipt.news or time.monotonic() >= deadline:
                return receipt
            time.sleep(PAUSE_BETWEEN_POLLS_SECONDS)

    def cancel(self, key: str, *, note: str | None = None, etag: str | None = None) -> Receipt:
        """Stops an action, or raises TooLate. Cancelling it again changes nothing."""
        call = Call("DELETE", f"/v1/actions/{path_segment(key)}", {"note": note, "etag": etag})
        return read_receipt(self._transport.send(call).value)

    def step(
        self, key: str, *, lease: Duration = 60, ttl: Duration | None = None, once: bool = False
    ) -> AbstractContextManager[Step]:
        """Claims a step for a `with` block, and records how the block ends.

        Python can't skip the block, so the work belongs under `if step.should_run:`. Entering raises StepBusy
        while another run has the step, and with `once`, StepAbandoned after a run that was cut off.
        """
        return open_step(self._transport, key, self._run, lease, ttl, once)

    def run_step(
        self,
        key: str,
        work: Callable[[Step], object],
        *,
        lease: Duration = 60,
        ttl: Duration | None = None,
        once: bool = False,
    ) -> Any:
        """Calls `work` unless the step is done, and returns the stored result either way."""
        with self.step(key, lease=lease, ttl=ttl, once=once) as step:
            if step.should_run:
                step.result = work(step)
        return step.result

    def remember(self, key: str, value: object, *, ttl: Duration | None = None) -> None:
        """Stores a value in place of any earlier one. Of two calls that overlap, either may win."""
        body = {"value": value, "ttl": duration_text("ttl", ttl)}
        self._transport.send(Call("PUT", f"/v1/values/{path_segment(key)}", body))

    def recall(self, key: str, default: object = None) -> Any:
        """The stored value, or `default` if there is none."""
        call = Call("GET", f"/v1/values/{path_segment(key)}", effect="read", expects=None)
        try:
            return self._transport.send(call).value
        except NotFound:
            return default

    def request_key(self, name: str, request: object) -> str:
        """A key for a value or a step: `name`, and a hash of the request that ignores its members' order."""
        call = Call("POST", "/v1/request-key", {"name": name, "request": request}, "read")
        return str(self._transport.send(call).value["key"])

    def _poll(self, key: str, waits: float, retry_for: float) -> Receipt:
        path = f"/v1/actions/{path_segment(key)}/wait?timeout={duration_text('timeout', waits)}"
        call = Call("GET", path, effect="read", waits=waits, retry_for=retry_for)
        return read_receipt(self._transport.send(call).value)
