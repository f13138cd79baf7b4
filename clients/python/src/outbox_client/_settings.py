"""Finds the server and the token. No error quotes either, since a secret may be in the wrong place."""

import os
import re
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from ._errors import BadInput


def find_server(url: str | None, token: str | None) -> tuple[SplitResult, str]:
    # The drill runs a job twice, and must not reach production through an address that the job has built in.
    if os.environ.get("OUTBOX_DRILL") == "1":
        url = token = None
    if url is None and token is None and not {"OUTBOX_URL", "OUTBOX_TOKEN", "OUTBOX_DRILL"} & set(os.environ):
        url, token = _read_dev_file("web-url"), _read_dev_file("agent-token")
    url = (os.environ.get("OUTBOX_URL", "") if url is None else url).strip()
    token = (os.environ.get("OUTBOX_TOKEN", "") if token is None else token).strip()
    if not url:
        raise BadInput("no server: pass url, set OUTBOX_URL, or start `outbox dev` in this folder")
    if not token:
        raise BadInput("no token: pass token, or set OUTBOX_TOKEN")
    if not re.fullmatch("[!-~]+", token):
        raise BadInput("the token holds a space, or a character that isn't printable ASCII")
    parts = _split(url)
    if parts is None:
        raise BadInput("the URL must be like https://outbox.example.com, in ASCII, with no login or query")
    return parts, token


def _read_dev_file(name: str) -> str | None:
    try:
        return Path(".outbox", name).read_text()
    except FileNotFoundError:
        return None


def _split(url: str) -> SplitResult | None:
    if not re.fullmatch("[!-~]+", url) or re.search("[@?#]", url):
        return None
    try:
        parts = urlsplit(url)
        has_host = parts.hostname and parts.hostname.encode("idna") and parts.port != 0
    except ValueError:
        return None
    return parts if has_host and parts.scheme in ("http", "https") else None
