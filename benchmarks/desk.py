"""An answer over a real socket with durable commits, and the staff's lists over a million events.

uv run python -m benchmarks.desk --peer peer/bin/python
"""

import argparse
import statistics
import time
from datetime import date, timedelta

import uvloop
from sqlalchemy import Connection, insert

from benchmarks.baseline import Baseline, show
from benchmarks.retrieval_sets import SETS
from benchmarks.served import answer_ms, percentiles, served, teach
from im_service.clock import now_ms
from im_service.reports.recording import Recorder
from im_service.storage.tables.desk import messages, sessions
from tests.im_service.program import NO_MODELS

SESSIONS = 50_000  # with twenty events each
MONTH_MS = 30 * 86_400_000
EVENTS = [
    *(
        ("session_created", "user"),
        ("to_human", "user"),
        ("session_close", "system"),
        ("staff_accept", "staff"),
    ),
    *[("message_sent", "user"), ("message_sent", "ai"), ("ai_reply", "ai"), ("rag_hit", "ai")] * 4,
]


async def answers(baseline: Baseline) -> None:
    for known in SETS[:2]:
        faqs = known.read(baseline.data, 200)
        async with served() as live:
            await teach(live, faqs)
            times = []
            for user_id, case in enumerate(faqs.cases[:200], 1):
                times.append(await answer_ms(await (await live.customer(user_id)).connect(), case.question))
        theirs = baseline.figures(known.folder(baseline.data))["p50_ms"]
        faster = theirs / statistics.median(times)
        show(f"socket, {known.name}", **percentiles(times), baseline_p50_ms=theirs, times_faster=faster)


def store_a_month(connection: Connection, first: int, last: int) -> None:
    for number in range(first, last):
        at = now_ms() - MONTH_MS * (SESSIONS - number) // SESSIONS
        row = {"tenant": "default", "created_at": at, "updated_at": at, "user_id": number}
        state = {"id": number, "staff_id": number % 10, "status": 3, "mode": "ai", "visitor": {}}
        connection.execute(insert(sessions), row | state)
        connection.execute(insert(messages), [row | {"session_id": number, "content": "Hi", "extra": {}}] * 8)
        recorder, about = Recorder("default", at), {"session_id": number, "staff_id": number % 10}
        for event, source in EVENTS:
            recorder.log(event, source, trace_id=f"trace{number}", user_id=number, **about)
        recorder.flush(connection)


async def lists() -> None:
    month = f"from={date.today() - timedelta(days=29)}&to={date.today()}"
    paths = ["sessions", "sessions?staff_id=3", "sessions/777/messages", "logs", "logs?page=100&size=100"]
    paths += [
        "logs?event=to_human&staff_id=3",
        "logs?keyword=reply",
        "logs?trace_id=trace9",
        "logs?success=0",
    ]
    paths += [f"analytics?{month}", f"analytics?{month}&staff_id=3"]
    async with served(**NO_MODELS) as live:
        for first in range(1, SESSIONS, 1000):
            await live.services.db.write(store_a_month, first, first + 1000)
        staff = await live.staff()
        assert (await staff.get("/admin/api/im/logs"))["total"] == 1_000_000
        for path in paths:
            times = []
            for _ in range(20):
                started = time.perf_counter()
                await staff.get(f"/admin/api/im/{path}")
                times.append((time.perf_counter() - started) * 1000)
            show(path, **percentiles(times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    Baseline.add_arguments(parser)
    uvloop.run(answers(Baseline.of(parser.parse_args())))
    uvloop.run(lists())
