"""Counts and averages by the shop's days, summed in SQL from the running totals."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from im_service.reports.recording import EVERYONE, QUARTER_MS
from im_service.storage.tables.reports import tallies
from im_service.tenants import Tenant

_QUARTER_SECONDS = QUARTER_MS // 1000
_QUARTERS_A_DAY = 96
_EPOCH = date(1970, 1, 1)

_COUNTERS = {
    "sessions": "session_created",
    "messages": "message_sent",
    "ai_replies": "ai_reply",
    "ai_failed": "ai_failed",
    "rag_hits": "rag_hit",
    "to_human": "to_human",
    "accepts": "staff_accept",
    "closes": "session_close",
    "transfers": "session_transfer",
    "files": "file_uploaded",
    "web_search": "web_search",
    "ratings": "rating",
}
_AVERAGES = {
    "avg_first_reply_ms": "first_reply",
    "avg_queue_wait_ms": "queue_wait",
    "ai_settled_share": "settled_by_ai",
    "avg_rating": "rating",
}


class Figures(BaseModel):
    sessions: int
    messages: int
    ai_replies: int
    ai_failed: int
    rag_hits: int
    to_human: int
    accepts: int
    closes: int
    transfers: int
    files: int
    web_search: int
    ratings: int
    avg_first_reply_ms: float = Field(description="From a shopper's first message to the AI's or a person's.")
    avg_queue_wait_ms: float
    ai_settled_share: float = Field(
        description="Of closed sessions with a message: no person had it, and the last question was answered."
    )
    avg_rating: float


class DayFigures(Figures):
    date: date


class Analytics(BaseModel):
    summary: Figures
    trend: list[DayFigures]


def analyse(
    connection: Connection, tenant: Tenant, first: date | None, last: date | None, staff_id: int | None
) -> Analytics:
    theirs = (tallies.c.tenant == tenant.name, tallies.c.staff_id == (staff_id or EVERYONE))
    start = _midnight(first, tenant.zone) if first else 0
    end = _midnight(last + timedelta(days=1), tenant.zone) if last else 2**31 - 1
    asked = (*theirs, tallies.c.quarter >= max(start, 0), tallies.c.quarter < end)
    earliest = connection.scalar(select(func.min(tallies.c.quarter)).where(*asked))
    latest = connection.scalar(select(func.max(tallies.c.quarter)).where(*asked))
    times: defaultdict[int, Counter[str]] = defaultdict(Counter)
    amounts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for low, high, offset in _spans_of_one_offset(earliest, latest, tenant.zone) if earliest else ():
        day = ((tallies.c.quarter + offset) // _QUARTERS_A_DAY).label("day")
        sums = select(day, tallies.c.name, func.sum(tallies.c.times), func.sum(tallies.c.amount))
        in_span = sums.where(*theirs, tallies.c.quarter.between(low, high))
        for number, name, count, amount in connection.execute(in_span.group_by("day", tallies.c.name)):
            times[number][name] += int(count)
            amounts[number][name] += int(amount)
    return Analytics(
        summary=Figures.model_validate(
            _figures(sum(times.values(), Counter()), sum(amounts.values(), Counter()))
        ),
        trend=[
            DayFigures.model_validate(
                {"date": _EPOCH + timedelta(days=number), **_figures(times[number], amounts[number])}
            )
            for number in sorted(times)
        ],
    )


def _figures(times: Counter[str], amounts: Counter[str]) -> dict[str, float]:
    averages = {shown: round(amounts[name] / (times[name] or 1), 4) for shown, name in _AVERAGES.items()}
    return {**{shown: times[name] for shown, name in _COUNTERS.items()}, **averages}


def _midnight(day: date, zone: ZoneInfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) // _QUARTER_SECONDS


def _spans_of_one_offset(low: int, high: int, zone: ZoneInfo) -> Iterator[tuple[int, int, int]]:
    """Cut the quarters from `low` to `high` where the clocks change. Offsets are in quarters too."""

    def offset_at(quarter: int) -> int:
        moment = datetime.fromtimestamp(quarter * _QUARTER_SECONDS, zone)
        return (moment.utcoffset() or timedelta()) // timedelta(seconds=_QUARTER_SECONDS)

    while low <= high:
        offset, end = offset_at(low), low
        for step in (_QUARTERS_A_DAY, 1):
            while end + step <= high and offset_at(end + step) == offset:
                end += step
        yield low, end, offset
        low = end + 1
