#!/usr/bin/python3
"""Writes an invoice and queues its charge in one transaction: both happen, or neither."""

import argparse
import json
import os
from contextlib import closing

import psycopg2  # type: ignore


def charge(url: str, number: str, customer: str, cents: int, payment_method: str | None) -> str:
    """Returns the receipt's message. Raises if the invoice was charged with other details."""
    payload = {"amount": cents, "currency": "usd", "customer": customer, "metadata": {"invoice": number}}
    # Without `confirm`, Stripe creates an intent and charges nobody.
    payload |= {"confirm": True, "off_session": True}
    if payment_method:
        payload["payment_method"] = payment_method
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO invoices (number, customer, cents) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            (number, customer, cents),
        )
        cursor.execute(
            "SELECT outbox.enqueue(%s, 'charges', %s, reason => %s, if_different => 'error') ->> 'message'",
            (f"charge-invoice-{number}", json.dumps(payload), f"Invoice {number} is due"),
        )
        return str(cursor.fetchone()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number")
    parser.add_argument("customer")
    parser.add_argument("cents", type=int)
    parser.add_argument("payment_method", nargs="?", help="the saved card to charge, such as pm_17")
    arguments = parser.parse_args()
    url = os.environ.get("OUTBOX_DATABASE_URL")
    if not url:
        parser.error("set OUTBOX_DATABASE_URL")
    try:
        print(charge(url, arguments.number, arguments.customer, arguments.cents, arguments.payment_method))
    except psycopg2.Error as error:
        raise SystemExit(f"charge.py: {error.diag.message_primary or error}") from error


if __name__ == "__main__":
    main()
