"""Usage: call.py DRIVER URL KEY JSON"""
import asyncio
import sys

import asyncpg
import psycopg
import psycopg2

driver, url, key, payload = sys.argv[1:]
ENQUEUE = "SELECT outbox.enqueue(%s, 'posts', %s::text::jsonb)"
REMEMBER = "SELECT outbox.remember(%s, %s::text::jsonb)"


async def with_asyncpg():
    connection = await asyncpg.connect(url)
    for call in ENQUEUE, REMEMBER:
        await connection.execute(call % ("$1", "$2"), key, payload)
    await connection.close()


if driver == "asyncpg":
    asyncio.run(with_asyncpg())
elif driver == "psycopg":
    with psycopg.connect(url) as connection, connection.pipeline():
        for call in ENQUEUE, REMEMBER:
            connection.execute(call, (key, payload))
else:
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        for call in ENQUEUE, REMEMBER:
            cursor.execute(call, (key, payload))
