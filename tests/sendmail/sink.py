"""A mail server on loopback. It prints its port, then how Python's parser reads each mail, as JSON Lines."""

import asyncio
import json
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP

# What says how a mail travelled or is packed, and not what it says.
UNREAD = {"date", "message-id", "mime-version"}
UNREAD |= {"content-type", "content-transfer-encoding", "content-disposition"}


def header_value(header):
    if not hasattr(header, "groups"):
        return " ".join(str(header).split())
    return [
        [group.display_name, [[one.display_name, one.addr_spec] for one in group.addresses]]
        for group in header.groups
    ]


def leaves(part):
    if part.get_content_maintype() != "multipart":
        return [part]
    return [leaf for inner in part.iter_parts() for leaf in leaves(inner)]


def describe_file(part):
    is_mail = part.get_content_type() == "message/rfc822"
    is_prose = part.get_content_maintype() == "text" and not part.get_filename()
    described = {
        "type": part.get_content_type(),
        "name": part.get_filename(),
        "id": part["Content-ID"],
        "disposition": part.get_content_disposition() or ("attachment" if part.get_filename() else "inline"),
    }
    if is_mail:
        described["mail"] = reading(part.get_content())
    elif is_prose:
        described["text"] = part.get_content().splitlines()
    else:
        content = part.get_payload(decode=True)
        described["hex"] = content.hex()
        described["charset"] = None if content.isascii() else part.get_content_charset()
        described["base64"] = part.get("Content-Transfer-Encoding", "").lower() == "base64"
    return described


def reading(mail):
    bodies = {kind: mail.get_body((kind,)) for kind in ("plain", "html")}
    texts = {kind: "" if part is None else part.get_content() for kind, part in bodies.items()}
    names = {name.lower() for name in mail} - UNREAD
    return {
        "headers": {name: [header_value(each) for each in mail.get_all(name)] for name in names},
        "bodies": {kind: text.replace("\r\n", "\n") if text.strip() else "" for kind, text in texts.items()},
        "files": [describe_file(part) for part in leaves(mail) if part not in bodies.values()],
    }


class Printer:
    async def handle_DATA(self, _server, _session, envelope):
        mail = message_from_bytes(envelope.original_content, policy=policy.default)
        # smtplib takes an empty group for the recipient <>, which a real server refuses.
        recipients = sorted(set(envelope.rcpt_tos) - {"<>"})
        print(json.dumps({"recipients": recipients, **reading(mail)}), flush=True)
        return "250 Ok"


async def serve():
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: SMTP(Printer(), hostname="localhost"), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
