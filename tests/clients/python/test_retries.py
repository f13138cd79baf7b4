import socket

import outbox_client as oc
from support import TOKEN, Case, dev_file, sql


class Retries(Case):
    def test_an_enqueue_and_a_cancel_are_repeated(self):
        receipt = self.through("lose,cut,gateway,pass").enqueue(self.key, "posts", self.payload)
        self.assertEqual((receipt.outcome, len(self.seen())), ("duplicate", 4))
        self.assertEqual(self.through("lose,pass").cancel(self.key, etag=receipt.etag).state, "cancelled")

    def test_a_value_is_repeated_and_never_read_in_part(self):
        self.through("lose,pass").remember(self.key, 12345)
        self.assertEqual(self.through("cut,pass").recall(self.key), 12345)

    def test_a_replacement_is_repeated_only_if_it_did_not_arrive(self):
        self.outbox.enqueue(self.key, "posts", self.payload)
        for fault in "lose", "gateway":
            with self.assertRaises(oc.OutcomeUnknown):
                self.through(f"{fault},pass").enqueue(self.key, "posts", {fault: 1}, if_different="replace")
            self.assertEqual(len(self.seen()), 1)
        receipt = self.through("locked,pass").enqueue(self.key, "posts", {"n": 4}, if_different="replace")
        self.assertEqual((receipt.outcome, receipt.revision), ("replaced", 4))

    def test_giving_up_says_whether_something_may_have_changed(self):
        self.assertRaises(oc.OutcomeUnknown, self.through("lose", retry_for=0.2).remember, self.key, 1)
        self.assertRaises(oc.OutcomeUnknown, self.through("lose,revoked").remember, self.key, 1)
        self.assertRaises(oc.OutcomeUnknown, self.through("website").remember, self.key, 1)
        hanging = self.through("hang", timeout=0.1, retry_for=0)
        self.assertRaisesRegex(oc.Unavailable, "timed out", hanging.recall, self.key)
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            away = oc.Outbox(f"http://127.0.0.1:{unheard.getsockname()[1]}", TOKEN, retry_for=0.2)
            self.assertRaises(oc.Unavailable, away.remember, self.key, 1)

    def test_retry_after_is_honoured_within_the_limit(self):
        self.through("later,pass").remember(self.key, 1)
        first, second = self.seen()
        self.assertGreaterEqual(second["at"] - first["at"], 1000)
        self.assertRaises(oc.Unavailable, self.through("tomorrow,pass").remember, self.key, 2)
        self.assertEqual(sql("SELECT outbox.recall(%s)", self.key), (1,))

    def test_a_wrong_url_is_neither_a_miss_nor_a_value(self):
        wrong_path = oc.Outbox(dev_file("web-url") + "/v1", TOKEN)
        for outbox in self.through("missing"), self.through("website"), wrong_path:
            self.assertRaises(oc.OutboxError, outbox.recall, self.key)
