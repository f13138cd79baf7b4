"""Runs aiosmtpd on a free loopback port, with TLS and login required.

Arguments: FOLDER starttls|implicit PLAIN|LOGIN|XOAUTH2 CERTIFICATE KEY USERNAME PASSWORD.
Writes FOLDER/port, and keeps in FOLDER/mails what Python's own parser makes of each mail.
"""

import asyncio
import base64
import json
import ssl
import sys
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult


def publish(path, value):
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    draft.rename(path)


def describe(envelope):
    message = message_from_bytes(envelope.original_content, policy=policy.default)

    def body(subtype):
        part = message.get_body((subtype,))
        return None if part is None else part.get_content().replace("\r\n", "\n")

    defects = [defect for part in message.walk() for defect in part.defects]
    defects += [defect for value in message.values() for defect in value.defects]
    return {
        "from": envelope.mail_from,
        "recipients": envelope.rcpt_tos,
        "headers": {name: str(value) for name, value in message.items()},
        "to": [[one.display_name, one.addr_spec] for one in message["To"].addresses],
        "text": body("plain"),
        "html": body("html"),
        "attachments": [
            {
                "filename": part.get_filename(),
                "content_type": part.get_content_type(),
                "content_base64": base64.b64encode(part.get_payload(decode=True)).decode(),
            }
            for part in message.iter_attachments()
        ],
        "defects": [repr(defect) for defect in defects],
    }


class Handler:
    def __init__(self, path):
        self.path = path
        self.mails = []
        publish(path, self.mails)

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append(describe(envelope))
        publish(self.path, self.mails)
        return "250 Stored"


async def serve(folder, tls, mechanism, certificate, key, username, password):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handler = Handler(Path(folder, "mails"))
    starttls = tls == "starttls"

    def authenticate(_server, _session, _envelope, _mechanism, login):
        known = (login.login.decode(), login.password.decode()) == (username, password)
        return AuthResult(success=known, handled=False)

    class Server(SMTP):
        async def auth_XOAUTH2(self, _server, _arguments):
            """Refuses as Gmail does: with the reason in a further challenge, and only then 535."""
            response = await self.challenge_auth("")
            if response == f"user={username}\1auth=Bearer {password}\1\1".encode():
                return AuthResult(success=True)
            await self.challenge_auth('{"status":"401","schemes":"bearer"}')
            return AuthResult(success=False, handled=False)

    def connection():
        return Server(
            handler,
            hostname="localhost",
            tls_context=context if starttls else None,
            require_starttls=starttls,
            authenticator=authenticate,
            auth_required=True,
            auth_require_tls=starttls,  # aiosmtpd doesn't notice implicit TLS
            auth_exclude_mechanism={"PLAIN", "LOGIN", "XOAUTH2"} - {mechanism},
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, "127.0.0.1", 0, ssl=None if starttls else context)
    publish(Path(folder, "port"), server.sockets[0].getsockname()[1])
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
