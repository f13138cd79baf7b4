"""clients.test.js runs these tests in the folder of an `outbox dev`, with proxy.js in front of it."""

import json
import logging
import os
import time
import unittest
import uuid
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psycopg
from outbox_client import Outbox

PROXY = os.environ["TEST_PROXY_URL"]
logging.getLogger("outbox_client").addHandler(logging.NullHandler())


def dev_file(name):
    return Path(".outbox", name).read_text().strip()


TOKEN = dev_file("agent-token")


def sql(statement, *values):
    """Runs it as the schema's owner, and gives the first row."""
    with psycopg.connect(dev_file("database-url")) as connection:
        return connection.execute(statement, values).fetchone()


def until(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


class Case(unittest.TestCase):
    def setUp(self):
        self.outbox = Outbox()
        self.key = self.id()
        self.payload = {"title": self.key}

    def through(self, faults, **options):
        """A client whose requests meet these faults, one each."""
        self.name = uuid.uuid4().hex
        return Outbox(f"{PROXY}/{self.name}/{faults}", TOKEN, **options)

    def seen(self):
        """The requests of the latest such client."""
        with closing(HTTPConnection(PROXY.removeprefix("http://"))) as connection:
            connection.request("GET", f"/{self.name}")
            return json.load(connection.getresponse())
