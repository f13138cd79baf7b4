"""send_mail.py URL TO SUBJECT TEXT: sends one mail, as a script that knows nothing of Outbox would."""

import os
import smtplib
import sys
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import urlsplit

url = urlsplit(sys.argv[1])
mail = EmailMessage()
mail["From"] = "app@example.com"
mail["To"] = sys.argv[2]
mail["Subject"] = sys.argv[3]
mail["Date"] = formatdate()
mail["Message-ID"] = make_msgid(domain="example.com")
mail.set_content(sys.argv[4])
with smtplib.SMTP(str(url.hostname), url.port or 25, local_hostname="localhost") as server:
    if "STARTTLS" in os.environ:
        server.starttls()
    server.login(str(url.username), str(url.password))
    server.send_message(mail)
