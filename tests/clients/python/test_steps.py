import asyncio
from contextlib import closing
from datetime import date
from decimal import Decimal

import outbox_client as oc
from support import Case, sql, until


def is_lost(step):
    try:
        step.check()
    except oc.LeaseLost:
        return True
    return False


class Steps(Case):
    def row(self):
        return sql("SELECT state, error FROM outbox.steps WHERE key = %s", self.key)

    def never(self, step):
        self.fail("the work ran")

    def test_every_run_gets_the_same_result(self):
        expected = [Decimal("0.5"), "2030-01-02"]
        outbox = oc.Outbox(run="nightly")
        self.assertEqual(outbox.run_step(self.key, lambda step: (0.5, date(2030, 1, 2)), ttl=3600), expected)
        self.assertEqual(outbox.run_step(self.key, self.never), expected)
        query = "SELECT run, (expires_at - finished_at)::text FROM outbox.steps WHERE key = %s"
        self.assertEqual(sql(query, self.key), ("nightly", "01:00:00"))

    def test_a_body_that_ignores_should_run_is_told(self):
        with self.assertWarnsRegex(RuntimeWarning, "should_run"), self.outbox.step(self.key) as step:
            step.result = 1
        with self.assertRaises(oc.TooLate), self.outbox.step(self.key) as step:
            step.result = 2

    def test_an_error_fails_it_and_an_interrupt_abandons_it(self):
        with self.assertRaises(KeyError), self.outbox.step(self.key):
            raise KeyError("a secret")
        self.assertEqual(self.row(), ("failed", "KeyError"))
        with self.assertRaises(KeyboardInterrupt), self.outbox.step(self.key, once=True) as step:
            self.assertEqual((step.attempt, step.previous), (2, "failed"))
            raise KeyboardInterrupt
        self.assertRaises(oc.StepAbandoned, self.outbox.run_step, self.key, self.never, once=True)
        self.assertEqual(self.outbox.run_step(self.key, lambda step: step.previous), "abandoned")

    def test_the_lease_is_renewed_through_a_lost_reply(self):
        with self.through("pass,lose,pass").step(self.key, lease=2) as step:
            self.assertTrue(step.should_run)
            until(lambda: len(self.seen()) > 3)
            renewed = "SELECT lease_until > began_at + '2.5s' FROM outbox.steps WHERE key = %s"
            self.assertEqual(sql(renewed, self.key), (True,))
            self.assertRaises(oc.StepBusy, self.outbox.run_step, self.key, self.never)

    def test_a_run_that_was_taken_over_stores_nothing(self):
        with self.assertRaises(oc.LeaseLost), self.outbox.step(self.key, lease=2) as step:
            # One transaction, so that no renewal comes between the two.
            take_over = "SELECT outbox.extend_step(%s, %s::bigint, '0'), outbox.begin_step(%s)"
            sql(take_over, self.key, step.token, self.key)
            until(lambda: is_lost(step))
            step.result = "late"
        self.assertEqual(self.row(), ("running", None))

    def test_a_lease_that_is_not_renewed_is_lost(self):
        with self.assertRaises(KeyError), self.through("pass,drop").step(self.key, lease=1) as step:
            until(lambda: is_lost(step))
            raise KeyError
        self.assertNotIn("fail", [request["path"].split("/")[-1] for request in self.seen()])

    def test_lost_replies(self):
        self.assertEqual(self.through("drop,pass,lose,pass").run_step(self.key, lambda step: step.attempt), 1)
        self.assertEqual(self.through("lose,pass").run_step(self.key, self.never), 1)
        self.assertRaises(oc.OutcomeUnknown, self.through("lose,pass").run_step, f"{self.key}2", self.never)

    def test_an_unknown_answer_does_not_run_the_work(self):
        with self.assertRaisesRegex(oc.OutboxError, "deferred"):
            self.through("future").run_step(self.key, self.never)

    def test_work_whose_result_cannot_be_stored_is_not_repeated(self):
        for number, result in enumerate([float("nan"), "\0", {"\0": b""}]):
            for work in lambda step: result, self.never:
                with self.assertRaisesRegex(oc.BadInput, "is done.*could not be stored"):
                    self.outbox.run_step(f"{self.key}{number}", work)

    def test_work_that_was_not_awaited_is_not_done(self):
        with closing(asyncio.sleep(0)) as pending:
            self.assertRaises(oc.BadInput, self.outbox.run_step, self.key, lambda step: pending)
        self.assertEqual(self.row(), ("failed", "BadInput"))
