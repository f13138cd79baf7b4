"""Makes a call over HTTP, repeats it where that is safe, and keeps track of whether it may have arrived.

Each attempt has a connection of its own, straight to the server: no proxy, no redirect. So a failure to
connect proves that nothing arrived, and the token goes to one address only.
"""

import math
import random
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from typing import Any, Literal
from urllib.parse import SplitResult

from ._errors import BadInput, OutboxError, OutcomeUnknown, Unavailable, error_class
from ._json import dumps, loads

MOST_REPLY_BYTES = 128 << 20
FIRST_BACKOFF_SECONDS = 0.1
LONGEST_BACKOFF_SECONDS = 5.0


@dataclass
class Call:
    method: str
    path: str
    body: Mapping[str, object] | None = None
    #: A "write" may be repeated after a lost reply. A "write_once" may not.
    effect: Literal["read", "write", "write_once"] = "write"
    #: A member that the reply must have, to count as Outbox's.
    expects: str | None = "key"
    #: For how many seconds the server may keep the reply back on purpose.
    waits: float = 0
    #: These two can only shorten the client's own.
    timeout: float = math.inf
    retry_for: float = math.inf


@dataclass
class Reply:
    value: Any
    #: When the attempt that got this reply began, by time.monotonic().
    asked_at: float
    #: An earlier attempt may have taken effect.
    repeated: bool


@dataclass
class _Failure(Exception):
    """An attempt that brought neither an answer nor Outbox's own verdict on the call."""

    error: OutboxError
    may_have_arrived: bool = False
    transient: bool = False
    retry_after: float = 0


class Transport:
    def __init__(
        self,
        url: SplitResult,
        token: str,
        timeout: float,
        retry_for: float,
        ssl_context: ssl.SSLContext | None,
        parse_float: Callable[[str], object],
    ) -> None:
        self.url = url
        self.parse_float = parse_float
        self._token = token
        self._timeout = timeout
        self._retry_for = retry_for
        self._tls = (ssl_context or ssl.create_default_context()) if url.scheme == "https" else None

    def send(self, call: Call) -> Reply:
        body = None if call.body is None else dumps(call.body).encode()
        deadline = time.monotonic() + min(self._retry_for + call.waits, call.retry_for)
        backoff = FIRST_BACKOFF_SECONDS
        in_doubt = False
        while True:
            asked_at = time.monotonic()
            try:
                return Reply(self._attempt(call, body), asked_at, in_doubt)
            except _Failure as caught:
                failure = caught
            in_doubt = in_doubt or (failure.may_have_arrived and call.effect != "read")
            pause = failure.retry_after + backoff * random.uniform(0.5, 1)
            may_repeat = failure.transient and not (in_doubt and call.effect == "write_once")
            if not may_repeat or time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
            backoff = min(2 * backoff, LONGEST_BACKOFF_SECONDS)
        error = failure.error
        if in_doubt:
            message = f"the call may or may not have taken effect: {error}"
            raise OutcomeUnknown(message, error.code, error.status)
        raise error

    def _attempt(self, call: Call, body: bytes | None) -> Any:
        timeout = min(self._timeout, call.timeout)
        if self._tls is None:
            connection = HTTPConnection(self.url.netloc, timeout=timeout)
        else:
            connection = HTTPSConnection(self.url.netloc, timeout=timeout, context=self._tls)
        connected = False
        with closing(connection):
            try:
                connection.connect()
                connected = True
                connection.sock.settimeout(timeout + call.waits)
                response, text = self._exchange(connection, call, body)
            except (OSError, HTTPException) as cause:
                # An HTTPException may quote what the other end sent.
                reason = cause if isinstance(cause, OSError) else "the reply is broken or too long"
                error = Unavailable(f"no answer from {self.url.netloc}: {reason}")
                transient = not isinstance(cause, ssl.SSLCertVerificationError)
                raise _Failure(error, may_have_arrived=connected, transient=transient) from None
        return self._read(call, response, text)

    def _exchange(
        self, connection: HTTPConnection, call: Call, body: bytes | None
    ) -> tuple[HTTPResponse, bytes]:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        # A server that refuses a large body hangs up before its end, and its reason is there to be read.
        with suppress(ConnectionError, ssl.SSLEOFError):
            connection.request(call.method, self.url.path.rstrip("/") + call.path, body, headers)
        with connection.getresponse() as response:
            text = response.read(MOST_REPLY_BYTES)
            if response.length or len(text) == MOST_REPLY_BYTES:
                raise IncompleteRead(b"")
        return response, text

    def _read(self, call: Call, response: HTTPResponse, text: bytes) -> Any:
        status = response.status
        try:
            value = loads(text, self.parse_float)
        except (ValueError, RecursionError):
            value, is_json = None, False
        else:
            is_json = response.headers.get_content_type() in ("application/json", "application/problem+json")
        members = value if is_json and isinstance(value, dict) else {}
        if status in (200, 201) and is_json and (call.expects is None or call.expects in members):
            return value

        code, detail = members.get("code"), members.get("detail")
        if isinstance(code, str) and isinstance(detail, str):
            code, detail = code.replace(self._token, "[token]"), detail.replace(self._token, "[token]")
        else:
            code, detail = None, f"{self.url.netloc} answered {status}, and not as Outbox does"
        raise _judge(status, code, detail, _retry_after(response.getheader("Retry-After", "")))


def _judge(status: int, code: str | None, detail: str, retry_after: float) -> Exception:
    if status < 300 or status >= 500:
        # Even Outbox's own 503 can follow a commit whose confirmation was lost.
        return _Failure(Unavailable(detail, code, status), True, status > 501, retry_after)
    if status < 400:
        return _Failure(OutboxError(f"{detail}; redirects aren't followed, so correct the URL", code, status))
    # Too slow, too many, a lock that wasn't had, or a transaction that was rolled back.
    if status in (408, 429) or code == "55P03" or (code or "").startswith("40"):
        return _Failure(Unavailable(detail, code, status), transient=True, retry_after=retry_after)
    # A wrong URL has the code of an unknown key, and must not pass for a value that isn't stored.
    kind = None if detail.startswith("no such path") else BadInput if status == 413 else error_class(code)
    if kind is None or status in (401, 403):
        return _Failure((kind or OutboxError)(detail, code, status))
    return kind(detail, code, status)


def _retry_after(header: str) -> float:
    with suppress(ValueError, OverflowError):
        moment = parsedate_tz(header)
        return max(0.0, float(header) if moment is None else mktime_tz(moment) - time.time())
    return 0
