import json
import os
import random
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from unittest.mock import patch

import outbox_client as oc
from outbox_client import Outbox, _client, _json
from support import PROXY, TOKEN, Case, dev_file, sql, until


class Actions(Case):
    def test_every_argument_arrives(self):
        parent = self.outbox.enqueue(f"{self.key}-parent", "posts", self.payload).key
        moment = datetime(2999, 1, 1, 12, tzinfo=timezone(timedelta(hours=5, minutes=30)))
        bind = {"link": {"key": parent, "pointer": "/body/url"}}
        with patch.dict(os.environ, OUTBOX_RUN="nightly"):
            receipt = Outbox().enqueue(
                self.key, "posts", {"title": "{{link}}"}, not_before=moment, after_keys=(parent,),
                expires_at=moment + timedelta(days=1), bind=bind, reason="why",
            )
        self.assertEqual((receipt.outcome, receipt.state, receipt.release_at), ("queued", "held", moment))
        query = "SELECT expires_at, after_keys, bind, run, reason FROM outbox.actions WHERE key = %s"
        self.assertEqual(sql(query, self.key), (moment + timedelta(days=1), [parent], bind, "nightly", "why"))

    def test_refusals_have_their_classes(self):
        first = self.outbox.enqueue(self.key, "posts", self.payload)
        self.assertEqual(self.outbox.enqueue(self.key, "posts", {}, if_different="replace").revision, 2)
        self.assertRaises(oc.Stale, self.outbox.cancel, self.key, etag=first.etag)
        self.assertRaises(oc.KeyCollision, self.outbox.enqueue, self.key, "email", {})
        self.assertRaises(oc.NotFound, self.outbox.status, "nothing")
        self.assertRaises(oc.Unauthorized, Outbox(dev_file("web-url"), "wrong").status, self.key)
        stranger = Outbox(dev_file("web-url"), sql("SELECT outbox.create_token('stranger', 'agent')")[0])
        self.assertRaises(oc.Forbidden, stranger.cancel, self.key)
        with self.assertRaisesRegex(oc.BadInput, "payload.to") as caught:
            self.outbox.enqueue("no-recipient", "email", {"to": "nobody", "text": "Hi"})
        self.assertEqual((caught.exception.code, caught.exception.status), ("OB001", 400))
        self.assertRaisesRegex(oc.BadInput, "at most", self.outbox.remember, self.key, "x" * (33 << 20))

    def test_a_wait_asks_again_until_there_is_news(self):
        self.outbox.enqueue(self.key, "posts", self.payload)
        self.assertFalse(self.outbox.wait(self.key, timedelta(milliseconds=50)).news)
        with patch.object(_client, "LONGEST_POLL_SECONDS", 0.05), ThreadPoolExecutor() as pool:
            waiting = pool.submit(self.through("pass,lose,pass").wait, self.key, 60)
            until(lambda: len(self.seen()) > 3)
            sql("SELECT outbox.approve(%s)", self.key)
        self.assertEqual((waiting.result().news, waiting.result().state), (True, "sent"))
        self.assertRaises(oc.TooLate, self.outbox.cancel, self.key)

    def test_any_key_survives_the_url(self):
        outbox = self.through("pass")
        for key in [".", "..", "...", "a/../b", "/", "100%", "%2F", "%2e", "a b+c?d#e&f", "a\\b", "ключ-😀"]:
            with self.subTest(key):
                outbox.remember(key, key)
                self.assertEqual(outbox.recall(key), key)
                self.assertEqual(sql("SELECT outbox.recall(%s)", key), (key,))
        outbox.enqueue("..", "posts", self.payload)
        self.assertEqual(outbox.status("..").key, "..")
        self.assertEqual(outbox.cancel("..", note="no").state, "cancelled")
        for key in ["", "a\nb", "\ud800", None]:
            self.assertRaisesRegex(oc.BadInput, "^key", outbox.recall, key)

    def test_what_a_later_server_adds_passes_through(self):
        receipt = self.through("future").enqueue(self.key, "posts", self.payload)
        self.assertEqual((receipt.state, receipt.raw["colour"]), ("teleported", "teal"))


class Values(Case):
    def test_a_miss_is_not_null(self):
        self.assertEqual(self.outbox.recall(self.key, "miss"), "miss")
        self.outbox.remember(self.key, None)
        self.assertIsNone(self.outbox.recall(self.key, "miss"))
        self.outbox.remember(self.key, 1, ttl=0.001)
        until(lambda: self.outbox.recall(self.key, "miss") == "miss")

    def test_a_request_key_ignores_order(self):
        expected = sql("""SELECT outbox.request_key('sum', '{"a": 1, "b": 2}')""")[0]
        self.assertEqual(self.outbox.request_key("sum", {"b": 2, "a": 1}), expected)

    def test_numbers_keep_their_digits(self):
        self.outbox.remember(self.key, [Decimal("19.90"), 2**64 + 1, 0.1, 10**4500])
        price, count, tenth, huge = self.outbox.recall(self.key)
        self.assertEqual((repr(price), count, tenth), ("Decimal('19.90')", 2**64 + 1, Decimal("0.1")))
        self.assertTrue(huge == 10**4500)
        self.assertEqual(Outbox(parse_float=float).recall(self.key)[2], 0.1)

    def test_what_json_would_alter_is_refused_with_its_place(self):
        numbers = [float("nan"), float("inf"), Decimal("sNaN")]
        for bad in [*numbers, datetime(2030, 1, 1), b"", {1}, {1: 2}, "\ud800"]:
            self.assertRaisesRegex(oc.BadInput, r"value\.a\[1\]", self.outbox.remember, "k", {"a": [0, bad]})
        loop = []
        loop.append(loop)
        self.assertRaisesRegex(oc.BadInput, "itself", self.outbox.remember, "k", loop)
        for moment in [datetime(2999, 1, 1), "2999-01-01"]:
            with self.assertRaisesRegex(oc.BadInput, "not_before.* zone"):
                self.outbox.enqueue(self.key, "posts", {}, not_before=moment)

    def test_the_standard_library_reads_back_what_is_written(self):
        draw = random.Random(1)

        def text():
            return "".join(draw.choices('a"\\\n\x7f\u2028é😀{,', k=draw.randrange(5)))

        def value(depth):
            kind = draw.randrange(6 if depth else 4)
            if kind == 4:
                return [value(depth - 1) for _ in range(draw.randrange(4))]
            if kind == 5:
                return {text(): value(depth - 1) for _ in range(draw.randrange(4))}
            number = draw.uniform(-1, 1) * 10.0 ** draw.randint(-30, 30)
            return [text(), draw.getrandbits(80), number, draw.choice([None, True, False, 1.0])][kind]

        for _ in range(2000):
            members = {"value": value(3)}
            self.assertEqual(repr(json.loads(_json.dumps(members))), repr(members))


class Settings(Case):
    def test_the_files_of_dev_never_complete_other_settings(self):
        self.assertRaisesRegex(oc.BadInput, "no token", Outbox, PROXY)
        self.assertRaisesRegex(oc.BadInput, "no server", Outbox, token="real")
        for name, value in ("OUTBOX_TOKEN", "real"), ("OUTBOX_URL", ""), ("OUTBOX_DRILL", "1"):
            with patch.dict(os.environ, {name: value}):
                self.assertRaisesRegex(oc.BadInput, "no server", Outbox)
        with chdir("venv"):
            self.assertRaisesRegex(oc.BadInput, "no server", Outbox)

    def test_no_secret_shows(self):
        urls = ["secret", "http://a:secret@127.0.0.1", "http://127.0.0.1?secret", "http://127.0.0.1:secret"]
        for arguments in [(PROXY, "secret\nline"), (PROXY, "secreté"), *((url, "t") for url in urls)]:
            with self.assertRaises(oc.BadInput) as caught:
                Outbox(*arguments)
            self.assertNotIn("secret", repr(caught.exception))
        self.assertNotIn(TOKEN, repr(self.outbox) + repr(vars(self.outbox)))
        self.assertRaisesRegex(oc.Unauthorized, r"Bearer \[token\]", self.through("revoked").status, "k")

    def test_no_proxy_is_used_and_no_redirect_followed(self):
        with patch.dict(os.environ, http_proxy=PROXY, all_proxy=PROXY, no_proxy=""):
            self.assertIsNone(Outbox().recall(self.key))
        self.assertRaisesRegex(oc.OutboxError, "redirects", self.through("redirect,pass").recall, self.key)
        self.assertEqual(len(self.seen()), 1)

    def test_certificates_are_checked(self):
        url = os.environ["TEST_TLS_URL"]
        self.assertRaisesRegex(oc.Unavailable, "certificate", Outbox(url, "t").remember, "k", 1)
        trusting = ssl.create_default_context(cafile="tls.crt")
        self.assertEqual(Outbox(url, "t", ssl_context=trusting).recall("k"), 7)
