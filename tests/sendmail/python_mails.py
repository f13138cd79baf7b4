"""Sends mails that Python's email package builds, the way scripts do. Arguments: PORT [USER PASSWORD].

It prints how many it sent. Each run draws new boundaries, dates and ids.
"""

import smtplib
import sys
from email import encoders
from email.header import Header
from email.headerregistry import Address, Group
from email.message import EmailMessage
from email.mime.application import MIMEApplication
from email.mime.base import MIMEBase
from email.mime.image import MIMEImage
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, make_msgid

GIF = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
BYTES = bytes(range(256))


def headed(mail, subject, **headers):
    usual = {"From": "hello@acme.example", "To": "kim@example.com", "Subject": subject}
    drawn = {"Date": formatdate(), "Message-ID": make_msgid(domain="x")}
    for name, value in {**usual, **drawn, **headers}.items():
        if value is not None:
            mail[name.replace("_", "-")] = value
    return mail


def modern(subject, text="Grüße\n.\nFrom here \n", **headers):
    mail = headed(EmailMessage(), subject, **headers)
    mail.set_content(text)
    return mail


def modern_mails():
    yield modern(None)
    yield modern("Empty", "")
    yield modern("Zoë 😀, " * 20 + "end", "long " * 400,
                 To='"Müller, Jo" <jo@example.com>, kim@example.com', Cc="lee@example.com")
    yield modern("Blind", Bcc="ann@example.com", To="undisclosed-recipients:;")
    team = [Address("Kim", "kim", "example.com"), Address("", "lee", "example.com")]
    yield modern("Group", To=Group("Équipe", team))
    headers = modern("Headers", Sender="Bot <bot@acme.example>", Reply_To="Help <help@example.org>",
                     X_Priority="1 (Highest)", In_Reply_To="<b@x>", References="<a@x> <b@x>",
                     List_Unsubscribe="<https://acme.example/u?a=1>", X_Tag="één")
    headers["X-Tag"] = "two"
    yield headers

    rich = modern("Rich")
    picture = make_msgid(domain="x")
    rich.add_alternative(f'<img src="cid:{picture[1:-1]}"><p>Grüße', subtype="html")
    rich.get_payload()[1].add_related(GIF, "image", "gif", cid=picture)
    rich.add_attachment(BYTES, "application", "pdf", filename="Übersicht für das Jahr – " * 4 + ".pdf")
    rich.add_attachment("id,sum\n71,12 \n", subtype="csv", filename="a.csv")
    rich.add_attachment("café\n", charset="iso-8859-1", filename="latin.txt")
    rich.add_attachment(b"", "application", "octet-stream", filename="empty")
    yield rich

    inner = modern("Inner", "See the file\n")
    inner.add_attachment(BYTES, "application", "zip", filename="a.zip")
    forward = modern("Forward")
    forward.add_attachment(inner)
    yield forward

    alone = headed(EmailMessage(), "Only a file")
    alone.set_content(BYTES, "application", "pdf", filename="a.pdf")
    yield alone


def legacy_mails():
    texts = {"iso-8859-1": "Grüße", "koi8-r": "Привет", "iso-2022-jp": "日本語の件名", "utf-8": "中文"}
    for charset, text in texts.items():
        yield headed(MIMEText(text + "\n", "plain", charset), Header(text * 9, charset),
                     To=formataddr((text, "kim@example.com"), charset))
    yield headed(MIMEText("<p>Hi</p>\n", "html"), "Only HTML")
    second = MIMEText("Zwëi", "plain", "iso-8859-1")
    yield headed(MIMEMultipart(_subparts=[MIMEText("One"), second]), "Two texts")

    picture = MIMEImage(GIF, "gif")
    picture["Content-ID"] = "<logo>"
    html = MIMEText('<img src="cid:logo">', "html")
    versions = MIMEMultipart("alternative", _subparts=[MIMEText("Hi"), html])
    yield headed(MIMEMultipart("related", _subparts=[versions, picture]), "Related outside")

    named = MIMEBase("application", "octet-stream")
    named.set_payload(BYTES)
    encoders.encode_base64(named)
    named.add_header("Content-Disposition", "attachment", filename=("iso-8859-1", "", "Maß.bin"))
    yield headed(MIMEMultipart("alternative", _subparts=[MIMEText("Hi"), named]), "A file among versions")
    first = MIMEApplication(BYTES, Name="=?utf-8?b?w6kuYmlu?=")
    parts = [first, MIMEText("After"), MIMEMessage(modern("Inner", "Hi\n"))]
    yield headed(MIMEMultipart(_subparts=parts), "The file first")


def main(port, *login):
    mails = [(mail, None) for mail in [*modern_mails(), *legacy_mails()]]
    # A loop with one fixed To header, and an envelope that was split.
    for each in ("kim@example.com", "lee@example.com"):
        mails.append((modern("Loop", To="Clients <clients@example.com>"), [each]))
        mails.append((modern("Split", To="jo@example.com, kim@example.com", Cc="lee@example.com"), [each]))
    with smtplib.SMTP("127.0.0.1", int(port)) as server:
        if login:
            server.login(*login)
        for mail, recipients in mails:
            server.send_message(mail, to_addrs=recipients)
    print(len(mails))


if __name__ == "__main__":
    main(*sys.argv[1:])
