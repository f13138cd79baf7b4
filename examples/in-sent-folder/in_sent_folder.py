#!/usr/bin/env python3
"""An Outbox lookup that finds a mail by its Message-ID in a Sent folder, over IMAP or in a Maildir.

Reads the action from standard input. Exits 0 if the mail is there, and 1 otherwise. It never exits 3, which
means "no" and would send the mail again: a mail that is missing from the folder may still have left.
It changes nothing in the folder. docs/lookups.md shows how to set it up.
"""

import argparse
import base64
import imaplib
import json
import os
import re
import ssl
import sys
from email.parser import BytesHeaderParser
from pathlib import Path

MOST_HEADER_BYTES = 256 * 1024
MOST_CANDIDATES = 20
TIMEOUT_SECONDS = 20


class NoAnswer(Exception):
    """Why the mail can't be confirmed, in words for a person."""


def has_message_id(mail: bytes, message_id: str) -> bool:
    """A reply or a bounce quotes the id too, so only the mail's own header counts."""
    return str(BytesHeaderParser().parsebytes(mail).get("Message-ID", "")).strip() == message_id


def in_maildir(folder: Path, message_id: str) -> bool:
    # Names begin with the time of delivery, so the newest come first.
    for path in sorted([*(folder / "new").iterdir(), *(folder / "cur").iterdir()],
                       key=lambda file: file.name, reverse=True):
        if "D" in path.name.partition(":2,")[2]:  # a draft
            continue
        try:
            with path.open("rb") as file:
                start = file.read(MOST_HEADER_BYTES)
        except (FileNotFoundError, IsADirectoryError):  # a mail client has just moved it
            continue
        if message_id.encode() in start and has_message_id(start, message_id):
            return True
    return False


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def mailbox_name(name: str) -> str:
    """In IMAP's modified UTF-7."""
    def shifted(run: re.Match[str]) -> str:
        return "&" + base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode().rstrip("=") + "-"

    return quoted(re.sub(r"[^ -~]+", shifted, name.replace("&", "&-")))


def sent_mailbox(imap: imaplib.IMAP4) -> str:
    """The folder that the server marks as \\Sent, whatever language its name is in."""
    for line in imap.list()[1]:
        if isinstance(line, bytes):
            entry = re.fullmatch(r'\((.*?)\) (?:NIL|"\\?.") (.+)', line.decode())
            if entry and "\\sent" in entry[1].lower().split():
                return entry[2]
    raise NoAnswer("the server marks no folder as Sent: name one with --folder")


def log_in(imap: imaplib.IMAP4, user: str) -> None:
    password, token = os.environ.get("IMAP_PASSWORD"), os.environ.get("IMAP_TOKEN")
    if token:
        mechanism, secret = "XOAUTH2", f"user={user}\1auth=Bearer {token}\1\1"
    elif password:
        mechanism, secret = "PLAIN", f"\0{user}\0{password}"
    else:
        raise NoAnswer("set IMAP_PASSWORD or IMAP_TOKEN in the lookup's env")
    replies = iter([secret.encode()])
    try:
        if token or "AUTH=PLAIN" in imap.capabilities:
            imap.authenticate(mechanism, lambda challenge: next(replies, b""))
        else:
            imap.login(quoted(user), password or "")
    except imap.abort:
        raise
    except (imap.error, UnicodeError):  # the server's words might echo the secret
        raise NoAnswer(f"the IMAP server refused the login of {user}") from None


def in_imap(options: argparse.Namespace, message_id: str) -> bool:
    tls = ssl.create_default_context(cafile=options.ca_file)
    with imaplib.IMAP4_SSL(options.imap, options.port, ssl_context=tls, timeout=TIMEOUT_SECONDS) as imap:
        log_in(imap, options.user)
        mailbox = mailbox_name(options.folder) if options.folder else sent_mailbox(imap)
        if imap.select(mailbox, readonly=True)[0] != "OK":
            raise NoAnswer(f"the folder {mailbox} can't be opened")
        status, found = imap.uid("SEARCH", "UNDRAFT", "HEADER", "Message-ID", quoted(message_id))
        if status != "OK":
            raise NoAnswer("the IMAP server refused the search")
        # A search matches loosely, so each hit is read.
        for uid in (found[0] or b"").split()[-MOST_CANDIDATES:]:
            parts = imap.uid("FETCH", uid.decode(), "(BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)])")[1]
            if any(isinstance(part, tuple) and has_message_id(part[1], message_id) for part in parts):
                return True
    return False


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--maildir", type=Path, help="the Sent folder, which holds cur and new")
    place.add_argument("--imap", metavar="HOST", help="reached over TLS, with its certificate verified")
    parser.add_argument("--port", type=int, default=993)
    parser.add_argument("--user", help="logs in with IMAP_PASSWORD, or with the OAuth token IMAP_TOKEN")
    parser.add_argument("--folder", help="default: the one that the server marks as Sent")
    parser.add_argument("--ca-file", help="a private certificate authority")
    options = parser.parse_args()
    if options.imap and not options.user:
        parser.error("--imap needs --user")
    return options


def read_message_id() -> str:
    action = json.load(sys.stdin.buffer)
    message_id = action.get("id") if isinstance(action, dict) else None
    if not isinstance(message_id, str) or not re.fullmatch(r"<[!-~]+@[!-~]+>", message_id):
        raise NoAnswer("the action's id is no Message-ID: this lookup is for smtp destinations")
    return message_id


def main() -> int:
    options = read_options()
    try:
        message_id = read_message_id()
        if not (in_maildir(options.maildir, message_id) if options.maildir else in_imap(options, message_id)):
            raise NoAnswer(f"{message_id} isn't in the Sent folder, which doesn't prove that it never left")
    except (NoAnswer, OSError, ValueError, imaplib.IMAP4.error) as error:
        print(error, file=sys.stderr)
        return 1
    print(json.dumps({"message_id": message_id}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
