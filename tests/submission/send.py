"""A script that knows nothing of Outbox: send.py URL SUBJECT [CERTIFICATE], for STARTTLS."""

import smtplib
import ssl
import sys
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import urlsplit

url = urlsplit(sys.argv[1])
subject = sys.argv[2]

message = EmailMessage()
message["To"] = "Kim <kim@example.com>"
message["Bcc"] = "lee@example.com"
message["Subject"] = subject
message["Date"] = formatdate()
message["Message-ID"] = make_msgid(domain="example.com")
message.set_content("Grüße\n.\n..two")
message.add_attachment(b"\x00\x01", maintype="application", subtype="octet-stream", filename="data.bin")

with smtplib.SMTP(url.hostname, url.port, local_hostname="test") as server:
    if len(sys.argv) > 3:
        server.starttls(context=ssl.create_default_context(cafile=sys.argv[3]))
    server.login(url.username, url.password)
    server.send_message(message, from_addr="")
    # smtplib sends bytes as they are, with their bare LFs.
    server.sendmail("", "kim@example.com", f"Subject: {subject} as bytes\n\none\n.\n..two\n.three\n".encode())
