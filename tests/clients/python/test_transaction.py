import asyncio
from contextlib import closing
from datetime import datetime, timezone
from decimal import Decimal

import outbox_client as oc
import psycopg
import psycopg2
import psycopg2.extras
from outbox_client import enqueue_in
from support import Case, dev_file, sql

URL = dev_file("agent-url")
DRIVERS = {
    "2": lambda: psycopg2.connect(URL),
    "2-dict": lambda: psycopg2.connect(URL, cursor_factory=psycopg2.extras.RealDictCursor),
    "3": lambda: psycopg.connect(URL),
    "3-dict": lambda: psycopg.connect(URL, row_factory=psycopg.rows.dict_row),
}


class InTransaction(Case):
    def connections(self):
        for name, connect in DRIVERS.items():
            with closing(connect()) as connection:
                yield f"{self.key}-{name}-100%s'é", connection

    def test_the_caller_commits_or_rolls_back(self):
        moment = datetime(2999, 1, 1, tzinfo=timezone.utc)
        for key, connection in self.connections():
            payload = {"title": key, "price": Decimal("19.90")}
            self.assertEqual(enqueue_in(connection, key, "posts", payload).outcome, "queued")
            connection.rollback()
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1 UNION SELECT 2")
                receipt = enqueue_in(cursor, key, "posts", payload, not_before=moment, run="r", reason="why")
                self.assertEqual(len(cursor.fetchall()), 2)
            self.assertEqual((receipt.outcome, receipt.release_at), ("queued", moment))
            self.assertRaises(oc.NotFound, self.outbox.status, key)
            child = enqueue_in(connection, f"{key}2", "posts", {"title": f"{key}2"}, after_keys=[key])
            self.assertEqual(child.blocked_by, [key])
            connection.commit()
            stored = sql("SELECT payload ->> 'price', run, reason FROM outbox.actions WHERE key = %s", key)
            self.assertEqual(stored, ("19.90", "r", "why"))
            again = self.outbox.enqueue(key, "posts", payload)
            self.assertEqual((again.outcome, again.differs), ("duplicate", False))

    def test_refusals_have_the_same_classes(self):
        self.outbox.enqueue(self.key, "posts", self.payload)
        for key, connection in self.connections():
            for kind, arguments in [
                (oc.BadInput, (key, "email", {})),
                (oc.BadInput, (key, "posts", {"title": "\0"})),
                (oc.NotFound, (key, "nowhere", {})),
                (oc.KeyCollision, (self.key, "posts", {})),
            ]:
                self.assertRaises(kind, enqueue_in, connection, *arguments, if_different="error")
                connection.rollback()

    def test_a_serialization_failure_stays_the_drivers(self):
        failures = psycopg.errors.SerializationFailure, psycopg2.errors.SerializationFailure
        for key, connection in self.connections():
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            self.outbox.enqueue(key, "posts", {"title": key})
            with self.assertRaises(failures):
                enqueue_in(connection, key, "posts", {"title": key})

    def test_what_is_no_synchronous_connection_is_refused(self):
        async def attempt():
            async with await psycopg.AsyncConnection.connect(URL) as connection:
                for database in connection, connection.cursor(), URL:
                    self.assertRaises(oc.BadInput, enqueue_in, database, self.key, "posts", {})

        asyncio.run(attempt())
